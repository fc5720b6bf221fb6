// The promise that a viewer's `ready` gives.

import type { Problem } from "./problem.js";

export class Readiness {
  promise: Promise<void> = Promise.resolve();
  #settle: { resolve: () => void; reject: (problem: Problem) => void } | undefined;

  constructor() {
    this.renew();
  }

  get isPending(): boolean {
    return this.#settle !== undefined;
  }

  /** Makes a new promise, unless the present one is still pending. Whoever waits for that goes on waiting. */
  renew(): void {
    if (!this.#settle) {
      this.promise = new Promise((resolve, reject) => {
        this.#settle = { resolve, reject };
      });
      // The viewer shows a failure itself, so a host need not handle one.
      this.promise.catch(() => {});
    }
  }

  resolve(): void {
    this.#settle?.resolve();
    this.#settle = undefined;
  }

  reject(problem: Problem): void {
    this.#settle?.reject(problem);
    this.#settle = undefined;
  }
}
