// Decides when the next frame is asked for: at once while anything moves, seldom at rest, and never while hidden.

/** How often a resting view is checked for a change that no input has caused. */
const RESTING_MILLIS = 100;
/** After a frame that took this long, waiting for the display would only leave the engine idle. */
const SLOW_FRAME_MILLIS = 15;

export class FrameLoop {
  /** Makes one frame, and says whether the next is wanted as soon as it can be had. */
  readonly #frame: () => Promise<boolean>;
  #isEnabled = false;
  #isRunning = false;
  #isWoken = false;
  #endRest: (() => void) | undefined;

  constructor(frame: () => Promise<boolean>) {
    this.#frame = frame;
  }

  set isEnabled(isEnabled: boolean) {
    this.#isEnabled = isEnabled;
    if (isEnabled && !this.#isRunning) {
      this.#run();
    }
  }

  /** Has the next frame come soon, since there has been input. */
  wake(): void {
    this.#isWoken = true;
    this.#endRest?.();
  }

  async #run(): Promise<void> {
    this.#isRunning = true;
    while (this.#isEnabled) {
      const began = performance.now();
      this.#isWoken = false;
      const isBusy = (await this.#frame()) || this.#isWoken;
      if (!isBusy) {
        await new Promise<void>((resolve) => {
          this.#endRest = resolve;
          setTimeout(resolve, RESTING_MILLIS);
        });
      } else if (performance.now() - began < SLOW_FRAME_MILLIS) {
        await new Promise(requestAnimationFrame);
      }
    }
    this.#isRunning = false;
  }
}
