import type { Head, NodeDetails, ValueDetails } from "./types";

/** Gives one file of a document, parsed. A server's folder and a saved page both stand behind it. */
export type Loader = (name: string) => Promise<unknown>;

export const HEAD = "head.json";

export async function fetchOk(url: string | URL): Promise<Response> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`The server answered ${response.status}. Reload the page, and sign in if it asks.`);
  return response;
}

export function folderLoader(folder: string): Loader {
  return async (name) => (await fetchOk(folder + name)).json();
}

/** A document's head, and the rest of it on demand. */
export class Parts {
  private readonly loaded = new Map<string, Promise<unknown>>();

  constructor(
    readonly head: Head,
    readonly load: Loader,
  ) {}

  static async open(load: Loader): Promise<Parts> {
    return new Parts((await load(HEAD)) as Head, load);
  }

  part<T>(name: string): Promise<T> {
    const part = this.loaded.get(name) ?? this.load(name);
    this.loaded.set(name, part);
    part.catch(() => this.loaded.delete(name));
    return part as Promise<T>;
  }

  /** Each node's inputs as the file has them, with nothing folded. */
  rawInputs(): Promise<number[][]> {
    return this.part("raw.json");
  }

  async details(node: number): Promise<NodeDetails> {
    const { nodesPerPart } = this.head;
    return (await this.detailsPart(Math.floor(node / nodesPerPart)))[node % nodesPerPart];
  }

  async allDetails(): Promise<NodeDetails[]> {
    const length = Math.ceil(this.head.nodes.kind.length / this.head.nodesPerPart);
    return (await Promise.all(Array.from({ length }, (_, index) => this.detailsPart(index)))).flat();
  }

  private readonly unpacked = new WeakMap<DetailsPart, NodeDetails[]>();

  private async detailsPart(index: number): Promise<NodeDetails[]> {
    const part = await this.part<DetailsPart>(`nodes-${index}.json`);
    const nodes = this.unpacked.get(part) ?? unpack(part);
    this.unpacked.set(part, nodes);
    return nodes;
  }
}

/** Nodes share their attributes and values their notes, so a part lists each once. */
interface DetailsPart {
  attributes: NodeDetails["attributes"][];
  notes: Partial<ValueDetails>[];
  nodes: [string, string, number, number[], [key: string, notes: number, label?: string][]][];
}

function unpack({ attributes, notes, nodes }: DetailsPart): NodeDetails[] {
  return nodes.map(([name, scope, shared, operands, outputs]) => ({
    name,
    scope,
    attributes: attributes[shared],
    operands,
    outputs: outputs.map(([key, note, label]) => ({ key, label, ...notes[note] })),
  }));
}
