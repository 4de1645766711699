import { placed } from "../graph/labels";
import { type Box, contains, type Edge, HEADER_HEIGHT, type Scene } from "../graph/scene";
import type { Look } from "./paint";
import type { Measure } from "./text";

export interface Hit {
  box?: Box;
  /** An edge's label, and the size in it, if the point is on one. */
  edge?: Edge;
  axis?: number;
}

/** What is at a point of the scene. An open group is picked by its header. */
export function pick(scene: Scene, look: Look, measure: Measure, x: number, y: number): Hit {
  const box = scene.boxes.findLast((each) => contains(each, x, y));
  if (box && (!box.open || y < box.y + HEADER_HEIGHT)) return { box };
  const edge = scene.edges.find(({ label }) => label && contains(label, x, y));
  const piece =
    edge?.label && placed(look.label(edge.values), edge.label, measure).find((each) => contains(each, x, y));
  return piece ? { edge, axis: piece.axis } : {};
}
