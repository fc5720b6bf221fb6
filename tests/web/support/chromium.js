// Opens pages in Chromium, and reads their viewers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { PNG } from "pngjs";

const QUIET = ["--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update"];
// No name is looked up, and each that ends in .test is this machine.
const NAMES = "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
const WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
];
const PATIENCE = 120_000;

export function programPath(name) {
  return execFileSync("sh", ["-c", 'command -v "$1"', "sh", name], { encoding: "utf8" }).trim();
}

/** Starts a browser that has no GPU. With `hasWebGpu`, it has a software adapter. */
export function launchChromium({ hasWebGpu }) {
  const args = [...QUIET, NAMES, ...(hasWebGpu ? WEBGPU : ["--disable-gpu"])];
  return chromium.launch({ executablePath: programPath("chromium"), args });
}

/** Opens a page in a browser of its own. The test fails if the page throws, or breaks its Content-Security-Policy. */
export async function openPage(t, url, { hasWebGpu = false, ...context } = {}) {
  const browser = await launchChromium({ hasWebGpu });
  const page = await (await browser.newContext({ viewport: { width: 640, height: 400 }, ...context })).newPage();
  const faults = [];
  page.logged = [];
  page.on("pageerror", (error) => faults.push(error));
  page.on("console", (message) =>
    (/Content.Security.Policy/.test(message.text()) ? faults : page.logged).push(message.text()),
  );
  page.setDefaultTimeout(PATIENCE);
  t.after(async () => {
    await browser.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export function viewerOf(page, index = 0) {
  const element = page.locator("enfilade-viewer").nth(index);
  const get = (read, argument) => element.evaluate(read, argument, { timeout: PATIENCE });
  const viewer = {
    get,
    /** Gives the problem with which `ready` is broken, if it is. */
    outcome: () =>
      get((it) => customElements.whenDefined(it.localName).then(() => it.ready.catch((problem) => problem))),
    ready: async () => assert.equal(await viewer.outcome(), undefined),
    state: () => get((it) => it.state),
    run: (steps) => get((it, steps) => it.run(steps).catch((problem) => problem), steps),
    async until(isSo, argument) {
      for (const deadline = Date.now() + PATIENCE; !(await get(isSo, argument)); await page.waitForTimeout(50)) {
        assert.ok(Date.now() < deadline, `never so: ${isSo}, at ${JSON.stringify(await viewer.state())}`);
      }
    },
    /** Waits until the visitor is still, and the picture has all its detail. */
    async settle() {
      const read = () => get((it) => JSON.stringify([it.state, it.drawing]));
      for (let before; before !== (await read()) || !JSON.parse(before)[1].isComplete; await page.waitForTimeout(500)) {
        before = await read();
      }
    },
    async untilHueInMiddle(hue) {
      for (const deadline = Date.now() + PATIENCE; hueAt(await viewer.pictureNow(), 0.5, 0.5) !== hue; ) {
        assert.ok(Date.now() < deadline, `it never showed ${hue}`);
        await page.waitForTimeout(50);
      }
    },
    async picture() {
      await viewer.settle();
      return viewer.pictureNow();
    },
    /** The scene's pixels, with no interface over them. */
    async pictureNow() {
      const url = await get((it) => it.shadowRoot.querySelector("canvas").toDataURL());
      return PNG.sync.read(Buffer.from(url.split(",")[1], "base64"));
    },
  };
  return viewer;
}

export async function openViewer(t, url, options) {
  const page = await openPage(t, url, options);
  const viewer = viewerOf(page);
  await viewer.ready();
  return { page, viewer };
}

export function psnr(one, other) {
  assert.deepEqual([one.width, one.height], [other.width, other.height]);
  let sum = 0;
  for (const [index, value] of one.data.entries()) {
    sum += index % 4 < 3 ? (value - other.data[index]) ** 2 : 0;
  }
  return 10 * Math.log10((255 ** 2 * 3 * one.width * one.height) / sum);
}

/** Which of red, green and blue is strongest at a point of a picture, given as shares of its sides. */
export function hueAt({ data, width, height }, x, y) {
  const start = 4 * (Math.floor(y * height) * width + Math.floor(x * width));
  const pixel = [...data.subarray(start, start + 3)];
  return Math.max(...pixel) < 30 ? "black" : ["red", "green", "blue"][pixel.indexOf(Math.max(...pixel))];
}
