import { BORDER, type BodySpec } from "./types";

/** The row of each item, from 1. Where items depend on each other in a circle, a wire ends up running upwards. */
export function rank({ items, wires }: BodySpec): number[] {
  const after = items.map(() => new Set<number>());
  const before = items.map(() => new Set<number>());
  for (const { from, to } of wires) {
    for (const [target] of to) {
      if (from[0] === BORDER || target === BORDER || target === from[0]) continue;
      after[from[0]].add(target);
      before[target].add(from[0]);
    }
  }

  const order = flowOrder(after, before);
  const rows = items.map(() => 0);
  for (const item of order) {
    let row = 1;
    for (const source of before[item]) row = Math.max(row, rows[source] + 1);
    rows[item] = row;
  }

  // A side chain, such as a table look-up, reads better beside its consumer than at the very top.
  const onlyFeedsDown = items.map(() => false);
  for (const item of order) {
    const spec = items[item];
    const pinned = "top" in spec && spec.top;
    onlyFeedsDown[item] = !pinned && [...before[item]].every((from) => onlyFeedsDown[from] && after[from].size === 1);
  }
  for (const item of order.reverse()) {
    const below = [...after[item]].map((target) => rows[target]).filter((row) => row > rows[item]);
    if (onlyFeedsDown[item] && below.length) rows[item] = Math.min(...below) - 1;
  }

  const used = [...new Set(rows)].sort((a, b) => a - b);
  const renumbered = new Map(used.map((row, index) => [row, index + 1]));
  return rows.map((row) => renumbered.get(row) ?? row);
}

/** A topological order that breaks each circle at its earliest item. */
function flowOrder(after: Set<number>[], before: Set<number>[]): number[] {
  const waiting = before.map((sources) => sources.size);
  const order = waiting.flatMap((count, item) => (count === 0 ? [item] : []));
  let earliest = 0;
  for (let next = 0; next < after.length; next++) {
    if (next === order.length) {
      while (waiting[earliest] <= 0) earliest++;
      waiting[earliest] = 0;
      order.push(earliest);
    }
    for (const target of after[order[next]]) if (--waiting[target] === 0) order.push(target);
  }
  return order;
}
