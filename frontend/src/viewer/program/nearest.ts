/** The search of `shapelens/symbolic/search.py`. */

import { type Program, run, type SizeSymbol, type Sizes, slice } from "./program";

const NEARBY = 1024;
const AROUND_LANDMARK = 32;
const LARGEST_LANDMARK = 2 ** 31;

export function mayEqual({ low, high, divisor, remainder }: SizeSymbol, value: number): boolean {
  return value >= (low ?? value) && value <= (high ?? value) && (value - remainder) % divisor === 0;
}

/** The sizes that one value of a symbol sets. */
export type Move = (value: number) => Sizes;

export function alone(name: string): Move {
  return (value) => new Map([[name, value]]);
}

/** The closest values below and above the present one at which no check on what they set fails. */
export function nearestValues(
  program: Program,
  sizes: Sizes,
  symbol: number,
  move = alone(program.symbols[symbol].name),
): [number | undefined, number | undefined] {
  const varied = program.symbols[symbol];
  const start = sizes.get(varied.name) ?? 0;
  const moved = move(start);
  const isMoved = (each: number) => moved.has(program.symbols[each].name);
  const relevant = program.checks.filter((check) => !check.warning && check.symbols.some(isMoved));
  const checks = [...new Set(relevant.map((check) => check.holds))];
  const steps = slice(program, checks);

  const candidates = new Set<number>();
  const addAround = (centre: number, reach: number) => {
    for (let value = centre - reach; value <= centre + reach; value++) candidates.add(value);
  };
  addAround(start, NEARBY);
  const constants = program.steps.flatMap((step) => (step[0] === "int" ? [Math.abs(Number(step[1]))] : []));
  for (const landmark of [...constants, ...sizes.values()]) {
    if (landmark < LARGEST_LANDMARK) addAround(landmark, AROUND_LANDMARK);
  }
  const ordered = [...Float64Array.from(candidates).sort()].filter((value) => value && mayEqual(varied, value));

  const tried = new Map(sizes);
  const works = (value: number) => {
    for (const [name, size] of move(value)) tried.set(name, size);
    const results = run(program, tried, steps);
    return checks.every((check) => results[check] !== 0n);
  };
  return [
    ordered.findLast((value) => value < start && works(value)),
    ordered.find((value) => value > start && works(value)),
  ];
}
