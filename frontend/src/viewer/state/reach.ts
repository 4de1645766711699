import { computed, type ReadonlySignal } from "@preact/signals";
import { FORMULAS, type Numbers } from "../graph/shapes";
import type { Wiring } from "../graph/wiring";

/** How far the model gets at the present sizes. */
export class Reach {
  /** The nodes at which it stops, at every size or at these. */
  readonly failing;
  /** The nodes after those, and in branches that the inputs rule out. `has` tells of a whole group. */
  readonly unreached;
  /** Past a failure a value has no sizes, only the formulas that would have held. */
  readonly numbersFor;

  constructor(wiring: Wiring, stops: ReadonlySignal<string>) {
    const { graph } = wiring;
    const errors = graph.head.problems.filter(({ severity }) => severity === "error").map(({ node }) => node);
    const ruledOut = graph.nodesWhere((node) => !graph.isReached(node));
    this.failing = computed(() => {
      const nodes = (JSON.parse(stops.value) as number[]).filter((node) => node >= 0);
      // A branch beside the first failure may fail too. What fails after it is never reached.
      const after = nodes.length > 1 ? wiring.downstream(nodes.slice(0, 1)) : undefined;
      return graph.marks([...errors.filter((node) => node >= 0), ...nodes.filter((node) => !after?.has(node))]);
    });
    this.unreached = computed(() => {
      const nodes = wiring.downstream(this.failing.value.nodes);
      for (const node of ruledOut) nodes.add(node);
      const reached = nodes.size ? graph.sumByGroup((node) => Number(!graph.isFolded(node) && !nodes.has(node))) : [];
      return { nodes, has: (group: number) => reached[group] === 0 && graph.operators[group] > 0 };
    });
    this.numbersFor = computed(() => {
      const [failing, unreached] = [this.failing.value.nodes, this.unreached.value.nodes];
      const isPast = (value: number) => {
        const producer = wiring.producer[value];
        const node = graph.host(producer);
        return (node === producer && failing.has(node)) || unreached.has(node);
      };
      return (values: number[], numbers: Numbers) => (values.some(isPast) ? FORMULAS : numbers);
    });
  }
}
