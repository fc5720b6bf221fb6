// Bundles the element, and a worker for each module in `generated`, into `generated/site`.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const SITE = "generated/site";
const LOCALES = "../explorer/locales";
/** The messages that the page shows with no engine to translate them. None of them has a variable. */
const PAGE_MESSAGE =
  /^(page-[\w-]+|problem-E[1356]\d\d|try-again|close|panel-menu|menu-waypoints|stage-fetch|drop-here|settings-language) = (.+)$/gm;

/**
 * Writes a file under a name with a hash of its contents, so that it can be cached for ever.
 * @param {string} stem
 * @param {string} extension
 * @param {Uint8Array} contents
 * @returns {string} The file's URL from `enfilade.js`, as a JavaScript string.
 */
function writeHashed(stem, extension, contents) {
  const name = `enfilade/${stem}.${createHash("sha256").update(contents).digest("hex").slice(0, 16)}.${extension}`;
  writeFileSync(`${SITE}/${name}`, contents);
  return JSON.stringify(`./${name}`);
}

/**
 * @param {string} entry
 * @param {import("esbuild").BuildOptions} options
 * @returns {Promise<Uint8Array>}
 */
async function bundle(entry, options) {
  const common = { bundle: true, minify: true, charset: /** @type {const} */ ("utf8"), target: "es2022" };
  // wasm-bindgen names the module of the system calls once for each of them.
  const logOverride = { "duplicate-object-key": /** @type {const} */ ("silent") };
  const { outputFiles } = await build({
    ...common,
    ...options,
    logOverride,
    entryPoints: [entry],
    format: "esm",
    write: false,
  });
  return outputFiles?.[0]?.contents ?? new Uint8Array();
}

/** @returns {Record<string, Record<string, string>>} Each language's messages, by id. */
function catalogues() {
  const entries = readdirSync(LOCALES).map((file) => {
    const messages = [...readFileSync(`${LOCALES}/${file}`, "utf8").matchAll(PAGE_MESSAGE)];
    return [file.replace(".ftl", ""), Object.fromEntries(messages.map(([, id, text]) => [id, text]))];
  });
  return Object.fromEntries(entries);
}

rmSync(SITE, { recursive: true, force: true });
mkdirSync(`${SITE}/enfilade`, { recursive: true });

/** @type {Record<string, string>} */
const define = {
  CATALOGUES: JSON.stringify(catalogues()),
  STYLE_SHEET: JSON.stringify(new TextDecoder().decode(await bundle("src/ui/style.css", {}))),
};
for (const variant of ["plain", "objects", "full"]) {
  const generated = `./generated/${variant}/enfilade_web`;
  const alias = { "enfilade:wasm": `${generated}.js`, wasi_snapshot_preview1: "./src/worker/wasi.ts" };
  const entry = variant === "objects" ? "src/worker/loader-main.ts" : "src/worker/main.ts";
  define[`${variant.toUpperCase()}_WORKER`] = writeHashed(variant, "js", await bundle(entry, { alias }));
  // The page decompresses the module itself, since a static host may compress nothing. gzip would take 40% more.
  const xzArguments = ["--stdout", "--check=crc32", "--lzma2=preset=6e,pb=0,lc=2", `${generated}_bg.wasm`];
  const module = execFileSync("xz", xzArguments, { maxBuffer: 2 ** 26 });
  define[`${variant.toUpperCase()}_MODULE`] = writeHashed(variant, "bin", module);
}
writeFileSync(`${SITE}/enfilade.js`, await bundle("src/index.ts", { define }));
writeHashed("page", "css", await bundle("src/page.css", {}));
