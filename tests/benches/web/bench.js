// Times Enfilade's page beside SuperSplat's viewer and Spark. `docs/performance.md` gives the method.

import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { launchChromium } from "../../web/support/chromium.js";
import { startHost } from "./host.js";
import { packScene, VIEWPORT, writePeers } from "./sites.js";
import { viewersOf } from "./viewers.js";

const LINE_BITS_PER_SECOND = 10e6;
const CODE_FILE = /\.(html|css|js|wasm|bin)$/;
/** An opening is timed this many times, unless the first takes longer than `LONG_MILLIS`. */
const OPENINGS = 3;
const LONG_MILLIS = 20_000;

const options = { only: { type: "string" }, viewer: { type: "string", default: "" } };
const { values: chosen, positionals: captures } = parseArgs({ options, allowPositionals: true });
const root = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "enfilade-web-benchmark");
mkdirSync(root, { recursive: true });
const host = await startHost(root);

/** Opens a viewer in a new browser with an empty cache, and gives `measure` the page and the time of its first frame. */
async function withPage(viewer, path, measure) {
  const browser = await launchChromium({ hasWebGpu: viewer.hasWebGpu });
  try {
    const page = await browser.newPage({ viewport: VIEWPORT });
    page.setDefaultTimeout(0);
    await page.addInitScript(() => Object.defineProperty(navigator, "deviceMemory", { value: 4 }));
    await page.addInitScript(expressionOf(viewer.beforeLoad ?? (() => {})));
    // A new browser is busy for a moment, which a visitor's would not be.
    await page.waitForTimeout(1500);
    host.sent.clear();
    await page.goto(host.url + path, { waitUntil: "commit" });
    return await measure(page, await page.evaluate(expressionOf(viewer.firstFrame)), browser);
  } finally {
    await browser.close();
  }
}

/** The source of a call to a method. */
function expressionOf(method, ...args) {
  const source = method.toString();
  const isArrow = source.startsWith("(");
  return isArrow ? `(${source})(${args})` : `({ ${source} }).${method.name}(${args})`;
}

async function timeOpening(scene, viewer) {
  const openings = [];
  host.bitsPerSecond = LINE_BITS_PER_SECOND;
  while (openings.length < OPENINGS && !(openings[0]?.millis > LONG_MILLIS)) {
    const measure = (_page, millis) => ({ millis, sent: [...host.sent] });
    openings.push(await withPage(viewer, `${scene.name}/${viewer.path}`, measure));
  }
  host.bitsPerSecond = Number.POSITIVE_INFINITY;
  const { millis, sent } = openings.sort((one, other) => one.millis - other.millis)[Math.floor(openings.length / 2)];
  const megabytes = (files) => (files.reduce((sum, [, bytes]) => sum + bytes, 0) / 1e6).toFixed(2);
  const code = sent.filter(([path]) => CODE_FILE.test(path));
  return `first frame ${(millis / 1000).toFixed(2)} s, ${megabytes(sent)} MB sent, ${megabytes(code)} MB of it code`;
}

/** Also saves a screenshot, by which to see that every viewer has drawn the same view. */
function timeFrames(scene, viewer) {
  return withPage(viewer, `${scene.name}/${viewer.path}${viewer.framesQuery}`, async (page) => {
    await page.evaluate(expressionOf(viewer.loadDetail));
    const millis = await page.evaluate(expressionOf(viewer.timeFrames, viewer.frames));
    await page.screenshot({ path: join(scene.folder, `${viewer.name}.png`) });
    return `a frame ${millis.toFixed(0)} ms`;
  });
}

/** The longest task on the page's thread, from choosing the second scene in the first one's menu until it is shown. */
function timeNeighbour(scenes, viewer) {
  const layers = scenes.map(({ name, map }) => ({ key: name, displayName: name, map }));
  writeFileSync(join(root, "both.json"), JSON.stringify({ version: 1, name: "Both", main: layers[0].key, layers }));
  return withPage(viewer, `${layers[0].key}/${viewer.path}&open=/both.json`, async (page, _, browser) => {
    await page.evaluate(expressionOf(viewer.loadDetail));
    await page.getByRole("button", { name: "Menu" }).click();
    await page.getByRole("button", { name: layers[1].key }).hover();
    await browser.startTracing(page, { categories: ["disabled-by-default-devtools.timeline"] });
    await page.mouse.down();
    await page.mouse.up();
    await page.waitForFunction((key) => document.querySelector("enfilade-viewer").state.space === key, layers[1].key, {
      polling: 200,
    });
    await page.evaluate(expressionOf(viewer.loadDetail));
    const { traceEvents } = JSON.parse(await browser.stopTracing());
    const threadOf = ({ pid, tid }) => `${pid}/${tid}`;
    const mainThreads = traceEvents.filter(({ args }) => args?.name === "CrRendererMain").map(threadOf);
    const tasks = traceEvents.filter((event) => event.name === "RunTask" && mainThreads.includes(threadOf(event)));
    const longest = (field) => (tasks.reduce((most, task) => Math.max(most, task[field] ?? 0), 0) / 1000).toFixed(1);
    return `longest of ${tasks.length} main-thread tasks ${longest("dur")} ms, or ${longest("tdur")} ms of CPU time`;
  });
}

const isWanted = (measure) => (chosen.only ?? measure) === measure;
const scenes = captures.map((capture) => packScene(root, capture));
for (const scene of scenes) {
  const viewers = viewersOf(scene);
  const stateOf = async (page) => {
    // The visitor's pitch follows the camera's a tick after the first frame.
    await page.waitForTimeout(1000);
    return page.evaluate(() => document.querySelector("enfilade-viewer").state);
  };
  writePeers(scene, await withPage(viewers[0], `${scene.name}/${viewers[0].path}`, stateOf));
  for (const viewer of viewers.filter(({ name }) => name.includes(chosen.viewer))) {
    if (isWanted("opening")) {
      console.log(`${scene.name}, ${viewer.name}: ${await timeOpening(scene, viewer)}`);
    }
    if (isWanted("frames") && viewer.frames > 0) {
      console.log(`${scene.name}, ${viewer.name}: ${await timeFrames(scene, viewer)}`);
    }
  }
}
if (isWanted("neighbour") && scenes.length > 1) {
  console.log(await timeNeighbour(scenes, viewersOf(scenes[0])[0]));
}
console.log(`The screenshots are in ${root}.`);
