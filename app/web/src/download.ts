// Fetches one file, with progress, a limit on its size, and a timeout if it stalls.

import { INTERRUPTED, type Problem, problemOf, REFUSED, STALLED, TOO_LARGE, UNREADABLE } from "./problem.js";
import type { Download } from "./protocol.js";

const STALL_SECONDS = 30;
/** A module's memory is at most 4 GiB, and a larger file would not decode into that. */
const MAX_BYTES = 2 ** 31 - 2 ** 21;

export interface DownloadOptions {
  cache?: RequestCache;
  signal?: AbortSignal;
  onProgress?: (bytes: number, total: number) => void;
}

/** Fetches a whole file. This never throws. */
export async function download(url: string, options: DownloadOptions): Promise<Download> {
  try {
    const { foundAt, body, failure } = await respondTo(url, options);
    const blob = await new Response(body).blob().catch(() => Promise.reject(failure()));
    return { foundAt, blob };
  } catch (error) {
    return { problem: problemOf(error) };
  }
}

interface Body {
  foundAt: string;
  body: ReadableStream<Uint8Array<ArrayBuffer>>;
  /** Why the body has ended early, if it has. */
  failure: () => Problem;
}

/** Starts to fetch a file, and throws a problem unless the server begins to send it. */
export async function respondTo(url: string, { cache, signal, onProgress }: DownloadOptions): Promise<Body> {
  const controller = new AbortController();
  const stop = (code: string, message: string): void => controller.abort({ code, message, file: url });
  signal?.addEventListener("abort", () => controller.abort(signal.reason));
  let timer: ReturnType<typeof setTimeout> | undefined;
  const noteProgress = (): void => {
    clearTimeout(timer);
    timer = setTimeout(stop, 1000 * STALL_SECONDS, STALLED, `loading made no progress for ${STALL_SECONDS} s`);
  };
  noteProgress();

  const request: RequestInit = { cache: cache ?? "default", referrerPolicy: "no-referrer", signal: controller.signal };
  const response = await fetch(url, request).catch(() => Promise.reject(controller.signal.reason ?? unreachable(url)));
  if (!response.ok) {
    throw statusProblem(response.status, url);
  }
  const total = Number(response.headers.get("content-length"));
  let bytes = 0;
  const count = (more: number): void => {
    bytes += more;
    if (Math.max(bytes, total) > MAX_BYTES) {
      stop(TOO_LARGE, "a browser opens files of up to 2 GB; pack it, or use the desktop program");
    }
    noteProgress();
    onProgress?.(bytes, total);
  };
  count(0);
  const counter = new TransformStream<Uint8Array<ArrayBuffer>, Uint8Array<ArrayBuffer>>({
    transform(chunk, stream) {
      count(chunk.length);
      stream.enqueue(chunk);
    },
    flush: () => clearTimeout(timer),
  });
  const cut = { code: INTERRUPTED, message: "the server stopped before the end of it", file: url };
  const body = (response.body ?? new Blob().stream()).pipeThrough(counter);
  return { foundAt: response.url || url, body, failure: () => controller.signal.reason ?? cut };
}

/** A browser does not say whether a request has failed for want of CORS or for want of a network. */
function unreachable(url: string): Problem {
  if (navigator.onLine && URL.parse(url)?.origin !== location.origin) {
    const message = "its host cannot be reached, or does not let this page read it (CORS)";
    return { code: REFUSED, message, file: url };
  }
  return { code: INTERRUPTED, message: "it could not be fetched; check the connection", file: url };
}

function statusProblem(status: number, url: string): Problem {
  const message = `the server answered ${status}`;
  if (status === 404 || status === 410) {
    return { code: UNREADABLE, message: `${message}; there is no such file`, file: url };
  }
  const mayPass = status >= 500 || status === 408 || status === 429;
  return { code: mayPass ? INTERRUPTED : REFUSED, message, file: url };
}
