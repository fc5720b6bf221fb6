// The nodes of a cluster, and the layers that each owns. A server that is alone has no such table.

import { count, html, keyedList, part, write } from "./dom.js";

const card = part("#cluster");

/** @typedef {ClusterNode & {owned: string[]}} Row */

/** @param {Overview} overview */
export function showCluster({ nodes, layers }) {
  card.hidden = nodes.length === 0;
  const names = (/** @type {(key: string) => boolean} */ isMeant) =>
    layers.filter(({ layer }) => isMeant(layer.key)).map(({ name }) => name);
  listRows(nodes.map((node) => ({ ...node, owned: names((key) => node.layers.includes(key)) })));
  const unowned = names((key) => nodes.every((node) => !node.layers.includes(key)));
  write(part(".problem", card), unowned.length ? `No node owns ${unowned.join(", ")} just now.` : "");
}

/** @type {(rows: Row[]) => void} */
const listRows = keyedList(
  part("tbody", card),
  (row) => row.id,
  () => {
    const [name, state, sessions, layers] = [html("th", { scope: "row" }), html("td"), html("td"), html("td")];
    return {
      element: html("tr", {}, name, state, sessions, layers),
      update(row) {
        write(name, row.isSelf ? `${row.name} (this one)` : row.name);
        const doing = row.isDraining ? "Draining" : "Serving";
        write(state, row.differs ? `${doing} another world` : doing);
        state.classList.toggle("notable", row.isDraining || row.differs);
        write(sessions, count(row.sessions));
        write(layers, row.owned.join(", ") || "–");
      },
    };
  },
);
