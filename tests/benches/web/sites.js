// Writes a site for each viewer, all with the same capture in the same frame, and the same camera.

import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join, parse, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { defaultSettings } from "@playcanvas/supersplat-viewer/settings";
import { buildSync, transformSync } from "esbuild";
import { Euler, MathUtils, Quaternion } from "three";

export const VIEWPORT = { width: 1280, height: 720 };
const VERTICAL_FOV = 65;
const EYE_HEIGHT = 1.6;
const here = dirname(fileURLToPath(import.meta.url));

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const enfilade = (...args) => execFileSync(process.env.ENFILADE_BINARY, args, { stdio: ["ignore", "pipe", "inherit"] });

/** Packs a capture into `root/NAME/enfilade`, and describes it. */
export function packScene(root, capture) {
  const isStreamed = basename(capture) === "lod-meta.json";
  const name = isStreamed ? basename(dirname(resolve(capture))) : parse(capture).name;
  const folder = join(root, name);
  const site = join(folder, "enfilade");
  enfilade("pack", capture, "-o", site);
  const [layer] = readJson(join(site, "world.json")).layers;
  const { baseLayer } = readJson(join(site, layer.map));
  const { position = [0, 0, 0], rotation = [0, 0, 0], scale = 1 } = baseLayer.transform ?? {};
  const quaternion = new Quaternion().setFromEuler(new Euler(...rotation.map(MathUtils.degToRad))).toArray();
  return {
    name,
    folder,
    map: `${name}/enfilade/${layer.map}`,
    transform: { position, quaternion, scale: [0, 1, 2].map((axis) => scale[axis] ?? scale) },
    packedSet: join("../enfilade", dirname(layer.map), baseLayer.splat.url),
    ...(isStreamed ? linkSet(capture, folder) : convertCapture(capture, folder)),
  };
}

/** The peers get a lone capture as SOG, which is the smallest file that they read. */
function convertCapture(capture, folder) {
  enfilade("convert", capture, join(folder, "capture.sog"));
  return { content: "../capture.sog", coarsestFiles: ["../capture.sog"] };
}

/** SuperSplat's viewer gets a streamed set as it is. Spark cannot read one, and gets only its coarsest level. */
function linkSet(index, folder) {
  if (!existsSync(join(folder, "set"))) {
    symlinkSync(dirname(resolve(index)), join(folder, "set"));
  }
  const { lodLevels, filenames } = readJson(index);
  const coarsest = filenames.filter((file) => file.startsWith(`${lodLevels - 1}_`));
  for (const [number, file] of coarsest.entries()) {
    enfilade("convert", join(dirname(index), file), join(folder, `${number}.sog`));
  }
  return { content: "../set/lod-meta.json", coarsestFiles: coarsest.map((_, number) => `../${number}.sog`) };
}

/** Writes the peers' sites, with the camera of a visitor who is in this state. */
export function writePeers(scene, { position, yaw, pitch }) {
  const eye = [position[0], position[1] + EYE_HEIGHT, position[2]];
  const [across, up] = [yaw, pitch].map(MathUtils.degToRad);
  const gaze = [Math.sin(across) * Math.cos(up), Math.sin(up), Math.cos(across) * Math.cos(up)];
  const camera = { eye, target: eye.map((metres, axis) => metres + gaze[axis]), fov: VERTICAL_FOV };
  writeSuperSplat(join(scene.folder, "supersplat"), scene, camera);
  writeSpark(join(scene.folder, "spark"), scene, camera);
}

function writeSuperSplat(site, { transform }, { eye, target, fov }) {
  cpSync(join(here, "node_modules/@playcanvas/supersplat-viewer/public"), site, { recursive: true });
  // The viewer has no setting for a capture's frame, and gives every capture half a turn.
  const placement = `entity.setLocalRotation(${transform.quaternion}); entity.setLocalScale(${transform.scale});
    entity.setLocalPosition(${transform.position});`;
  const code = readFileSync(join(site, "index.js"), "utf8");
  const placed = code.replaceAll("entity.setLocalEulerAngles(0, 0, 180);", placement);
  writeFileSync(join(site, "index.js"), transformSync(placed, { minify: true, format: "esm" }).code);

  const halfWidth = (Math.tan(MathUtils.degToRad(fov / 2)) * VIEWPORT.width) / VIEWPORT.height;
  const initial = { position: eye, target, fov: 2 * MathUtils.radToDeg(Math.atan(halfWidth)) };
  writeFileSync(join(site, "settings.json"), JSON.stringify({ ...defaultSettings(), cameras: [{ initial }] }));
}

function writeSpark(site, { coarsestFiles, transform }, camera) {
  mkdirSync(site, { recursive: true });
  const entryPoints = [join(here, "spark-page.js")];
  buildSync({ entryPoints, outfile: join(site, "index.js"), bundle: true, minify: true, format: "esm" });
  writeFileSync(join(site, "scene.json"), JSON.stringify({ files: coarsestFiles, transform, camera }));
  const page = '<!doctype html><body style="margin: 0"><script type="module" src="index.js"></script>';
  writeFileSync(join(site, "index.html"), page);
}
