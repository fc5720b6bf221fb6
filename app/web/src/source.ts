// Works out what a viewer is to open, from its attributes and, if it is the whole page, from the page's address.

import { REFUSED } from "./problem.js";
import type { Backend, Start } from "./protocol.js";
import type { ViewerState } from "./results.js";

export interface Source {
  /** The world's absolute URL, the name of a dropped file, or `demo`. */
  src: string;
  /** The server to join, if the world is shared. */
  server: { url: string; room: string; token: string | null; name: string | null } | undefined;
  start: Start | undefined;
  backend: Backend | undefined;
  hasGovernor: boolean;
  language: string | null;
  /** Whether the world is known to have scripts or props, which saves starting again on finding one. */
  hasScripts: boolean;
  /** The URLs of files that the first space is known to need. */
  preloads: string[];
  /** Whether the poster shows this world's first view. */
  hasPoster: boolean;
}

/** Returns nothing if the viewer has been given nothing to open. */
export function sourceOf(element: HTMLElement): Source | undefined {
  const isPage = element.hasAttribute("standalone");
  const query = new URLSearchParams(isPage ? location.search : "");
  const setting = (name: string): string | null => query.get(name) ?? element.getAttribute(name);
  const other = query.get("open")?.trim();
  const written = other || element.getAttribute("src")?.trim();
  if (!written) {
    return undefined;
  }
  const backend = setting("backend");
  const source: Source = {
    src: written === "demo" ? written : httpUrl(written).href,
    server: undefined,
    start: startOf(setting("space"), setting("view")),
    backend: backend === "cpu" || backend === "gpu" ? backend : undefined,
    hasGovernor: setting("governor") !== "off",
    language: setting("lang"),
    hasScripts: written === "demo" || (!other && element.hasAttribute("scripts")),
    preloads: other ? [] : (element.getAttribute("preload")?.match(/\S+/g) ?? []).map((url) => httpUrl(url).href),
    hasPoster: !other,
  };
  if (other || !element.hasAttribute("join")) {
    return source;
  }
  const address = httpUrl(written);
  const url = `${address.origin}${address.pathname.replace(/\/?$/, "/")}`;
  const room = setting("room") ?? address.searchParams.get("room") ?? "";
  const token = (isPage ? tokenIn(location.hash) : null) ?? setting("token") ?? tokenIn(address.hash);
  const src = `${url}world.json${room && `?${new URLSearchParams({ room })}`}`;
  return { ...source, src, server: { url, room, token, name: setting("name") }, hasScripts: false };
}

/** The files that stand for a folder, from the likeliest to be meant. */
const INDEX_FILES = [
  /(^|\/)world\.json$/,
  /(^|\/)lod-meta\.json$/,
  /(^|\/)meta\.json$/,
  /\.(ply|spz|sog|k?splat)$/i,
  /\.json$/i,
];

/** What to open of some dropped files, with the settings of the viewer's `own` source. */
export function droppedSource(paths: string[], own: Source | undefined): Source {
  const names = paths.toSorted((one, other) => one.split("/").length - other.split("/").length);
  const src = INDEX_FILES.flatMap((pattern) => names.filter((name) => pattern.test(name)))[0] ?? names[0] ?? "";
  const settings = { backend: own?.backend, hasGovernor: own?.hasGovernor ?? true, language: own?.language ?? null };
  return { ...settings, src, server: undefined, start: undefined, hasScripts: false, preloads: [], hasPoster: false };
}

function httpUrl(written: string): URL {
  const url = URL.parse(written, document.baseURI);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw { code: REFUSED, message: "a world's address must begin with http:// or https://" };
  }
  return url;
}

function tokenIn(hash: string): string | null {
  // In a fragment, a plus sign is not a space.
  return new URLSearchParams(hash.slice(1).replaceAll("+", "%2B")).get("token");
}

/** A viewpoint is written `x,y,z,yaw,pitch`, with W after Z in a 4D space. One that makes no sense is ignored. */
function startOf(space: string | null, view: string | null): Start | undefined {
  if (!space) {
    return undefined;
  }
  const numbers = view?.split(",").map(Number) ?? [];
  const [yaw, pitch] = numbers.slice(-2);
  if (numbers.length < 5 || numbers.length > 6 || !numbers.every(Number.isFinite)) {
    return { space };
  }
  return { space, pose: { position: numbers.slice(0, -2), yaw: yaw ?? 0, pitch: pitch ?? 0 } };
}

/** The page's address with this viewpoint. It has neither the visitor's name nor their token, which may be an admin's. */
export function linkTo({ space, position, yaw, pitch }: ViewerState): string {
  const url = new URL(location.href);
  for (const name of ["name", "token", "backend", "governor", "lang", "view"]) {
    url.searchParams.delete(name);
  }
  url.searchParams.set("space", space);
  const numbers = [...position.map((metres) => metres.toFixed(2)), yaw.toFixed(1), pitch.toFixed(1)].map(Number);
  return `${url.origin}${url.pathname}${url.search}&view=${numbers.join(",")}`;
}
