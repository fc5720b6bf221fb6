// Fetches and compiles the modules, and starts their workers. Compiled code is all that viewers share.

import { respondTo } from "./download.js";
import { INTERRUPTED, problemOf, UNSUPPORTED } from "./problem.js";

/**
 * The plain module has all that a tour of captures needs. `objects` only loads, and adds models, pictures, sounds and
 * text. The full module has all of both, and scripts, props and the rarer formats.
 */
export type Variant = "plain" | "objects" | "full";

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
    module = compile(URLS[variant]().module);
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
  if (typeof WebAssembly !== "object" || typeof DecompressionStream !== "function") {
    throw { code: UNSUPPORTED, message: "this browser is too old, or has WebAssembly turned off" };
  }
  const { body } = await respondTo(url.href, {});
  const unzipped = body.pipeThrough(new DecompressionStream("gzip"));
  try {
    return await WebAssembly.compileStreaming(
      new Response(unzipped, { headers: { "content-type": "application/wasm" } }),
    );
  } catch (error) {
    if (error instanceof WebAssembly.CompileError) {
      const cause = "this browser is too old, or the page's Content-Security-Policy lacks 'wasm-unsafe-eval'";
      throw { code: UNSUPPORTED, message: `${cause}: ${error.message}` };
    }
    throw { code: INTERRUPTED, message: `it was cut short or damaged: ${problemOf(error).message}`, file: url.href };
  }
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
