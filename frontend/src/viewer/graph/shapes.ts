/** Types as text, in formulas or at given sizes. */

import type { Head, ValueType } from "../document/types";
import type { Graph } from "./graph";

/** The number that a step of the shape program gives, where it gives one. */
export type Numbers = (step: number) => bigint | undefined;

export const FORMULAS: Numbers = () => undefined;

const LONGEST_ON_EDGE = 34;

export function dimText(head: Head, dim: number, numbers: Numbers): string {
  const [formula, step] = head.dims[dim];
  const size = numbers(step);
  if (size === undefined) return formula;
  return size < 0n ? "invalid" : String(size);
}

/** With brackets where `×` on either side would otherwise read as part of it. */
export function bracketed(text: string): string {
  let outer = text;
  while (/\([^()]*\)/.test(outer)) outer = outer.replace(/\([^()]*\)/g, "");
  return outer.includes(" ") ? `(${text})` : text;
}

function factor(text: string): string {
  return bracketed(text)
    .replace(/ ([-+%]) /g, "$1")
    .replaceAll("**", "^")
    .replaceAll("*", "·");
}

function shapeText(type: ValueType, sizes: string[]): string {
  return type.text ?? (type.dims ? sizes.join("×") || "scalar" : "unknown shape");
}

/** A size broadcast with others reads `batch°`, and a formula that is still too long reads `ƒ`. */
function brief(text: string): string {
  let short = text;
  for (let before = ""; before !== short; ) {
    before = short;
    short = short.replace(/broadcast\(([\p{L}\d_]+)°?, [^()]*\)/u, "$1°");
  }
  return factor(short).length > LONGEST_ON_EDGE ? "ƒ(…)" : factor(short);
}

/** `float32 batch×64×h//2×w//2` */
export function typeText(head: Head, type: ValueType, numbers: Numbers): string {
  const sizes = type.dims?.map((dim) => factor(dimText(head, dim, numbers))) ?? [];
  return [type.dtype, shapeText(type, sizes)].filter(Boolean).join(" ");
}

/** The colour is a style sheet token. */
export interface LabelPiece {
  text: string;
  colour: string;
  axis?: number;
}

/** What an edge says of the values that share it. A number takes the hue of the symbol that it follows. */
export function labelPieces(graph: Graph, values: number[], numbers: Numbers): LabelPiece[] {
  const { head, symbols } = graph;
  const muted = (text: string) => ({ text, colour: "text-muted" });
  const type = graph.type(values[0]);
  if (values.some((value) => graph.type(value) !== type)) return [muted(`${values.length} tensors`)];
  const sizes = (type.dims ?? []).flatMap((dim, axis) => [
    ...(axis ? [muted("×")] : []),
    {
      text: brief(symbols.shortened(dimText(head, dim, numbers))),
      colour: symbols.hue(head.dims[dim][0]) ?? "text",
      axis,
    },
  ]);
  return [
    ...(type.dtype ? [muted(`${type.dtype.replace(/^(b?f)loat|^(u)int|^(i)nt|^(c)omplex/, "$1$2$3$4")} `)] : []),
    ...(sizes.length ? sizes : [muted(shapeText(type, []))]),
    ...(values.length > 1 ? [muted(` (${values.length} tensors)`)] : []),
  ];
}
