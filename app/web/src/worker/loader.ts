// A loader's worker, which makes one attempt at a load at a time, and keeps nothing between them.

import { load } from "enfilade:wasm";
import { OUT_OF_MEMORY, problemOf, toJson, UNREADABLE } from "../problem.js";
import type { Download } from "../protocol.js";
import { post } from "./module.js";

type FetchedFile = { foundAt: string; bytes: Uint8Array } | { problem: string };

/** What the module calls during an attempt. */
interface LoaderHost {
  /** A file, unless the page has yet to fetch it. */
  file(url: string): FetchedFile | undefined;
  report(progress: string): void;
  /** Takes the next array of the output. It is a view of the module's memory, and must be copied. */
  output(array: Uint8Array): void;
}

export async function attempt(job: Uint8Array, downloads: Map<string, Download>): Promise<void> {
  const entries = [...downloads].map(async ([url, download]) => [url, await read(download)] as const);
  const files = new Map(await Promise.all(entries));
  const arrays: Uint8Array<ArrayBuffer>[] = [];
  const host: LoaderHost = {
    file: (url) => files.get(url),
    report: (progress) => post({ type: "progress", progress }),
    output: (array) => arrays.push(array.slice()),
  };
  const ended = JSON.parse(load(job, host));
  const buffers = arrays.map((array) => array.buffer);
  post({ type: "ended", attempt: ended, arrays }, buffers);
}

async function read(download: Download): Promise<FetchedFile> {
  if ("problem" in download) {
    return { problem: toJson(download.problem) };
  }
  try {
    return { foundAt: download.foundAt, bytes: new Uint8Array(await download.blob.arrayBuffer()) };
  } catch (error) {
    const problem = problemOf(error);
    return { problem: toJson(problem === OUT_OF_MEMORY ? problem : { ...problem, code: UNREADABLE }) };
  }
}
