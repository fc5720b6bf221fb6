// The built-in world, packed: every kind of passage and object, Lua, props, sound and a 4D space.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openViewer } from "./support/chromium.js";
import { enfilade, folder, runNatively, write } from "./support/product.js";
import { startHost } from "./support/static-host.js";

await enfilade("pack", "demo", "-o", "www");
const host = await startHost(join(folder, "www"));
const tour = JSON.parse(readFileSync("../../app/tours/demo.json", "utf8")).filter((step) => !step.screenshot);
const intoWing = [{ visit: "wing" }, { walk: 1 }, { moveW: 0.5 }, { wait: 1 }];

test("the whole tour gives the desktop's hash, and its log verifies there", async (t) => {
  write(
    "www/recorded.html",
    readFileSync(join(folder, "www/index.html"), "utf8").replace("standalone", "standalone record"),
  );
  const { viewer } = await openViewer(t, `${host.url}recorded.html`);
  const steps = [...tour, ...intoWing];
  const result = await viewer.run(steps);
  const native = await runNatively("www", steps);
  assert.deepEqual([result.hash, result.ticks, result.objects], [native.hash, native.ticks, native.objects]);
  const spaces = new Set(result.steps.map((step) => step.space));
  assert.deepEqual(spaces, new Set(["gallery", "garden", "rotunda", "tower", "cave", "wing"]));
  assert.deepEqual(
    result.events.filter((event) => /problem|fallback|error|failed/.test(event.type)),
    [],
  );

  write("browser.log", Buffer.from(await viewer.get(async (it) => (await it.log()).toBase64()), "base64"));
  const replay = JSON.parse(await enfilade("replay", "browser.log", "--json"));
  assert.deepEqual([replay.complete, replay.diverged, replay.ticks >= result.ticks], [true, null, true]);
});

test("an object's window opens by a click, a prop is carried, and music plays", async (t) => {
  const { page, viewer } = await openViewer(t, host.url);
  await page.evaluate(() => {
    const { start } = AudioBufferSourceNode.prototype;
    AudioBufferSourceNode.prototype.start = function (...args) {
      document.body.dataset.loudest = this.buffer.getChannelData(0).reduce((most, sample) => Math.max(most, sample));
      start.apply(this, args);
    };
  });
  await viewer.run([{ walkTo: [-1.2, 7.4] }, { face: 340 }]);
  await page.getByRole("button", { name: /The trefoil/ }).click({ force: true });
  await page.getByRole("dialog").getByText("The simplest knot").waitFor();
  await page.getByRole("button", { name: "Close" }).click();
  await viewer.until((it) => !it.overlay.window && document.body.dataset.loudest > 0.01);

  await viewer.run([{ walkTo: [1.05, 6] }, { face: 0 }]);
  await page.getByRole("button", { name: /A ball/ }).click({ force: true });
  await page.getByRole("button", { name: "Put down" }).waitFor();
});

test("WebGPU accepts every shader, and a button moves along W", async (t) => {
  const options = { hasWebGpu: true, viewport: { width: 320, height: 200 } };
  const { page, viewer } = await openViewer(t, `${host.url}?backend=gpu&space=wing`, options);
  await page.locator(".joystick").waitFor();
  await page.getByRole("button", { name: "ana" }).hover();
  await page.mouse.down();
  await viewer.until((it) => it.state.position[3] > 0.2);
  await page.mouse.up();
  for (const space of ["gallery", "garden"]) {
    await viewer.run([{ visit: space }]);
    await viewer.until((it, frames) => it.drawing.frames > frames + 2, await viewer.get((it) => it.drawing.frames));
  }
  assert.deepEqual(
    [page.logged.filter((line) => /again|WGSL|Invalid/.test(line)), await viewer.get((it) => it.drawing.backend)],
    [[], "gpu"],
  );
});
