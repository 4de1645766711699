/** The open part of a graph, laid out: boxes and edges in one coordinate space. */

import { FONTS, type Measure } from "../draw/text";
import { LABEL_HEIGHT } from "../layout/grid";
import type { BodyLayout, BodySpec, Layouter, Path, Rect } from "../layout/types";
import { type Body, wireBody } from "./body";
import { type Card, CHEVRON_WIDTH, cardOf, sizeOf } from "./cards";
import { ROOT } from "./graph";
import { type LabelSize, labelSizer } from "./labels";
import type { Item, Wiring } from "./wiring";

export const HEADER_HEIGHT = 28;

export interface Box extends Rect {
  item: Item;
  card: Card;
  open: boolean;
  parent?: Box;
  depth: number;
  /** How many wires into it are too long to draw. */
  stubs: number;
}

export interface Edge {
  values: number[];
  paths: Path[];
  bounds: Rect;
  label?: Rect & { lead: number };
  source?: Box;
  targets: Box[];
}

export interface Scene {
  wiring: Wiring;
  width: number;
  height: number;
  /** A group's contents follow it. */
  boxes: Box[];
  edges: Edge[];
}

export interface Folding {
  open: ReadonlySet<number>;
  /** Groups that stay out of a stack even while closed. */
  apart: ReadonlySet<number>;
}

export async function buildScene(wiring: Wiring, folding: Folding, measure: Measure, layOut: Layouter): Promise<Scene> {
  const { graph } = wiring;
  const { open, apart } = folding;
  const isOpen = (item: Item) => item.what === "group" && open.has(item.ids[0]);
  const standsApart = (what: Item["what"], id: number) => what === "group" && (open.has(id) || apart.has(id));

  const groups = [ROOT];
  const bodies: Body[] = [];
  for (const group of groups) {
    const items = wiring.items(group, standsApart);
    bodies.push(wireBody(wiring, group, items, isOpen));
    groups.push(...items.filter(isOpen).map((item) => item.ids[0]));
  }
  groups.reverse();
  bodies.reverse();
  const indexOf = new Map(groups.map((group, index) => [group, index]));

  const labelSize = labelSizer(graph, measure);
  const specs = bodies.map(({ items, wires, inputs, outputs }, index): BodySpec => {
    const labels = items.map((): LabelSize[] => []);
    for (const wire of wires) if (wire.labelled) labels[wire.from[0]].push(labelSize(wire.values));
    const own = cardOf(graph, { what: "group", ids: [groups[index]] });
    return {
      items: items.map((item, at) => {
        if (isOpen(item)) return { body: indexOf.get(item.ids[0]) ?? 0 };
        const card = cardOf(graph, item);
        const lines = Math.max(1, ...labels[at].map((label) => label.lines));
        return {
          ...sizeOf(card, measure),
          labels: labels[at].map(({ width }) => width),
          lines,
          top: card.family === "input",
        };
      }),
      wires: wires.map(({ from, to }) => ({ from, to })),
      inputs,
      outputs,
      minWidth: Math.min(measure(own.title, FONTS.title) + CHEVRON_WIDTH + 48, 360),
      header: HEADER_HEIGHT + 8,
    };
  });
  const layouts = await layOut(specs);

  const boxes: Box[] = [];
  const edges: Edge[] = [];
  const fill = (index: number, parent?: Box): Box[] => {
    const { x, y } = parent ?? { x: 0, y: 0 };
    const depth = parent ? parent.depth + 1 : 0;
    const made = bodies[index].items.map((item, at): Box => {
      const rect = layouts[index].items[at];
      return {
        ...rect,
        x: x + rect.x,
        y: y + rect.y,
        item,
        card: cardOf(graph, item),
        open: isOpen(item),
        stubs: bodies[index].stubs[at],
        parent,
        depth,
      };
    });
    bodies[index].wires.forEach(({ from, to, values, labelled }, at) => {
      const edge = moved(layouts[index].wires[at], x, y, labelled ? labelSize(values) : { width: 0, lines: 0 });
      edges.push({ ...edge, values, source: made[from[0]], targets: to.flatMap(([item]) => made[item] ?? []) });
    });
    return made.reverse();
  };
  const pending = fill(groups.length - 1);
  for (let box = pending.pop(); box; box = pending.pop()) {
    boxes.push(box);
    if (box.open) pending.push(...fill(indexOf.get(box.item.ids[0]) ?? 0, box));
  }
  const { width, height } = layouts[groups.length - 1];
  return { wiring, width, height, boxes, edges };
}

function moved(wire: BodyLayout["wires"][number], dx: number, dy: number, { width, lines }: LabelSize) {
  const label = { x: wire.x + dx, y: wire.y + dy, width, height: lines * LABEL_HEIGHT, lead: wire.lead };
  const low = [label.x, label.y];
  const high = [label.x + width, label.y];
  const paths = wire.paths.map(({ points, arrow }) => ({
    arrow,
    points: points.map((relative, at) => {
      const coordinate = relative + (at % 2 ? dy : dx);
      low[at % 2] = Math.min(low[at % 2], coordinate);
      high[at % 2] = Math.max(high[at % 2], coordinate);
      return coordinate;
    }),
  }));
  const bounds = { x: low[0], y: low[1], width: high[0] - low[0], height: high[1] - low[1] };
  return { paths, bounds, label: width ? label : undefined };
}

export function contains(rect: Rect, x: number, y: number): boolean {
  return x >= rect.x && x <= rect.x + rect.width && y >= rect.y && y <= rect.y + rect.height;
}

export function overlaps(a: Rect, b: Rect): boolean {
  return a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;
}

export function boxOf(scene: Scene, what: Item["what"], id: number): Box | undefined {
  return scene.boxes.find(({ item }) => item.what === what && item.ids.includes(id));
}
