// Places a graph's nodes on a grid, where they cannot overlap whatever its shape. Simulated annealing swaps cells to
// make edges short and uncrossed; its random numbers come from a fixed seed, so a world always looks the same.

const MAX_COLUMNS = 6;
const STEPS = 30_000;

/** @typedef {[column: number, row: number]} Cell */

/**
 * @param {number} nodes How many there are. Node 0 is drawn towards the left.
 * @param {[number, number][]} edges
 * @returns {Cell[]} Each node's cell, with no empty row or column before or between them.
 */
export function layOut(nodes, edges) {
  const columns = Math.min(MAX_COLUMNS, nodes);
  const rows = Math.ceil((nodes * 1.2) / columns);
  // The first `nodes` cells are the nodes', and the rest are vacant.
  const cells = Array.from(
    { length: columns * rows },
    (_, i) => /** @type {Cell} */ ([i % columns, Math.floor(i / columns)]),
  );

  // Kept in half cells. A midpoint on a node means that the edge runs behind it, and one on another means a crossing.
  const taken = new Uint16Array(4 * columns * rows);
  const cost = () => {
    let sum = cells[0][0] * 0.3;
    taken.fill(0);
    for (let node = 0; node < nodes; node++) {
      const [x, y] = cells[node];
      taken[4 * y * columns + 2 * x] = 4;
      sum += y * 0.2 + x * 0.02;
    }
    for (const [from, to] of edges) {
      const [a, b] = [cells[from], cells[to]];
      sum += (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + 2 * taken[2 * (a[1] + b[1]) * columns + a[0] + b[0]]++;
    }
    return sum;
  };

  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 0x7fffffff;
    return seed / 0x7fffffff;
  };
  let current = cost();
  for (let step = 0; step < STEPS; step++) {
    const [a, b] = [Math.floor(random() * nodes), Math.floor(random() * cells.length)];
    [cells[a], cells[b]] = [cells[b], cells[a]];
    const tried = cost();
    const temperature = 4 * 0.01 ** (step / STEPS);
    if (tried - current <= -temperature * Math.log(random())) current = tried;
    else [cells[a], cells[b]] = [cells[b], cells[a]];
  }

  const placed = cells.slice(0, nodes);
  const [xs, ys] = [0, 1].map((axis) => [...new Set(placed.map((cell) => cell[axis]))].sort((a, b) => a - b));
  return placed.map(([x, y]) => [xs.indexOf(x), ys.indexOf(y)]);
}
