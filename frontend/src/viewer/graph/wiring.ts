import { Role } from "../document/types";
import { type Graph, NONE } from "./graph";

/** What one box shows: a node or a group, or several alike as a stack. */
export interface Item {
  what: "node" | "group";
  ids: number[];
}

export function groupAround(graph: Graph, { what, ids: [id] }: Item): number {
  return what === "node" ? graph.groupOf(id) : graph.head.groups.parent[id];
}

interface Member {
  what: Item["what"];
  id: number;
  position: number;
}

/** Which nodes are drawn and how they connect, either folded or, given the file's own inputs, raw. */
export class Wiring {
  readonly producer: Int32Array;
  /** The values that enter and that leave each group. */
  readonly entering: Set<number>[];
  readonly leaving: Set<number>[];
  private readonly inputs: number[][];
  /** The drawn nodes directly in each group, and the groups. */
  private readonly nodesIn: number[][];
  private readonly groupsIn: Member[][];
  private readonly runs = { node: new Map<number, number[]>(), group: new Map<number, number[]>() };

  constructor(
    readonly graph: Graph,
    private readonly raw?: number[][],
  ) {
    const { nodes, groups, adopted, runs } = graph.head;
    this.producer = graph.owner.slice();
    if (!raw) for (const [value, node] of adopted) this.producer[value] = node;
    this.inputs = raw?.map((values) => values.filter((value) => this.isDrawn(this.producer[value]))) ?? nodes.flow;
    this.entering = groups.parent.map(() => new Set());
    this.leaving = groups.parent.map(() => new Set());
    this.nodesIn = groups.parent.map(() => []);
    this.groupsIn = groups.parent.map(() => []);
    for (const what of ["node", "group"] as const) {
      for (const run of runs[what]) for (const id of run) this.runs[what].set(id, run);
    }

    for (let node = 0; node < graph.size; node++) {
      if (!this.isDrawn(node)) continue;
      this.nodesIn[nodes.group[node]].push(node);
      for (const value of this.inputs[node]) this.connect(value, nodes.group[node]);
    }
    for (const [group, value] of graph.head.triggers) this.connect(value, group);

    const counts = graph.sumByGroup((node) => Number(this.isDrawn(node)));
    const positions = graph.sumByGroup((node) => (this.isDrawn(node) ? node : 0));
    for (let id = groups.parent.length - 1; id > 0; id--) {
      // A branch that does nothing is still one of the ways that the model can go.
      if (!this.nodesIn[id].length && !this.groupsIn[id].length && groups.frame[id] !== "branch") continue;
      const position = positions[id] / counts[id] || 0;
      this.groupsIn[groups.parent[id]].push({ what: "group", id, position });
    }
  }

  get isRaw(): boolean {
    return this.raw !== undefined;
  }

  isDrawn(node: number): boolean {
    return this.raw ? this.graph.role(node) !== Role.constant : !this.graph.isFolded(node);
  }

  /** The run that it is in, or itself alone. */
  alike(what: Item["what"], id: number): number[] {
    return this.runs[what].get(id) ?? [id];
  }

  /** The values that any of the item's nodes or groups read. */
  readBy({ what, ids }: Item): number[] {
    return ids.flatMap((id) => (what === "node" ? this.inputsOf(id) : [...this.entering[id]]));
  }

  madeBy({ what, ids }: Item): number[] {
    return ids.flatMap((id) => (what === "node" ? this.outputsOf(id) : [...this.leaving[id]]));
  }

  inputsOf(node: number): number[] {
    return this.inputs[node];
  }

  /** The node's outputs, with the items of a tuple in place of the tuple. */
  outputsOf(node: number): number[] {
    const items = this.raw ? [] : this.graph.head.adopted.filter(([, owner]) => owner === node);
    return items.length ? items.map(([value]) => value) : this.graph.outputs(node);
  }

  consumersOf(value: number): number[] {
    return this.graph.nodesWhere((node) => this.inputs[node].includes(value));
  }

  /** A group's contents in the order of the flow. Neighbours in a run stack up, except those that `apart` picks. */
  items(group: number, apart: (what: Item["what"], id: number) => boolean): Item[] {
    const items: Item[] = [];
    const stacks = new Map<number[], Item>();
    const nodes = this.nodesIn[group].map((id): Member => ({ what: "node", id, position: id }));
    for (const { what, id } of [...nodes, ...this.groupsIn[group]].sort(
      (a, b) => a.position - b.position || a.id - b.id,
    )) {
      const run = this.alike(what, id);
      const stack = stacks.get(run);
      if (apart(what, id)) {
        stacks.delete(run);
        items.push({ what, ids: [id] });
      } else if (stack) stack.ids.push(id);
      else {
        items.push({ what, ids: [id] });
        stacks.set(run, items[items.length - 1]);
      }
    }
    return items;
  }

  /** The nodes that depend on any of these, which may be among them. */
  downstream(sources: Iterable<number>): Set<number> {
    const reached = new Uint8Array(this.graph.size);
    for (const node of sources) reached[node] = 1;
    const found = new Set<number>();
    for (let node = reached.indexOf(1); node !== NONE && node < this.graph.size; node++) {
      if (!this.inputs[node].some((value) => reached[this.producer[value]])) continue;
      reached[node] = 1;
      found.add(node);
    }
    return found;
  }

  /** Notes the value on each border between its producer and `target`. */
  private connect(value: number, target: number): void {
    const { depth, head } = this.graph;
    let source = head.nodes.group[this.producer[value]];
    for (let inner = target; source !== inner; ) {
      if (depth[source] > depth[inner]) {
        this.leaving[source].add(value);
        source = head.groups.parent[source];
      } else {
        if (this.entering[inner].has(value)) return;
        this.entering[inner].add(value);
        inner = head.groups.parent[inner];
      }
    }
  }
}
