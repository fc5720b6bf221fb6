// The workers that decode files and build colliders. Each makes one attempt at a time.

import { moduleOf, startWorker, type Variant } from "./code.js";
import { problemOf } from "./problem.js";
import type { Attempt, Download, FromLoader, ToLoader } from "./protocol.js";

const MAX_WORKERS = Math.min(Math.max((globalThis.navigator?.hardwareConcurrency ?? 2) - 1, 2), 4);
/** A module's memory never shrinks, so a worker that has been idle for this long is ended. */
const IDLE_MILLIS = 8000;

export interface AttemptRequest {
  variant: Variant;
  job: Uint8Array;
  files: Map<string, Download>;
  signal: AbortSignal;
  onProgress: (progress: string) => void;
}

export interface AttemptResult {
  attempt: Attempt;
  arrays: Uint8Array[];
}

class Loader {
  readonly variant: Variant;
  readonly #worker: Worker;
  readonly #started: Promise<void>;
  #failure: AttemptResult | undefined;
  #onMessage: ((message: FromLoader) => void) | undefined;
  idleTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(variant: Variant) {
    this.variant = variant;
    const fail = (error: unknown): void => this.#handle({ type: "failed", problem: problemOf(error), isTrap: false });
    this.#worker = startWorker(variant, fail);
    this.#worker.onmessage = ({ data }: MessageEvent<FromLoader>) => this.#handle(data);
    this.#started = moduleOf(variant).then((module) => this.#post({ type: "startLoader", module }), fail);
  }

  get isUsable(): boolean {
    return this.#failure === undefined;
  }

  async attempt({ job, files, signal, onProgress }: AttemptRequest): Promise<AttemptResult> {
    await this.#started;
    const cancel = (): void => this.#handle({ type: "failed", problem: signal.reason, isTrap: false });
    signal.addEventListener("abort", cancel);
    const result = await new Promise<AttemptResult>((resolve) => {
      this.#onMessage = (message) => {
        if (message.type === "progress") {
          onProgress(message.progress);
        } else {
          resolve(message.type === "ended" ? message : { attempt: { failed: message.problem }, arrays: [] });
        }
      };
      if (this.#failure) {
        resolve(this.#failure);
      }
      this.#post({ type: "attempt", job, files });
    });
    signal.removeEventListener("abort", cancel);
    return result;
  }

  end(): void {
    clearTimeout(this.idleTimer);
    this.#worker.terminate();
  }

  #handle(message: FromLoader): void {
    if (message.type === "failed") {
      this.#failure = { attempt: { failed: message.problem }, arrays: [] };
      this.end();
    }
    this.#onMessage?.(message);
  }

  #post(message: ToLoader): void {
    this.#worker.postMessage(message);
  }
}

export class LoaderPool {
  #idle: Loader[] = [];
  #busy = 0;
  /** The attempts that are waiting for a worker, oldest first. */
  readonly #waiting: (() => void)[] = [];

  /** Starts a worker ahead of need, so that its script is fetched while the module is. */
  warmUp(variant: Variant): void {
    if (this.#idle.length + this.#busy === 0) {
      this.#idle.push(new Loader(variant));
    }
  }

  async attempt(request: AttemptRequest): Promise<AttemptResult> {
    if (this.#busy < MAX_WORKERS) {
      this.#busy += 1;
    } else {
      await new Promise<void>((resolve) => this.#waiting.push(resolve));
    }
    try {
      request.signal.throwIfAborted();
      const loader = this.#take(request.variant);
      const result = await loader.attempt(request);
      this.#keep(loader);
      return result;
    } finally {
      // This attempt's place goes straight to the next, if one is waiting.
      const next = this.#waiting.shift();
      this.#busy -= next ? 0 : 1;
      next?.();
    }
  }

  /** Ends the idle workers. Each of the others ends when its attempt is aborted. */
  clear(): void {
    for (const loader of this.#idle.splice(0)) {
      loader.end();
    }
  }

  #take(variant: Variant): Loader {
    const index = this.#idle.findLastIndex((loader) => loader.variant === variant && loader.isUsable);
    const [idle] = index < 0 ? [] : this.#idle.splice(index, 1);
    clearTimeout(idle?.idleTimer);
    return idle ?? new Loader(variant);
  }

  #keep(loader: Loader): void {
    this.#idle.push(loader);
    loader.idleTimer = setTimeout(() => {
      this.#idle = this.#idle.filter((other) => other !== loader);
      loader.end();
    }, IDLE_MILLIS);
  }
}
