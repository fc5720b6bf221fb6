// Each failure gets a message that names its cause, and a retry.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { launchChromium, openPage, openViewer, viewerOf } from "./support/chromium.js";
import { enfilade, folder, write, writeHouse } from "./support/product.js";
import { startHost } from "./support/static-host.js";

writeHouse();
await enfilade("pack", "house", "-o", "www");
const host = await startHost(join(folder, "www"));

const status = (code) => (response) => response.writeHead(code).end();
const shortened = (response, body) => response.writeHead(200).end(body.subarray(0, body.length / 2));
const dropped = (response, body) =>
  response.writeHead(200, { "content-length": body.length }).write(body.subarray(0, 9), () => response.destroy());

for (const [what, file, answer, code, message] of [
  ["a missing world", /world\.json/, status(404), "E100", /world\.json.*404/],
  ["a forbidden space", /hall\.\w+\.json/, status(403), "E109", /hall.*403/],
  ["a file that was cut short", /hall\.\w+\.colliders/, shortened, /E10[34]/, /hall.*colliders/],
  [
    "a connection that keeps dropping",
    /hall\.\w+\.colliders/,
    dropped,
    "E304",
    /stopped before the end|could not be fetched/,
  ],
  ["a missing module", /plain\.\w+\.bin/, status(404), "E100", /plain.*404/],
  ["a module that was cut short", /plain\.\w+\.bin/, shortened, "E304", /cut short/],
  ["a missing worker", /plain\.\w+\.js/, status(404), "E304", /could not be started/],
]) {
  test(`${what} is named, and can be tried again`, async (t) => {
    host.answer = (path, response, body) => file.test(path) && (answer(response, body) || true);
    t.after(() => Object.assign(host, { answer: undefined }));
    const page = await openPage(t, host.url);
    const viewer = viewerOf(page);
    const problem = await viewer.outcome();
    assert.match(problem.code, new RegExp(code));
    assert.match(problem.message, message);
    assert.match(await page.getByRole("alert").innerText(), new RegExp(problem.code));
    assert.equal(await page.getByRole("progressbar").count(), 0);

    host.answer = undefined;
    await page.getByRole("button", { name: "Try again" }).click();
    await page.getByRole("heading", { name: "Hall" }).waitFor();
    await viewer.ready();
  });
}

test("a policy that forbids WebAssembly is named", async (t) => {
  const { policy } = host;
  host.policy = policy.replace("'wasm-unsafe-eval'", "");
  t.after(() => Object.assign(host, { policy }));
  const browser = await launchChromium({ hasWebGpu: false });
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(host.url);
  assert.match((await viewerOf(page).outcome()).message, /wasm-unsafe-eval/);
});

test("what ?open= cannot read is refused by its cause", async (t) => {
  write("www/notes.spz", "These are not splats.");
  const page = await openPage(t, host.url);
  for (const [target, code, message] of [
    [`http://other.test:${host.port}/world.json`, "E109", /CORS/],
    ["javascript:alert(1)", "E109", /http/],
    ["notes.spz", "E102", /notes\.spz/],
  ]) {
    await page.goto(`${host.url}?open=${encodeURIComponent(target)}`);
    const problem = await viewerOf(page).outcome();
    assert.deepEqual([problem.code, message.test(problem.message)], [code, true], problem.message);
    await page.getByRole("alert").getByRole("button", { name: "Try again" }).waitFor();
  }
});

test("a capture that there is too little memory for says so", async (t) => {
  // Each of these rows takes three bytes of the file, and together they pass the 4 GiB that a module can have.
  const rows = 240_000_000;
  const header = `ply\nformat binary_little_endian 1.0\nelement vertex ${rows}\n`;
  const properties = ["x", "y", "z"].map((name) => `property uchar ${name}\n`).join("");
  const head = Buffer.from(`${header}${properties}end_header\n`);
  host.answer = (path, response) =>
    path.endsWith("huge.ply") && response.end(Buffer.concat([head], head.length + 3 * rows));
  t.after(() => Object.assign(host, { answer: undefined }));
  const page = await openPage(t, `${host.url}?open=huge.ply`);
  const problem = await viewerOf(page).outcome();
  assert.deepEqual([problem.code, /memory/.test(problem.message)], ["E105", true], problem.message);
  await page.getByRole("alert").getByRole("button", { name: "Try again" }).waitFor();
});

test("a neighbour that fails leaves the visitor walking, and can be tried again at its door", async (t) => {
  host.answer = (path, response) => /study\.\w+\.json/.test(path) && response.writeHead(404).end();
  t.after(() => Object.assign(host, { answer: undefined }));
  const { page, viewer } = await openViewer(t, host.url);
  await viewer.run([{ walkTo: [0, 2] }]);
  await page.getByText("Study could not be loaded").waitFor();
  host.answer = undefined;
  await page.getByRole("button", { name: "Try again" }).click();
  await viewer.until((it) => it.overlay.prompts.length === 0);
  assert.equal((await viewer.run([{ walkTo: [0, 5] }])).space, "study");
});
