/** The wires among the contents of one open group. */

import { BORDER, type End, type WireSpec } from "../layout/types";
import { ROOT } from "./graph";
import type { Item, Wiring } from "./wiring";

/** Past these counts values share a wire: those from one place, or else those of one shape, or else all. */
const SEPARATE_PORTS = 4;
const MAX_PORTS = 8;
const MAX_SLOTS = 4;
/** Past this many wires side by side, the longest ones end in stubs. */
const MAX_PASSING = 7;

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
  /** For each item, how many of the wires that it reads are not drawn. */
  stubs: number[];
}

export function wireBody(wiring: Wiring, group: number, items: Item[], isOpen: (item: Item) => boolean): Body {
  const bundle = (values: Iterable<number>, most: number) => bundled(wiring, [...values], most);
  const entries = entriesOf(wiring, group);
  const exits = bundle(wiring.leaving[group], MAX_PORTS);

  const targets = new Map<number, End[]>();
  const want = (value: number, end: End) => targets.get(value)?.push(end) ?? targets.set(value, [end]);
  const sources = new Map<number, number>();
  items.forEach((item, index) => {
    if (item.what === "group") for (const value of wiring.madeBy(item)) sources.set(value, index);
  });
  const itemOfNode = new Map(
    items.flatMap((item, index) => (item.what === "node" ? item.ids.map((id) => [id, index] as const) : [])),
  );
  const sourceOf = (value: number) => sources.get(value) ?? itemOfNode.get(wiring.producer[value]) ?? BORDER;

  items.forEach((item, index) => {
    (isOpen(item) ? entriesOf(wiring, item.ids[0]) : [wiring.readBy(item)]).forEach((values, slot) => {
      for (const value of values) if (sourceOf(value) !== index) want(value, [index, slot]);
    });
  });
  exits.forEach((values, port) => {
    for (const value of values) want(value, [BORDER, port]);
  });

  const made = items.map((): number[] => []);
  for (const value of targets.keys()) made[sourceOf(value)]?.push(value);

  const slots = made.filter((values) => values.length > MAX_SLOTS).length > MAX_SLOTS ? 1 : MAX_SLOTS;
  const wires: Wire[] = [];
  const addWires = (item: number, slots: number[][], labelled: boolean) =>
    slots.forEach((values, slot) => {
      const ends = new Map(values.flatMap((value) => targets.get(value) ?? []).map((end) => [end.join(), end]));
      wires.push({ from: [item, slot], to: [...ends.values()], values, labelled });
    });
  if (group !== ROOT) addWires(BORDER, entries, false);
  items.forEach((item, index) => {
    if (isOpen(item)) addWires(index, bundle(wiring.leaving[item.ids[0]], MAX_PORTS), false);
    else addWires(index, bundle(made[index], item.what === "node" && item.ids.length > 1 ? 1 : slots), true);
  });
  return { items, wires, inputs: entries.length, outputs: exits.length, stubs: shorten(wires, items.length) };
}

/** Leaves a wire that finds no room only its nearest target. The inspector still links to the others. */
function shorten(wires: Wire[], items: number): number[] {
  const stubs = new Array<number>(items).fill(0);
  const passing = new Array<number>(items + 1).fill(0);
  const place = ([item]: End) => (item === BORDER ? items : item);
  const reach = ({ from, to }: Wire) => [Math.min(from[0], ...to.map(place)) + 1, Math.max(from[0], ...to.map(place))];
  const length = (wire: Wire) => reach(wire)[1] - reach(wire)[0];
  const crowded = wires.length > 2 * MAX_PASSING && wires.reduce((sum, wire) => sum + wire.to.length, 0) > 3 * items;
  for (const wire of crowded ? wires.toSorted((a, b) => length(a) - length(b)) : []) {
    if (passing.slice(...reach(wire)).some((count) => count >= MAX_PASSING)) {
      const distance = (end: End) => Math.abs(place(end) - wire.from[0]);
      const [nearest, ...others] = wire.to.toSorted((a, b) => distance(a) - distance(b));
      for (const [item] of others) if (item !== BORDER) stubs[item]++;
      wire.to = nearest ? [nearest] : [];
    }
    const [first, last] = reach(wire);
    for (let at = first; at < last; at++) passing[at]++;
  }
  return stubs;
}

function entriesOf(wiring: Wiring, group: number): number[][] {
  const { graph } = wiring;
  const values = [...wiring.entering[group]].sort((a, b) => a - b);
  if (values.length <= SEPARATE_PORTS) return values.map((value) => [value]);
  const around = new Set(graph.ancestry(group));
  const byOrigin = grouped(values, (value) => {
    const node = wiring.producer[value];
    const outer = graph.ancestry(graph.groupOf(node)).find((each) => !around.has(each));
    return outer === undefined ? wiring.alike("node", node)[0] : -1 - wiring.alike("group", outer)[0];
  });
  return byOrigin.length <= MAX_PORTS ? byOrigin : bundled(wiring, values, MAX_PORTS);
}

function grouped(values: number[], keyOf: (value: number) => number): number[][] {
  return [...Map.groupBy(values, keyOf).values()];
}

function bundled(wiring: Wiring, values: number[], most: number): number[][] {
  values.sort((a, b) => a - b);
  if (values.length <= most) return values.map((value) => [value]);
  const byType = grouped(values, (value) => wiring.graph.head.values[value]);
  return byType.length <= most ? byType : [values];
}
