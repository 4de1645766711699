/** The view as a picture, and the whole viewer as one page that needs no server. */

import { fetchOk, HEAD } from "../document/loader";
import { Painter } from "../draw/paint";
import { readPalette } from "../draw/palette";
import { CanvasSurface, type Surface } from "../draw/surface";
import { SvgSurface } from "../draw/svg";
import type { Scene } from "../graph/scene";
import { LAYOUT_SCRIPT } from "../host";
import type { Session } from "../state/session";
import { formatView } from "../state/view";

/** Browsers refuse canvases much larger than this. */
const LONGEST_SIDE = 16_000;
const MOST_PIXELS = 100e6;

/** A saved page can reach nothing outside itself. */
const POLICY = "default-src 'none'; script-src 'unsafe-inline' blob:; style-src 'unsafe-inline'; font-src data:";

function paint(session: Session, scene: Scene, surface: Surface): void {
  const palette = readPalette(document.getElementById("viewer") as HTMLElement);
  const whole = { x: 0, y: 0, width: scene.width, height: scene.height };
  new Painter(surface, palette, session.tools.measure, 1).scene(scene, whole, session.look.peek());
}

export async function svgFile(session: Session, scene: Scene): Promise<Blob> {
  const surface = new SvgSurface(scene.width, scene.height, await fontFaces());
  paint(session, scene, surface);
  return new Blob([surface.toString()], { type: "image/svg+xml" });
}

export async function pngFile(session: Session, scene: Scene): Promise<Blob> {
  const { width, height } = scene;
  const scale = Math.min(2, LONGEST_SIDE / Math.max(width, height), Math.sqrt(MOST_PIXELS / width / height));
  const canvas = Object.assign(document.createElement("canvas"), { width: width * scale, height: height * scale });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.scale(scale, scale);
  paint(session, scene, new CanvasSurface(context));
  const blob = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve));
  if (!blob) throw new Error("The graph is too large for a PNG. Close some groups, or save it as SVG.");
  return blob;
}

/** The page's font rules, with the fonts written into them. */
async function fontFaces(): Promise<string> {
  const texts = [...document.styleSheets].flatMap((sheet) =>
    [...sheet.cssRules]
      .filter((rule) => rule instanceof CSSFontFaceRule)
      .map(async ({ cssText }) => {
        const address = /url\("(?!data:)([^"]+)"\)/.exec(cssText)?.[1];
        if (!address) return cssText;
        const bytes = await (await fetchOk(new URL(address, sheet.href ?? location.href))).arrayBuffer();
        const base64 = btoa(Array.from(new Uint8Array(bytes), (byte) => String.fromCharCode(byte)).join(""));
        return cssText.replace(address, `data:font/woff2;base64,${base64}`);
      }),
  );
  return (await Promise.all(texts)).join("\n");
}

/** Written as text, since a document built in the server's page would be held to that page's policy on styles. */
export async function htmlFile({ host, parts, store, head }: Session): Promise<Blob> {
  const text = async (name: string) => (await host.asset?.(name))?.text() ?? "";
  const [script, layout, design, own] = await Promise.all(
    ["viewer.js", LAYOUT_SCRIPT, "design.css", "viewer.css"].map(text),
  );
  const escaped = (words: string) => words.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
  // With every "<" escaped, no name can end the element that holds it.
  const embedded = (id: string, data: unknown) =>
    `<script id="${id}" type="application/json">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>\n`;
  const view = formatView({ ...store.view.peek(), request: undefined }, store.camera.peek());
  const page = [
    '<!doctype html>\n<html lang="en" class="saved">\n<meta charset="utf-8">\n',
    '<meta name="viewport" content="width=device-width, initial-scale=1">\n',
    `<meta http-equiv="Content-Security-Policy" content="${POLICY}">\n<title>${escaped(host.name)}</title>\n`,
    `<style>${design.replace(/@font-face\{[^}]*\}/, await fontFaces())}${own}</style>\n`,
    `<main id="viewer" data-name="${escaped(host.name)}" data-view="${escaped(view)}"></main>\n`,
    embedded(HEAD, head),
    embedded(LAYOUT_SCRIPT, layout),
    ...(await Promise.all(head.parts.map(async (name) => embedded(name, await parts.load(name))))),
    `<script type="module">${script}</script>\n`,
  ];
  return new Blob(page, { type: "text/html" });
}

export function download(blob: Blob, name: string): void {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
