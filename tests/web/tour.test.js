// A packed tour, under a sub-path of a plain file host.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { devices } from "playwright-core";
import { hueAt, openPage, openViewer, viewerOf } from "./support/chromium.js";
import { enfilade, folder, HOUSE_TOUR, runNatively, write, writeHouse } from "./support/product.js";
import { startHost } from "./support/static-host.js";

const NAME = '<img src=x> & "House"';
const SITE = "www/tours/a house";
writeHouse({ name: NAME });
await enfilade("pack", "house", "-o", SITE, "--base-url", "tours.example/a house");
const host = await startHost(join(folder, "www"));
const url = `${host.url}tours/a house/`;

for (const backend of ["cpu", "gpu"]) {
  test(`three rooms are drawn and walked as on the desktop, on the ${backend}`, async (t) => {
    host.requests.length = 0;
    const { page, viewer } = await openViewer(t, `${url}?backend=${backend}`, { hasWebGpu: backend === "gpu" });
    await viewer.untilHueInMiddle("green");
    const first = await viewer.picture();
    assert.deepEqual([hueAt(first, 0.1, 0.5), await viewer.get((it) => it.drawing.backend)], ["red", backend]);
    await viewer.get((it) => it.addEventListener("space:changed", ({ detail }) => it.append(`${detail.to},`)));

    const result = await viewer.run(HOUSE_TOUR);
    const native = await runNatively(SITE, HOUSE_TOUR);
    const withoutProgress = ({ events, ...rest }) => ({
      ...rest,
      events: events.filter((it) => it.type !== "space:progress"),
    });
    assert.deepEqual(withoutProgress(result), withoutProgress(native));
    assert.deepEqual(await viewer.state(), { space: "attic", position: native.position, yaw: 45, pitch: 0 });
    assert.match(await viewer.get((it) => it.textContent), /study,attic,$/);
    assert.equal(hueAt(await viewer.picture(), 0.5, 0.6), "blue");
    await page.getByRole("heading", { name: "Attic" }).waitFor();
    assert.deepEqual(
      host.requests.filter((path) => /\/(full|objects)\./.test(path)),
      [],
    );
  });
}

test("the poster shows before any script runs, and is the link's preview", async (t) => {
  const page = await openPage(t, url, { javaScriptEnabled: false });
  assert.equal(await page.title(), NAME);
  assert.deepEqual(await page.locator("img").boundingBox(), { x: 0, y: 0, width: 640, height: 400 });
  const preview = await page.locator('meta[property="og:image"]').getAttribute("content");
  assert.equal(preview, "https://tours.example/a%20house/enfilade/poster.jpg");
  assert.ok(readFileSync(join(folder, SITE, "enfilade/poster.jpg")).length > 5000);
});

test("pack replaces its own page, and no other", async () => {
  const page = () => readFileSync(join(folder, "own/index.html"), "utf8");
  await enfilade("pack", "house", "-o", "own");
  await enfilade("pack", "house", "-o", "own", "--base-url", "https://other.example/index.html");
  assert.match(page(), /"https:\/\/other.example\/enfilade\/poster.jpg"/);
  assert.ok(!existsSync(join(folder, "own/enfilade.html")));
  const edited = page().replace("<body>", "<body><h1>Mine</h1>");
  write("own/index.html", edited);
  assert.match(await enfilade("pack", "house", "-o", "own"), /left alone[\s\S]*enfilade\.html/);
  assert.equal(page(), edited);
});

test("a phone looks, zooms and walks by touch, by its joystick and by tilt", async (t) => {
  const { defaultBrowserType: _, ...phone } = devices["Pixel 7"];
  const { page, viewer } = await openViewer(t, url, phone);
  const { width, height } = phone.viewport;
  const session = await page.context().newCDPSession(page);
  const touch = (type, ...points) =>
    session.send("Input.dispatchTouchEvent", { type, touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
  const swipe = async (from, to) => {
    await touch("touchStart", ...from);
    await touch("touchMove", ...to);
    await touch("touchEnd");
  };
  await page.getByText("Tap the floor").waitFor();
  await viewer.untilHueInMiddle("green");

  // The floor of the study is seen through the door.
  await page.touchscreen.tap(width / 2, 0.52 * height);
  await viewer.until((it) => it.state.space === "study");
  await viewer.settle();
  const arrived = await viewer.state();
  await swipe([[100, 400]], [[300, 400]]);
  await viewer.until((it, yaw) => it.state.yaw > yaw + 15, arrived.yaw);

  const wide = await viewer.picture();
  await swipe(
    [
      [180, 400],
      [220, 400],
    ],
    [
      [150, 400],
      [250, 400],
    ],
  );
  await viewer.until((it, frames) => it.drawing.frames > frames, (await viewer.get((it) => it.drawing.frames)) - 1);
  assert.notDeepEqual((await viewer.picture()).data, wide.data);
  assert.deepEqual((await viewer.state()).position, arrived.position);

  await page.getByRole("button", { name: "Menu" }).tap();
  await page.getByLabel("Joystick").check();
  await page.getByLabel("turning the phone").check();
  await page.getByRole("button", { name: "Attic" }).tap();
  await viewer.until((it) => it.state.space === "attic");
  const stick = await page.locator(".joystick").boundingBox();
  await touch("touchStart", [stick.x + stick.width / 2, stick.y + 5]);
  await viewer.until((it) => it.state.position[2] > -1);
  await touch("touchEnd");
  for (const alpha of [100, 130]) {
    await session.send("DeviceOrientation.setDeviceOrientationOverride", { alpha, beta: 90, gamma: 0 });
    await page.waitForTimeout(300);
  }
  await viewer.until((it) => Math.abs(it.state.yaw - 30) < 1);

  await page.setViewportSize({ width: height, height: width });
  await viewer.until(
    (it) => it.shadowRoot.querySelector("canvas").width > it.shadowRoot.querySelector("canvas").height,
  );
});

test("the keyboard and a gamepad walk, choose a portal and work the menu, in French", async (t) => {
  const { page, viewer } = await openViewer(t, url, { locale: "fr-CA" });
  await page.keyboard.down("ArrowUp");
  await viewer.until((it) => it.state.space === "study");
  await page.keyboard.up("ArrowUp");
  await viewer.run([{ walkTo: [0, 2] }]);
  await page.getByRole("status").getByRole("button", { name: "Attic" }).waitFor();
  await page.keyboard.press("1");
  await viewer.until((it) => it.state.space === "attic");

  await page.keyboard.press("Escape");
  await page.getByRole("dialog", { name: NAME }).getByRole("heading", { name: "Pièces" }).waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await viewer.until((it) => it.state.space === "hall" && !it.overlay.menu);

  await page.evaluate(() => {
    navigator.getGamepads = () => [{ mapping: "standard", axes: [-1, 0, 0, 0], buttons: [] }];
  });
  await viewer.until((it) => it.state.position[0] > 1);
});

test("progress is kept, and a copied link opens the same view", async (t) => {
  const { page, viewer } = await openViewer(t, url, { permissions: ["clipboard-read", "clipboard-write"] });
  await viewer.run([{ walkTo: [0, 5] }, { walkTo: [0, 0] }, { walkTo: [1.5, -1] }, { face: 250 }]);
  const left = await viewer.state();
  await page.getByRole("button", { name: "Copy a link" }).click();
  await page.getByText("Link copied").waitFor();
  const link = await page.evaluate(() => navigator.clipboard.readText());
  const assertThere = (state) => {
    assert.deepEqual([state.space, Math.round(state.yaw)], ["study", 250]);
    assert.ok(
      state.position.every((metres, axis) => Math.abs(metres - left.position[axis]) < 0.02),
      `${state.position}`,
    );
  };

  await page.reload();
  await viewer.ready();
  assertThere(await viewer.state());
  assert.equal((await viewer.run([{ warp: "desk" }])).steps[0].outcome, "done");

  const other = await openViewer(t, link);
  assertThere(await other.viewer.state());
  for (const [query, space] of [
    ["space=attic", "attic"],
    ["space=cellar&view=1,2,x", "hall"],
  ]) {
    await other.page.goto(`${url}?${query}`);
    await other.viewer.ready();
    assert.equal((await other.viewer.state()).space, space);
  }
});

test("nothing is drawn at rest or while hidden", async (t) => {
  const { page, viewer } = await openViewer(t, url);
  const frames = () => viewer.get((it) => it.drawing.frames);
  await viewer.untilHueInMiddle("green");
  await viewer.settle();
  const atRest = await frames();
  await page.waitForTimeout(1000);
  assert.equal(await frames(), atRest);

  const setHidden = (hidden) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, hidden);
  await setHidden(true);
  await page.waitForTimeout(300);
  await viewer.run([{ face: 90 }]);
  await page.waitForTimeout(1000);
  assert.equal(await frames(), atRest);
  await setHidden(false);
  await viewer.until((it, before) => it.drawing.frames > before, atRest);
});

/** Runs a function in each of a page's workers. */
function inWorkers(page, change) {
  return Promise.all(page.workers().map((worker) => worker.evaluate(change).catch(() => {})));
}

test("after a trap, the visitor is back where they stood", async (t) => {
  const { page, viewer } = await openViewer(t, url);
  await viewer.run(HOUSE_TOUR);
  await viewer.settle();
  const before = await viewer.state();
  await viewer.get((it) =>
    it.addEventListener("viewer:restarted", ({ detail }) => it.setAttribute("data-cause", detail.message)),
  );
  // The engine's next reading of the clock traps, in a module whose one function divides by zero.
  await inWorkers(page, () => {
    const code = Uint8Array.fromHex("0061736d010000000105016000017f03020100070501016600000a09010700410141006d0b");
    performance.now = new WebAssembly.Instance(new WebAssembly.Module(code)).exports.f;
  });
  await viewer.until((it) => /divide by zero/.test(it.dataset.cause));
  await viewer.until((it, frames) => it.drawing.frames > frames, await viewer.get((it) => it.drawing.frames));
  const after = await viewer.state();
  assert.deepEqual([after.space, after.yaw], [before.space, before.yaw]);
  assert.ok(after.position.every((metres, axis) => Math.abs(metres - before.position[axis]) < 0.01));
  assert.equal((await viewer.run([{ walkTo: [0, 0] }])).steps[0].outcome, "arrived");
});

test("a lost graphics device is replaced", async (t) => {
  const { page, viewer } = await openViewer(t, `${url}?backend=gpu`, { hasWebGpu: true });
  await viewer.run([{ wait: 0.1 }]);
  await viewer.settle();
  await inWorkers(page, () => {
    const { createCommandEncoder } = GPUDevice.prototype;
    GPUDevice.prototype.createCommandEncoder = function (...args) {
      GPUDevice.prototype.createCommandEncoder = createCommandEncoder;
      this.destroy();
      return createCommandEncoder.apply(this, args);
    };
  });
  await viewer.run([{ face: 90 }]);
  for (let waited = 0; !page.logged.some((line) => /renderer again/.test(line)); waited += 1) {
    assert.ok(waited < 600, page.logged.join("\n"));
    await page.waitForTimeout(100);
  }
  await viewer.until((it, frames) => it.drawing.frames > frames, await viewer.get((it) => it.drawing.frames - 1));
  assert.deepEqual(
    [hueAt(await viewer.picture(), 0.5, 0.5), await viewer.get((it) => it.drawing.backend)],
    ["red", "gpu"],
  );
});

test("a script that cannot be read is refused, and the walk goes on", async (t) => {
  const page = await openPage(t, url);
  const viewer = viewerOf(page);
  await viewer.ready();
  for (const steps of [[{ wlak: 1 }], "walk", [{ walk: "far" }]]) {
    assert.match((await viewer.run(steps)).code, /^E2/);
  }
  assert.equal((await viewer.run([{ walkTo: [0, 0] }])).steps[0].outcome, "arrived");
});
