/** The wires among the contents of one open group. */

import { BORDER, type End, type WireSpec } from "../layout/types";
import { ROOT } from "./graph";
import type { Item, Wiring } from "./wiring";

/** Past these counts, values of one shape share a wire; if that is still too many, all do. */
const MAX_PORTS = 8;
const MAX_SLOTS = 3;

export interface Wire extends WireSpec {
  values: number[];
  /** It starts at a box, and not at the border of an open group, inside which it already has its label. */
  labelled: boolean;
}

export interface Body {
  items: Item[];
  wires: Wire[];
  inputs: number;
  outputs: number;
}

export function wireBody(wiring: Wiring, group: number, items: Item[], isOpen: (item: Item) => boolean): Body {
  const bundle = (values: Iterable<number>, most: number) => bundled(wiring, [...values], most);
  const entries = bundle(wiring.entering[group], MAX_PORTS);
  const exits = bundle(wiring.leaving[group], MAX_PORTS);

  const targets = new Map<number, End[]>();
  const want = (value: number, end: End) => targets.get(value)?.push(end) ?? targets.set(value, [end]);
  const sources = new Map<number, number>();
  items.forEach((item, index) => {
    if (item.what === "group")
      for (const id of item.ids) for (const value of wiring.leaving[id]) sources.set(value, index);
  });
  const itemOfNode = new Map(
    items.flatMap((item, index) => (item.what === "node" ? item.ids.map((id) => [id, index] as const) : [])),
  );
  const sourceOf = (value: number) => sources.get(value) ?? itemOfNode.get(wiring.producer[value]) ?? BORDER;

  items.forEach((item, index) => {
    const read = item.ids.flatMap((id) => (item.what === "node" ? wiring.inputsOf(id) : [...wiring.entering[id]]));
    (isOpen(item) ? bundle(read, MAX_PORTS) : [read]).forEach((values, slot) => {
      for (const value of values) if (sourceOf(value) !== index) want(value, [index, slot]);
    });
  });
  exits.forEach((values, port) => {
    for (const value of values) want(value, [BORDER, port]);
  });

  const made = items.map((): number[] => []);
  for (const value of targets.keys()) made[sourceOf(value)]?.push(value);

  const wires: Wire[] = [];
  const addWires = (item: number, slots: number[][], labelled: boolean) =>
    slots.forEach((values, slot) => {
      const ends = new Map(values.flatMap((value) => targets.get(value) ?? []).map((end) => [end.join(), end]));
      wires.push({ from: [item, slot], to: [...ends.values()], values, labelled });
    });
  if (group !== ROOT) addWires(BORDER, entries, false);
  items.forEach((item, index) => {
    if (isOpen(item)) addWires(index, bundle(wiring.leaving[item.ids[0]], MAX_PORTS), false);
    else addWires(index, bundle(made[index], MAX_SLOTS), true);
  });
  return { items, wires, inputs: entries.length, outputs: exits.length };
}

function bundled(wiring: Wiring, values: number[], most: number): number[][] {
  values.sort((a, b) => a - b);
  if (values.length <= most) return values.map((value) => [value]);
  const byType = new Map<number, number[]>();
  for (const value of values) {
    const type = wiring.graph.head.values[value];
    if (!byType.get(type)?.push(value)) byType.set(type, [value]);
  }
  return byType.size <= most ? [...byType.values()] : [values];
}
