/** Runs the shape program in exact integers. `shapelens/symbolic/program.py` defines it, and a test compares the two. */

type Operation = "+" | "*" | "//" | "%" | "min" | "max" | "broadcast" | ">=" | "==" | "!=" | "and" | "or" | "if";
export type Step = ["int", string] | ["symbol", number] | ["scale", number, number] | [Operation, ...number[]];

export interface SizeSymbol {
  name: string;
  origin: "input" | "value" | "data";
  low: number | null;
  high: number | null;
  divisor: number;
  remainder: number;
  step: number;
}

export type Operand = number | string | Operand[];

export interface Check {
  holds: number;
  symbols: number[];
  node: string;
  message: string;
  operands: Operand[];
  warning: boolean;
}

export interface Program {
  steps: Step[];
  symbols: SizeSymbol[];
  checks: Check[];
}

export type Result = bigint | undefined;
export type Sizes = ReadonlyMap<string, number>;

const truth = (holds: boolean) => (holds ? 1n : 0n);

function modulo(a: bigint, b: bigint): bigint {
  return ((a % b) + b) % b;
}

const OPERATIONS: Record<Exclude<Operation, "and" | "or" | "if">, (args: bigint[]) => Result> = {
  "+": (args) => args.reduce((a, b) => a + b),
  "*": (args) => args.reduce((a, b) => a * b),
  "//": ([a, b]) => (b ? (a - modulo(a, b)) / b : undefined),
  "%": ([a, b]) => (b ? modulo(a, b) : undefined),
  min: (args) => args.find((a) => args.every((b) => a <= b)),
  max: (args) => args.find((a) => args.every((b) => a >= b)),
  broadcast: (args) => args.find((size) => size !== 1n) ?? 1n,
  ">=": ([a]) => truth(a >= 0n),
  "==": ([a]) => truth(a === 0n),
  "!=": ([a]) => truth(a !== 0n),
};

function apply(program: Program, step: Step, results: Result[], sizes: Sizes): Result {
  if (step[0] === "int") return BigInt(step[1]);
  if (step[0] === "symbol") {
    const size = sizes.get(program.symbols[step[1]].name);
    return size === undefined ? size : BigInt(size);
  }
  if (step[0] === "scale") {
    const product = Math.fround(Math.fround(Number(results[step[1]])) * step[2]);
    return Number.isFinite(product) ? BigInt(Math.trunc(product)) : undefined;
  }
  const op = step[0];
  const args = step.slice(1).map((operand) => results[operand as number]);
  const open = args.includes(undefined);
  if (op === "if") return args[0] === undefined ? undefined : args[args[0] ? 1 : 2];
  if (op === "and") return args.includes(0n) ? 0n : open ? undefined : 1n;
  if (op === "or") return args.includes(1n) ? 1n : open ? undefined : 0n;
  return open ? undefined : OPERATIONS[op](args as bigint[]);
}

/** The value of every step, or only of those in `wanted`, which lists operands first. */
export function run(program: Program, sizes: Sizes, wanted: Iterable<number> = program.steps.keys()): Result[] {
  const results: Result[] = new Array(program.steps.length);
  for (const index of wanted) results[index] = apply(program, program.steps[index], results, sizes);
  return results;
}

/** The steps that these rest on, themselves included, in order. */
export function slice(program: Program, roots: number[]): number[] {
  const needed = new Set(roots);
  for (const index of needed) {
    const step = program.steps[index];
    if (step[0] === "scale") needed.add(step[1]);
    else if (step[0] !== "int" && step[0] !== "symbol")
      for (const operand of step.slice(1)) needed.add(operand as number);
  }
  return [...needed].sort((a, b) => a - b);
}

export function failed(program: Program, results: Result[]): Check[] {
  return program.checks.filter((check) => results[check.holds] === 0n);
}

export function messageOf(check: Check, results: Result[]): string {
  const show = (operand: Operand): string => {
    if (Array.isArray(operand)) return `[${operand.map(show).join(",")}]`;
    return typeof operand === "string" ? operand : String(results[operand] ?? "unknown");
  };
  let next = 0;
  return check.message.replaceAll("{}", () => show(check.operands[next++] ?? ""));
}
