/** Turns placed cells into rectangles and right-angled paths. Wires that overlap between two rows get separate lanes. */

import { type Cell, type Grid, LABEL_GAP, type Link } from "./grid";
import type { BodyLayout, BodySpec, WireLayout } from "./types";

const PADDING = 14;
const ROW_GAP = 16;
const LANE_GAP = 7;
const ENTRY_GAP = 14;
const MOST_DRIFT = 40;

/** The sideways part of one wire between two rows. */
interface Run {
  start: number;
  low: number;
  high: number;
  lane: number;
}

export function route(body: BodySpec, grid: Grid): BodyLayout {
  const width = centre(grid.rows.flat(), body.minWidth);
  leaveBelowEntry(grid);
  for (const cell of grid.items) if (cell.kind === "box") spreadEntries(cell);

  const gaps = grid.rows.map((): Link[] => []);
  for (const link of grid.links) gaps[link.turn === "above" ? link.to.row - 1 : link.from.row].push(link);

  const tops: number[] = [];
  const laneY = new Map<Link, number>();
  let y = 0;
  grid.rows.forEach((row, index) => {
    tops.push(y);
    y += index === 0 ? body.header - ROW_GAP : row.reduce((most, cell) => Math.max(most, cell.height + cell.below), 0);
    const runs = assignLanes(gaps[index]);
    const first = y + (index === 0 ? ROW_GAP : LANE_GAP + 2);
    let lastLane = y;
    for (const [link, { lane }] of runs) {
      laneY.set(link, first + lane * LANE_GAP);
      lastLane = Math.max(lastLane, first + lane * LANE_GAP);
    }
    y = lastLane + ROW_GAP;
  });

  const wires: WireLayout[] = body.wires.map(() => ({ x: 0, y: 0, lead: 0, paths: [] }));
  for (const link of grid.links) {
    const { from, to, turn } = link;
    const [x1, x2] = [startX(link), endX(link)];
    const y1 = tops[from.row] + from.height;
    const y2 = tops[to.row];
    const lane = laneY.get(link);
    const points = lane === undefined ? [x1, y1, x1, y2] : [x1, y1, x1, lane, x2, lane, x2, y2];
    const wire = wires[link.wire];
    if (from.kind !== "trunk") {
      const above = from.outputs.filter((offset) => offset > link.fromOffset).length;
      const x = from.x + (from.outputs.at(-1) ?? 0) + LABEL_GAP;
      Object.assign(wire, { x, y: y1 + 3 + (above && (above * from.below) / from.outputs.length), lead: x - x1 });
    }
    wire.paths.push({ points, arrow: to.kind === "box" && turn !== "below" });
  }

  return {
    width,
    height: tops[tops.length - 1],
    items: grid.items.map(({ x, row, width, height }) => ({ x: x - width / 2, y: tops[row], width, height })),
    wires,
    inputs: grid.inputs.map((port) => port.x),
    outputs: grid.outputs.map((port) => port.x),
  };
}

const startX = (link: Link) => link.from.x + link.fromOffset;
const endX = (link: Link) => link.to.x + link.toOffset;

/** Moves the cells into the middle of the body, and returns its width. */
function centre(cells: Cell[], minWidth: number): number {
  if (!cells.length) return minWidth;
  const left = cells.reduce((least, cell) => Math.min(least, cell.x - cell.width / 2), Infinity);
  const right = cells.reduce((most, cell) => Math.max(most, cell.x + cell.right), -Infinity);
  const width = 2 * Math.ceil(Math.max(right - left + 2 * PADDING, minWidth) / 2);
  const shift = Math.round((width - left - right) / 2);
  for (const cell of cells) cell.x += shift;
  return width;
}

/** Otherwise a chain of open groups that each end a little to one side would drift across the page. */
function leaveBelowEntry({ inputs, outputs }: Grid): void {
  if (outputs.length !== 1 || !inputs.length) return;
  const [exit] = outputs;
  const [nearest] = inputs.toSorted((a, b) => Math.abs(a.x - exit.x) - Math.abs(b.x - exit.x));
  if (Math.abs(nearest.x - exit.x) > MOST_DRIFT) exit.x = nearest.x;
}

/** Wires enter a box side by side in the order of their sources, and straight down where they can. */
function spreadEntries(box: Cell): void {
  const links = box.up.toSorted((a, b) => startX(a) - startX(b));
  const reach = box.width / 2 - ENTRY_GAP;
  const step = Math.min(ENTRY_GAP, (2 * reach) / Math.max(links.length - 1, 1));
  let previous = -Infinity;
  links.forEach((link, index) => {
    const straight = startX(link) - box.x;
    const aside = links.length === 1 ? 0 : Math.sign(straight) * Math.min(reach, 2 * ENTRY_GAP);
    const wanted = Math.abs(straight) <= reach ? straight : aside;
    previous = Math.min(Math.max(wanted, previous + step), reach - (links.length - 1 - index) * step);
    link.toOffset = previous;
  });
}

function assignLanes(links: Link[]): Map<Link, Run> {
  const ofWire = new Map<number, Run>();
  const ofLink = new Map<Link, Run>();
  for (const link of links) {
    const [start, end] = [startX(link), endX(link)];
    if (Math.abs(start - end) < 1) continue;
    const run = ofWire.get(link.wire) ?? { start, low: start, high: start, lane: 0 };
    run.low = Math.min(run.low, start, end);
    run.high = Math.max(run.high, start, end);
    ofWire.set(link.wire, run);
    ofLink.set(link, run);
  }

  // Of two wires that go the same way, the one that starts further along turns first, and then they do not cross.
  const leftwards = (run: Run) => run.start - run.low > run.high - run.start;
  const runs = [...ofWire.values()].sort(
    (a, b) => Number(leftwards(a)) - Number(leftwards(b)) || (leftwards(a) ? a.start - b.start : b.start - a.start),
  );
  runs.forEach((run, index) => {
    for (const other of runs.slice(0, index)) {
      const overlap = other.low < run.high + LANE_GAP && run.low < other.high + LANE_GAP;
      if (overlap) run.lane = Math.max(run.lane, other.lane + 1);
    }
  });
  return ofLink;
}
