// The files that one viewer's loads read. Loads that want the same file at about the same time share its download.

import { download } from "./download.js";
import { CANCELLED, UNREADABLE } from "./problem.js";
import type { Download } from "./protocol.js";
import { Videos } from "./videos.js";

/** How long a file is kept once no load has it. A world's load and its first space's read the same capture. */
const KEPT_MILLIS = 5000;
/** A loader asks for a video's first frame by the video's URL with this after it. */
const FIRST_FRAME = /#first-frame$/;

interface Entry {
  download: Promise<Download>;
  controller: AbortController;
  /** Each load that has the file, by the function that it hears of progress with. */
  users: Set<(share: number) => void>;
  expiry?: ReturnType<typeof setTimeout>;
}

export class Files {
  /** The files that have been dropped on the viewer, by name. */
  dropped = new Map<string, Blob>();
  readonly videos = new Videos();
  readonly #entries = new Map<string, Entry>();
  /** The URLs that a failed load has read. The browser's cache may hold the fault. */
  readonly #doubted = new Set<string>();

  /** Fetches a file for a `user`, who is told what share of it has come, and must release it. */
  acquire(url: string, mustBeFresh: boolean, user: (share: number) => void): Promise<Download> {
    if (FIRST_FRAME.test(url)) {
      return this.#openVideo(url.replace(FIRST_FRAME, ""));
    }
    if (!/^https?:/i.test(url)) {
      const blob = this.dropped.get(url);
      const problem = { code: UNREADABLE, message: "it was not among the files that were dropped" };
      return Promise.resolve(blob ? { foundAt: url, blob } : { problem });
    }
    const entry = this.#entries.get(url) ?? this.#start(url, mustBeFresh);
    clearTimeout(entry.expiry);
    entry.users.add(user);
    return entry.download;
  }

  release(url: string, user: (share: number) => void, hasFailed: boolean): void {
    const entry = this.#entries.get(url);
    entry?.users.delete(user);
    if (hasFailed) {
      this.#doubted.add(url);
      this.#entries.delete(url);
    } else if (entry?.users.size === 0) {
      entry.expiry = setTimeout(() => this.#forget(url, entry), KEPT_MILLIS);
    }
  }

  /** Fetches a file, and keeps it briefly for any load that comes to want it. */
  async fetch(url: string, mustBeFresh: boolean): Promise<Download> {
    const user = (): void => {};
    const file = await this.acquire(url, mustBeFresh, user);
    this.release(url, user, "problem" in file);
    return file;
  }

  async #openVideo(url: string): Promise<Download> {
    const file = await this.fetch(url, false);
    return "problem" in file ? file : this.videos.open(url, file.blob);
  }

  #start(url: string, mustBeFresh: boolean): Entry {
    const controller = new AbortController();
    const users: Entry["users"] = new Set();
    const onProgress = (bytes: number, total: number): void => {
      for (const user of users) {
        user(total > 0 ? Math.min(bytes / total, 1) : 0);
      }
    };
    const cache = this.#doubted.delete(url) ? "reload" : mustBeFresh ? "no-cache" : "default";
    const entry = { download: download(url, { cache, signal: controller.signal, onProgress }), controller, users };
    this.#entries.set(url, entry);
    return entry;
  }

  #forget(url: string, entry: Entry): void {
    entry.controller.abort({ code: CANCELLED, message: "the load was cancelled" });
    if (this.#entries.get(url) === entry) {
      this.#entries.delete(url);
    }
  }
}
