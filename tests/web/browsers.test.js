// Firefox and WebKit walk a packed tour that has a script, and draw it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { PNG } from "pngjs";
import puppeteer from "puppeteer-core";
import { hueAt, programPath } from "./support/chromium.js";
import { enfilade, folder, HOUSE_TOUR, runNatively, write, writeHouse } from "./support/product.js";
import { startHost } from "./support/static-host.js";

write("house/flag.lua", 'function init() pcall(error, "caught"); flags.set("ran") end');
writeHouse({ objects: [{ id: "it", components: [{ name: "script", url: "flag.lua" }] }] });
await enfilade("pack", "house", "-o", "www/scripted");
writeHouse();
await enfilade("pack", "house", "-o", "www/plain");
const host = await startHost(join(folder, "www"));

async function walk(steps) {
  await customElements.whenDefined("enfilade-viewer");
  const viewer = document.querySelector("enfilade-viewer");
  const { hash } = await viewer.run(steps);
  const { frames } = viewer.drawing;
  while (viewer.drawing.frames === frames || !viewer.drawing.isComplete || viewer.overlay.darkness > 0) {
    await new Promise((resolve) => globalThis.setTimeout(resolve, 100));
  }
  await new Promise((resolve) => globalThis.setTimeout(resolve, 1000));
  return hash;
}
const WALK = `(${walk})(${JSON.stringify(HOUSE_TOUR)}).catch((problem) => JSON.stringify(problem))`;

async function check(visit) {
  for (const site of ["plain", "scripted"]) {
    const { hash, screenshot } = await visit(`${host.url}${site}/`);
    assert.equal(hash, (await runNatively(`www/${site}`, HOUSE_TOUR)).hash);
    assert.equal(hueAt(PNG.sync.read(Buffer.from(screenshot, "base64")), 0.5, 0.6), "blue");
  }
}

test("Firefox", async (t) => {
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: programPath("firefox-esr") });
  t.after(() => browser.close());
  const page = await browser.newPage();
  await check(async (url) => {
    await page.goto(url);
    return { hash: await page.evaluate(WALK), screenshot: await page.screenshot({ encoding: "base64" }) };
  });
});

test("WebKit", async (t) => {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  probe.close();
  const env = { ...process.env, HOME: join(folder, "webkit") };
  const driver = spawn("xvfb-run", ["-a", "WebKitWebDriver", `--port=${port}`], {
    env,
    detached: true,
    stdio: "ignore",
  });
  t.after(() => process.kill(-driver.pid));
  const ask = async (path, body) => {
    const response = await fetch(
      `http://127.0.0.1:${port}/${path}`,
      body && { method: "POST", body: JSON.stringify(body) },
    );
    const { value } = await response.json();
    assert.ok(response.ok, JSON.stringify(value));
    return value;
  };
  while (!(await ask("status").catch(() => setTimeout(100))));
  const { sessionId } = await ask("session", { capabilities: { alwaysMatch: { timeouts: { script: 240_000 } } } });
  await check(async (url) => {
    await ask(`session/${sessionId}/url`, { url });
    const hash = await ask(`session/${sessionId}/execute/async`, { script: `${WALK}.then(arguments[0])`, args: [] });
    return { hash, screenshot: await ask(`session/${sessionId}/screenshot`) };
  });
});
