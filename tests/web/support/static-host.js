// A file host that does the least that one can: no ranges, no compression and no CORS.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after } from "node:test";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
const STRICT_POLICY =
  "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self' data:; media-src blob:; connect-src *";

/** Serves a folder under a strict Content-Security-Policy. A test may set `answer`, to misbehave. */
export async function startHost(root) {
  const host = { requests: [], policy: STRICT_POLICY, answer: undefined };
  const server = createServer(async (request, response) => {
    const path = decodeURIComponent(new URL(request.url, "http://host").pathname).replace(/\/$/, "/index.html");
    const body = await readFile(join(root, path)).catch(() => undefined);
    host.requests.push(path);
    if (!host.answer?.(path, response, body)) {
      const policy = host.policy ? { "content-security-policy": host.policy } : {};
      response
        .writeHead(body ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "text/plain", ...policy })
        .end(body);
    }
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  after(() => server.closeAllConnections());
  return Object.assign(host, { port: server.address().port, url: `http://127.0.0.1:${server.address().port}/` });
}
