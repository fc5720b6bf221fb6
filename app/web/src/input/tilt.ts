// Turns the view as the phone is turned.

import type { Pair } from "../protocol.js";
import type { Inputs } from "./inputs.js";

const RADIANS = Math.PI / 180;
/** A smaller turn is the sensor's noise, and would keep a resting view from ever being refined. */
const MIN_DEGREES = 0.15;

export class Tilt {
  readonly #inputs: Inputs;
  #listening: AbortController | undefined;

  constructor(inputs: Inputs) {
    this.#inputs = inputs;
  }

  static get isOffered(): boolean {
    return isSecureContext && "DeviceOrientationEvent" in globalThis;
  }

  get isOn(): boolean {
    return this.#listening !== undefined;
  }

  /** Call this from a click, which Safari needs before it will ask the visitor. */
  async start(): Promise<void> {
    const { requestPermission } = DeviceOrientationEvent as { requestPermission?: () => Promise<string> };
    if ((await requestPermission?.().catch(() => "denied")) === "denied") {
      return;
    }
    this.stop();
    this.#listening = new AbortController();
    let last: Pair | undefined;
    const onTurn = (event: DeviceOrientationEvent): void => {
      const now = gazeOf(event);
      const right = ((now[0] - (last ?? now)[0] + 540) % 360) - 180;
      const down = (last ?? now)[1] - now[1];
      if (!last || Math.hypot(right, down) > MIN_DEGREES) {
        last = event.alpha === null ? undefined : now;
        this.#inputs.push({ tilt: [right, down] });
      }
    };
    addEventListener("deviceorientation", onTurn, { signal: this.#listening.signal });
  }

  stop(): void {
    this.#listening?.abort();
    this.#listening = undefined;
  }
}

/** Where the back of the phone points, however the screen is turned: degrees clockwise, and degrees above the horizon. */
function gazeOf(event: DeviceOrientationEvent): Pair {
  const alpha = (event.alpha ?? 0) * RADIANS;
  const beta = (event.beta ?? 0) * RADIANS;
  const gamma = (event.gamma ?? 0) * RADIANS;
  const east = -Math.cos(alpha) * Math.sin(gamma) - Math.sin(alpha) * Math.sin(beta) * Math.cos(gamma);
  const north = -Math.sin(alpha) * Math.sin(gamma) + Math.cos(alpha) * Math.sin(beta) * Math.cos(gamma);
  const up = -Math.cos(beta) * Math.cos(gamma);
  return [Math.atan2(east, north) / RADIANS, Math.asin(up) / RADIANS];
}
