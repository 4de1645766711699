/** Splits chosen files into models. The server reads the contents; here only the names can tell. */

const GRAPH = /(_graph)?\.(mindir|ms|onnx)$/i;

/** Among several models, another file goes with the one whose name it continues. A model asks for what it then lacks. */
export function byModel<T extends { path: string }>(files: T[]): T[][] {
  const graphs = files.filter(({ path }) => GRAPH.test(path));
  if (graphs.length < 2) return [files];
  const groups = graphs.map((graph) => ({ stem: graph.path.replace(GRAPH, ""), members: [graph] }));
  const longestFirst = [...groups].sort((one, other) => other.stem.length - one.stem.length);
  for (const file of files) {
    if (!GRAPH.test(file.path)) longestFirst.find(({ stem }) => file.path.startsWith(stem))?.members.push(file);
  }
  return groups.map(({ members }) => members);
}
