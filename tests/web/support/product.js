// Runs the `enfilade` command in a folder of its own, and writes worlds for it.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { promisify } from "node:util";

export const folder = mkdtempSync(join(tmpdir(), "enfilade-web-"));
export const samples = process.env.ENFILADE_SAMPLES;
export const needsSamples = { skip: !samples && "ENFILADE_SAMPLES is not set" };
const options = { cwd: folder, env: { ...process.env, ENFILADE_HOME: join(folder, "home") }, maxBuffer: 1 << 28 };
after(() => rmSync(folder, { recursive: true, force: true }));

export function write(name, contents) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(
    join(folder, name),
    typeof contents === "string" || Buffer.isBuffer(contents) ? contents : JSON.stringify(contents),
  );
}

export async function enfilade(...args) {
  return (await promisify(execFile)(process.env.ENFILADE_BINARY, args, options)).stdout;
}

export async function runNatively(target, steps) {
  write("script.json", steps);
  return JSON.parse(await enfilade("run", target, "--script", "script.json", "--json"));
}

/** Starts a command that is stopped when the test ends, and gives a function that reads its next line. */
function start(t, args) {
  const child = spawn(process.env.ENFILADE_BINARY, args, { ...options, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const stop = () => child.kill() && exited;
  t.after(stop);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return { child, stop, nextLine: async () => (await lines.next()).value };
}

export async function serve(t, target, ...args) {
  const listen = args.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
  const server = start(t, ["serve", target, ...listen, ...args]);
  const port = (await server.nextLine()).split(":").pop();
  return { ...server, port, url: `http://127.0.0.1:${port}/` };
}

/** Joins from the desktop, and gives a function that runs one step. */
export function joinNatively(t, url, name) {
  const { child, nextLine } = start(t, ["run", "--join", url, "--name", name, "--script", "-"]);
  return async (step) => {
    child.stdin.write(`${JSON.stringify(step)}\n`);
    return JSON.parse(await nextLine());
  };
}

/** A `.splat` file of a chequered room, 6 m square and 2.7 m high, with an opening in each wall at these Z. */
export function roomCapture(colour, doors = []) {
  const rows = [];
  const add = (position, scale, u, v) => {
    const row = Buffer.alloc(32);
    for (const [index, number] of [...position, ...scale].entries()) {
      row.writeFloatLE(number, 4 * index);
    }
    const shade = (Math.floor(2 * u) + Math.floor(2 * v)) % 2 === 0 ? 1 : 0.6;
    row.set([...colour.map((part) => part * shade), 250, 255, 128, 128, 128], 24);
    rows.push(row);
  };
  for (let u = -3; u <= 3; u += 0.06) {
    for (let v = -3; v <= 3; v += 0.06) {
      add([u, 0, v], [0.05, 0.004, 0.05], u, v);
    }
    for (let y = 0; y <= 2.7; y += 0.06) {
      for (const side of [-3, 3]) {
        add([side, y, u], [0.004, 0.05, 0.05], u, y);
        if (!doors.includes(side) || Math.abs(u) > 0.6 || y > 2.1) {
          add([u, y, side], [0.05, 0.05, 0.004], u, y);
        }
      }
    }
  }
  return Buffer.concat(rows);
}

/** Writes `house`: a hall with a door to a study, whose portal leads to an attic. */
export function writeHouse({ name = "House", objects = [] } = {}) {
  const connector = (id, z, link) => ({
    id,
    transform: { position: [0, 1.05, z], rotation: [0, z > 0 ? 180 : 0, 0], scale: [1.2, 2.1, 0.6] },
    connectorInfo: { to: [link] },
  });
  const space = (key, colour, doors, connectors, things = []) => {
    write(`house/${key}.splat`, roomCapture(colour, doors));
    const baseLayer = { splat: { url: `${key}.splat` }, spawnPoint: { position: [0, 0, -1.5], yaw: 0 }, connectors };
    write(`house/${key}.json`, { baseLayer, customLayers: [{ id: "things", objects: things }] });
  };
  const north = connector("north", 3, { type: "seamless", spaceId: "study", connectorId: "south" });
  const south = connector("south", -3, { type: "seamless", spaceId: "hall", connectorId: "north" });
  space("hall", [220, 90, 70], [3], [north], objects);
  space("study", [80, 190, 110], [-3], [south, connector("hatch", 2, { type: "portal", spaceId: "attic" })]);
  space("attic", [90, 120, 230], [], []);
  const layers = [
    { key: "hall", map: "hall.json", displayName: "Hall" },
    { key: "study", map: "study.json", displayName: "Study", waypoints: [{ key: "desk", position: [0, 0, 0] }] },
    { key: "attic", map: "attic.json", displayName: "Attic" },
  ];
  write("house/world.json", { version: 1, name, main: "hall", layers });
}

/** The steps that go through all three of the house's rooms. */
export const HOUSE_TOUR = [{ walkTo: [0, 5] }, { walkTo: [0, 2] }, { choose: "attic" }, { face: 45 }, { walk: 0.5 }];
