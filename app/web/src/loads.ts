// Runs an engine's loads: makes attempts at each, and between them fetches the files that the last one lacked.

import { cheapestVariant, type Variant } from "./code.js";
import type { Files } from "./files.js";
import type { LoaderPool } from "./loader-pool.js";
import { CANCELLED, problemOf, toJson } from "./problem.js";
import type { Download, ToEngine } from "./protocol.js";

/** A download reports its progress at most this often, so a quick one reports none. */
const MIN_PROGRESS_MILLIS = 100;

export class Loads {
  readonly #files: Files;
  readonly #pool: LoaderPool;
  readonly #post: (message: ToEngine, transfer?: Transferable[]) => void;
  readonly #running = new Map<number, AbortController>();

  constructor(files: Files, pool: LoaderPool, post: (message: ToEngine, transfer?: Transferable[]) => void) {
    this.#files = files;
    this.#pool = pool;
    this.#post = post;
  }

  /** Runs one load to its end. A world's own file may have changed, and all that it names is cached as usual. */
  async start(id: number, job: Uint8Array, isWorld: boolean): Promise<void> {
    const controller = new AbortController();
    this.#running.set(id, controller);
    const files = new Map<string, Download>();
    const users = new Map<string, (share: number) => void>();
    const fetchAll = async (urls: string[]): Promise<void> => {
      const shares = urls.map(() => 0);
      let reportedAt = performance.now();
      const fetchOne = async (url: string, index: number): Promise<void> => {
        const user = (share: number): void => {
          shares[index] = share;
          if (performance.now() > reportedAt + MIN_PROGRESS_MILLIS) {
            reportedAt = performance.now();
            this.#post({ type: "reportDownload", id, share: shares.reduce((sum, one) => sum + one) / urls.length });
          }
        };
        users.set(url, user);
        files.set(url, await this.#files.acquire(url, isWorld, user));
      };
      const aborted = new Promise((resolve) => controller.signal.addEventListener("abort", resolve));
      await Promise.race([Promise.all(urls.map(fetchOne)), aborted]);
    };

    let hasFailed = false;
    try {
      const arrays = await this.#attemptUntilDone(id, job, files, controller.signal, fetchAll);
      const buffers = arrays.map((array) => array.buffer);
      this.#post({ type: "finishLoad", id, arrays }, buffers);
    } catch (error) {
      hasFailed = !controller.signal.aborted;
      this.#post({ type: "failLoad", id, problem: toJson(problemOf(error)) });
    }
    for (const [url, user] of users) {
      this.#files.release(url, user, hasFailed || "problem" in (files.get(url) ?? {}));
    }
    this.#running.delete(id);
  }

  cancel(id: number): void {
    this.#running.get(id)?.abort({ code: CANCELLED, message: "the load was cancelled" });
  }

  cancelAll(): void {
    for (const id of this.#running.keys()) {
      this.cancel(id);
    }
  }

  async #attemptUntilDone(
    id: number,
    job: Uint8Array,
    files: Map<string, Download>,
    signal: AbortSignal,
    fetchAll: (urls: string[]) => Promise<void>,
  ): Promise<Uint8Array[]> {
    const onProgress = (progress: string): void => this.#post({ type: "reportLoad", id, progress });
    let variant: Variant = cheapestVariant();
    for (;;) {
      const { attempt, arrays } = await this.#pool.attempt({ variant, job, files, signal, onProgress });
      if (attempt === "done") {
        return arrays;
      } else if (attempt === "needsObjects" || attempt === "needsFull") {
        variant = attempt === "needsFull" ? "full" : "objects";
      } else if ("lacks" in attempt) {
        await fetchAll(attempt.lacks);
      } else {
        throw attempt.failed;
      }
    }
  }
}
