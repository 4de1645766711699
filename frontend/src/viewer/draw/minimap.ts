import type { Scene } from "../graph/scene";
import type { Rect } from "../layout/types";
import type { Marking } from "./paint";
import type { Palette } from "./palette";
import type { Surface } from "./surface";

export const MINIMAP = { width: 96, height: 168 };
const INSET = 5;

/** The two axes are scaled apart, since a model is usually far taller than it is wide. */
function scales(scene: Scene): [number, number] {
  return [(MINIMAP.width - 2 * INSET) / scene.width, (MINIMAP.height - 2 * INSET) / scene.height];
}

export function fromMinimap(scene: Scene, x: number, y: number): [number, number] {
  const [across, down] = scales(scene);
  return [(x - INSET) / across, (y - INSET) / down];
}

export function toMinimap(scene: Scene, { x, y, width, height }: Rect): Rect {
  const [across, down] = scales(scene);
  return { x: INSET + x * across, y: INSET + y * down, width: width * across, height: Math.max(height * down, 1) };
}

export function paintMinimap(surface: Surface, colour: Palette, scene: Scene, marking: Marking): void {
  for (const box of scene.boxes) {
    const { outline, selected } = box.open ? { outline: undefined, selected: false } : marking.box(box);
    const mark = outline ?? (selected ? "accent" : undefined);
    surface.opacity = box.open ? 0.08 : mark ? 1 : 0.55;
    surface.rect(toMinimap(scene, box), 1, { fill: colour(box.open ? "text" : (mark ?? `family-${box.card.family}`)) });
  }
}
