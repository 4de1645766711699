import type { Graph } from "../graph/graph";
import { mayEqual, nearestValues } from "./nearest";
import { type Check, failed, type Program, run, type SizeSymbol } from "./program";

const MOST_SEARCHES = 8;

/** Usual sizes for the inputs' symbols, moved to ones that the model takes wherever a short search finds them. */
export function startingSizes(graph: Graph): Map<string, number> {
  const { program } = graph.head;
  const sizes = new Map<string, number>();
  for (const symbol of program.symbols) {
    if (symbol.origin !== "data") sizes.set(symbol.name, allowed(symbol, usualSize(graph, symbol)));
  }
  const firstFailure = () => failed(program, run(program, sizes)).find((check) => check.symbols.length);
  let searches = 0;
  for (let round = 0; round < 2 * sizes.size + MOST_SEARCHES; round++) {
    const check = firstFailure();
    if (!check) break;
    if (borrowSize(program, sizes, check)) continue;
    const mended = check.symbols.toReversed().some((symbol) => {
      if (searches++ >= MOST_SEARCHES) return false;
      const { name } = program.symbols[symbol];
      const size = sizes.get(name) ?? 0;
      const found = nearestValues(program, sizes, symbol).filter((value) => value !== undefined);
      const [nearest] = found.sort((a, b) => Math.abs(a - size) - Math.abs(b - size));
      if (nearest !== undefined) sizes.set(name, nearest);
      return nearest !== undefined;
    });
    if (!mended && !halve(program, sizes, check)) break;
  }
  return sizes;
}

/** Most checks that join symbols want them equal, or one to be the sum of two others. */
function borrowSize(program: Program, sizes: Map<string, number>, check: Check): boolean {
  const symbols = check.symbols.map((symbol) => program.symbols[symbol]);
  const failures = () => failed(program, run(program, sizes)).length;
  const before = failures();
  for (const symbol of symbols.toReversed()) {
    const own = sizes.get(symbol.name);
    if (own === undefined) continue;
    const others = symbols.filter((other) => other !== symbol).map(({ name }) => sizes.get(name) ?? own);
    for (const size of new Set([...others, others.reduce((a, b) => a + b, 0)])) {
      if (!size || !mayEqual(symbol, size)) continue;
      sizes.set(symbol.name, size);
      if (failures() < before) return true;
    }
    sizes.set(symbol.name, own);
  }
  return false;
}

/** A limit on a sum or a product may be out of any one symbol's reach. */
function halve(program: Program, sizes: Map<string, number>, check: Check): boolean {
  const large = check.symbols.map((symbol) => program.symbols[symbol]).filter(({ name }) => (sizes.get(name) ?? 0) > 4);
  if (large.length < 2) return false;
  for (const symbol of large) sizes.set(symbol.name, allowed(symbol, (sizes.get(symbol.name) ?? 0) >> 1));
  return true;
}

function usualSize(graph: Graph, symbol: SizeSymbol): number {
  if (symbol.origin === "value") return symbol.high === 1 ? 1 : 4;
  const [axis, rank] = placeOf(graph, symbol);
  if (/batch/i.test(symbol.name) || (axis === 0 && rank > 1)) return 1;
  return rank >= 4 && !/seq|past|len/i.test(symbol.name) ? 224 : 32;
}

function placeOf(graph: Graph, symbol: SizeSymbol): [axis: number, rank: number] {
  const { head } = graph;
  for (const { node } of head.inputs) {
    const dims = graph.type(graph.firstValue[node]).dims ?? [];
    const axis = dims.findIndex((dim) => head.dims[dim][0] === symbol.name);
    if (axis >= 0) return [axis, dims.length];
  }
  return [-1, 0];
}

function allowed({ low, high, divisor, remainder }: SizeSymbol, size: number): number {
  const stepped = Math.ceil((size - remainder) / divisor) * divisor + remainder;
  return Math.min(Math.max(stepped, low ?? stepped), high ?? Infinity);
}
