import { computed, type ReadonlySignal, signal } from "@preact/signals";
import type { Amount } from "../document/types";
import { scaled, significant } from "../format";
import { type Graph, ROOT } from "../graph/graph";
import type { Item } from "../graph/wiring";
import type { Result } from "../program/program";

/** A number for each drawn node, which includes those of the nodes folded into it, and a sum for each group. */
export class Metric {
  readonly nodes: Float64Array;
  readonly groups: Float64Array;
  /** Of one run, which takes only one side of each branch, so it may be less than the sum. */
  readonly total: number;

  constructor(
    graph: Graph,
    amount: (node: number) => number,
    readonly format: (amount: number) => string,
    total?: number,
  ) {
    this.nodes = new Float64Array(graph.size);
    for (let node = 0; node < graph.size; node++) this.nodes[graph.host(node)] += amount(node);
    this.groups = graph.sumByGroup((node) => this.nodes[node]);
    this.total = total ?? this.groups[ROOT];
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
      const amounts = Float64Array.from(cost?.amounts ?? [], (amount) => read(amount) ?? 0);
      const ofNode = (node: number) => (cost ? amounts[cost.nodes[node]] : 0);
      return new Metric(graph, ofNode, (amount) => scaled(amount, unit), cost && read(cost.total));
    };
    const atSizes = (field: number) => (amount: Amount) => amountOf(results.value[amount[field]]);
    this.parameters = computed(() => metric(([parameters]) => parameters, ""));
    this.flops = computed(() => metric(atSizes(1), "FLOP"));
    this.memory = computed(() => metric(atSizes(2), "B"));
    this.shown = computed(() => {
      const name = colour.value;
      if (name === "flops" || name === "parameters" || name === "memory") return this[name].value;
      const column = this.own.value.get(name.slice(OWN.length));
      return name.startsWith(OWN) && column
        ? new Metric(graph, (node) => column.get(node) ?? 0, significant)
        : undefined;
    });
  }
}
