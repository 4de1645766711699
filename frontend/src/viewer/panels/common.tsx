import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { cardOf } from "../graph/cards";
import { NAME } from "../graph/symbols";
import { groupAround, type Item } from "../graph/wiring";
import type { Rect } from "../layout/types";
import type { Pending } from "../state/pending";
import type { Session } from "../state/session";

export interface Props {
  session: Session;
}

const ICONS = {
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  home: "M2.5 7.5 8 2.5l5.5 5M4 6.5v7h8v-7",
  right: "m6 4 4 4-4 4",
  down: "m4 6 4 4 4-4",
  up: "m4 10 4-4 4 4",
  close: "m4 4 8 8M12 4l-8 8",
  check: "m3 8.5 3.5 3.5L13 4.5",
};

export type IconName = keyof typeof ICONS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="section">
      <h3>{title}</h3>
      {children}
    </section>
  );
}

export function Facts({ facts }: { facts: (readonly [string, ComponentChildren])[] }) {
  return (
    <dl class="facts">
      {facts.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Swatch({ family }: { family: string }) {
  return <span class="swatch" style={{ background: `var(--family-${family}, var(--family-other))` }} />;
}

/** Jumps to a node or group, which it names with the scope that it is in. */
export function Link({ session, item, children }: Props & { item: Item; children?: ComponentChildren }) {
  const { graph, navigator } = session;
  const { title, note } = cardOf(graph, item);
  const place = [graph.path(groupAround(graph, item)), note].filter(Boolean).join("/");
  return (
    <button type="button" class="link" title={place} onClick={() => navigator.reveal(item)}>
      {children ?? (
        <>
          {title} {place && <span class="muted">{place}</span>}
        </>
      )}
    </button>
  );
}

export function NodeLink({ node, ...rest }: Props & { node: number; children?: ComponentChildren }) {
  return node < 0 ? null : <Link {...rest} item={{ what: "node", ids: [node] }} />;
}

/** Text in which each input symbol has its hue. */
export function Formula({ session, text }: Props & { text: string }) {
  const coloured = (piece: string) => {
    const hue = session.graph.symbols.hue(piece);
    return hue ? <span style={{ color: `var(--${hue})` }}>{piece}</span> : piece;
  };
  return <>{text.split(NAME).map(coloured)}</>;
}

/** Labelled lines of an explanation. */
export function Lines({ session, lines }: Props & { lines: [label: string, text: string][] }) {
  return <Facts facts={lines.map(([label, text]) => [label, <Formula key={label} session={session} text={text} />])} />;
}

export function inPixels({ x, y, width, height }: Rect) {
  return { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
}

/** The first few of a long list, and a button for more. */
export function Some<T>({
  of,
  first = 12,
  show,
}: {
  of: T[];
  first?: number;
  show(item: T, index: number): ComponentChildren;
}) {
  const [limit, setLimit] = useState(first);
  return (
    <>
      {of.slice(0, limit).map(show)}
      {of.length > limit && (
        <button type="button" class="link more" onClick={() => setLimit(limit + 100)}>
          {(of.length - limit).toLocaleString("en")} more…
        </button>
      )}
    </>
  );
}

export function usePromise<T>(start: () => Promise<T> | undefined, inputs: unknown[]): Pending<T> {
  const [state, setState] = useState<Pending<T>>({ busy: true });
  // `useEffect` would start the work only after the next frame.
  useLayoutEffect(() => {
    let current = true;
    const promise = start();
    setState({ busy: Boolean(promise) });
    promise?.then(
      (value) => current && setState({ value, busy: false }),
      (error: Error) => current && setState({ error: error.message, busy: false }),
    );
    return () => {
      current = false;
    };
  }, inputs);
  return state;
}

export function Progress({ state, doing }: { state: Pending<unknown>; doing: string }) {
  if (state.error) return <p class="notice danger">{state.error}</p>;
  return state.busy ? <p class="muted">{doing}…</p> : null;
}
