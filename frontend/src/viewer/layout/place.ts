/** Gives each cell its x. Cells joined by a straight link form a column, and columns move as a whole. */

import type { Cell, Link } from "./grid";

const RELAXATIONS = 12;
const MANY = 3;
const BOX_GAP = 20;
const LINE_GAP = 12;

interface Column {
  x: number;
  /** Its neighbours, each with the least distance to it. */
  left: Map<Column, number>;
  right: Map<Column, number>;
  /** The columns that bent links tie it to, each with the distance at which the link would be straight. */
  pulls: [Column, number][];
}

type Seats = Map<Cell, { column: Column; offset: number }>;

export function place(rows: Cell[][]): void {
  const seats = formColumns(rows);
  const seat = (cell: Cell) => seats.get(cell) as { column: Column; offset: number };
  for (const row of rows) {
    row.forEach((cell, index) => {
      const here = seat(cell);
      for (const link of cell.down) {
        const there = seat(link.to);
        if (there.column === here.column || isDetour(link)) continue;
        const distance = there.offset + link.toOffset - here.offset - link.fromOffset;
        here.column.pulls.push([there.column, distance]);
        there.column.pulls.push([here.column, -distance]);
      }
      if (index === 0) return;
      const neighbour = row[index - 1];
      const left = seat(neighbour);
      const gap = neighbour.width && cell.width ? BOX_GAP : LINE_GAP;
      const needed = left.offset + neighbour.right + gap + cell.width / 2 - here.offset;
      const distance = Math.max(needed, left.column.right.get(here.column) ?? needed);
      left.column.right.set(here.column, distance);
      here.column.left.set(left.column, distance);
    });
  }

  const columns = leftToRight(new Set([...seats.values()].map(({ column }) => column)));
  pack(columns);
  for (let round = 0; round < RELAXATIONS; round++) columns.reverse().forEach(relax);
  for (const [cell, { column, offset }] of seats) cell.x = Math.round(column.x) + offset;
}

/** Straightens the links that matter most, as long as no two of them cross. */
function formColumns(rows: Cell[][]): Seats {
  const seats: Seats = new Map();
  for (const row of rows) {
    const candidates = row.flatMap((cell) => cell.up.map((link) => ({ link, weight: importance(link) })));
    const straight: Link[] = [];
    for (const { link } of candidates.sort((a, b) => b.weight - a.weight)) {
      const apart = (other: Link) => (other.from.index - link.from.index) * (other.to.index - link.to.index) > 0;
      const above = seats.get(link.from);
      if (!above || isDetour(link) || !straight.every(apart)) continue;
      straight.push(link);
      seats.set(link.to, { column: above.column, offset: above.offset + link.fromOffset - link.toOffset });
    }
    for (const cell of row) {
      if (seats.has(cell)) continue;
      seats.set(cell, { column: { x: 0, left: new Map(), right: new Map(), pulls: [] }, offset: 0 });
    }
  }
  return seats;
}

/** A port belongs above the box that it feeds, and a wire that also passes that box branches off from there. */
function isDetour({ from, to }: Link): boolean {
  return from.kind === "port" && to.kind === "trunk" && from.down.length > 1;
}

/** Long wires matter most, then those between boxes. Among many that meet, the middle one is straight. */
function importance({ from, to }: Link): number {
  const trunks = to.up.length > MANY ? 0 : Number(from.kind === "trunk") + Number(to.kind === "trunk");
  const offCentre = (cell: Cell, others: Cell[]) => {
    const counted = others.filter((other) => others.length > MANY || other.kind !== "trunk");
    const mean = counted.reduce((sum, other) => sum + other.index, 0) / counted.length;
    return counted.length ? 1 - 1 / (1 + Math.abs(cell.index - mean)) : 0;
  };
  const targets = from.down.map((link) => link.to);
  const sources = to.up.map((link) => link.from);
  return [6, 3, 9][trunks] - offCentre(to, targets) - offCentre(from, sources);
}

function leftToRight(columns: Set<Column>): Column[] {
  const waiting = new Map([...columns].map((column) => [column, column.left.size]));
  const sorted = [...columns].filter((column) => column.left.size === 0);
  for (const column of sorted) {
    for (const next of column.right.keys()) {
      const count = (waiting.get(next) ?? 0) - 1;
      waiting.set(next, count);
      if (count === 0) sorted.push(next);
    }
  }
  return sorted;
}

/** Halfway between the leftmost and the rightmost packing, both of which keep every distance. */
function pack(columns: Column[]): void {
  for (const column of columns) column.x = Math.max(0, leftmost(column));
  const packedLeft = columns.map((column) => column.x);
  for (const column of columns.toReversed()) column.x = Math.min(0, rightmost(column));
  columns.forEach((column, index) => {
    column.x = (column.x + packedLeft[index]) / 2;
  });
}

function leftmost(column: Column): number {
  let x = -Infinity;
  for (const [other, distance] of column.left) x = Math.max(x, other.x + distance);
  return x;
}

function rightmost(column: Column): number {
  let x = Infinity;
  for (const [other, distance] of column.right) x = Math.min(x, other.x - distance);
  return x;
}

function relax(column: Column): void {
  if (!column.pulls.length) return;
  const wanted = column.pulls.reduce((sum, [other, distance]) => sum + other.x - distance, 0) / column.pulls.length;
  column.x = Math.min(Math.max(wanted, leftmost(column)), rightmost(column));
}
