/** The names in formulas: their colours, which belong together, and the short forms that edges have room for. */

import type { Head } from "../document/types";
import type { SizeSymbol } from "../program/program";

/** It captures, so that splitting by it keeps the names. */
export const NAME = /([\p{L}_][\p{L}\d_]*)/gu;

const HUES = 6;

export class Symbols {
  /** Those that people can set, the inputs' first. */
  readonly settable: SizeSymbol[];
  /** The same, with only the first of those that are used together, and none that follows others. */
  readonly leading: SizeSymbol[];
  private readonly ties: Map<string, string[]>;
  private readonly followers: Head["followers"];
  private readonly hues: Map<string, string>;
  private readonly short: Map<string, string>;

  constructor({ sizes, program, ties, followers }: Head) {
    const byName = new Map(program.symbols.map((symbol) => [symbol.name, symbol]));
    this.settable = sizes.flatMap((name) => byName.get(name) ?? []);
    this.ties = new Map(ties.flatMap((names) => names.map((name) => [name, names])));
    // What is used together with its own leader already moves with it.
    this.followers = followers.filter(
      ([name, , leaders]) => leaders.length && !leaders.some((each) => this.together(name).includes(each)),
    );
    const led = new Set(this.followers.map(([name]) => this.together(name)[0]));
    this.leading = this.settable.filter(({ name }) => this.together(name)[0] === name && !led.has(name));
    this.hues = new Map(sizes.map((name, index) => [name, `hue-${index % HUES}`]));
    this.short = shortNames(sizes);
  }

  /** The symbol, and those that are broadcast with it or must equal it. */
  together(name: string): string[] {
    return this.ties.get(name) ?? [name];
  }

  /** The symbols whose formulas read these, each with its formula's step. */
  following(names: string[]): [name: string, step: number][] {
    return this.followers
      .filter(([, , leaders]) => leaders.some((each) => names.includes(each)))
      .flatMap(([name, step]) => this.together(name).map((each): [string, number] => [each, step]));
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
