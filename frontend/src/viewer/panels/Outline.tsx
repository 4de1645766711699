/** The open part of the graph as a tree, for the keyboard, screen readers and tests. */

import { computed, type ReadonlySignal, useSignal, useSignalEffect } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Look } from "../draw/paint";
import type { Box, Scene } from "../graph/scene";
import { Icon, type Props, Swatch } from "./common";

const ROW_HEIGHT = 26;
/** Only this many rows around the visible ones are in the page. */
const WINDOW = 90;
const SCROLL_STEP = 10;
/** Rows out of sight show new sizes only once the slider has rested this long. */
const REST_MS = 150;

const idOf = ({ item }: Box) => `outline-${item.what}-${item.ids[0]}`;

/** The values on the edges that leave each box or, for the last boxes, on those that arrive. */
function valuesOf(scene: Scene): Map<Box, number[][]> {
  const wires = new Map<Box, number[][]>();
  for (const { source, values } of scene.edges) if (source) wires.set(source, [...(wires.get(source) ?? []), values]);
  for (const box of scene.boxes.filter((each) => each.item.what === "node" && !wires.has(each))) {
    wires.set(
      box,
      scene.wiring.graph.outputs(box.item.ids[0]).map((value) => [value]),
    );
  }
  return wires;
}

export function Outline({ session }: Props) {
  const { navigator, labels, store } = session;
  const scene = navigator.scene.value;
  const tree = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const rested = useSignal(labels.peek());
  useSignalEffect(() => {
    const latest = labels.value;
    const timer = setTimeout(() => {
      rested.value = latest;
    }, REST_MS);
    return () => clearTimeout(timer);
  });
  const values = useMemo(() => scene && valuesOf(scene), [scene]);
  const selection = navigator.selection.value;
  const current = scene && selection && navigator.boxFor(scene, selection);
  const at = current ? scene.boxes.indexOf(current) : -1;
  useLayoutEffect(() => {
    const list = tree.current;
    if (!list || at < 0) return;
    list.scrollTop = Math.min(Math.max(list.scrollTop, (at + 2) * ROW_HEIGHT - list.clientHeight), at * ROW_HEIGHT);
  }, [at]);
  if (!scene) return null;

  const select = (box?: Box) => box && navigator.reveal(box.item);
  const activate = (box: Box) =>
    box.item.what === "group" ? navigator.toggle(box) : navigator.reveal(box.item, { tab: "details" });
  const closed = current?.item.what === "group" && !current.open;
  const keys: Record<string, () => void> = {
    ArrowDown: () => select(scene.boxes[at + 1]),
    ArrowUp: () => select(scene.boxes[at - 1]),
    Home: () => select(scene.boxes[0]),
    End: () => select(scene.boxes.at(-1)),
    ArrowRight: () => (closed ? activate(current) : current?.open && select(scene.boxes[at + 1])),
    ArrowLeft: () => (current?.open ? activate(current) : select(current?.parent)),
    Enter: () => current && activate(current),
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (!keys[event.key] || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
  const onClick = ({ target }: MouseEvent) => {
    const id = (target as Element).closest("[role=treeitem]")?.id;
    const box = scene.boxes.find((each) => idOf(each) === id);
    if (box) activate(box);
  };

  const first = Math.floor(top / SCROLL_STEP - 1) * SCROLL_STEP;
  const start = Math.max(Math.min(first, scene.boxes.length - WINDOW), 0);
  // The list is no taller than the canvas.
  const inSight = (index: number) => index >= top && index <= top + store.screen.value.height / ROW_HEIGHT;
  const shown = scene.boxes.slice(start, start + WINDOW);
  const spacer = (rows: number) => <div role="none" style={{ height: `${rows * ROW_HEIGHT}px` }} />;
  const row = (box: Box, index: number) => (
    <Row
      key={idOf(box)}
      session={session}
      box={box}
      wires={values?.get(box)}
      labels={inSight(start + index) ? labels : rested}
      selected={box === current}
    />
  );
  return (
    <div
      ref={tree}
      class="outline"
      role="tree"
      aria-label="Outline"
      tabIndex={0}
      aria-activedescendant={current && shown.includes(current) ? idOf(current) : undefined}
      onKeyDown={onKeyDown}
      onClick={onClick}
      onScroll={({ currentTarget }) => setTop(Math.floor(currentTarget.scrollTop / ROW_HEIGHT))}
    >
      {spacer(start)}
      {shown.map(row)}
      {spacer(scene.boxes.length - start - shown.length)}
    </div>
  );
}

interface RowProps extends Props {
  box: Box;
  wires?: number[][];
  labels: ReadonlySignal<Look["label"]>;
  selected: boolean;
}

function Row({ session, box, wires, labels, selected }: RowProps) {
  const { card, item } = box;
  const { sign, faded } = session.marking.value.box(box);
  // As a signal in the page, it changes its own text at a step of a slider, and the row is not rendered again.
  const shapes = useMemo(() => {
    const text = (wire: number[]) =>
      labels
        .value(wire)
        .map((piece) => piece.text)
        .join("");
    return computed(() => wires?.map(text).join(", ") ?? "");
  }, [wires, labels]);
  return (
    <div
      id={idOf(box)}
      role="treeitem"
      tabIndex={-1}
      aria-level={box.depth + 1}
      aria-expanded={item.what === "group" ? box.open : undefined}
      aria-selected={selected}
      data-faded={faded || undefined}
      onPointerEnter={({ currentTarget }) => {
        currentTarget.title = `${card.title} ${card.note}\n${shapes}`;
      }}
      style={{ paddingLeft: `${6 + 12 * Math.min(box.depth, 8)}px` }}
    >
      {item.what === "group" ? <Icon name={box.open ? "down" : "right"} /> : <Swatch family={card.family} />}
      <span class="title">{card.title}</span>
      {card.copies > 1 && <span class="copies"> ×{card.copies}</span>}
      {sign && (
        <span class="sign" role="img" aria-label={sign.meaning} style={{ color: `var(--${sign.colour})` }}>
          {sign.text}
        </span>
      )}
      <span class="shape"> {shapes}</span>
    </div>
  );
}
