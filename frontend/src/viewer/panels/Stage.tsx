/** The canvas, with the controls that float on it. */

import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { toScene } from "../draw/camera";
import type { Palette } from "../draw/palette";
import { contains } from "../graph/scene";
import { ACTIONS, type Action } from "../state/actions";
import { connect } from "./canvas";
import { Icon, type IconName, type Props } from "./common";
import { Minimap } from "./Minimap";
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
