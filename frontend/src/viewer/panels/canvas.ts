/** Keeps the canvas painted as the view changes, and turns the pointer's actions into changes of the view. */

import { effect, type Signal } from "@preact/signals";
import { toScene, visibleRect } from "../draw/camera";
import { watchGestures } from "../draw/gestures";
import { Painter } from "../draw/paint";
import { type Palette, readPalette } from "../draw/palette";
import { pick } from "../draw/pick";
import { CanvasSurface, prepare } from "../draw/surface";
import type { Edge } from "../graph/scene";
import { typeText } from "../graph/shapes";
import type { Session } from "../state/session";

const MOST_TYPES = 8;

export function connect(
  canvas: HTMLCanvasElement,
  session: Session,
  palette: Signal<Palette | undefined>,
  until: AbortSignal,
) {
  const { store, navigator, tools } = session;
  const holder = canvas.parentElement as HTMLElement;
  const measureScreen = () => {
    store.screen.value = { width: holder.clientWidth, height: holder.clientHeight };
  };
  const readTheme = () => {
    palette.value = readPalette(holder);
  };
  measureScreen();
  readTheme();
  const resizes = new ResizeObserver(measureScreen);
  resizes.observe(holder);
  const themes = new MutationObserver(readTheme);
  themes.observe(document.documentElement, { attributeFilter: ["data-theme"] });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", readTheme, { signal: until });

  let drawn = false;
  const announce = () => {
    performance.mark("graph-drawn");
    store.drawn.value = true;
  };
  const stop = effect(() => {
    const [scene, camera, screen] = [navigator.scene.value, store.camera.value, store.screen.value];
    const [look, colours] = [session.look.value, palette.value];
    if (!scene || !camera || !colours) return;
    const frame = requestAnimationFrame(() => {
      const context = prepare(canvas, screen.width, screen.height, false);
      const view = visibleRect(camera, screen);
      // Half a pixel off the grid, a line of one pixel is sharp.
      const snapped = (offset: number) => Math.round(-offset * camera.zoom) + 0.5;
      context.transform(camera.zoom, 0, 0, camera.zoom, snapped(view.x), snapped(view.y));
      new Painter(new CanvasSurface(context), colours, tools.measure, camera.zoom).scene(scene, view, look);
      if (!drawn) setTimeout(announce);
      drawn = true;
    });
    return () => cancelAnimationFrame(frame);
  });
  until.addEventListener("abort", () => {
    stop();
    resizes.disconnect();
    themes.disconnect();
  });

  const at = (x: number, y: number) => {
    const [scene, camera] = [navigator.scene.peek(), store.camera.peek()];
    if (!scene || !camera) return {};
    return pick(scene, session.look.peek(), tools.measure, ...toScene(camera, store.screen.peek(), x, y));
  };
  const click = (x: number, y: number) => {
    const { box, edge, axis } = at(x, y);
    if (box?.item.what === "group") return navigator.toggle(box);
    const selection = (box ?? edge?.source)?.item;
    const why =
      edge && axis !== undefined && session.host.jobs ? ([edge.values[0], axis] as [number, number]) : undefined;
    store.go(selection ? { selection, tab: "details", ...(why && { why }) } : { selection, why });
  };
  const hover = (x: number, y: number) => {
    const { box, edge } = at(x, y);
    const words = box && [box.card.title, box.card.note, box.card.caption].filter(Boolean).join("\n");
    canvas.style.cursor = box || edge ? "pointer" : "";
    canvas.title = edge ? typesOn(session, edge) : (words ?? "");
  };
  watchGestures(canvas, store, { click, hover }, until);
}

/** In full, one for each line. */
function typesOn({ graph, reach, sizing }: Session, { values }: Edge): string {
  const text = (value: number) =>
    typeText(graph.head, graph.type(value), reach.numbersFor.peek()([value], sizing.numbers.peek()));
  const texts = [...new Set(values.map(text))];
  return (texts.length > MOST_TYPES ? [...texts.slice(0, MOST_TYPES), "…"] : texts).join("\n");
}
