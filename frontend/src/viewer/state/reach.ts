import { computed, type ReadonlySignal } from "@preact/signals";
import { FORMULAS, type Numbers } from "../graph/shapes";
import type { Wiring } from "../graph/wiring";
import type { Failure } from "./sizing";

/** How far the model gets at the present sizes. */
export class Reach {
  /** The nodes at which it stops, at every size or at these. */
  readonly failing;
  /** The nodes after those, and in branches that the inputs rule out. `has` tells of a whole group. */
  readonly unreached;

  constructor(
    private readonly wiring: Wiring,
    failure: ReadonlySignal<Failure | undefined>,
  ) {
    const { graph } = wiring;
    const errors = graph.head.problems.filter(({ severity }) => severity === "error").map(({ node }) => node);
    const ruledOut = graph.nodesWhere((node) => !graph.isReached(node));
    this.failing = computed(() => graph.marks([...errors, failure.value?.node ?? -1].filter((node) => node >= 0)));
    this.unreached = computed(() => {
      const nodes = wiring.downstream(this.failing.value.nodes);
      for (const node of ruledOut) nodes.add(node);
      const reached = nodes.size ? graph.sumByGroup((node) => Number(!graph.isFolded(node) && !nodes.has(node))) : [];
      return { nodes, has: (group: number) => reached[group] === 0 && graph.operators[group] > 0 };
    });
  }

  /** Past a failure a value has no sizes, only the formulas that would have held. */
  numbersFor(values: number[], numbers: Numbers): Numbers {
    const isPast = (value: number) => {
      const producer = this.wiring.producer[value];
      const node = this.wiring.graph.host(producer);
      return (node === producer && this.failing.value.nodes.has(node)) || this.unreached.value.nodes.has(node);
    };
    return values.some(isPast) ? FORMULAS : numbers;
  }
}
