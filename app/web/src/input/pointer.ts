// Turns fingers and the mouse on the scene into drags, taps, long presses and pinches.

import type { Pair } from "../protocol.js";
import type { Inputs } from "./inputs.js";

/** A pointer that strays further than this, in CSS pixels, is dragging. */
const TAP_RADIUS = 8;
const LONG_PRESS_MILLIS = 600;
const PIXELS_PER_LINE = 20;

/** Listens to the scene. The wheel is left to scroll the page unless the viewer `ownsWheel`. */
export function listenToPointers(scene: HTMLElement, inputs: Inputs, ownsWheel: () => boolean): void {
  const pointers = new Map<number, Pair>();
  /** Where the only pointer went down, for as long as it may still be a tap. */
  let pressedAt: Pair | undefined;
  let longPress: ReturnType<typeof setTimeout> | undefined;

  const shareOf = ([x, y]: Pair): Pair => {
    const { left, top, width, height } = scene.getBoundingClientRect();
    return [(x - left) / width, (y - top) / height];
  };
  const endPress = (): void => {
    pressedAt = undefined;
    clearTimeout(longPress);
  };

  scene.addEventListener("pointerdown", (event) => {
    const at: Pair = [event.clientX, event.clientY];
    scene.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, at);
    endPress();
    if (pointers.size === 1 && event.button === 0) {
      pressedAt = at;
      longPress = setTimeout(() => {
        endPress();
        inputs.push({ point: shareOf(at) });
      }, LONG_PRESS_MILLIS);
    }
  });

  scene.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    const at: Pair = [event.clientX, event.clientY];
    if (!before || (pressedAt && distance(pressedAt, at) < TAP_RADIUS)) {
      return;
    }
    endPress();
    pointers.set(event.pointerId, at);
    const height = Math.max(scene.clientHeight, 1) * pointers.size;
    const across: Pair = [(at[0] - before[0]) / height, (at[1] - before[1]) / height];
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) {
      inputs.push({ pinch: Math.max(distance(at, other), 1) / Math.max(distance(before, other), 1) });
    }
    inputs.push(other || event.buttons > 1 ? { pan: across } : { drag: across });
  });

  scene.addEventListener("pointerup", (event) => {
    if (pressedAt && pointers.has(event.pointerId)) {
      inputs.push({ tap: shareOf(pressedAt) });
    }
  });
  scene.addEventListener("lostpointercapture", (event) => {
    pointers.delete(event.pointerId);
    endPress();
  });
  scene.addEventListener("contextmenu", (event) => event.preventDefault());

  const onWheel = (event: WheelEvent): void => {
    // A trackpad reports a pinch as the wheel with Ctrl.
    if (ownsWheel() || event.ctrlKey) {
      event.preventDefault();
      inputs.push({ wheel: -event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE) });
    }
  };
  scene.addEventListener("wheel", onWheel, { passive: false });
}

function distance([ax, ay]: Pair, [bx, by]: Pair): number {
  return Math.hypot(ax - bx, ay - by);
}
