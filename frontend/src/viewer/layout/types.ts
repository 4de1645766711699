/** What the layout is given and what it answers. It knows boxes and wires, and nothing of models. */

/** The item number that stands for the border of the body itself. */
export const BORDER = -1;

/** An item and one of its slots. A plain box takes any number of wires, so its input slot means nothing. */
export type End = readonly [item: number, slot: number];

export interface BoxSpec {
  width: number;
  height: number;
  /** For each output slot, the width to keep free for its label. */
  labels: number[];
  /** How many lines each label has, if more than one. */
  lines?: number;
  /** Stays in the first row, however far down its consumers are. */
  top?: boolean;
}

/** An open group, whose size and ports come from an earlier body of the same request. */
export interface NestedSpec {
  body: number;
}

export interface WireSpec {
  from: End;
  to: End[];
}

/** The contents of one open group, with the items roughly in the order of the data's flow. */
export interface BodySpec {
  items: (BoxSpec | NestedSpec)[];
  wires: WireSpec[];
  inputs: number;
  outputs: number;
  minWidth: number;
  header: number;
}

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Path {
  /** x and y of each corner in turn. */
  points: number[];
  arrow: boolean;
}

export interface WireLayout {
  /** The top left corner of its label, and how far to the left of that the wire runs. */
  x: number;
  y: number;
  lead: number;
  paths: Path[];
}

/** Positions count from the body's top left corner. */
export interface BodyLayout {
  width: number;
  height: number;
  items: Rect[];
  wires: WireLayout[];
  inputs: number[];
  outputs: number[];
}

/** Bodies come innermost first, and the answer has one layout for each. */
export type Layouter = (bodies: BodySpec[]) => Promise<BodyLayout[]>;
