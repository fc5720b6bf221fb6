// Holds what is selected, and hands each answer from the server to the views that show it.

import { showActors } from "./actors.js";
import { get } from "./api.js";
import { loadAudit, showAudit } from "./audit.js";
import { showCluster } from "./cluster.js";
import { showEditor } from "./editor.js";
import { showGraph } from "./graph.js";
import { showHeader, showOnline } from "./header.js";
import { showCrowd, showPlan } from "./plan.js";
import { poll, reveal } from "./session.js";
import { showVisitors } from "./visitors.js";

/** @type {Overview | undefined} */
let overview;
/** @type {Choice} */
let choice = { layer: "" };

/** @param {Choice} wanted What was selected, which somebody may have removed since. */
function choose(wanted) {
  if (!overview) return;
  const { layers, corridors, main } = overview;
  const layerAt = (/** @type {string} */ key) => layers.find(({ layer }) => layer.key === key);
  const status = layerAt(wanted.layer) ?? layerAt(main) ?? layers.at(0);
  if (!status) return;
  const corridor = corridors.find(({ key }) => key === wanted.corridor);
  choice = { layer: status.layer.key, corridor: corridor?.key };
  showGraph(overview, choice, choose);
  showPlan(status, corridors, choice);
  showEditor(status, corridor);
}

/** @param {Overview} loaded */
function showOverview(loaded) {
  const isFirst = !overview;
  overview = loaded;
  reveal();
  showHeader(overview);
  showCluster(overview);
  choose(choice);
  // The other polls wait for this one to succeed, so a missing token costs one refused request and not four.
  if (!isFirst) return;
  poll(250, () => get(["visitors"]), showEveryone);
  poll(2000, () => get(["actors"]), showActors);
  poll(2000, loadAudit, showAudit);
}

/** @param {Visitor[]} visitors */
function showEveryone(visitors) {
  showOnline(visitors.length);
  showCrowd(visitors);
  showVisitors(visitors, overview?.layers ?? []);
}

poll(1000, () => get(["overview"]), showOverview);
