import type { Head, NodeDetails, ValueDetails } from "./types";

/** Gives one file of a document, parsed. A server's folder and a saved page both stand behind it. */
export type Loader = (name: string) => Promise<unknown>;

export const HEAD = "head.json";
/** Each reply in flight holds buffers several times its size. */
const PARTS_AT_ONCE = 4;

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
  private split?: { part: DetailsPart; lines: string[] };

  constructor(
    readonly head: Head,
    readonly load: Loader,
  ) {}

  static async open(load: Loader): Promise<Parts> {
    return new Parts((await load(HEAD)) as Head, load);
  }

  private part<T>(name: string): Promise<T> {
    const part = this.loaded.get(name) ?? this.load(name);
    this.loaded.set(name, part);
    part.catch(() => this.loaded.delete(name));
    return part as Promise<T>;
  }

  /** Each node's inputs as the file has them, with nothing folded. */
  rawInputs(): Promise<number[][]> {
    return this.part("raw.json");
  }

  /** The drawn node for each of the main function's, in the file's order. */
  mainNodes(): Promise<number[]> {
    return this.part("main.json");
  }

  async details(node: number): Promise<NodeDetails> {
    return this.unpack(await this.detailsPart(Math.floor(node / this.head.nodesPerPart)), node);
  }

  /** Loads every part. Nodes are unpacked one at a time, fastest in order, since all at once could fill the tab. */
  async allDetails(): Promise<(node: number) => NodeDetails> {
    const { nodes, nodesPerPart } = this.head;
    const length = Math.ceil(nodes.kind.length / nodesPerPart);
    const parts: DetailsPart[] = [];
    let next = 0;
    const loadRest = async () => {
      for (let index = next++; index < length; index = next++) parts[index] = await this.detailsPart(index);
    };
    await Promise.all(Array.from({ length: PARTS_AT_ONCE }, loadRest));
    return (node) => this.unpack(parts[Math.floor(node / nodesPerPart)], node);
  }

  private detailsPart(index: number): Promise<DetailsPart> {
    return this.part(`nodes-${index}.json`);
  }

  private unpack(part: DetailsPart, node: number): NodeDetails {
    if (this.split?.part !== part) this.split = { part, lines: part.nodes.split("\n") };
    const [name, scope, shared, operands, packed]: Packed = JSON.parse(this.split.lines[node % this.head.nodesPerPart]);
    const outputs = packed.map(([key, note, label]) => ({ key: part.prefix + key, label, ...part.notes[note] }));
    return { name, scope, attributes: part.attributes[shared], operands, outputs };
  }
}

/**
 * Nodes share their attributes, and values their notes and the start of their keys, so a part has each once. The nodes
 * are one text with a line of JSON for each, which takes far less memory than lists while a search holds every part.
 */
interface DetailsPart {
  attributes: NodeDetails["attributes"][];
  notes: Partial<ValueDetails>[];
  prefix: string;
  nodes: string;
}

type Packed = [string, string, number, number[], [key: string, notes: number, label?: string][]];
