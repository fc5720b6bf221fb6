// Gathers the visitor's input between one frame and the next.

import type { Pad, PageInput, Pair } from "../protocol.js";

const LEFT_SHOULDER = 4;
const RIGHT_SHOULDER = 5;
const BUTTONS = 16;

export class Inputs {
  /** The deflection of the joystick on the screen, to the right and down. */
  joystick: Pair = [0, 0];
  /** Which way along W a button on the screen is being held: -1, 0 or 1. */
  alongW = 0;
  #queue: PageInput[] = [];
  readonly #onInput: () => void;

  constructor(onInput: () => void) {
    this.#onInput = onInput;
  }

  push(input: PageInput): void {
    this.#queue.push(input);
    this.#onInput();
  }

  hold(change: Partial<Pick<Inputs, "joystick" | "alongW">>): void {
    Object.assign(this, change);
    this.#onInput();
  }

  take(): PageInput[] {
    return this.#queue.splice(0);
  }

  /** Puts back the inputs of a frame that the engine could not make. Only a key's release is still worth having. */
  putBack(inputs: PageInput[]): void {
    const isRelease = (input: PageInput): boolean => input === "blur" || ("key" in input && !input.key.isDown);
    this.#queue = [...(inputs.some(isRelease) ? ["blur" as const] : []), ...this.#queue];
  }

  /** The first gamepad if this viewer `hasFocus`, with the controls on the screen in place of its own. */
  pad(hasFocus: boolean): Pad {
    const gamepad = hasFocus ? firstGamepad() : undefined;
    const [leftX = 0, leftY = 0, rightX = 0, rightY = 0] = gamepad?.axes ?? [];
    const buttons = Array.from({ length: BUTTONS }, (_, index) => gamepad?.buttons[index]?.value ?? 0);
    if (buttons.some((value) => value > 0.5) || Math.hypot(leftX, leftY, rightX, rightY) > 0.3) {
      this.#onInput();
    }
    if (this.alongW !== 0) {
      buttons[this.alongW < 0 ? LEFT_SHOULDER : RIGHT_SHOULDER] = 1;
    }
    const left: Pair = this.joystick.some((axis) => axis !== 0) ? this.joystick : [leftX, leftY];
    return { axes: [...left, rightX, rightY], buttons };
  }
}

function firstGamepad(): Gamepad | undefined {
  try {
    return navigator.getGamepads().find((gamepad) => gamepad?.mapping === "standard") ?? undefined;
  } catch {
    // An insecure page, or an iframe without the permission, has no gamepads.
    return undefined;
  }
}
