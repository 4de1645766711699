/** The user's own numbers for each node. The model's names say which column, and which rows, are the table. */

import Papa from "papaparse";
import { type NodeDetails, Role } from "../document/types";
import type { Graph } from "../graph/graph";
import type { OwnData } from "../state/costs";
import { type DecimalMark, hasUnit, isBlank, looksNumeric, parseNumber, possibleMarks } from "./numbers";

const DELIMITERS = [",", ";", "\t", "|"];
const LARGEST_FILE = 64 * 2 ** 20;

export type Names = Map<string, number>;

export interface Reading {
  columns: OwnData;
  matched: number;
  unmatched: string[];
  /** The columns that were left out because their numbers have units. */
  withUnits: string[];
}

export function textOf(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    if (file.size > LARGEST_FILE) return reject(new Error("The file is larger than 64 MB."));
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsText(file);
  });
}

/** Every name that a profiler or one of our reports may call a node by. A node's own name wins over a tensor's. */
export function namesOf(graph: Graph, details: (node: number) => NodeDetails): Names {
  const names: Names = new Map();
  const spellings: ((node: NodeDetails) => (string | undefined)[])[] = [
    ({ name }) => [name],
    ({ outputs }) => outputs.flatMap(({ key, label }) => [key, label]),
    ({ scope }) => (/-op\d+$/.test(scope) ? [scope, scope.replace(/^Default\//, "")] : []),
  ];
  for (const spell of spellings) {
    for (let node = 0; node < graph.size; node++) {
      const spelt = graph.role(node) === Role.output ? [] : spell(details(node));
      for (const name of spelt) if (name && !names.has(tidy(name))) names.set(tidy(name), node);
    }
  }
  return names;
}

/** Without the apostrophe that keeps a name from being a formula. */
const tidy = (name: string) =>
  name
    .normalize("NFKC")
    .trim()
    .replace(/^'(?=[-=+@])/, "");

export function readOwnData(text: string, names: Names): Reading {
  if (!text.trim()) throw new Error("The file is empty.");
  const isJson = /^\s*(\{|\[\s*[[{\]])/.test(text);
  const tables = isJson
    ? [{ rows: rowsOfJson(text), delimiter: "" }]
    : DELIMITERS.map((delimiter) => ({
        rows: Papa.parse<string[]>(text.replace(/\r\n?/g, "\n"), { delimiter }).data,
        delimiter,
      }));
  const [{ rows, delimiter, key, score }] = tables
    .map((table) => ({ ...table, ...keyColumn(table.rows, names) }))
    .sort((a, b) => b.score - a.score);
  if (!score) {
    throw new Error(
      `No row names a node of this model beside a number. Nodes have names such as “${names.keys().next().value}”.`,
    );
  }

  const lines = rows.map((cells, index) => ({ cells, line: index + 1, node: names.get(tidy(cells[key] ?? "")) }));
  const hasNumber = (cells: string[]) => cells.some((cell, at) => at !== key && looksNumeric(cell));
  const start = lines.findIndex(({ cells, node }) => node !== undefined && hasNumber(cells));
  const data = lines.slice(start).filter(({ node }) => node !== undefined);
  const headerAt = headerOf(
    lines.slice(0, start).map(({ cells, node }) => (node === undefined && !hasNumber(cells) ? cells : [])),
    key,
  );
  const header = rows[headerAt] ?? [];
  const overlong = headerAt >= 0 && data.find(({ cells }) => cells.slice(header.length).some((cell) => cell.trim()));
  if (overlong) {
    throw new Error(
      `Row ${overlong.line} has more cells than the header. Put a number with a comma in quotes, or use decimal points.`,
    );
  }

  const filled = (column: number) => data.filter(({ cells }) => !isBlank(cells[column] ?? ""));
  const width = data.reduce((most, { cells }) => Math.max(most, cells.length), 0);
  const mostly = (test: (cell: string) => boolean) =>
    Array.from({ length: width }, (_, column) => column).filter((column) => {
      const given = filled(column);
      const isIndex = headerAt >= 0 && !header[column]?.trim();
      const passing = given.filter(({ cells }) => test(cells[column])).length;
      return column !== key && !isIndex && passing > 0 && 2 * passing >= given.length;
    });
  const numeric = mostly(looksNumeric);
  if (!numeric.length) throw new Error("No column holds only numbers. Put units in the header, not in the cells.");

  const columns: OwnData = new Map();
  const everywhere = possibleMarks(numeric.flatMap((column) => filled(column).map(({ cells }) => cells[column])));
  for (const column of numeric) {
    const given = filled(column).map(({ cells, line, node }) => ({ cell: cells[column], line, node: node as number }));
    const mark = everywhere.length === 1 ? everywhere[0] : markOf(given, delimiter);
    const amounts = new Map<number, number>();
    for (const { cell, node } of given) amounts.set(node, (amounts.get(node) ?? 0) + (parseNumber(cell, mark) ?? 0));
    const title = header[column]?.trim() || (numeric.length > 1 ? `column ${column + 1}` : "value");
    columns.set(columns.has(title) ? `${title} (column ${column + 1})` : title, amounts);
  }
  const unmatched = lines.slice(headerAt + 1).filter(({ cells, node }) => node === undefined && hasNumber(cells));
  return {
    columns,
    matched: new Set(data.map(({ node }) => node)).size,
    unmatched: unmatched.map(({ cells }) => cells[key] ?? ""),
    withUnits: mostly(hasUnit).map((column) => header[column]?.trim() || `column ${column + 1}`),
  };
}

/** The last row of words above the data. One with nothing over the names may be the units under the real header. */
function headerOf(rows: string[][], key: number): number {
  const filled = rows.map((cells) => cells.filter((cell) => cell.trim()).length);
  const last = rows.findLastIndex((cells, at) => filled[at] > Number(Boolean(cells[key]?.trim())));
  return last > 0 && isBlank(rows[last][key] ?? "") && filled[last - 1] > 1 && filled[last - 1] >= filled[last]
    ? last - 1
    : last;
}

/** Some models' names are numbers, which a column of measurements can match by chance, so those count for less. */
function keyColumn(rows: string[][], names: Names): { key: number; score: number } {
  const scores = new Map<number, number>();
  for (const cells of rows.filter((row) => row.length > 1)) {
    cells.forEach((cell, column) => {
      if (names.has(tidy(cell))) scores.set(column, (scores.get(column) ?? 0) + (looksNumeric(cell) ? 0.01 : 1));
    });
  }
  const [key, score] = [...scores].sort((a, b) => b[1] - a[1] || a[0] - b[0])[0] ?? [0, 0];
  const measured = rows.some(
    (cells) => names.has(tidy(cells[key] ?? "")) && cells.some((cell, at) => at !== key && looksNumeric(cell)),
  );
  return { key, score: measured ? score : 0 };
}

function markOf(given: { cell: string; line: number }[], delimiter: string): DecimalMark {
  const marks = possibleMarks(given.map(({ cell }) => cell));
  if (marks.length === 1) return marks[0];
  if (!marks.length) {
    const odd = given.find(({ cell }) => !possibleMarks([cell]).length);
    if (odd) throw new Error(`Row ${odd.line} has “${odd.cell}” where a number should be.`);
    throw new Error("A column mixes decimal points and decimal commas. Write all its numbers one way.");
  }
  // Spreadsheets use semicolons where the comma is the decimal mark.
  const usual = delimiter === ";" ? "," : ".";
  const doubtful = given.find(({ cell }) => cell.includes(usual === "." ? "," : "."));
  if (!doubtful) return usual;
  throw new Error(
    `“${doubtful.cell}” in row ${doubtful.line} may be a fraction or thousands. Save the file without thousands separators and with commas between the cells.`,
  );
}

/** `{"name": 1.5}`, `{"name": {"ms": 1.5}}`, or a list of records or of rows. */
function rowsOfJson(text: string): string[][] {
  let parsed: object;
  try {
    parsed = JSON.parse(text.trim());
  } catch (error) {
    throw new Error(`The file is not valid JSON: ${(error as Error).message}`);
  }
  const isRecord = (item: unknown): item is Record<string, unknown> => typeof item === "object" && item !== null;
  const list = Array.isArray(parsed)
    ? parsed
    : Object.values(parsed).find((item) => Array.isArray(item) && isRecord(item[0]));
  const records: Record<string, unknown>[] =
    list?.filter(isRecord) ??
    Object.entries(parsed).map(([node, item]) => ({ node, ...(isRecord(item) ? item : { value: item }) }));
  const fields = [...new Set(records.flatMap(Object.keys))];
  const cell = (item: unknown) => (isRecord(item) ? "" : String(item ?? ""));
  const rows = records.map((record) => fields.map((field) => cell(record[field])));
  return records.some(Array.isArray) ? rows : [fields, ...rows];
}
