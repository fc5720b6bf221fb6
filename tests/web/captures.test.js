// Captures that have not been packed, and pictures against the desktop's.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PNG } from "pngjs";
import { hueAt, openViewer, psnr } from "./support/chromium.js";
import {
  enfilade,
  folder,
  needsSamples,
  roomCapture,
  runNatively,
  samples,
  write,
  writeHouse,
} from "./support/product.js";
import { startHost } from "./support/static-host.js";

writeHouse();
await enfilade("pack", "house", "-o", "www");
const host = await startHost(join(folder, "www"));

test("a real capture is detected, walked and drawn as on the desktop", needsSamples, async (t) => {
  cpSync(join(samples, "places/kitchen.spz"), join(folder, "www/kitchen.spz"));
  const steps = [{ walk: 1 }, { face: 300 }, { walk: 0.2 }];
  const native = await runNatively("www/kitchen.spz", steps);
  const [x, y, z] = native.position;
  const eye = [x, y + 1.6, z];
  const target = [x + Math.sin((300 * Math.PI) / 180), y + 1.6, z + Math.cos((300 * Math.PI) / 180)];
  const view = [`--eye=${eye}`, `--target=${target}`, "--size=640x400", "--fov=65", "--background=0.055,0.052,0.06"];
  await enfilade("render", "www/kitchen.spz", "-o", "native.png", "--backend=cpu", "--near=0.1", ...view);
  for (const backend of ["cpu", "gpu"]) {
    const { viewer } = await openViewer(t, `${host.url}?open=kitchen.spz&backend=${backend}`, {
      hasWebGpu: backend === "gpu",
    });
    assert.equal((await viewer.run(steps)).hash, native.hash);
    const decibels = psnr(await viewer.picture(), PNG.sync.read(readFileSync(join(folder, "native.png"))));
    t.diagnostic(`${backend}: ${decibels.toFixed(1)} dB`);
    assert.ok(decibels >= 45, `${backend}: ${decibels} dB`);
  }
});

test("a dropped file opens in place of the tour", async (t) => {
  const { page, viewer } = await openViewer(t, host.url);
  const dataTransfer = await page.evaluateHandle(
    (base64) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.fromBase64(base64)], "my room #2.splat"));
      return transfer;
    },
    roomCapture([60, 60, 240]).toString("base64"),
  );
  await page.locator("enfilade-viewer").dispatchEvent("drop", { dataTransfer });
  await viewer.ready();
  assert.equal((await viewer.state()).space, "my room #2");
  assert.equal((await viewer.run([{ wait: 0.5 }])).grounded, true);
  assert.equal(hueAt(await viewer.picture(), 0.5, 0.7), "blue");
});

test("code is fetched only for what a world has: a model, a rare format or a script", async (t) => {
  const fetchedFor = async (objects, check) => {
    writeHouse({ objects });
    cpSync(join(folder, "house"), join(folder, "www/house"), { recursive: true });
    host.requests.length = 0;
    const { viewer } = await openViewer(t, `${host.url}?open=house/`);
    const result = await viewer.run([{ wait: 0.2 }]);
    assert.deepEqual(result.objects, (await runNatively("house", [{ wait: 0.2 }])).objects);
    await check?.(viewer, result);
    return [...new Set(host.requests.flatMap((path) => path.match(/(\w+)\.\w+\.bin$/)?.[1] ?? []))].sort();
  };
  const box = {
    id: "box",
    type: "shape",
    shape: "box",
    material: { color: "#0000ff" },
    transform: { position: [0, 1.2, 0] },
  };
  const isDrawn = async (viewer) => assert.equal(hueAt(await viewer.picture(), 0.5, 0.6), "blue");
  assert.deepEqual(await fetchedFor([box], isDrawn), ["objects", "plain"]);

  cpSync("../furnished/pane.fbx", join(folder, "house/pane.fbx"));
  assert.deepEqual(await fetchedFor([{ id: "pane", type: "model", url: "pane.fbx" }]), ["full", "objects", "plain"]);

  write("house/flag.lua", 'function init() pcall(error, "caught"); flags.set("ran") end');
  const hasRun = (_, result) => assert.deepEqual(result.flags, ["ran"]);
  assert.deepEqual(await fetchedFor([{ id: "it", components: [{ name: "script", url: "flag.lua" }] }], hasRun), [
    "full",
    "plain",
  ]);
});

test("a video plays, on a screen of the desktop's size", async (t) => {
  const screen = {
    id: "film",
    type: "video",
    url: "film.webm",
    width: 2,
    transform: { position: [0, 1.4, 0], rotation: [0, 180, 0] },
  };
  writeHouse({ objects: [screen] });
  const colours = "color=blue:s=64x48:d=1[first]; color=lime:s=64x48:d=1[second]; [first][second] concat";
  execFileSync("ffmpeg", ["-v", "error", "-filter_complex", colours, join(folder, "house/film.webm")]);
  await enfilade("pack", "house", "-o", "www/film");
  const { viewer } = await openViewer(t, `${host.url}film/`);
  const steps = [{ wait: 0.2 }];
  assert.equal((await viewer.run(steps)).hash, (await runNatively("www/film", steps)).hash);
  for (const hue of ["green", "blue", "green"]) {
    await viewer.untilHueInMiddle(hue);
  }
});

test("a dropped folder opens, and a file that cannot be opened can be closed", async (t) => {
  write("photo.jpg", "This is no capture.");
  const { page, viewer } = await openViewer(t, `${host.url}?space=attic`);
  const session = await page.context().newCDPSession(page);
  const drop = async (name) => {
    const data = { items: [], files: [join(folder, name)], dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await session.send("Input.dispatchDragEvent", { type, x: 300, y: 200, data });
    }
  };
  await enfilade("pack", "house/study.splat", "-o", "packed study");
  await drop("packed study");
  await viewer.until((it) => it.state?.space === "study");
  await drop("photo.jpg");
  await page.getByRole("alert").getByRole("button", { name: "Close" }).click();
  await viewer.until((it) => it.state?.space === "attic");
});
