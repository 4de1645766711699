import assert from "node:assert/strict";
import { test } from "node:test";
import { LayeredLayout } from "../src/viewer/layout/layered";
import { BORDER, type BodySpec, type End, type Rect } from "../src/viewer/layout/types";

function randomBody(seed: number, circles: boolean): BodySpec {
  let state = seed;
  const below = (limit: number) => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
  const count = 2 + below(40);
  const items = Array.from({ length: count }, () => ({
    width: 96 + 2 * below(50),
    height: 28,
    labels: [2 * below(80)],
  }));
  const wires = items.map((_, item) => {
    const targets = Array.from({ length: 1 + below(3) }, () => (circles ? below(count) : item + 1 + below(6)));
    const ends = [...new Set(targets.map((target) => (target < count ? target : BORDER)))].filter(
      (each) => each !== item,
    );
    return { from: [item, 0] as End, to: ends.map((target): End => [target, 0]) };
  });
  return {
    items,
    wires: [...wires, { from: [BORDER, 0], to: [[0, 0]] }],
    inputs: 1,
    outputs: 1,
    minWidth: 0,
    header: 30,
  };
}

const overlap = (a: Rect, b: Rect) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

for (const circles of [false, true]) {
  test(`no box is covered and every wire arrives, ${circles ? "with" : "without"} circles`, () => {
    for (let seed = 1; seed <= 150; seed++) {
      const body = randomBody(seed, circles);
      const [{ items, wires, width, height }] = new LayeredLayout().run([body]);
      items.forEach((box, index) => {
        assert(box.x >= 0 && box.x + box.width <= width && box.y + box.height <= height, `seed ${seed}`);
        assert(!items.slice(0, index).some((other) => overlap(box, other)), `seed ${seed}`);
      });
      body.wires.forEach(({ from, to }, index) => {
        const tips = wires[index].paths.filter(({ arrow }) => arrow).map(({ points }) => points.slice(-2));
        for (const [target] of to.filter(([item]) => item !== BORDER)) {
          const box = items[target];
          assert(
            tips.some(([x, y]) => y === box.y && x > box.x && x < box.x + box.width),
            `seed ${seed}`,
          );
          assert(circles || from[0] === BORDER || items[from[0]].y < box.y, `seed ${seed}`);
        }
        for (const { points } of wires[index].paths) {
          for (let at = 0; at < points.length - 2; at += 2) {
            const [x1, y1, x2, y2] = points.slice(at, at + 4);
            const piece = {
              x: Math.min(x1, x2),
              y: Math.min(y1, y2),
              width: Math.abs(x2 - x1),
              height: Math.abs(y2 - y1),
            };
            assert(!items.some((box) => overlap(piece, box)), `seed ${seed}`);
          }
        }
      });
    }
  });
}

test("a chain runs straight through an open group, and equal bodies share a layout", () => {
  const box = { width: 100, height: 28, labels: [120] };
  const chain = (middle: BodySpec["items"][number]): BodySpec => ({
    items: [box, middle, box],
    wires: [BORDER, 0, 1, 2].map((item) => ({ from: [item, 0], to: [[item === 2 ? BORDER : item + 1, 0]] })),
    inputs: 1,
    outputs: 1,
    minWidth: 0,
    header: 30,
  });
  const [first, second, outer] = new LayeredLayout().run([chain(box), chain(box), chain({ body: 1 })]);
  assert.equal(first, second);
  assert(outer.wires.every(({ paths }) => paths.length === 1 && paths[0].points.length === 4));
});
