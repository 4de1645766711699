import { ROOT } from "./graph";
import type { Wiring } from "./wiring";

const ENOUGH_BOXES = 22;
const TOO_MANY_BOXES = 42;
const DEEPEST = 8;

/** Opens groups, the weightiest first, until the architecture shows. Of blocks that repeat, only one opens. */
export function firstView(wiring: Wiring): Set<number> {
  const { graph } = wiring;
  const { frame } = graph.head.groups;
  const reached = graph.sumByGroup((node) => Number(!graph.isFolded(node) && graph.isReached(node)));
  const open = new Set<number>();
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

  let boxes = contents(ROOT).length;
  const everythingFits = graph.operators[ROOT] <= ENOUGH_BOXES;
  offer(ROOT);
  for (let next = candidates.pop(); next; next = candidates.pop()) {
    const added = contents(next.group).length - (next.stacked ? 0 : 1);
    const essential = everythingFits || next.weight > graph.operators[ROOT] / 2;
    const room = boxes < 5 ? Infinity : essential ? TOO_MANY_BOXES : ENOUGH_BOXES;
    if (
      boxes + added > room ||
      (!essential && (boxes >= 14 || (boxes >= 6 && next.weight < graph.operators[ROOT] / 8)))
    )
      continue;
    boxes += added;
    open.add(next.group);
    offer(next.group);
  }
  return open;
}
