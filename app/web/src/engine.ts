// The page's handle to one engine: its worker, its loads and the calls that it has yet to answer.

import { moduleOf, startWorker, type Variant } from "./code.js";
import type { Files } from "./files.js";
import type { LoaderPool } from "./loader-pool.js";
import { Loads } from "./loads.js";
import { CRASHED, type Problem, problemOf } from "./problem.js";
import type {
  Backend,
  Call,
  DrawnFrame,
  EngineOptions,
  FrameRequest,
  FromEngine,
  GuestOptions,
  ToEngine,
} from "./protocol.js";

export interface EngineSetup {
  variant: Variant;
  options: EngineOptions;
  guest: GuestOptions | undefined;
  backend: Backend | undefined;
  files: Files;
  pool: LoaderPool;
  /** Takes each message that answers nothing. After `failed`, the engine must be ended. */
  onMessage: (message: EngineNews) => void;
}

export type EngineNews = Exclude<FromEngine, { type: "frame" | "answer" | "startLoad" | "cancelLoad" }>;

/** A browser says nothing when it ends a worker, or when one hangs. A frame that takes this long shows that. */
const HANG_MILLIS = 60_000;

export class Engine {
  readonly #worker: Worker;
  readonly #loads: Loads;
  readonly #started: Promise<void>;
  readonly #onMessage: EngineSetup["onMessage"];
  readonly #calls = new Map<number, { resolve: (value: unknown) => void; reject: (problem: Problem) => void }>();
  #lastCall = 0;
  #onFrame: ((frame: DrawnFrame | undefined) => void) | undefined;
  /** Why the engine was ended, once it has been. */
  #ending: Problem | undefined;

  constructor({ variant, options, guest, backend, files, pool, onMessage }: EngineSetup) {
    const fail = (error: unknown): void => this.#handle({ type: "failed", problem: problemOf(error), isTrap: false });
    this.#onMessage = onMessage;
    this.#loads = new Loads(files, pool, (message, transfer) => this.#post(message, transfer));
    this.#worker = startWorker(variant, fail);
    this.#worker.onmessage = ({ data }: MessageEvent<FromEngine>) => this.#handle(data);
    const start = (module: WebAssembly.Module): void =>
      this.#post({ type: "startEngine", module, options, guest, backend });
    this.#started = moduleOf(variant).then(start).catch(fail);
    pool.warmUp(variant);
  }

  /** Asks for a frame, whose request is made only once the engine has started. Only one may be asked for at a time. */
  async frame(request: () => FrameRequest): Promise<DrawnFrame | undefined> {
    await this.#started;
    const hang = setTimeout(() => {
      // A script holds up frames for as long as it runs, and a phone may have frozen a page that is hidden.
      if (this.#calls.size === 0 && !document.hidden) {
        this.#handle({ type: "failed", problem: { code: CRASHED, message: "it has stopped answering" }, isTrap: true });
      }
    }, HANG_MILLIS);
    return new Promise<DrawnFrame | undefined>((resolve) => {
      this.#onFrame = resolve;
      this.#ending ? resolve(undefined) : this.#post({ type: "frame", request: request() });
    }).finally(() => clearTimeout(hang));
  }

  async call(call: Call): Promise<unknown> {
    await this.#started;
    if (this.#ending) {
      throw this.#ending;
    }
    const id = ++this.#lastCall;
    this.#post({ type: "call", id, call });
    return new Promise((resolve, reject) => this.#calls.set(id, { resolve, reject }));
  }

  showVideoFrame(url: string, frame: ImageBitmap): void {
    this.#post({ type: "videoFrame", url, frame }, [frame]);
  }

  /** Ends the worker and its loads, and fails the calls that are waiting. */
  end(reason: Problem): void {
    this.#ending = reason;
    this.#worker.terminate();
    this.#loads.cancelAll();
    this.#onFrame?.(undefined);
    for (const { reject } of this.#calls.values()) {
      reject(reason);
    }
  }

  #handle(message: FromEngine): void {
    if (this.#ending) {
      return;
    }
    switch (message.type) {
      case "frame":
        this.#onFrame?.(message.frame);
        break;
      case "answer": {
        const call = this.#calls.get(message.id);
        this.#calls.delete(message.id);
        message.problem ? call?.reject(message.problem) : call?.resolve(message.value);
        break;
      }
      case "startLoad":
        this.#loads.start(message.id, message.job, message.isWorld);
        break;
      case "cancelLoad":
        this.#loads.cancel(message.id);
        break;
      default:
        this.#onMessage(message);
    }
  }

  #post(message: ToEngine, transfer: Transferable[] = []): void {
    this.#worker.postMessage(message, transfer);
  }
}
