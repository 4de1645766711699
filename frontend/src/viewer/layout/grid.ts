/** A body as rows of cells, in which every link joins two neighbouring rows. */

import { rank } from "./rank";
import { BORDER, type BodyLayout, type BodySpec, type BoxSpec, type End } from "./types";

export const LABEL_HEIGHT = 14;
export const LABEL_GAP = 6;
const SLOT_GAP = 12;
const RETURN_INSET = 9;

export interface Cell {
  /** A trunk is where a wire passes through a row; a port is where it crosses the body's border. */
  kind: "box" | "nested" | "trunk" | "port";
  row: number;
  /** Its place in the row. */
  index: number;
  /** Of the centre. */
  x: number;
  width: number;
  height: number;
  /** The room that it needs on the right of its centre, and below itself, with its labels. */
  right: number;
  below: number;
  /** Offsets of the slots from the centre. */
  inputs: number[];
  outputs: number[];
  up: Link[];
  down: Link[];
}

export interface Link {
  wire: number;
  from: Cell;
  to: Cell;
  fromOffset: number;
  toOffset: number;
  /** The links of a wire that runs upwards: it turns below its source and again above its target. */
  turn?: "below" | "above";
}

export interface Grid {
  rows: Cell[][];
  items: Cell[];
  inputs: Cell[];
  outputs: Cell[];
  links: Link[];
}

export function buildGrid(body: BodySpec, nested: BodyLayout[]): Grid {
  const ranks = rank(body);
  const last = ranks.reduce((a, b) => Math.max(a, b), 0) + 1;
  const rows: Cell[][] = Array.from({ length: last + 1 }, () => []);
  const links: Link[] = [];

  const add = (kind: Cell["kind"], row: number, size: Partial<Cell> = {}): Cell => {
    const empty = { x: 0, width: 0, height: 0, right: 0, below: 0, inputs: [], outputs: [], up: [], down: [] };
    const cell = { kind, row, index: rows[row].length, ...empty, ...size };
    rows[row].push(cell);
    return cell;
  };
  const inputs = Array.from({ length: body.inputs }, () => add("port", 0));
  const outputs = Array.from({ length: body.outputs }, () => add("port", last));
  const items = body.items.map((item, index) =>
    "body" in item
      ? add("nested", ranks[index], nestedSize(nested[item.body]))
      : add("box", ranks[index], boxSize(item)),
  );

  body.wires.forEach(({ from, to }, wire) => {
    const source = from[0] === BORDER ? inputs[from[1]] : items[from[0]];
    const link = (above: Cell, below: Cell, slot = 0, turn?: Link["turn"]) => {
      const fromOffset = above === source ? (source.outputs[from[1]] ?? 0) : 0;
      const made = {
        wire,
        from: above,
        to: below,
        fromOffset,
        toOffset: below.inputs[slot] ?? (turn === "above" ? Math.max(below.width / 2 - RETURN_INSET, 0) : 0),
        turn,
      };
      links.push(made);
      if (turn) return;
      above.down.push(made);
      below.up.push(made);
    };
    const targetOf = ([item, slot]: End) => (item === BORDER ? outputs[slot] : items[item]);

    // All the long edges of one wire share a trunk, so a mask that every layer reads is one line.
    const trunk = [source];
    const climb: Cell[] = [];
    for (const end of to) {
      const target = targetOf(end);
      if (target.row > source.row) {
        while (source.row + trunk.length < target.row) {
          trunk.push(add("trunk", source.row + trunk.length));
          link(trunk[trunk.length - 2], trunk[trunk.length - 1]);
        }
        link(trunk[target.row - source.row - 1], target, end[1]);
      } else {
        while (source.row - climb.length >= target.row) {
          climb.push(add("trunk", source.row - climb.length));
          if (climb.length === 1) link(source, climb[0], 0, "below");
          else link(climb[climb.length - 1], climb[climb.length - 2]);
        }
        link(climb[source.row - target.row], target, end[1], "above");
      }
    }
  });
  return { rows, items, inputs, outputs, links };
}

function nestedSize({ width, height, inputs, outputs }: BodyLayout): Partial<Cell> {
  const centred = (x: number) => x - width / 2;
  return { width, height, right: width / 2, inputs: inputs.map(centred), outputs: outputs.map(centred) };
}

/** The labels are stacked on the right of the last slot, whose own is on top. */
function boxSize({ width, height, labels, lines = 1 }: BoxSpec): Partial<Cell> {
  const half = (Math.max(labels.length - 1, 0) * SLOT_GAP) / 2;
  return {
    width,
    height,
    right: Math.max(width / 2, half + Math.max(0, ...labels) + LABEL_GAP),
    below: labels.length * lines * LABEL_HEIGHT,
    outputs: labels.map((_, slot) => slot * SLOT_GAP - half),
  };
}
