/** Numbers as spreadsheets write them in any locale. */

export type DecimalMark = "." | ",";

const BLANK = /^(|-|–|n\/?a|#n\/a|null|none|nan)$/i;
const NUMBER = /^[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?$/i;

function bare(cell: string): string {
  return cell
    .normalize("NFKC")
    .trim()
    .replace(/^'|\s*%$/g, "")
    .replace(/^\((.*)\)$/, "-$1")
    .replace("\u2212", "-")
    .replace(/(?<=\d)[ '’](?=\d{3}(\D|$))/g, "");
}

export const isBlank = (cell: string) => BLANK.test(cell.trim());
export const looksNumeric = (cell: string) => NUMBER.test(bare(cell));
export const hasUnit = (cell: string) => !looksNumeric(cell) && looksNumeric(cell.replace(/[\p{L}/ ]+$/u, ""));

/** Undefined if the cell is not a number under this decimal mark. */
export function parseNumber(cell: string, mark: DecimalMark): number | undefined {
  const [point, comma] = mark === "." ? ["\\.", ","] : [",", "\\."];
  const whole = `(\\d+|[1-9]\\d{0,2}(${comma}\\d{2,3})*${comma}\\d{3})`;
  const text = bare(cell);
  if (!NUMBER.test(text) || !new RegExp(`^[-+]?${whole}?(${point}\\d*)?(e[-+]?\\d+)?$`, "i").test(text))
    return undefined;
  const number = Number(text.replace(new RegExp(comma, "g"), "").replace(",", "."));
  return Number.isFinite(number) ? number : undefined;
}

/** The marks under which every one of these cells is a number. */
export function possibleMarks(cells: string[]): DecimalMark[] {
  return ([".", ","] as const).filter((mark) => cells.every((cell) => parseNumber(cell, mark) !== undefined));
}
