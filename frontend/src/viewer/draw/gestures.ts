import type { Store } from "../state/store";
import { panned, zoomed } from "./camera";

const DRAG_THRESHOLD = 4;

interface Listeners {
  click(x: number, y: number): void;
  hover(x: number, y: number): void;
}

/** Dragging and the wheel pan; pinching, or the wheel with Ctrl, zooms. Positions are on the canvas. */
export function watchGestures(canvas: HTMLElement, store: Store, on: Listeners, signal: AbortSignal): void {
  const pointers = new Map<number, { x: number; y: number }>();
  let travelled = 0;
  const pan = (x: number, y: number) => {
    store.camera.value &&= panned(store.camera.value, x, y);
  };
  const zoom = (factor: number, x: number, y: number) => {
    store.camera.value &&= zoomed(store.camera.value, store.screen.value, factor, x, y);
  };
  const listen = <Name extends keyof HTMLElementEventMap>(
    name: Name,
    handle: (event: HTMLElementEventMap[Name]) => void,
  ) => canvas.addEventListener(name, handle, { signal, passive: false });

  listen("pointerdown", ({ pointerId, offsetX, offsetY, button }) => {
    if (button > 1) return;
    canvas.setPointerCapture(pointerId);
    pointers.set(pointerId, { x: offsetX, y: offsetY });
    travelled = 0;
  });
  listen("pointermove", ({ pointerId, offsetX: x, offsetY: y }) => {
    const last = pointers.get(pointerId);
    if (!last) return on.hover(x, y);
    pointers.set(pointerId, { x, y });
    travelled += Math.hypot(x - last.x, y - last.y);
    const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
    if (!other) return pan(last.x - x, last.y - y);
    const spread = (from: { x: number; y: number }) => Math.hypot(from.x - other.x, from.y - other.y) || 1;
    zoom(spread({ x, y }) / spread(last), other.x, other.y);
  });
  listen("lostpointercapture", ({ pointerId }) => pointers.delete(pointerId));
  // The second click of a double click would close what the first one opened.
  listen(
    "click",
    ({ offsetX, offsetY, detail }) => travelled < DRAG_THRESHOLD && detail < 2 && on.click(offsetX, offsetY),
  );
  listen("wheel", (event) => {
    event.preventDefault();
    const unit = event.deltaMode ? 16 : 1;
    const [x, y] = [event.deltaX * unit, event.deltaY * unit];
    if (event.ctrlKey || event.metaKey)
      zoom(2 ** (-Math.max(-30, Math.min(y, 30)) / 100), event.offsetX, event.offsetY);
    else if (event.shiftKey) pan(x + y, 0);
    else pan(x, y);
  });
}
