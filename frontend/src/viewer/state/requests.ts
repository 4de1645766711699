/** Edits to the request that a document was analysed under. */

import type { Head, ModelInput, Request } from "../document/types";
import { NAME } from "../graph/symbols";

export function withShapes(request: Request, inputs: ModelInput[], shape: string): Request {
  // A shape without a name is for the only input, which is the one being set.
  const { "": _, ...named } = request.shapes ?? {};
  return { ...request, shapes: { ...named, ...Object.fromEntries(inputs.map(({ name }) => [name, shape])) } };
}

/** Gives a symbol another name, a number or a formula. */
export function renamed(request: Request, name: string, wanted: string, symbols: string[]): Request {
  const text = wanted.trim();
  if (!text || text === name) return request;
  const replacement = /^[\p{L}\d_]+$/u.test(text) ? text : `(${text})`;
  const rewrite = (formula: number | string) =>
    String(formula).replace(NAME, (word) => (word === name ? replacement : word));
  const dims = Object.entries(request.dims ?? {}).map(([old, size]) => [old, rewrite(size)]);
  // A name that only renaming made is gone once that is rewritten. One of the model's own that others were tied to
  // has a setting that names itself, which tells the two apart.
  const onlyMade = Object.values(request.dims ?? {}).includes(name) && !(name in (request.dims ?? {}));
  const ownTarget = symbols.includes(text) && !Object.values(request.dims ?? {}).includes(text);
  const kept = [...dims, ...(onlyMade ? [] : [[name, text]]), ...(ownTarget ? [[text, text]] : [])];
  return { ...request, dims: Object.fromEntries(kept), assume: request.assume?.map(rewrite) };
}

/** Each group of symbols that are used together becomes one, named by what their names share. */
export function tied(head: Head): Request {
  let { request } = head;
  const taken = new Set(head.sizes);
  for (const names of head.ties) {
    const role = names[0].split("_").at(-1) ?? "";
    const shared = /^\D/.test(role) && !taken.has(role) ? role : names[0];
    taken.add(shared);
    for (const name of names) request = renamed(request, name, shared, head.sizes);
  }
  return request;
}

/** The batch is one symbol for all inputs; any other dimension gets a name of its own. */
export function nameForFreed(head: Head, sizes: string[], axis: number): string {
  if (axis === 0 && sizes.length > 1) return "batch";
  const channelsLast = Number(sizes[3]) <= 4 && !(Number(sizes[1]) <= 4);
  const roles = sizes.length === 4 ? (channelsLast ? ["h", "w", "c"] : ["c", "h", "w"]) : ["seq"];
  const role = roles[axis - 1] ?? "n";
  let name = role;
  for (let count = 2; head.sizes.includes(name); count++) name = `${role}${count}`;
  return name;
}
