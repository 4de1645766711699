import { type Head, type Kind, Role, type ValueType } from "../document/types";
import { Symbols } from "./symbols";

export const ROOT = 0;
export const NONE = -1;

/** Some nodes, and every group that holds one of them. */
export interface Marks {
  nodes: Set<number>;
  groups: Set<number>;
}

/** Look-ups over a document's columns. Nodes are in the order of the data's flow, and a group follows its parent. */
export class Graph {
  readonly size: number;
  readonly firstValue: Int32Array;
  /** The node that has the value among its outputs. */
  readonly owner: Int32Array;
  readonly depth: Int32Array;
  /** How many operators each group holds, at any depth. */
  readonly operators: Float64Array;
  readonly symbols: Symbols;

  constructor(readonly head: Head) {
    const { nodes, groups } = head;
    this.size = nodes.kind.length;
    this.firstValue = new Int32Array(this.size + 1);
    this.owner = new Int32Array(head.values.length);
    for (let node = 0; node < this.size; node++) {
      this.firstValue[node + 1] = this.firstValue[node] + nodes.outputs[node];
      this.owner.fill(node, this.firstValue[node], this.firstValue[node + 1]);
    }
    this.depth = new Int32Array(groups.parent.length);
    for (let group = 1; group < groups.parent.length; group++) this.depth[group] = this.depth[groups.parent[group]] + 1;
    this.operators = this.sumByGroup((node) => Number(this.role(node) === Role.operator));
    this.symbols = new Symbols(head);
  }

  nodesWhere(test: (node: number) => boolean): number[] {
    const found = [];
    for (let node = 0; node < this.size; node++) if (test(node)) found.push(node);
    return found;
  }

  kind(node: number): Kind {
    return this.head.kinds[this.head.nodes.kind[node]];
  }

  role(node: number): number {
    return this.head.nodes.role[node];
  }

  groupOf(node: number): number {
    return this.head.nodes.group[node];
  }

  isFolded(node: number): boolean {
    return this.role(node) >= Role.plumbing;
  }

  /** The drawn node that stands for this one while plumbing is folded. */
  host(node: number): number {
    return node + this.head.nodes.host[node];
  }

  type(value: number): ValueType {
    return this.head.types[this.head.values[value]];
  }

  isReached(node: number): boolean {
    return !this.head.nodes.outputs[node] || !this.type(this.firstValue[node]).unreached;
  }

  outputs(node: number): number[] {
    return Array.from({ length: this.head.nodes.outputs[node] }, (_, index) => this.firstValue[node] + index);
  }

  /** From the outermost group down to this one, without the root. */
  ancestry(group: number): number[] {
    const chain = [];
    for (let at = group; at > ROOT; at = this.head.groups.parent[at]) chain.push(at);
    return chain.reverse();
  }

  path(group: number): string {
    return this.ancestry(group)
      .map((step) => this.head.groups.name[step])
      .join("/");
  }

  sumByGroup(amount: (node: number) => number): Float64Array {
    const sums = new Float64Array(this.head.groups.parent.length);
    for (let node = 0; node < this.size; node++) sums[this.groupOf(node)] += amount(node);
    this.addToParents(sums);
    return sums;
  }

  addToParents(sums: Float64Array): void {
    const { parent } = this.head.groups;
    for (let group = parent.length - 1; group > ROOT; group--) sums[parent[group]] += sums[group];
  }

  /** A folded node also marks its host, so that the mark can be seen. */
  marks(marked: Iterable<number>): Marks {
    const nodes = new Set<number>();
    const groups = new Set<number>();
    for (const node of marked) {
      nodes.add(node).add(this.host(node));
      for (let at = this.groupOf(node); at !== NONE && !groups.has(at); at = this.head.groups.parent[at])
        groups.add(at);
    }
    return { nodes, groups };
  }
}
