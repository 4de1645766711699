/** The canvas, with the controls that float on it. */

import { effect, type Signal, useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { centredOn, toScene, visibleRect } from "../draw/camera";
import { watchGestures } from "../draw/gestures";
import { fromMinimap, MINIMAP, paintMinimap, toMinimap } from "../draw/minimap";
import { Painter } from "../draw/paint";
import { type Palette, readPalette } from "../draw/palette";
import { pick } from "../draw/pick";
import { CanvasSurface } from "../draw/surface";
import { contains } from "../graph/scene";
import { typeText } from "../graph/shapes";
import { ACTIONS, type Action } from "../state/actions";
import type { Session } from "../state/session";
import { Icon, type IconName, type Props } from "./common";
import { Verdict } from "./Verdict";

export function Stage({ session }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const palette = useSignal<Palette | undefined>(undefined);
  useLayoutEffect(() => {
    const stop = new AbortController();
    if (canvas.current) connect(canvas.current, session, palette, stop.signal);
    return () => stop.abort();
  }, [session]);

  const button = (icon: IconName, { label, keys, run }: Action) => (
    <button type="button" aria-label={label} title={`${label} (${keys[0]})`} onClick={() => run(session)}>
      <Icon name={icon} />
    </button>
  );
  return (
    <section class="stage" aria-label="Graph">
      <Verdict session={session} />
      <div class="canvas">
        <canvas
          ref={canvas}
          tabIndex={0}
          role="img"
          aria-label="The graph. The outline has the same contents as text."
        />
        <Breadcrumb session={session} />
        <div class="camera-buttons floating">
          {button("plus", ACTIONS.zoomIn)}
          {button("minus", ACTIONS.zoomOut)}
          {button("fit", ACTIONS.fit)}
          {button("home", ACTIONS.reset)}
        </div>
        <Minimap session={session} palette={palette} />
      </div>
    </section>
  );
}

/** Clears the canvas at the screen's density, in the units of the style sheet. */
function prepare(canvas: HTMLCanvasElement, width: number, height: number, alpha: boolean): CanvasRenderingContext2D {
  const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
  const context = canvas.getContext("2d", { alpha }) as CanvasRenderingContext2D;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  if (alpha) context.clearRect(0, 0, width, height);
  return context;
}

function connect(
  canvas: HTMLCanvasElement,
  session: Session,
  palette: Signal<Palette | undefined>,
  until: AbortSignal,
) {
  const { store, navigator, tools, graph } = session;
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
      if (!drawn) setTimeout(() => performance.mark("graph-drawn"));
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
    canvas.title = edge
      ? typeText(graph.head, graph.type(edge.values[0]), session.sizing.numbers.peek())
      : (words ?? "");
  };
  watchGestures(canvas, store, { click, hover }, until);
}

/** The groups around the middle of the view. */
function Breadcrumb({ session: { navigator, store } }: Props) {
  const [scene, camera, screen] = [navigator.scene.value, store.camera.value, store.screen.value];
  if (!scene || !camera) return null;
  const [x, y] = toScene(camera, screen, screen.width / 2, screen.height / 3);
  const around = scene.boxes.filter((box) => box.open && contains(box, x, y) && box.y < camera.y).slice(-5);
  if (!around.length) return null;
  return (
    <nav class="breadcrumb floating" aria-label="Groups around the view">
      {around.map(({ item, card }) => (
        <button type="button" key={item.ids[0]} onClick={() => navigator.reveal(item)}>
          {card.title}
        </button>
      ))}
    </nav>
  );
}

function Minimap({ session, palette }: Props & { palette: Signal<Palette | undefined> }) {
  const { navigator, store } = session;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [scene, camera, screen] = [navigator.scene.value, store.camera.value, store.screen.value];
  const [look, colours] = [session.look.value, palette.value];
  const view = camera && visibleRect(camera, screen);
  const needed = Boolean(scene && view && (scene.width > 1.05 * view.width || scene.height > 1.05 * view.height));
  useLayoutEffect(() => {
    if (!canvas.current || !scene || !colours) return;
    paintMinimap(new CanvasSurface(prepare(canvas.current, MINIMAP.width, MINIMAP.height, true)), colours, scene, look);
  }, [scene, look, colours, needed]);
  if (!needed || !scene || !camera || !view) return null;

  const jump = (event: PointerEvent) => {
    if (!event.buttons) return;
    canvas.current?.setPointerCapture(event.pointerId);
    store.camera.value = centredOn(...fromMinimap(scene, event.offsetX, event.offsetY), camera.zoom, screen);
  };
  const { x, y, width, height } = toMinimap(scene, view);
  const px = (length: number) => `${length}px`;
  return (
    <div class="minimap floating" aria-hidden="true" style={{ width: px(MINIMAP.width), height: px(MINIMAP.height) }}>
      <canvas ref={canvas} onPointerDown={jump} onPointerMove={jump} />
      <div style={{ left: px(x), top: px(y), width: px(width), height: px(height) }} />
    </div>
  );
}
