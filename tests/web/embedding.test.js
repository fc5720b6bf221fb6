// The examples in `examples/web`, with the npm package as it would be published.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { build } from "vite";
import { hueAt, openPage, viewerOf } from "./support/chromium.js";
import { enfilade, folder, writeHouse } from "./support/product.js";
import { startHost } from "./support/static-host.js";

writeHouse();
cpSync("../../examples/web", join(folder, "www"), { recursive: true });
await enfilade("pack", "house", "-o", "www/tour");
const host = await startHost(join(folder, "www"));
// The examples have styles and scripts of their own.
host.policy = undefined;

test("two elements share nothing, and one is themed and has its title replaced", async (t) => {
  const page = await openPage(t, `${host.url}element.html`, { viewport: { width: 900, height: 500 } });
  const [plain, themed] = [viewerOf(page, 0), viewerOf(page, 1)];
  await plain.ready();
  await themed.ready();
  const before = await plain.state();
  await themed.run([{ walkTo: [0, 5] }]);
  await page.locator("[slot=title]", { hasText: "Study" }).waitFor();
  assert.deepEqual(await page.getByRole("heading", { level: 1 }).allInnerTexts(), ["Hall"]);
  assert.deepEqual(await plain.state(), before);
  assert.equal(
    await themed.get((it) => getComputedStyle(it.shadowRoot.querySelector("button")).color),
    "rgb(28, 37, 48)",
  );

  await themed.get((it) => it.remove());
  assert.equal((await plain.run([{ walkTo: [1, 0] }])).steps[0].outcome, "arrived");
});

test("an iframe shows the packed page", async (t) => {
  const page = await openPage(t, `${host.url}iframe.html`);
  await page.frameLocator("iframe").getByRole("heading", { name: "Hall" }).waitFor();
});

test("the package type-checks, is bundled and runs inside React", async (t) => {
  const root = join(folder, "www/react");
  const installed = join(root, "node_modules/enfilade-viewer");
  mkdirSync(installed, { recursive: true });
  const tarball = execFileSync("npm", ["pack", "--silent", resolve("../../app/web")], {
    cwd: folder,
    encoding: "utf8",
  }).trim();
  execFileSync("tar", ["-xzf", join(folder, tarball), "-C", installed, "--strip-components=1"]);
  for (const name of readdirSync("node_modules").filter((name) => /^(react|scheduler|@types|csstype)/.test(name))) {
    symlinkSync(resolve("node_modules", name), join(root, "node_modules", name));
  }
  execFileSync(resolve("../../app/web/node_modules/.bin/tsc"), ["--project", root], { stdio: "inherit" });
  await build({ root, base: "./", logLevel: "warn", build: { outDir: "../built" } });

  const page = await openPage(t, `${host.url}built/`);
  await page.getByRole("button", { name: "Walk ahead" }).click();
  await page.getByText("You are in study").waitFor();
  assert.equal(hueAt(await viewerOf(page).picture(), 0.1, 0.6), "green");
});
