/** Types as text, in formulas or at given sizes. */

import type { Head, ValueType } from "../document/types";

/** The number that a step of the shape program gives, where it gives one. */
export type Numbers = (step: number) => bigint | undefined;

export const FORMULAS: Numbers = () => undefined;

const LONGEST_ON_EDGE = 44;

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

function shapeText(type: ValueType, size: (dim: number) => string): string {
  return type.text ?? (type.dims ? type.dims.map(size).join("×") || "scalar" : "unknown shape");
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
  return [type.dtype, shapeText(type, (dim) => factor(dimText(head, dim, numbers)))].filter(Boolean).join(" ");
}

export interface EdgeLabel {
  dtype: string;
  shape: string;
  /** How many values share the wire, if several do. */
  copies: string;
}

export function edgeLabel(head: Head, values: number[], numbers: Numbers): EdgeLabel {
  const first = head.values[values[0]];
  if (values.some((value) => head.values[value] !== first)) {
    return { dtype: "", shape: `${values.length} tensors`, copies: "" };
  }
  const type = head.types[first];
  return {
    dtype: (type.dtype ?? "").replace(/^(b?f)loat|^(u)int|^(i)nt|^(c)omplex/, "$1$2$3$4"),
    shape: shapeText(type, (dim) => brief(dimText(head, dim, numbers))),
    copies: values.length > 1 ? `(${values.length} tensors)` : "",
  };
}

export function labelText(head: Head, values: number[], numbers: Numbers): string {
  return Object.values(edgeLabel(head, values, numbers))
    .filter(Boolean)
    .join(" ");
}
