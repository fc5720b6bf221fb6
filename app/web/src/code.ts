// Fetches and compiles the modules, and starts their workers. Compiled code is all that viewers share.

import { XzReadableStream } from "xz-decompress";
import { respondTo } from "./download.js";
import { INTERRUPTED, problemOf, UNSUPPORTED } from "./problem.js";

/**
 * The plain module has all that a tour of captures needs. `objects` only loads, and adds models, pictures, sounds and
 * text. The full module has all of both, and scripts, props and the rarer formats.
 */
export type Variant = "plain" | "objects" | "full";

const EMPTY_MODULE = new Uint8Array([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0]);
/** Decompressing a module lets the page's other tasks run this often. */
const MAX_TASK_MILLIS = 8;

/** The decoder takes one stream at a time, so each module is fetched after the one before. */
let lastCompiled: Promise<unknown> = Promise.resolve();
const modules = new Map<Variant, Promise<WebAssembly.Module>>();
const compiled = new Set<Variant>();

// Each URL is written out, so that a host's bundler finds the file.
const URLS = {
  plain: () => ({ module: new URL(PLAIN_MODULE, import.meta.url), worker: new URL(PLAIN_WORKER, import.meta.url) }),
  objects: () => ({
    module: new URL(OBJECTS_MODULE, import.meta.url),
    worker: new URL(OBJECTS_WORKER, import.meta.url),
  }),
  full: () => ({ module: new URL(FULL_MODULE, import.meta.url), worker: new URL(FULL_WORKER, import.meta.url) }),
};

export function moduleOf(variant: Variant): Promise<WebAssembly.Module> {
  let module = modules.get(variant);
  if (!module) {
    module = lastCompiled.then(() => compile(URLS[variant]().module));
    lastCompiled = module.catch(() => {});
    modules.set(variant, module);
    module.then(
      () => compiled.add(variant),
      () => modules.delete(variant),
    );
  }
  return module;
}

/** The variant to use when either would do, which is the full one only if it has been fetched anyway. */
export function cheapestVariant(): Variant {
  return compiled.has("full") || (modules.has("full") && !modules.has("plain")) ? "full" : "plain";
}

async function compile(url: URL): Promise<WebAssembly.Module> {
  if (typeof WebAssembly !== "object") {
    throw { code: UNSUPPORTED, message: "this browser is too old, or has WebAssembly turned off" };
  }
  await WebAssembly.compile(EMPTY_MODULE).catch(() => {
    throw { code: UNSUPPORTED, message: "the page's Content-Security-Policy lacks 'wasm-unsafe-eval'" };
  });
  const { body } = await respondTo(url.href, {});
  const code = new XzReadableStream(body).pipeThrough(inShortTasks());
  try {
    return await WebAssembly.compileStreaming(new Response(code, { headers: { "content-type": "application/wasm" } }));
  } catch (error) {
    if (error instanceof WebAssembly.CompileError) {
      throw { code: UNSUPPORTED, message: `this browser is too old: ${error.message}` };
    }
    throw { code: INTERRUPTED, message: `it was cut short or damaged: ${problemOf(error).message}`, file: url.href };
  }
}

/** A stream that is already in the cache would otherwise pass through in one task. */
function inShortTasks(): TransformStream<Uint8Array, Uint8Array> {
  let taskBegan = performance.now();
  return new TransformStream({
    async transform(chunk, stream) {
      stream.enqueue(chunk);
      if (performance.now() > taskBegan + MAX_TASK_MILLIS) {
        // A timer would be slowed to once a second in a hidden tab.
        await new Promise((resolve) => {
          const { port1, port2 } = new MessageChannel();
          port1.onmessage = resolve;
          port2.postMessage(null);
        });
        taskBegan = performance.now();
      }
    },
  });
}

/** Starts a worker. If its script cannot be fetched, `onError` is called. */
export function startWorker(variant: Variant, onError: (problem: { code: string; message: string }) => void): Worker {
  const url = URLS[variant]().worker;
  // A worker's own script must have the page's origin, but may import one from anywhere.
  const importer = new Blob([`import ${JSON.stringify(url.href)}`], { type: "text/javascript" });
  const script = url.origin === location.origin ? url.href : URL.createObjectURL(importer);
  const worker = new Worker(script, { type: "module", name: "enfilade" });
  URL.revokeObjectURL(script);
  worker.onerror = () =>
    onError({ code: INTERRUPTED, message: `${url.pathname.split("/").pop()} could not be started` });
  return worker;
}
