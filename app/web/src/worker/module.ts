// Instantiates the module in a worker, and tells the page when it has failed for good.

import init, { onPanic } from "enfilade:wasm";
import { CRASHED, OUT_OF_MEMORY, type Problem, problemOf } from "../problem.js";
import type { FromEngine, FromLoader } from "../protocol.js";
import { useMemory } from "./wasi.js";

let panic: string | undefined;
let hasFailed = false;

/** Handles the page's messages in order. The first has the module, and all wait until that has been instantiated. */
export function listen<Message extends object>(handle: (message: Message) => Promise<void>): void {
  let started: Promise<void> | undefined;
  addEventListener("message", ({ data }: MessageEvent<Message & { module: WebAssembly.Module }>) => {
    started ??= instantiate(data.module);
    started.then(() => handle(data)).catch(fail);
  });
  // A trap in a future that the module is polling rejects no promise of ours.
  addEventListener("error", (event) => {
    event.preventDefault();
    fail(event.error);
  });
  addEventListener("unhandledrejection", (event) => fail(event.reason));
}

async function instantiate(module: WebAssembly.Module): Promise<void> {
  const { memory } = await init({ module_or_path: module });
  useMemory(memory);
  onPanic((message: string) => {
    panic = message;
  });
}

export function post(message: FromEngine | FromLoader, transfer: Transferable[] = []): void {
  postMessage(message, { transfer });
}

/** Whether an exception has left the module in a state in which it must not be called again. */
export function isTrap(error: unknown): boolean {
  return error instanceof Error;
}

/** Reports the first exception that nothing has handled. The page then ends this worker. */
export function fail(error: unknown): void {
  if (!hasFailed) {
    hasFailed = true;
    post({ type: "failed", problem: causeOf(error), isTrap: isTrap(error) });
  }
}

function causeOf(error: unknown): Problem {
  if (panic !== undefined) {
    return { code: CRASHED, message: panic };
  }
  // Rust traps without panicking only when an allocation fails.
  const isAbort = error instanceof WebAssembly.RuntimeError && /unreachable/i.test(error.message);
  return isAbort ? OUT_OF_MEMORY : problemOf(error);
}
