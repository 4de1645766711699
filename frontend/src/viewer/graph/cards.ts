/** The words on each box, and the size that they need. */

import { Role } from "../document/types";
import { FONTS, type Measure } from "../draw/text";
import { count } from "../format";
import type { Graph } from "./graph";
import type { Item } from "./wiring";

const MIN_WIDTH = 96;
const MAX_WIDTH = 240;
export const CARD_PADDING = 12;
export const NOTE_GAP = 8;
export const CHEVRON_WIDTH = 14;

export interface Card {
  shape: "operator" | "pill" | "group";
  title: string;
  /** Beside the title. */
  note: string;
  /** Under the title. */
  caption: string;
  family: string;
  /** How many alike the card stands for. */
  copies: number;
}

export function cardOf(graph: Graph, { what, ids }: Item): Card {
  const [id] = ids;
  const copies = ids.length;
  if (what === "group") {
    const { name, kind, family } = graph.head.groups;
    const caption = [kind[id], count(graph.operators[id], "op")].filter(Boolean).join(" · ");
    const title = span(ids.map((each) => name[each]));
    return { shape: "group", title, note: "", caption, family: family[id], copies };
  }
  const { op, caption, family } = graph.kind(id);
  const { hint } = graph.head.nodes;
  const role = graph.role(id);
  if (role === Role.input || role === Role.output || role === Role.marker) {
    return { shape: "pill", title: span(ids.map((each) => hint[each])), note: "", caption: "", family: op, copies };
  }
  return { shape: "operator", title: op, note: hint[id], caption, family, copies };
}

/** `layers.0` to `layers.31` give `layers.0–31`, and words that differ give `*`. */
export function span(names: string[]): string {
  if (names.length === 1) return names[0];
  const pieces = names.map((name) => name.split(/(\d+|\.)/));
  const spanned = pieces[0].map((piece, at) => {
    if (pieces.every((others) => others[at] === piece)) return piece;
    return /^\d/.test(piece) ? `${piece}–${pieces[pieces.length - 1][at]}` : "*";
  });
  return spanned.join("");
}

export function sizeOf(card: Card, measure: Measure): { width: number; height: number } {
  let title = measure(card.title, FONTS.title);
  if (card.note) title += NOTE_GAP + measure(card.note, FONTS.small);
  if (card.copies > 1) title += 2 * NOTE_GAP + measure(`×${card.copies}`, FONTS.badge);
  if (card.shape === "group") title += CHEVRON_WIDTH;
  const wanted = Math.max(title, measure(card.caption, FONTS.small)) + 2 * CARD_PADDING + 4;
  const least = { pill: 56, operator: MIN_WIDTH, group: 148 }[card.shape];
  const most = card.shape === "pill" ? 1.3 * MAX_WIDTH : MAX_WIDTH;
  return { width: 2 * Math.ceil(Math.min(Math.max(wanted, least), most) / 2), height: card.caption ? 42 : 28 };
}
