/** The room that an edge's label needs, and where its pieces go in that room. */

import type { Head } from "../document/types";
import { FONTS, type Measure } from "../draw/text";
import { LABEL_HEIGHT } from "../layout/grid";
import type { Rect } from "../layout/types";
import { FORMULAS, labelText, type Numbers } from "./shapes";

const LONGEST_LINE = 190;
const MAX_WIDTH = 300;

export interface LabelSize {
  width: number;
  lines: number;
}

/** Room for the formulas and for four-digit numbers, so that no slider moves a box. A long label takes two lines. */
export function labelSizer(head: Head, measure: Measure): (values: number[]) => LabelSize {
  const fourDigits: Numbers = (step) => (head.program.steps[step]?.[0] === "int" ? undefined : 8888n);
  const widthOf = (text: string) => measure(text, FONTS.small);
  const sizeOf = (text: string): LabelSize => {
    const cuts = widthOf(text) > LONGEST_LINE ? [...text.matchAll(/×/g)].map(({ index }) => index + 1) : [];
    const halves = cuts.map((cut) => Math.max(widthOf(text.slice(0, cut)), widthOf(text.slice(cut))));
    return { width: Math.min(widthOf(text), ...halves), lines: cuts.length ? 2 : 1 };
  };
  const known = new Map<string, LabelSize>();
  return (values) => {
    const key = values.map((value) => head.values[value]).join();
    const measured = () => {
      const [a, b] = [FORMULAS, fourDigits].map((numbers) => sizeOf(labelText(head, values, numbers)));
      const width = Math.min(2 * Math.ceil(Math.max(a.width, b.width) / 2 + 2), MAX_WIDTH);
      return { width, lines: Math.max(a.lines, b.lines) };
    };
    const size = known.get(key) ?? measured();
    known.set(key, size);
    return size;
  };
}

/** A line breaks before a size that, with the `×` after it, would not fit. */
export function placed<Piece extends { text: string }>(
  pieces: Piece[],
  room: Rect,
  measure: Measure,
): (Piece & Rect)[] {
  let { x, y } = room;
  return pieces.map((piece, index) => {
    const width = measure(piece.text, FONTS.small);
    const needed = width + (pieces[index + 1]?.text === "×" ? measure("×", FONTS.small) : 0);
    const hasLine = y + 2 * LABEL_HEIGHT <= room.y + room.height;
    if (hasLine && piece.text !== "×" && index > 1 && x + needed > room.x + room.width)
      [x, y] = [room.x, y + LABEL_HEIGHT];
    x += width;
    return { ...piece, x: x - width, y, width, height: LABEL_HEIGHT };
  });
}
