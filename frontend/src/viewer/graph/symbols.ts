/** The names in formulas: their colours, and the short forms that edges and sliders have room for. */

import type { Head } from "../document/types";
import type { SizeSymbol } from "../program/program";

/** It captures, so that splitting by it keeps the names. */
export const NAME = /([\p{L}_][\p{L}\d_]*)/gu;

const HUES = 6;

export class Symbols {
  /** Those that people can set, the inputs' first. */
  readonly settable: SizeSymbol[];
  /** Those that some shape is written in. The contract replaces the others. */
  readonly written: Set<string>;
  private readonly hues: Map<string, string>;
  private readonly short: Map<string, string>;

  constructor({ sizes, program, dims }: Head) {
    const byName = new Map(program.symbols.map((symbol) => [symbol.name, symbol]));
    const words = new Set(dims.flatMap(([formula]) => formula.match(NAME) ?? []));
    this.settable = sizes.flatMap((name) => byName.get(name) ?? []);
    this.written = new Set(sizes.filter((name) => words.has(name)));
    this.hues = new Map(sizes.map((name, index) => [name, `hue-${index % HUES}`]));
    this.short = shortNames(sizes);
  }

  /** The style sheet token of the first symbol in the formula. */
  hue(formula: string): string | undefined {
    return this.hues.get(formula.match(NAME)?.find((name) => this.hues.has(name)) ?? "");
  }

  shortened(formula: string): string {
    return formula.replace(NAME, (name) => this.short.get(name) ?? name);
  }
}

/** `past_sequence_length` reads `past_seq`, unless another symbol would read the same. */
export function shortNames(names: string[]): Map<string, string> {
  const plain = (name: string) => name.replace(/(?<=[^_])_(size|length|len)$/, "").replace(/(?<=^|_)sequence$/, "seq");
  const uses = new Map<string, number>();
  for (const name of names) for (const form of new Set([name, plain(name)])) uses.set(form, (uses.get(form) ?? 0) + 1);
  return new Map(names.map((name) => [name, uses.get(plain(name)) === 1 ? plain(name) : name]));
}
