/** Numbers as people read them. */

export function count(amount: number, noun: string): string {
  // Loading the locale takes as long as drawing a small graph, whose cards do not need it.
  return `${amount < 1000 ? amount : amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

let threeDigits: Intl.NumberFormat | undefined;

export function significant(amount: number): string {
  const size = Math.abs(amount);
  if (size !== 0 && (size < 1e-4 || size >= 1e9)) return amount.toExponential(2);
  threeDigits ??= new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
  return size < 1000 ? threeDigits.format(amount) : Math.round(amount).toLocaleString("en");
}

/** `4.09 G`, or with a unit `25.6 MB`. */
export function scaled(amount: number, unit = ""): string {
  const power = Math.min(Math.max(Math.floor(Math.log10(Math.abs(amount) / 0.9995) / 3), 0), 6);
  return `${significant(amount / 1000 ** power)} ${["", ..."kMGTPE"][power]}${unit}`.trim();
}

export function percent(share: number): string {
  return share > 0 && share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
}
