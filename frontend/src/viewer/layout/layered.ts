import { buildGrid } from "./grid";
import { order } from "./order";
import { place } from "./place";
import { route } from "./route";
import type { BodyLayout, BodySpec } from "./types";

/** Lays out bodies from the top down. Equal bodies share one layout, so repeated blocks cost little and look alike. */
export class LayeredLayout {
  private known = new Map<string, BodyLayout>();

  run(bodies: BodySpec[]): BodyLayout[] {
    const layouts: BodyLayout[] = [];
    const used = new Map<string, BodyLayout>();
    for (const body of bodies) {
      const outlines = body.items.map((item) => {
        if (!("body" in item)) return item;
        const { width, height, inputs, outputs } = layouts[item.body];
        return [width, height, inputs, outputs];
      });
      const key = JSON.stringify({ ...body, items: outlines });
      const layout = used.get(key) ?? this.known.get(key) ?? layOut(body, layouts);
      used.set(key, layout);
      layouts.push(layout);
    }
    this.known = used;
    return layouts;
  }
}

function layOut(body: BodySpec, nested: BodyLayout[]): BodyLayout {
  const grid = buildGrid(body, nested);
  order(grid.rows);
  place(grid.rows);
  return route(body, grid);
}
