// The controls on the screen that are held rather than clicked: a joystick, and the two ways along W.

import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Pair } from "../protocol.js";
import type { PageView } from "../view.js";
import type { Viewer } from "../viewer.js";

type Pointer = JSX.TargetedPointerEvent<HTMLElement>;

/** The arrow keys do the same, so a screen reader is not told of this. */
export function Joystick({ viewer }: { viewer: Viewer }): JSX.Element {
  const [[x, y], setDeflection] = useState<Pair>([0, 0]);
  const deflect = (joystick: Pair): void => {
    setDeflection(joystick);
    viewer.inputs.hold({ joystick });
  };
  useEffect(() => () => viewer.inputs.hold({ joystick: [0, 0] }), [viewer]);
  const follow = ({ currentTarget, pointerId, clientX, clientY }: Pointer): void => {
    const { left, top, width } = currentTarget.getBoundingClientRect();
    const right = (2 * (clientX - left)) / width - 1;
    const down = (2 * (clientY - top)) / width - 1;
    const length = Math.max(Math.hypot(right, down), 1);
    if (currentTarget.hasPointerCapture(pointerId)) {
      deflect([right / length, down / length]);
    }
  };
  const grab = (event: Pointer): void => {
    event.currentTarget.setPointerCapture(event.pointerId);
    follow(event);
  };
  return (
    <div
      class="joystick"
      part="joystick"
      aria-hidden="true"
      onPointerDown={grab}
      onPointerMove={follow}
      onLostPointerCapture={() => deflect([0, 0])}
    >
      <div style={{ translate: `${70 * x}% ${70 * y}%` }} />
    </div>
  );
}

export function WButtons({
  viewer,
  compass,
}: {
  viewer: Viewer;
  compass: NonNullable<PageView["compass"]>;
}): JSX.Element {
  const release = (): void => viewer.inputs.hold({ alongW: 0 });
  useEffect(() => release, [viewer]);
  const button = (label: string, alongW: number): JSX.Element => {
    const grab = ({ currentTarget, pointerId }: Pointer): void => {
      currentTarget.setPointerCapture(pointerId);
      viewer.inputs.hold({ alongW });
    };
    const press = ({ code }: KeyboardEvent): void =>
      viewer.inputs.hold({ alongW: code === "Space" || code === "Enter" ? alongW : 0 });
    return (
      <button
        type="button"
        part="button"
        onPointerDown={grab}
        onLostPointerCapture={release}
        onKeyDown={press}
        onKeyUp={release}
      >
        {label}
      </button>
    );
  };
  return (
    <div class="compass panel" part="panel compass">
      {button(compass.kata, -1)}
      <span>W {compass.w.toFixed(1)}</span>
      {button(compass.ana, 1)}
    </div>
  );
}
