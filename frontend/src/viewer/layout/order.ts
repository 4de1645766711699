/** Orders each row so that few links cross. */

import type { Cell, Link } from "./grid";

const SWEEPS = 8;

export function order(rows: Cell[][]): void {
  startDepthFirst(rows);
  let best = rows.map((row) => [...row]);
  let fewest = crossings(rows);
  for (let sweep = 0; sweep < SWEEPS && fewest > 0; sweep++) {
    const downwards = sweep % 2 === 0;
    for (const row of downwards ? rows : rows.toReversed()) sortByNeighbours(row, downwards);
    const count = crossings(rows);
    if (count < fewest) {
      fewest = count;
      best = rows.map((row) => [...row]);
    }
  }
  best.forEach((row, index) => {
    rows[index] = row;
    number(row);
  });
}

/** Boxes are visited before trunks, which puts a skip connection on the right, where the labels leave room. */
function startDepthFirst(rows: Cell[][]): void {
  const visited = new Map<Cell, number>();
  const laterFirst = (a: Link, b: Link) =>
    b.fromOffset - a.fromOffset ||
    Number(b.to.kind === "trunk") - Number(a.to.kind === "trunk") ||
    b.to.index - a.to.index;
  const pending = rows.flat().reverse();
  for (let cell = pending.pop(); cell; cell = pending.pop()) {
    if (visited.has(cell)) continue;
    visited.set(cell, visited.size);
    for (const link of cell.down.toSorted(laterFirst)) pending.push(link.to);
  }
  for (const row of rows) {
    row.sort((a, b) => (visited.get(a) ?? 0) - (visited.get(b) ?? 0));
    number(row);
  }
}

function number(row: Cell[]): void {
  row.forEach((cell, index) => {
    cell.index = index;
  });
}

/** Places in a row, with a fraction for the slot. */
export const startOf = (link: Link) => link.from.index + link.fromOffset / (link.from.width + 1);
export const endOf = (link: Link) => link.to.index + link.toOffset / (link.to.width + 1);

/** A cell with no neighbour on that side keeps its place. */
function sortByNeighbours(row: Cell[], above: boolean): void {
  const movable = row.flatMap((cell) => {
    const links = above ? cell.up : cell.down;
    const sum = links.reduce((total, link) => total + (above ? startOf(link) : endOf(link)), 0);
    return links.length ? [{ cell, centre: sum / links.length }] : [];
  });
  const places = movable.map(({ cell }) => cell.index);
  movable.sort((a, b) => a.centre - b.centre);
  movable.forEach(({ cell }, at) => {
    row[places[at]] = cell;
    cell.index = places[at];
  });
}

function crossings(rows: Cell[][]): number {
  let count = 0;
  for (const row of rows) {
    const links = row.flatMap((cell) => cell.down).sort((a, b) => startOf(a) - startOf(b) || endOf(a) - endOf(b));
    const ends: number[] = [];
    for (const link of links) {
      const end = endOf(link);
      let at = ends.length;
      while (at > 0 && ends[at - 1] > end) at--;
      count += ends.length - at;
      ends.splice(at, 0, end);
    }
  }
  return count;
}
