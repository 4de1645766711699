/** For the Python test that compares the two shape programs: reads cases as JSON, and prints what this one makes of them. */

import { readFileSync } from "node:fs";
import { nearestValues } from "../src/viewer/program/nearest";
import { failed, messageOf, type Program, run } from "../src/viewer/program/program";

const cases: { program: Program; sizes: Record<string, number>; search: boolean }[] = JSON.parse(
  readFileSync(0, "utf8"),
);
const answers = cases.map(({ program, search, ...given }) => {
  const sizes = new Map(Object.entries(given.sizes));
  const results = run(program, sizes);
  return {
    results: results.map((result) => result?.toString() ?? null),
    messages: failed(program, results).map((check) => messageOf(check, results)),
    nearest: search ? program.symbols.map((_, symbol) => nearestValues(program, sizes, symbol)) : [],
  };
});
console.log(JSON.stringify(answers));
