/** What the keyboard and the canvas's buttons can do. */

import { type Camera, type Screen, wholeScene, zoomed } from "../draw/camera";
import type { Box, Scene } from "../graph/scene";
import type { Session } from "./session";

export interface Action {
  label: string;
  keys: string[];
  /** Its keys work only while the graph has the focus. */
  onGraph?: boolean;
  run(session: Session): void;
}

function moveCamera(move: (camera: Camera, screen: Screen, scene: Scene) => Camera): Action["run"] {
  return ({ store, navigator }) => {
    const [camera, scene] = [store.camera.peek(), navigator.scene.peek()];
    if (camera && scene) store.camera.value = move(camera, store.screen.peek(), scene);
  };
}

const zoomBy = (factor: number) =>
  moveCamera((camera, screen) => zoomed(camera, screen, factor, screen.width / 2, screen.height / 2));

function selectedBox({ navigator }: Session): Box | undefined {
  const [scene, selection] = [navigator.scene.peek(), navigator.selection.peek()];
  return scene && selection && navigator.boxFor(scene, selection);
}

/** Selects the nearest box in a direction, preferring those straight ahead. */
function step(dx: number, dy: number): Action["run"] {
  return (session) => {
    const from = selectedBox(session);
    const centre = (box: Box) => [box.x + box.width / 2, box.y + (box.open ? 0 : 14)];
    const [x, y] = from ? centre(from) : [0, 0];
    const distance = (box: Box) => {
      const [toX, toY] = centre(box);
      const [ahead, aside] = [(toX - x) * dx + (toY - y) * dy, Math.abs((toX - x) * dy + (toY - y) * dx)];
      return !from ? toY : ahead > 1 ? ahead + aside * (dy ? 0.5 : 4) : Infinity;
    };
    const boxes = session.navigator.scene.peek()?.boxes.filter((box) => !box.open && distance(box) < Infinity);
    const nearest = boxes?.sort((a, b) => distance(a) - distance(b))[0];
    if (nearest) session.navigator.reveal(nearest.item);
  };
}

/** Goes through the search results, or else the changes, or else the problems. */
function cycle(by: number): Action["run"] {
  return ({ hits, head, navigator }) => {
    const listed = head.diff?.changes.flatMap(({ nodes }) => nodes) ?? head.problems.map(({ node }) => node);
    const nodes = [...new Set(hits.peek().value ?? listed)].filter((node) => node >= 0);
    const selection = navigator.selection.peek();
    const at = selection?.what === "node" ? nodes.indexOf(selection.ids[0]) : -1;
    const next = nodes.at(at < 0 ? Math.min(by, 0) : (at + by) % nodes.length);
    if (next !== undefined) navigator.reveal({ what: "node", ids: [next] });
  };
}

export const ACTIONS = {
  search: { label: "Search", keys: ["/"], run: () => document.getElementById("viewer-search")?.focus() },
  next: { label: "Next result, change or problem", keys: ["]"], run: cycle(1) },
  previous: { label: "Previous one", keys: ["["], run: cycle(-1) },
  up: { label: "Select above", keys: ["ArrowUp"], onGraph: true, run: step(0, -1) },
  down: { label: "Select below", keys: ["ArrowDown"], onGraph: true, run: step(0, 1) },
  left: { label: "Select on the left", keys: ["ArrowLeft"], onGraph: true, run: step(-1, 0) },
  right: { label: "Select on the right", keys: ["ArrowRight"], onGraph: true, run: step(1, 0) },
  toggle: {
    label: "Open or close the group",
    keys: ["Enter"],
    onGraph: true,
    run: (session) => {
      const box = selectedBox(session);
      const group = box?.item.what === "group" ? box : box?.parent;
      if (group) session.navigator.toggle(group);
    },
  },
  clear: {
    label: "Clear the selection",
    keys: ["Escape"],
    run: ({ store }) => store.go({ selection: undefined, why: undefined }),
  },
  zoomIn: { label: "Zoom in", keys: ["+", "="], run: zoomBy(1.25) },
  zoomOut: { label: "Zoom out", keys: ["-"], run: zoomBy(0.8) },
  fit: { label: "Fit the graph", keys: ["f"], run: moveCamera((_, screen, scene) => wholeScene(scene, screen)) },
  reset: {
    label: "Back to the first view",
    keys: ["0"],
    run: ({ navigator }) => navigator.redraw({ open: undefined, selection: undefined, why: undefined }),
  },
  numbers: {
    label: "Formulas or numbers",
    keys: ["n"],
    run: ({ store }) => store.adjust({ numbers: !store.view.peek().numbers }),
  },
  raw: {
    label: "Raw graph",
    keys: ["r"],
    run: ({ navigator, store }) => navigator.redraw({ raw: !store.view.peek().raw }),
  },
} satisfies Record<string, Action>;

export function handleKey(session: Session, event: KeyboardEvent): void {
  const target = event.target as Element;
  const typing = target.closest("input:not([type=range], [type=checkbox]), select, textarea, dialog, :popover-open");
  if (typing || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = Object.values<Action>(ACTIONS).find(({ keys }) => keys.includes(event.key));
  if (!action || (action.onGraph && target.localName !== "canvas")) return;
  event.preventDefault();
  action.run(session);
}
