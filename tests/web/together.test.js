// A server's page.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { test } from "node:test";
import { openPage, openViewer, viewerOf } from "./support/chromium.js";
import { joinNatively, serve, writeHouse } from "./support/product.js";

const MARKUP = "<img src=x onerror=f()>";
writeHouse();

test("a browser guest and a desktop guest see each other, chat, point and follow", async (t) => {
  const { url } = await serve(t, "house", "--admin-token", "admin");
  const { page, viewer } = await openViewer(t, `${url}?name=Ann`);
  const guide = joinNatively(t, `${url}#token=admin`, MARKUP);
  assert.deepEqual(
    (await guide({ walkTo: [0.5, 1.5] })).others.map((other) => other.name),
    ["Ann"],
  );
  await page.locator(".mark.person", { hasText: MARKUP }).waitFor();

  await guide({ say: `${MARKUP} hello` });
  await page.getByRole("log").getByText(`${MARKUP} hello`).waitFor();
  await page.keyboard.press("t");
  await page.getByRole("textbox").fill("Good morning");
  await page.keyboard.press("Enter");
  await page.getByRole("log").getByText("Good morning").waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("textbox").waitFor({ state: "detached" });
  await page.mouse.click(540, 200, { delay: 900 });
  await page.locator(".mark.pin", { hasText: "Ann" }).waitFor();
  const { events } = await guide({ wait: 0.3 });
  assert.equal(events.find((event) => event.type === "visitor:said" && event.name === "Ann").text, "Good morning");
  assert.ok(events.some((event) => event.type === "visitor:pointed"));
  assert.equal(await page.locator("enfilade-viewer img").count(), 1, "the poster is the only picture");

  await guide({ point: [-2, 1, -2.9] });
  await page.locator(".mark.pin", { hasText: MARKUP }).waitFor();
  await viewer.get((it) => it.say("/ thanks"));
  await page.getByRole("log").getByText("/ thanks").waitFor();
  assert.equal(await page.getByRole("textbox").count(), 0);

  await page.getByRole("button", { name: "Follow the guide" }).click();
  for (const step of [{ walkTo: [0, 2] }, { walkTo: [0, 5] }, { walkTo: [0, 1] }]) {
    await guide(step);
  }
  await viewer.until((it) => it.state.space === "study");
});

test("an idle guest stays, and a lost server is reported and rejoined", async (t) => {
  const server = await serve(t, "house");
  const { page, viewer } = await openViewer(t, server.url);
  await viewer.get((it) => it.addEventListener("session:lost", () => it.toggleAttribute("data-lost", true)));
  await viewer.run([{ walkTo: [1, 1] }]);
  // A browser hides the server's pings, and ten seconds without any message would count as a loss.
  await page.waitForTimeout(12_000);
  assert.equal(await viewer.get((it) => it.hasAttribute("data-lost")), false);

  await server.stop();
  await page.getByText("The server has been lost").waitFor();
  await page.getByRole("button", { name: "Try again" }).waitFor();
  await serve(t, "house", "--listen", `127.0.0.1:${server.port}`);
  await viewer.until((it) => it.overlay.room.isConnected);
  assert.ok(Math.abs((await viewer.run([{ wait: 0.1 }])).position[0] - 1) < 0.2);
});

test("an invitation is asked for, and a page without one tells nothing of the world", async (t) => {
  const { url, port } = await serve(t, "house", "--invite", "a+b");
  assert.doesNotMatch(await (await fetch(url)).text(), /House|poster/);
  assert.equal((await fetch(`${url}enfilade/poster.jpg`)).status, 404);
  const page = await openPage(t, `${url}#token=wrong`);
  const viewer = viewerOf(page);
  assert.equal((await viewer.outcome()).code, "E602");
  await page.getByLabel("Invitation").fill("a+b");
  await page.getByRole("button", { name: "Try again" }).click();
  await viewer.ready();
  await page.goto(`http://tours.test:${port}/?room=blue#token=a+b`);
  await viewer.ready();
});

test("the page works by the host's name, and the host is told that it has no WebGPU there", async (t) => {
  const server = await serve(t, "house", "--listen", "0.0.0.0:0");
  while (!/WebGPU/.test((await server.nextLine()) ?? assert.fail("it was not told")));
  const { viewer } = await openViewer(t, `http://tours.test:${server.port}/`, { hasWebGpu: true });
  assert.equal((await viewer.run([{ walkTo: [0, 5] }])).space, "study");
  assert.equal((await fetch(`${server.url}enfilade/poster.jpg`)).headers.get("content-type"), "image/jpeg");
  assert.match(await (await fetch(`${server.url}admin/`)).text(), /dashboard\/main\.js/);
});

test("the page works under a proxy's prefix", async (t) => {
  const proxy = createServer();
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close());
  const origin = `http://tours.test:${proxy.address().port}`;
  const { port } = await serve(t, "house", "--origin", origin);
  const pathOf = ({ url }) => url.replace(/^\/abbey/, "");
  proxy.on("request", (incoming, response) => {
    const onAnswer = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    request({ host: "127.0.0.1", port, path: pathOf(incoming), headers: incoming.headers }, onAnswer).end();
  });
  proxy.on("upgrade", (incoming, socket) => {
    const upstream = connect(port, "127.0.0.1").on("error", () => {});
    const headers = Object.entries(incoming.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${pathOf(incoming)} HTTP/1.1\r\n${headers.join("")}\r\n`);
    socket
      .on("error", () => {})
      .pipe(upstream)
      .pipe(socket);
  });
  const { viewer } = await openViewer(t, `${origin}/abbey/`);
  assert.equal((await viewer.run([{ walkTo: [0, 5] }])).space, "study");
});

test("a link to a viewpoint takes a guest there", async (t) => {
  const { url } = await serve(t, "house");
  const { page, viewer } = await openViewer(t, `${url}?space=study&view=2,0,1,250,-10`);
  const isThere = ({ state }) =>
    state.space === "study" && Math.hypot(state.position[0] - 2, state.position[2] - 1) < 0.3;
  await viewer.until(isThere);
  await page.waitForTimeout(2000);
  assert.ok(await viewer.get(isThere));
  assert.equal(Math.round((await viewer.state()).yaw), 250);
});
