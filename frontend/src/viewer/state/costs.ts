import { computed, type ReadonlySignal, signal } from "@preact/signals";
import type { Amount } from "../document/types";
import { scaled, significant } from "../format";
import { type Graph, ROOT } from "../graph/graph";
import type { Item } from "../graph/wiring";
import type { Result } from "../program/program";

/** A number for each drawn node, which includes those of the nodes folded into it, and a sum for each group. */
export class Metric {
  /** Of one run, which takes only one side of each branch, so it may be less than the sum. */
  readonly total: number;
  private byGroup?: Float64Array;
  private filled = false;

  /**
   * Node `n` has the amount `amounts[kinds[n]]`. A slider makes a metric at every step, and each takes over the last
   * one's `byNode`, or a large model's would pile up faster than they are collected.
   */
  constructor(
    private readonly graph: Graph,
    private readonly kinds: ArrayLike<number>,
    private readonly amounts: ArrayLike<number>,
    readonly format: (amount: number) => string,
    total?: number,
    private readonly byNode = new Float64Array(graph.size),
  ) {
    this.total = total ?? this.groups[ROOT];
  }

  get groups(): Float64Array {
    if (!this.byGroup) {
      const { kinds, amounts } = this;
      const { group } = this.graph.head.nodes;
      const sums = new Float64Array(this.graph.depth.length);
      for (let node = 0; node < kinds.length; node++) sums[group[node]] += amounts[kinds[node]];
      this.graph.addToParents(sums);
      this.byGroup = sums;
    }
    return this.byGroup;
  }

  get nodes(): Float64Array {
    if (!this.filled) {
      const { kinds, amounts } = this;
      const { host } = this.graph.head.nodes;
      this.byNode.fill(0);
      this.filled = true;
      for (let node = 0; node < kinds.length; node++) this.byNode[node + host[node]] += amounts[kinds[node]];
    }
    return this.byNode;
  }

  of({ what, ids }: Item): number {
    return ids.reduce((sum, id) => sum + (what === "node" ? this.nodes : this.groups)[id], 0);
  }
}

/** Columns of the user's own file: for each name, the number of each node. */
export type OwnData = Map<string, Map<number, number>>;

export const BUILT_IN = { flops: "FLOPs", parameters: "Parameters", memory: "Activations" };
export const OWN = "own:";

/** At sizes that the model rejects, a formula may give less than nothing. */
export const amountOf = (result: Result) => (result === undefined ? undefined : Math.max(Number(result), 0));

export class Costs {
  readonly own = signal<OwnData>(new Map());
  readonly flops;
  readonly parameters;
  readonly memory;
  /** The metric that colours the graph. */
  readonly shown;

  constructor(graph: Graph, results: ReadonlySignal<Result[]>, colour: ReadonlySignal<string>) {
    const { cost } = graph.head;
    const metric = (read: (amount: Amount) => number | undefined, unit: string) => {
      const byNode = new Float64Array(graph.size);
      const format = (amount: number) => scaled(amount, unit);
      return computed(() => {
        const amounts = Float64Array.from(cost?.amounts ?? [], (amount) => read(amount) ?? 0);
        return new Metric(graph, cost?.nodes ?? [], amounts, format, cost && read(cost.total), byNode);
      });
    };
    this.parameters = metric(([parameters]) => parameters, "");
    this.flops = metric(([, step]) => amountOf(results.value[step]), "FLOP");
    this.memory = metric(([, , step]) => amountOf(results.value[step]), "B");
    this.shown = computed(() => {
      const name = colour.value;
      if (name === "flops" || name === "parameters" || name === "memory") return this[name].value;
      const column = this.own.value.get(name.slice(OWN.length));
      if (!name.startsWith(OWN) || !column) return undefined;
      const nodes = [...graph.head.nodes.kind.keys()];
      return new Metric(
        graph,
        nodes,
        nodes.map((node) => column.get(node) ?? 0),
        significant,
      );
    });
  }
}
