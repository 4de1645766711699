import type { Rect } from "../layout/types";
import { DASHES, type Style, type Surface, trace } from "./surface";

/** Builds real elements, so that a name is text whatever it holds. */
export class SvgSurface implements Surface {
  opacity = 1;
  private readonly root = element("svg", {});

  constructor(width: number, height: number, fontFaces: string) {
    for (const [name, value] of Object.entries({ width, height, viewBox: `0 0 ${width} ${height}` })) {
      this.root.setAttribute(name, String(value));
    }
    this.root.appendChild(element("style", {})).textContent = fontFaces;
  }

  rect({ x, y, width, height }: Rect, radius: number, style: Style): void {
    this.shape("rect", { x, y, width, height, rx: Math.min(radius, height / 2) }, style);
  }

  lines(lines: number[][], radius: number, style: Style): void {
    if (lines.length) this.shape("path", { d: pathData(lines, radius) }, style);
  }

  text(text: string, x: number, y: number, font: string, fill: string): void {
    const [weight, size, ...family] = font.split(" ");
    const face = { "font-weight": weight, "font-size": size, "font-family": family.join(" ") };
    // XML has no way to write control characters, and drops spaces at either end.
    const writable = text.replace(/\p{Cc}|\p{Cs}/gu, "\ufffd").replace(/^ | $/g, "\u00a0");
    this.shape("text", { x, y, ...face }, { fill }).textContent = writable;
  }

  toString(): string {
    return new XMLSerializer().serializeToString(this.root);
  }

  private shape(name: string, attributes: Attributes, { fill = "none", stroke, lineWidth, dashed }: Style): Element {
    const line = { stroke, "stroke-width": lineWidth, "stroke-dasharray": dashed ? DASHES.join(" ") : undefined };
    const opacity = this.opacity < 1 ? this.opacity : undefined;
    return this.root.appendChild(element(name, { ...attributes, fill, ...line, opacity }));
  }
}

export function pathData(lines: number[][], radius: number): string {
  const steps: string[] = [];
  const step =
    (command: string) =>
    (...numbers: number[]) =>
      steps.push(command + numbers.map((number) => +number.toFixed(1)).join(" "));
  for (const points of lines)
    trace({ moveTo: step("M"), lineTo: step("L"), quadraticCurveTo: step("Q") }, points, radius);
  return steps.join("");
}

type Attributes = Record<string, string | number | undefined>;

function element(name: string, attributes: Attributes): Element {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) if (value !== undefined) made.setAttribute(key, String(value));
  return made;
}
