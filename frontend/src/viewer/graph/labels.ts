/** The room that an edge's label needs, and where its pieces go in that room. */

import { FONTS, type Measure } from "../draw/text";
import { LABEL_HEIGHT } from "../layout/grid";
import type { Rect } from "../layout/types";
import type { Graph } from "./graph";
import { FORMULAS, type LabelPiece, labelPieces, type Numbers } from "./shapes";

const LONGEST_LINE = 140;
/** A break that saves less only leaves a number alone on the second line. */
const LEAST_SAVING = 32;
const MAX_WIDTH = 300;

export interface LabelSize {
  width: number;
  lines: number;
}

/** Room for the formulas and for four-digit numbers, so that no slider moves a box. A long label takes two lines. */
export function labelSizer(graph: Graph, measure: Measure): (values: number[]) => LabelSize {
  const { head } = graph;
  const fourDigits: Numbers = (step) => (head.program.steps[step]?.[0] === "int" ? undefined : 8888n);
  const sizeOf = (pieces: LabelPiece[]): LabelSize => {
    const whole = widthOf(pieces, measure);
    const cuts = whole > LONGEST_LINE ? [...pieces.keys()].filter((at) => startsLine(pieces, at)) : [];
    const broken = Math.min(
      ...cuts.map((cut) => Math.max(widthOf(pieces.slice(0, cut), measure), widthOf(pieces.slice(cut), measure))),
    );
    return broken > whole - LEAST_SAVING ? { width: whole, lines: 1 } : { width: broken, lines: 2 };
  };
  const known = new Map<string, LabelSize>();
  return (values) => {
    const key = values.map((value) => head.values[value]).join();
    const measured = () => {
      const [a, b] = [FORMULAS, fourDigits].map((numbers) => sizeOf(labelPieces(graph, values, numbers)));
      const width = Math.min(2 * Math.ceil(Math.max(a.width, b.width) / 2 + 2), MAX_WIDTH);
      return { width, lines: Math.max(a.lines, b.lines) };
    };
    const size = known.get(key) ?? measured();
    known.set(key, size);
    return size;
  };
}

function widthOf(pieces: LabelPiece[], measure: Measure): number {
  return pieces.reduce((sum, { text }) => sum + measure(text, FONTS.small), 0);
}

/** A last size stays with the others, since `8 (2 tensors)` on a line of its own would read as a count. */
function startsLine(pieces: LabelPiece[], at: number): boolean {
  const beforeCount = at === pieces.length - 2 && pieces[at + 1].axis === undefined;
  return at > 1 && pieces[at].text !== "×" && !beforeCount;
}

/** A line breaks before a size that, with what must follow it, would not fit. */
export function placed(pieces: LabelPiece[], room: Rect, measure: Measure): (LabelPiece & Rect)[] {
  let { x, y } = room;
  return pieces.map((piece, index) => {
    const width = measure(piece.text, FONTS.small);
    const next = pieces.findIndex((_, at) => at > index && startsLine(pieces, at));
    const needed = widthOf(pieces.slice(index, next < 0 ? undefined : next), measure);
    const hasLine = y + 2 * LABEL_HEIGHT <= room.y + room.height;
    if (hasLine && startsLine(pieces, index) && x + needed > room.x + room.width) [x, y] = [room.x, y + LABEL_HEIGHT];
    x += width;
    return { ...piece, x: x - width, y, width, height: LABEL_HEIGHT };
  });
}
