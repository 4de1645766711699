import { type NodeDetails, Role, type ValueType } from "../document/types";
import type { Graph } from "./graph";
import { FORMULAS, type Numbers, typeText } from "./shapes";

type Details = (node: number) => NodeDetails;

const FIELDS = ["op", "name", "shape", "attr"];

interface Word {
  field?: string;
  wanted: string;
  pattern?: RegExp;
}

function wordsOf(query: string): Word[] {
  const words = query.replace(/\s*([,×=])\s*/g, "$1").match(/(\w+:)?\/.+\/(?=\s|$)|\S+/g) ?? [];
  return words.map((word) => {
    const field = FIELDS.find((name) => word.startsWith(`${name}:`));
    const wanted = field ? word.slice(field.length + 1) : word;
    return { field, wanted, pattern: /^\/.+\/$/.test(wanted) ? new RegExp(wanted.slice(1, -1), "i") : undefined };
  });
}

/** For each word, the types whose shapes it matches. It is all of a search that depends on the sizes. */
export function matchingTypes({ head, symbols }: Graph, query: string, numbers: Numbers): number[][] {
  // Sizes match whole, so that 64 does not find 640.
  const sizes = (text: string) =>
    `×${text
      .toLowerCase()
      .replace(/[[\]()]/g, "")
      .replace(/[, ]|(?<=\d)x(?=\d)/g, "×")}×`;
  const spellings = (type: ValueType) => {
    const formulas = typeText(head, type, FORMULAS);
    return [formulas, symbols.shortened(formulas), typeText(head, type, numbers)];
  };
  return wordsOf(query).map(({ field = "shape", wanted, pattern }) => {
    const shape = sizes(wanted.replaceAll("*", "·"));
    const matches = (text: string) => pattern?.test(text) ?? sizes(text).includes(shape);
    return field === "shape" ? head.types.flatMap((type, index) => (spellings(type).some(matches) ? index : [])) : [];
  });
}

/**
 * The nodes that match every word of the query. A word is text or a `/regular expression/`, and looks everywhere
 * unless it starts with `op:`, `name:`, `shape:` or `attr:`. Throws on an expression that does not parse.
 */
export function search(graph: Graph, unpack: Details, query: string, types: number[][]): number[] {
  let last: [number, NodeDetails] | undefined;
  const details: Details = (node) => {
    if (last?.[0] !== node) last = [node, unpack(node)];
    return last[1];
  };
  const tests = wordsOf(query).map((word, index) => testFor(graph, details, word, new Set(types[index])));
  const hits = graph.nodesWhere((node) => tests.every((test) => test(node)));
  return [...hits.filter((node) => !graph.isFolded(node)), ...hits.filter((node) => graph.isFolded(node))];
}

function testFor(
  graph: Graph,
  details: Details,
  { field, wanted, pattern }: Word,
  types: Set<number>,
): (node: number) => boolean {
  const { head } = graph;
  const lower = wanted.toLowerCase();
  const matches = (text = "") => pattern?.test(text) ?? text.toLowerCase().includes(lower);
  const adopters = new Set(head.adopted.flatMap(([value, node]) => (types.has(head.values[value]) ? [node] : [])));
  const kinds = head.kinds.map((kind) => matches(kind.op));
  const scopes = [false];
  for (let group = 1; group < head.groups.name.length; group++) scopes.push(matches(graph.path(group)));

  const tests: Record<string, (node: number) => boolean> = {
    op: (node) => kinds[head.nodes.kind[node]],
    name: (node) =>
      matches(details(node).name) ||
      matches(head.nodes.hint[node]) ||
      (graph.role(node) === Role.operator && scopes[graph.groupOf(node)]) ||
      details(node).outputs.some(({ key, label }) => matches(label ?? key)),
    shape: (node) => adopters.has(node) || graph.outputs(node).some((value) => types.has(head.values[value])),
    attr: (node) => details(node).attributes.some(([name, text]) => matches(`${name}=${text.replaceAll(", ", ",")}`)),
  };
  const chosen = field ? [tests[field]] : Object.values(tests);
  return (node) => chosen.some((test) => test(node));
}
