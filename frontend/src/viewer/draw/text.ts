const FAMILY = "Inter, system-ui, sans-serif";

export const FONTS = {
  title: `600 13px ${FAMILY}`,
  small: `400 11px ${FAMILY}`,
  badge: `600 11px ${FAMILY}`,
};

export const titleFont = (size: number) => `600 ${Math.round(size)}px ${FAMILY}`;

export type Measure = (text: string, font: string) => number;

const MOST_REMEMBERED = 20_000;

/** Call it once the font has loaded, since widths are remembered. */
export function measurer(): Measure {
  const context = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
  const widths = new Map<string, number>();
  return (text, font) => {
    let width = widths.get(font + text);
    if (width === undefined) {
      if (widths.size > MOST_REMEMBERED) widths.clear();
      context.font = font;
      width = context.measureText(text).width;
      widths.set(font + text, width);
    }
    return width;
  };
}

/** The text, cut short with an ellipsis if it is wider than `room`. */
export function fit(text: string, font: string, room: number, measure: Measure): string {
  const width = measure(text, font);
  if (width <= room) return text;
  let length = Math.floor((text.length * room) / width);
  while (length > 0 && measure(`${text.slice(0, length)}…`, font) > room) length--;
  return length > 0 ? `${text.slice(0, length)}…` : "";
}
