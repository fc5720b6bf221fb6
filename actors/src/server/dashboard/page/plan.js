// The selected layer from above. Floors and walls are two paths in metres, built once and moved by a transform; marks
// and visitors are placed in pixels, so they keep their size at any zoom.

import { get, hasStatus } from "./api.js";
import { find, keyedList, messageOf, part, set, svg, write } from "./dom.js";
import { Viewport } from "./viewport.js";

const MAX_NAMED = 16;
const MAX_GLIDING = 100;
const RETRY_MILLIS = 3000;
const NOTES = {
  ready: "",
  loading: "This layer is loading…",
  failed: "This layer failed to load.",
  unloaded: "This layer is not loaded.",
};

const sheet = find("#plan", SVGElement);
const [ground, floors, walls, marks, crowd] = ["#ground", ".floors", ".walls", "#marks", "#crowd"].map((selector) =>
  find(selector, SVGElement, sheet),
);
const viewport = new Viewport(sheet, redraw);

/** @type {{layer: Layer, corridors: Corridor[], choice: Choice} | undefined} */
let scene;
/** @type {Plan | undefined} */
let plan;
/** @type {Visitor[]} */
let everyone = [];
/** The latest request. An answer to any other has been overtaken. */
let asked = { subject: "", retryAt: Infinity };
let marked = "";

/** @type {(status: LayerStatus, corridors: Corridor[], choice: Choice) => void} */
export function showPlan(status, corridors, choice) {
  scene = { layer: status.layer, corridors, choice };
  write(part("#plan-name"), status.name);
  const subject = JSON.stringify([status.layer.key, status.layer.map, status.state]);
  if (subject !== asked.subject || performance.now() > asked.retryAt) load(status, subject);
  if (JSON.stringify(scene) !== marked) drawMarks();
}

/** @param {Visitor[]} visitors */
export function showCrowd(visitors) {
  everyone = visitors;
  drawCrowd(true);
}

/** @type {(status: LayerStatus, subject: string) => Promise<void>} */
async function load({ layer, state }, subject) {
  const request = { subject, retryAt: Infinity };
  if (subject !== asked.subject) adopt(undefined, NOTES[state]);
  asked = request;
  try {
    const loaded = await get(["layers", layer.key, "plan"]);
    if (asked === request) adopt(loaded, "");
  } catch (error) {
    // A layer that is not loaded is asked for again when its state changes.
    if (asked !== request || (state !== "ready" && hasStatus(error, 503))) return;
    adopt(undefined, messageOf(error));
    request.retryAt = performance.now() + RETRY_MILLIS;
  }
}

/** @type {(loaded: Plan | undefined, note: string) => void} */
function adopt(loaded, note) {
  plan = loaded;
  write(part("#plan-note"), note);
  set(sheet, { "data-shows": plan && scene?.layer.key });
  if (plan) viewport.fit(plan);
  const [x0, z0] = viewport.origin;
  const relative = (/** @type {Point} */ [x, z]) => [x - x0, z - z0];
  set(floors, { d: outline(plan?.floors ?? [], relative) });
  set(walls, { d: outline(plan?.walls ?? [], relative) });
  redraw();
}

function redraw() {
  set(ground, { transform: `translate(${viewport.projection()(viewport.origin)}) scale(${viewport.pixelsPerMetre})` });
  drawMarks();
  drawCrowd(false);
}

function drawMarks() {
  marked = JSON.stringify(scene);
  marks.replaceChildren();
  if (!plan || !scene) return;
  const { layer, corridors, choice } = scene;
  const project = viewport.projection();
  const at = (/** @type {Position} */ [x, , z]) => ({ transform: `translate(${project([x, z])})` });
  const label = (/** @type {string} */ text) => svg("text", { y: 19 }, shorten(text));

  for (const { id, outline: polygon, to } of plan.connectors) {
    const title = svg("title", {}, to.length ? `${id}, to ${to.join(", ")}` : id);
    marks.append(svg("path", { class: "connector area", d: outline([polygon], project) }, title));
  }
  for (const { key, fromLayer, toLayer, entryBox, exitBox } of corridors) {
    const ends = [
      { here: fromLayer, box: entryBox, text: `to ${toLayer}` },
      { here: toLayer, box: exitBox, text: `from ${fromLayer}` },
    ];
    for (const {
      box: { min, max },
      text,
    } of ends.filter(({ here }) => here === layer.key)) {
      const d = outline(
        [
          [
            [min[0], min[2]],
            [max[0], min[2]],
            [max[0], max[2]],
            [min[0], max[2]],
          ],
        ],
        project,
      );
      const caption = set(label(text), { ...at([(min[0] + max[0]) / 2, 0, max[2]]), y: 13 });
      const area = svg("path", { class: "area", d, "data-chosen": key === choice.corridor }, svg("title", {}, key));
      marks.append(svg("g", { class: "corridor" }, area, caption));
    }
  }
  for (const { key, name, position, radius } of layer.waypoints ?? []) {
    const reach = svg("circle", { class: "area", r: radius * viewport.pixelsPerMetre });
    marks.append(
      svg("g", { class: "waypoint", ...at(position) }, reach, svg("circle", { r: 2.5 }), label(name ?? key)),
    );
  }
  const { position, yaw } = layer.spawn ?? plan.spawn;
  const arrow = svg("path", { d: "M0 8L6-6 0-3-6-6Z", transform: `rotate(${-yaw})` });
  marks.append(svg("g", { class: "spawn", ...at(position) }, arrow, svg("title", {}, "Spawn")));
}

/** @param {boolean} mayGlide Whether it is the visitors who moved, and not the view. */
function drawCrowd(mayGlide) {
  const here = plan ? everyone.filter(({ layer }) => layer === scene?.layer.key) : [];
  const project = viewport.projection();
  const isNamed = here.length <= MAX_NAMED;
  crowd.classList.toggle("dense", here.length > MAX_GLIDING);
  crowd.classList.toggle("gliding", mayGlide && here.length <= MAX_GLIDING);
  listDots(here.map((visitor) => ({ visitor, isNamed, at: project([visitor.position[0], visitor.position[2]]) })));
}

/** @type {(dots: {visitor: Visitor, isNamed: boolean, at: Point}[]) => void} */
const listDots = keyedList(
  crowd,
  ({ visitor }) => visitor.id,
  ({ visitor }) => {
    const [body, label] = [svg("path", { class: "body" }), svg("text", { y: -11 })];
    const element = svg("g", { "data-visitor": visitor.id }, body);
    return {
      element,
      update({ visitor: { name, isGuide, yaw }, isNamed, at: [x, y] }) {
        element.style.transform = `translate(${x.toFixed(1)}px, ${y.toFixed(1)}px)`;
        set(element, { class: isGuide ? "guide" : "visitor" });
        // The drop points down the screen, as yaw 0 does. Yaw then turns it anticlockwise, against SVG's sense.
        const size = crowd.classList.contains("dense") ? 0.55 : 1;
        set(body, { d: "M0 10L-4.3 2.5A5 5 0 1 1 4.3 2.5Z", transform: `rotate(${Math.round(-yaw)}) scale(${size})` });
        if (!isNamed) return label.remove();
        write(label, shorten(name));
        if (!label.parentNode) element.append(label);
      },
    };
  },
);

/** @type {(polygons: Polygon[], place: (point: Point) => number[]) => string} */
function outline(polygons, place) {
  const corner = (/** @type {Point} */ point) => place(point).map((n) => Math.round(n * 1000) / 1000);
  return polygons.map((polygon) => (polygon.length ? `M${polygon.map(corner).join(" ")}Z` : "")).join("");
}

/** SVG text has no ellipsis of its own. @param {string} text */
function shorten(text) {
  const letters = [...text];
  return letters.length > 22 ? `${letters.slice(0, 21).join("")}…` : text;
}
