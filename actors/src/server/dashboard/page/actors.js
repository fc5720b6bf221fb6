// The supervision tree, as a table. Past the first few, sessions fold into one row that shows the worst of them.

import { count, html, keyedList, part, set, write } from "./dom.js";

const MAX_SESSIONS = 4;

/** @typedef {Actor & {isFold?: boolean}} Row */

/** @type {Actor[]} */
let latest = [];
let isUnfolded = false;

/** @param {Actor[]} actors Each comes after its supervisor. */
export function showActors(actors) {
  latest = actors;
  const extra = new Set(actors.filter(({ actor }) => /^session\/\d+$/.test(actor)).slice(MAX_SESSIONS));
  const [first] = extra;
  /** @type {Row[]} */
  const rows = [];
  let foldedLevel = Infinity;
  for (const actor of actors) {
    if (actor.level > foldedLevel) continue;
    if (actor === first) rows.push(fold([...extra]));
    foldedLevel = extra.has(actor) && !isUnfolded ? actor.level : Infinity;
    if (foldedLevel === Infinity) rows.push(actor);
  }
  listRows(rows);
}

/** @type {(sessions: Actor[]) => Row} */
function fold(sessions) {
  const worst = (/** @type {Exclude<keyof Actor, "actor">} */ field) => Math.max(...sessions.map((s) => s[field] ?? 0));
  return {
    isFold: true,
    actor: `worst of ${count(sessions.length)} more`,
    level: sessions[0].level,
    queued: worst("queued"),
    meanMicros: worst("meanMicros"),
    slowestMicros: worst("slowestMicros"),
    restarts: worst("restarts"),
    behind: sessions.some(({ behind }) => behind !== null) ? worst("behind") : null,
  };
}

/** @param {number} micros */
function duration(micros) {
  if (micros < 1000) return `${Math.round(micros)} µs`;
  return micros < 1e6 ? `${(micros / 1e3).toFixed(1)} ms` : `${(micros / 1e6).toFixed(1)} s`;
}

function toggle() {
  isUnfolded = !isUnfolded;
  showActors(latest);
}

/** @type {(rows: Row[]) => void} */
const listRows = keyedList(
  part("#actors tbody"),
  (row) => row.isFold ?? row.actor,
  ({ actor, isFold }) => {
    const name = isFold ? html("button", { type: "button", class: "quiet" }) : html("span");
    if (isFold) name.addEventListener("click", toggle);
    const heading = html("th", { scope: "row" }, name);
    const [queued, mean, slowest, behind, restarts] = Array.from({ length: 5 }, () => html("td"));
    return {
      element: html("tr", { "data-actor": !isFold && actor }, heading, queued, mean, slowest, behind, restarts),
      update(row) {
        heading.style.setProperty("--level", String(row.level));
        write(set(name, { "aria-expanded": isFold && `${isUnfolded}` }), row.actor);
        write(set(queued, { class: row.queued > 0 && "notable" }), count(row.queued));
        write(mean, duration(row.meanMicros));
        write(slowest, duration(row.slowestMicros));
        write(set(behind, { class: !!row.behind && "notable" }), row.behind === null ? "–" : count(row.behind));
        write(set(restarts, { class: row.restarts > 0 && "alarming" }), count(row.restarts));
      },
    };
  },
);
