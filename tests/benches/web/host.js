// A file host that gzips code and JSON, as most do, and whose connections share one line of limited speed.

import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";

const COMPRESSED_TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".json": "application/json",
  ".wasm": "application/wasm",
};
const CHUNK_BYTES = 8192;
const ROUND_TRIP_MILLIS = 20;

/** Serves a folder. Set `bitsPerSecond` to limit the line; `sent` has the bytes that have been sent of each path. */
export async function startHost(root) {
  const host = { bitsPerSecond: Number.POSITIVE_INFINITY, sent: new Map() };
  const bodies = new Map();
  let lineFreeAt = 0;

  const bodyOf = (path) => {
    if (!bodies.has(path)) {
      const contents = readFileSync(join(root, path));
      bodies.set(path, extname(path) in COMPRESSED_TYPES ? gzipSync(contents, { level: 9 }) : contents);
    }
    return bodies.get(path);
  };
  const takeLine = async (bytes) => {
    // A timer that fires a little late does not leave the line idle.
    lineFreeAt = Math.max(lineFreeAt, performance.now() - 5) + (8000 * bytes) / host.bitsPerSecond;
    if (lineFreeAt > performance.now()) {
      await setTimeout(lineFreeAt - performance.now());
    }
  };
  const server = createServer(async (request, response) => {
    const path = decodeURIComponent(new URL(request.url, "http://host").pathname).replace(/\/$/, "/index.html");
    await setTimeout(ROUND_TRIP_MILLIS);
    if (!existsSync(join(root, path))) {
      return response.writeHead(404).end();
    }
    const body = bodyOf(path);
    const type = COMPRESSED_TYPES[extname(path)];
    const encoding = type ? { "content-type": type, "content-encoding": "gzip" } : {};
    response.writeHead(200, { ...encoding, "content-length": body.length, "cache-control": "max-age=600" });
    for (let start = 0; start < body.length && !response.destroyed; start += CHUNK_BYTES) {
      const chunk = body.subarray(start, start + CHUNK_BYTES);
      await takeLine(chunk.length);
      response.write(chunk);
      host.sent.set(path, (host.sent.get(path) ?? 0) + chunk.length);
    }
    response.end();
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return Object.assign(host, { url: `http://127.0.0.1:${server.address().port}/` });
}
