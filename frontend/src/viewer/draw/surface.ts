/** What the painter draws on: the screen's canvas, or an SVG file. */

import type { Rect } from "../layout/types";

export interface Style {
  fill?: string;
  stroke?: string;
  lineWidth?: number;
  dashed?: boolean;
}

export interface Surface {
  opacity: number;
  rect(rect: Rect, radius: number, style: Style): void;
  /** Each line is the x and y of its corners in turn. */
  lines(lines: number[][], radius: number, style: Style): void;
  /** `y` is the baseline. */
  text(text: string, x: number, y: number, font: string, colour: string): void;
}

interface Pen {
  moveTo(x: number, y: number): void;
  lineTo(x: number, y: number): void;
  quadraticCurveTo(cornerX: number, cornerY: number, x: number, y: number): void;
}

/** Draws through the points, rounding each corner by as much of `radius` as its two sides leave room for. */
export function trace(pen: Pen, points: number[], radius: number): void {
  pen.moveTo(points[0], points[1]);
  for (let at = 2; at < points.length - 2; at += 2) {
    const [x0, y0, x, y, x1, y1] = points.slice(at - 2, at + 4);
    const before = Math.hypot(x - x0, y - y0) || 1;
    const after = Math.hypot(x1 - x, y1 - y) || 1;
    const cut = Math.min(radius, before / 2, after / 2);
    pen.lineTo(x - ((x - x0) * cut) / before, y - ((y - y0) * cut) / before);
    if (cut) pen.quadraticCurveTo(x, y, x + ((x1 - x) * cut) / after, y + ((y1 - y) * cut) / after);
  }
  pen.lineTo(points[points.length - 2], points[points.length - 1]);
}

export const DASHES = [4, 3];

export class CanvasSurface implements Surface {
  private font = "";

  constructor(private readonly context: CanvasRenderingContext2D) {
    context.lineJoin = "round";
  }

  set opacity(opacity: number) {
    this.context.globalAlpha = opacity;
  }

  rect({ x, y, width, height }: Rect, radius: number, style: Style): void {
    this.context.beginPath();
    this.context.roundRect(x, y, width, height, radius);
    this.finish(style);
  }

  lines(lines: number[][], radius: number, style: Style): void {
    this.context.beginPath();
    for (const points of lines) trace(this.context, points, radius);
    this.finish(style);
  }

  text(text: string, x: number, y: number, font: string, colour: string): void {
    if (font !== this.font) this.context.font = font;
    this.font = font;
    this.context.fillStyle = colour;
    this.context.fillText(text, x, y);
  }

  private finish({ fill, stroke, lineWidth = 1, dashed }: Style): void {
    const { context } = this;
    if (fill) {
      context.fillStyle = fill;
      context.fill();
    }
    if (stroke) {
      context.strokeStyle = stroke;
      context.lineWidth = lineWidth;
      context.setLineDash(dashed ? DASHES : []);
      context.stroke();
    }
  }
}

/** Clears the canvas at the screen's density, in the units of the style sheet. */
export function prepare(
  canvas: HTMLCanvasElement,
  width: number,
  height: number,
  alpha: boolean,
): CanvasRenderingContext2D {
  const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d", { alpha }) as CanvasRenderingContext2D;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  if (alpha) context.clearRect(0, 0, width, height);
  return context;
}
