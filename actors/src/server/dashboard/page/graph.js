// The graph of layers: buttons for the layers, laid over an SVG of the corridors, doors and portals between them.

import { count, find, html, keyedList, part, set, svg, write } from "./dom.js";
import { layOut } from "./layout.js";

const NODE_WIDTH = { min: 112, max: 180 };
const NODE_HEIGHT = 50;
const GAP = 44;
const MARGIN = 14;
const LANE_WIDTH = 14;

/** @typedef {{key: string, kind: string, from: string, to: string, bothWays: boolean, corridor?: Corridor}} Edge */

const graph = part("#graph");
/** @type {Map<string, Point>} */
let centres = new Map();
let nodeWidth = 0;
let arranged = "";
/** @type {(choice: Choice) => void} */
let choose;

/** @type {(overview: Overview, choice: Choice, onChoose: (choice: Choice) => void) => void} */
export function showGraph(overview, choice, onChoose) {
  choose = onChoose;
  const keys = [...new Set([overview.main, ...overview.layers.map(({ layer }) => layer.key).sort()])];
  const bundles = bundlesOf(overview, keys);
  arrange(
    keys,
    bundles.map(([{ from, to }]) => [keys.indexOf(from), keys.indexOf(to)]),
  );

  listNodes(
    overview.layers.map((status) => ({
      ...status,
      isMain: status.layer.key === overview.main,
      isChosen: status.layer.key === choice.layer && choice.corridor === undefined,
    })),
  );
  listEdges(
    bundles.flatMap((bundle) =>
      bundle.map((edge, lane) => ({
        ...edge,
        ...(edge.from === edge.to ? loop(edge, lane) : curve(edge, lane - (bundle.length - 1) / 2)),
        isChosen: edge.corridor?.key === choice.corridor,
      })),
    ),
  );
}

/**
 * Groups the edges by the two layers they join. Links of one type between two layers count as a single edge.
 * @type {(overview: Overview, keys: string[]) => Edge[][]}
 */
function bundlesOf({ corridors, links }, keys) {
  /** @type {Edge[]} */
  const edges = corridors.map((corridor) => {
    const { key, fromLayer: from, toLayer: to, bidirectional: bothWays } = corridor;
    return { key, kind: "corridor", from, to, bothWays, corridor };
  });
  for (const { from, to, type: kind } of links) {
    const key = JSON.stringify([kind, ...[from, to].sort()]);
    const twin = edges.find((edge) => edge.key === key);
    if (twin) twin.bothWays ||= twin.from !== from;
    else edges.push({ key, kind, from, to, bothWays: false });
  }

  /** @type {Map<string, Edge[]>} */
  const bundles = new Map();
  for (const edge of edges.filter(({ from, to }) => keys.includes(from) && keys.includes(to))) {
    const pair = JSON.stringify([edge.from, edge.to].sort());
    bundles.set(pair, [...(bundles.get(pair) ?? []), edge]);
  }
  return [...bundles.values()];
}

/** @type {(keys: string[], pairs: [number, number][]) => void} */
function arrange(keys, pairs) {
  const available = (graph.parentElement?.clientWidth ?? 0) - 2 * MARGIN;
  const shape = JSON.stringify([keys, pairs, available]);
  if (shape === arranged) return;
  arranged = shape;

  const cells = layOut(
    keys.length,
    pairs.filter(([from, to]) => from !== to),
  );
  const [columns, rows] = [0, 1].map((axis) => 1 + Math.max(...cells.map((cell) => cell[axis])));
  const gap = available / columns < 200 ? GAP : GAP * 1.6;
  nodeWidth = Math.max(NODE_WIDTH.min, Math.min(NODE_WIDTH.max, Math.floor((available + gap) / columns - gap)));
  /** @type {(cells: number, size: number, gap: number) => number} */
  const centre = (cells, size, gap) => MARGIN + cells * (size + gap) + size / 2;
  centres = new Map(cells.map(([x, y], i) => [keys[i], [centre(x, nodeWidth, gap), centre(y, NODE_HEIGHT, GAP)]]));
  graph.style.width = `${columns * (nodeWidth + gap) - gap + 2 * MARGIN}px`;
  graph.style.height = `${rows * (NODE_HEIGHT + GAP) - GAP + 2 * MARGIN}px`;
  // Where the graph is wider than the screen, start at the main layer.
  graph.parentElement?.scrollTo({ left: centreOf(keys[0])[0] - MARGIN - available / 2 });
}

/** @type {(key: string) => Point} */
const centreOf = (key) => centres.get(key) ?? [0, 0];

/** @type {(edge: Edge, lane: number) => {line: string, heads: string}} */
function curve({ from, to, bothWays }, lane) {
  const [a, b] = [centreOf(from), centreOf(to)];
  const length = Math.hypot(b[0] - a[0], b[1] - a[1]);
  // The same side for both directions, so that opposite edges keep to their own lanes.
  const side = (from < to ? 1 : -1) / length;
  /** @type {(point: Point, by: number) => Point} */
  const aside = ([x, y], by) => [x + (a[1] - b[1]) * side * by, y + (b[0] - a[0]) * side * by];
  const middle = /** @type {Point} */ ([(a[0] + b[0]) / 2, (a[1] + b[1]) / 2]);
  const isBlocked = [...centres.values()].some((c) => c !== a && c !== b && liesBetween(c, a, b));
  const bow = isBlocked ? 30 + (nodeWidth * Math.abs(b[1] - a[1]) + NODE_HEIGHT * Math.abs(b[0] - a[0])) / length : 0;

  const via = aside(middle, lane * LANE_WIDTH + bow);
  const [start, end] = [a, b].map((centre) => rim(centre, aside(centre, lane * LANE_WIDTH), via));
  return { line: `M${start}Q${via} ${end}`, heads: head(via, end) + (bothWays ? head(via, start) : "") };
}

/** An edge from a layer to itself, round its top right corner. @type {typeof curve} */
function loop({ from, bothWays }, lane) {
  const [cx, cy] = centreOf(from);
  const [x, y, reach] = [cx + nodeWidth / 2, cy - NODE_HEIGHT / 2, 16 + 6 * lane];
  /** @type {Point[]} */
  const [start, up, out, end] = [
    [x - reach, y - 2],
    [x - reach + 8, y - 1.5 * reach],
    [x + 2 * reach, y - 4],
    [x + 3, y + reach],
  ];
  return { line: `M${start}C${up} ${out} ${end}`, heads: head(out, end) + (bothWays ? head(up, start) : "") };
}

/** @type {(point: Point, a: Point, b: Point) => boolean} */
function liesBetween([x, y], a, b) {
  const [ax, ay, bx, by] = [a[0] - x, a[1] - y, b[0] - x, b[1] - y];
  return Math.abs(ax * by - ay * bx) < 1 && ax * bx + ay * by < 0;
}

/**
 * Where the line from `inside` to `outside` leaves a node.
 * @type {(centre: Point, inside: Point, outside: Point) => Point}
 */
function rim(centre, inside, outside) {
  const exits = [nodeWidth / 2 + 4, NODE_HEIGHT / 2 + 4].map((half, axis) => {
    const delta = outside[axis] - inside[axis];
    return delta ? (centre[axis] + Math.sign(delta) * half - inside[axis]) / delta : Infinity;
  });
  const t = Math.min(...exits);
  return [inside[0] + (outside[0] - inside[0]) * t, inside[1] + (outside[1] - inside[1]) * t];
}

/** @type {(from: Point, tip: Point) => string} */
function head(from, tip) {
  const back = Math.atan2(from[1] - tip[1], from[0] - tip[0]);
  const barb = (/** @type {number} */ angle) => [tip[0] + 8 * Math.cos(angle), tip[1] + 8 * Math.sin(angle)];
  return `M${tip}L${barb(back - 0.45)} ${barb(back + 0.45)}Z`;
}

/** @type {(nodes: (LayerStatus & {isMain: boolean, isChosen: boolean})[]) => void} */
const listNodes = keyedList(
  part("#nodes"),
  ({ layer }) => layer.key,
  ({ layer: { key } }) => {
    const [label, state, crowd] = [html("b"), html("small"), html("span", { class: "count" })];
    const element = html("button", { type: "button", "data-layer": key }, label, state, crowd);
    element.addEventListener("click", () => choose({ layer: key }));
    return {
      element,
      update(node) {
        const [x, y] = centreOf(key);
        const [left, top, width, height] = [x - nodeWidth / 2, y - NODE_HEIGHT / 2, nodeWidth, NODE_HEIGHT].map(
          (n) => `${n}px`,
        );
        Object.assign(element.style, { left, top, width, height });
        const title = `${node.name}\n${node.problem ?? `${count(node.visitors)} online`}`;
        set(element, { title, "data-state": node.state, "data-main": node.isMain, "aria-pressed": `${node.isChosen}` });
        write(label, node.name);
        write(state, node.state);
        write(set(crowd, { "data-zero": node.visitors === 0 }), count(node.visitors));
      },
    };
  },
);

/** @type {(edges: (Edge & {line: string, heads: string, isChosen: boolean})[]) => void} */
const listEdges = keyedList(
  find("#edges", SVGElement),
  (edge) => JSON.stringify([edge.key, edge.from, edge.to]),
  ({ kind, from, to, corridor }) => {
    const [halo, line, heads] = ["halo", "line", "heads"].map((name) => svg("path", { class: name }));
    const element = svg(
      "g",
      { class: kind },
      svg("title", {}, `${corridor?.key ?? kind}: ${from} to ${to}`),
      halo,
      line,
      heads,
    );
    if (corridor) {
      const pick = () => choose({ layer: from, corridor: corridor.key });
      set(element, { "data-corridor": corridor.key, role: "button", tabindex: 0 });
      element.addEventListener("click", pick);
      element.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        pick();
      });
    }
    return {
      element,
      update(edge) {
        set(element, { "aria-pressed": corridor && `${edge.isChosen}` });
        set(halo, { d: edge.line });
        set(line, { d: edge.line });
        set(heads, { d: edge.heads });
      },
    };
  },
);
