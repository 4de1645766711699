import { computed, type ReadonlySignal } from "@preact/signals";
import { FORMULAS, type Numbers } from "../graph/shapes";
import type { Wiring } from "../graph/wiring";
import type { Failure } from "./sizing";

/** How far the model gets at the present sizes. */
export class Reach {
  /** The first failure at these sizes, and those in the branches beside it. What fails after one is never reached. */
  readonly failures;
  /** The nodes at which it stops, at every size or at these. */
  readonly failing;
  /** The nodes after those, and in branches that the inputs rule out. `has` tells of a whole group. */
  readonly unreached;
  /** Past a failure a value has no sizes, only the formulas that would have held. */
  readonly numbersFor;

  constructor(wiring: Wiring, stops: ReadonlySignal<Failure[]>) {
    const { graph } = wiring;
    const errors = graph.head.problems.filter(({ severity }) => severity === "error").map(({ node }) => node);
    const ruledOut = graph.nodesWhere((node) => !graph.isReached(node));
    this.failures = computed(() => {
      const placed = stops.value.filter(({ node }, index) => node >= 0 || !index);
      if (placed.length < 2) return placed;
      const hostOf = ({ node }: Failure) => graph.host(node);
      const after = wiring.downstream(placed.filter(({ node }) => node >= 0).map(hostOf));
      // One failure for each box, though a node may break several checks.
      return [...Map.groupBy(placed, hostOf)]
        .filter(([host], index) => !index || !after.has(host))
        .map(([, [first]]) => first);
    });
    this.failing = computed(() =>
      graph.marks([...errors, ...this.failures.value.map(({ node }) => node)].filter((node) => node >= 0)),
    );
    this.unreached = computed(() => {
      const nodes = wiring.downstream(this.failing.value.nodes);
      for (const node of this.failing.value.nodes) nodes.delete(node);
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
