/** Which groups are open before anyone has chosen. */

import { Role } from "../document/types";
import { ROOT } from "./graph";
import type { Scene } from "./scene";
import type { Wiring } from "./wiring";

const FEWEST_BOXES = 5;
const ENOUGH_BOXES = 22;
const TOO_MANY_BOXES = 42;
const DEEPEST = 8;
/** What a laptop's canvas shows legibly. It is not the real canvas's width, so that a link shows everyone the same. */
const WIDEST_SCENE = 960;
/** Closing a group hides part of the architecture, which a small gain in width is not worth. */
const WORTHWHILE = 0.88;

/** The most open of the views that show the architecture and fit a laptop, or else about the narrowest of them. */
export async function firstScene(wiring: Wiring, build: (open: number[]) => Promise<Scene>): Promise<Scene> {
  const { groups, needed } = openingOrder(wiring);
  let best = await build(groups);
  for (let length = groups.length - 1; length >= needed && best.width > WIDEST_SCENE; length--) {
    const scene = await build(groups.slice(0, length));
    if (scene.width <= Math.max(WIDEST_SCENE, WORTHWHILE * best.width)) best = scene;
  }
  return best;
}

/**
 * Opens groups, the weightiest first, until the architecture shows. Of blocks that repeat, only one opens. Without the
 * first `needed` of them there would be little to see.
 */
function openingOrder(wiring: Wiring): { groups: number[]; needed: number } {
  const { graph } = wiring;
  const { frame } = graph.head.groups;
  const reached = graph.sumByGroup((node) => Number(!graph.isFolded(node) && graph.isReached(node)));
  const candidates: { group: number; weight: number; stacked: boolean }[] = [];
  const contents = (group: number) => wiring.items(group, () => false);
  const offer = (parent: number) => {
    for (const { what, ids } of contents(parent)) {
      if (what !== "group" || graph.depth[ids[0]] > DEEPEST || (graph.operators[ids[0]] && !reached[ids[0]])) continue;
      // Branches and loops are the architecture of a model that has them.
      const weight = frame[ids[0]] ? Infinity : graph.operators[ids[0]] * ids.length;
      candidates.push({ group: ids[0], weight, stacked: ids.length > 1 });
    }
    candidates.sort((a, b) => a.weight - b.weight || b.group - a.group);
  };

  const groups: number[] = [];
  let needed = 0;
  const top = contents(ROOT);
  const ports = top.filter(({ what, ids }) => what === "node" && graph.role(ids[0]) !== Role.operator).length;
  let boxes = top.length;
  const everythingFits = graph.operators[ROOT] <= ENOUGH_BOXES;
  offer(ROOT);
  for (let next = candidates.pop(); next; next = candidates.pop()) {
    const added = contents(next.group).length - (next.stacked ? 0 : 1);
    const essential = everythingFits || next.weight > graph.operators[ROOT] / 2;
    const room = boxes < FEWEST_BOXES ? Infinity : essential ? TOO_MANY_BOXES : ENOUGH_BOXES;
    const minor = boxes >= 14 || (boxes >= 6 && next.weight < graph.operators[ROOT] / 8);
    if (boxes + added > room || (minor && !essential)) continue;
    groups.push(next.group);
    if (boxes - ports < FEWEST_BOXES || frame[next.group]) needed = groups.length;
    boxes += added;
    offer(next.group);
  }
  return { groups, needed };
}
