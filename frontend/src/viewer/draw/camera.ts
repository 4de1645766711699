import { contains, type Scene } from "../graph/scene";
import type { Rect } from "../layout/types";

/** The point of the scene at the middle of the canvas's top edge, so that a link shows the same at any window size. */
export interface Camera {
  x: number;
  y: number;
  zoom: number;
}

export interface Screen {
  width: number;
  height: number;
}

const MIN_ZOOM = 0.02;
const MAX_ZOOM = 3;
const LEGIBLE_ZOOM = 0.9;
/** Further out than this, captions and edge labels are left off. */
export const DETAILS_ZOOM = 0.6;
const MARGIN = 24;

export function visibleRect({ x, y, zoom }: Camera, screen: Screen): Rect {
  return { x: x - screen.width / 2 / zoom, y, width: screen.width / zoom, height: screen.height / zoom };
}

export function toScene(camera: Camera, screen: Screen, screenX: number, screenY: number): [number, number] {
  return [camera.x + (screenX - screen.width / 2) / camera.zoom, camera.y + screenY / camera.zoom];
}

export function panned(camera: Camera, screenX: number, screenY: number): Camera {
  return { ...camera, x: camera.x + screenX / camera.zoom, y: camera.y + screenY / camera.zoom };
}

/** Keeps what is under the given point of the screen where it is. */
export function zoomed(camera: Camera, screen: Screen, factor: number, screenX: number, screenY: number): Camera {
  const zoom = Math.min(Math.max(camera.zoom * factor, MIN_ZOOM), MAX_ZOOM);
  const [x, y] = toScene(camera, screen, screenX, screenY);
  return { x: x - (screenX - screen.width / 2) / zoom, y: y - screenY / zoom, zoom };
}

export function centredOn(x: number, y: number, zoom: number, screen: Screen): Camera {
  return { x, y: y - screen.height / 2 / zoom, zoom };
}

export function wholeScene({ width, height }: Scene, screen: Screen): Camera {
  const zoom = Math.max(Math.min(1, screen.width / (width + MARGIN), screen.height / (height + MARGIN)), MIN_ZOOM);
  return centredOn(width / 2, height / 2, zoom, screen);
}

/** All of the scene if it is legible that way, and otherwise as much of its beginning as is. */
export function opening(scene: Scene, screen: Screen): Camera {
  const whole = wholeScene(scene, screen);
  if (whole.zoom >= LEGIBLE_ZOOM) return whole;
  const { x, zoom } = beginning(scene, { x: 0, y: 0, width: scene.width, height: scene.height }, screen);
  return { x, y: Math.min(0, (scene.height - screen.height / zoom) / 2), zoom };
}

/** The top of a part of the scene: its whole width, or the stretch that shows the most cards whole, and then labels. */
export function beginning(scene: Scene, part: Rect, screen: Screen): Camera {
  const across = (left: number, right: number): Camera => ({
    x: (left + right) / 2,
    y: part.y - 2 * MARGIN,
    zoom: Math.min(screen.width / (right - left), 1),
  });
  // Smaller text is a fair price for the whole width, the more so on a dense screen.
  if (part.width * (devicePixelRatio > 1 ? 0.66 : 0.74) <= screen.width) return across(part.x, part.x + part.width);

  const room = screen.width / LEGIBLE_ZOOM;
  const cards = scene.boxes.filter((box) => !box.open);
  const labels = scene.edges.flatMap(({ label }) => label ?? []);
  const top = [...cards, ...labels].filter(({ x, y }) => contains(part, x, y) && y < part.y + screen.height);
  const worth = (rects: Rect[]) => rects.reduce((sum, rect) => sum + ("card" in rect ? top.length : 1), 0);
  let most: Rect[] = [];
  for (const { x: left } of top) {
    const within = top.filter(({ x, width }) => x >= left && x + width <= left + room - MARGIN);
    if (worth(within) > worth(most)) most = within;
  }
  if (!most.length) return across(part.x, part.x + room);
  const [lefts, rights] = [most.map(({ x }) => x), most.map(({ x, width }) => x + width)];
  return across(Math.min(...lefts) - MARGIN / 2, Math.max(...rights) + MARGIN / 2);
}

/** Stays put if the rectangle, or the top of a tall one, is already in view and legible. */
export function showing(rect: Rect, camera: Camera, screen: Screen, leastZoom = DETAILS_ZOOM): Camera {
  const zoom = camera.zoom < leastZoom ? 1 : camera.zoom;
  const view = visibleRect({ ...camera, zoom }, screen);
  const height = Math.min(rect.height, view.height - 4 * MARGIN);
  const width = Math.min(rect.width, view.width);
  const within = (start: number, length: number, from: number, room: number) =>
    zoom === camera.zoom && start >= from && start + length <= from + room;
  return {
    x: within(rect.x, width, view.x, view.width) ? camera.x : rect.x + rect.width / 2,
    y: within(rect.y, height, view.y + MARGIN, view.height - 4 * MARGIN)
      ? camera.y
      : rect.y + (height - view.height) / 2,
    zoom,
  };
}
