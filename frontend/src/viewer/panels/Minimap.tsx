import type { Signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { centredOn, visibleRect } from "../draw/camera";
import { fromMinimap, MINIMAP, paintMinimap, toMinimap } from "../draw/minimap";
import type { Palette } from "../draw/palette";
import { CanvasSurface, prepare } from "../draw/surface";
import { inPixels, type Props } from "./common";

export function Minimap({ session, palette }: Props & { palette: Signal<Palette | undefined> }) {
  const { navigator, store } = session;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [scene, camera, screen] = [navigator.scene.value, store.camera.value, store.screen.value];
  const [marking, colours] = [session.marking.value, palette.value];
  const view = camera && visibleRect(camera, screen);
  const needed = Boolean(scene && view && (scene.width > 1.05 * view.width || scene.height > 1.05 * view.height));
  useLayoutEffect(() => {
    if (!canvas.current || !scene || !colours) return;
    paintMinimap(
      new CanvasSurface(prepare(canvas.current, MINIMAP.width, MINIMAP.height, true)),
      colours,
      scene,
      marking,
    );
  }, [scene, marking, colours, needed]);
  if (!needed || !scene || !camera || !view) return null;

  const jump = (event: PointerEvent) => {
    if (!event.buttons) return;
    canvas.current?.setPointerCapture(event.pointerId);
    store.camera.value = centredOn(...fromMinimap(scene, event.offsetX, event.offsetY), camera.zoom, screen);
  };
  return (
    <div
      class="minimap floating"
      aria-hidden="true"
      style={{ width: `${MINIMAP.width}px`, height: `${MINIMAP.height}px` }}
    >
      <canvas ref={canvas} onPointerDown={jump} onPointerMove={jump} />
      <div style={inPixels(toMinimap(scene, view))} />
    </div>
  );
}
