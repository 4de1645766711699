/** How the selection, failures, costs, searches and changes show on the graph. */

import { computed, type ReadonlySignal } from "@preact/signals";
import { type ChangeStatus, Role } from "../document/types";
import type { BoxLook, EdgeLook, Look, Marking, Sign } from "../draw/paint";
import type { Graph, Marks } from "../graph/graph";
import type { Box, Edge } from "../graph/scene";
import { type LabelPiece, labelPieces } from "../graph/shapes";
import type { Item } from "../graph/wiring";
import type { Session } from "./session";

export const SIGNS: Record<ChangeStatus | "fails" | "found", Sign | undefined> = {
  added: { text: "+", colour: "success", meaning: "added" },
  removed: { text: "−", colour: "danger", meaning: "removed" },
  changed: { text: "~", colour: "warning", meaning: "changed" },
  affected: undefined,
  fails: { text: "!", colour: "danger", meaning: "fails" },
  found: { text: "•", colour: "found", meaning: "found" },
};

function isMarked(marks: Marks, { what, ids }: Item): boolean {
  return ids.some((id) => (what === "node" ? marks.nodes : marks.groups).has(id));
}

/** A group is added or removed only if all of it is. */
function changeReader(graph: Graph): (item: Item) => ChangeStatus | undefined {
  const status = graph.head.diff?.status;
  if (!status) return () => undefined;
  const changed = Object.keys(status)
    .map(Number)
    .filter((node) => status[node] !== "affected");
  const marks = graph.marks(changed);
  const wholly = (wanted: ChangeStatus) =>
    graph.sumByGroup((node) => Number(graph.role(node) === Role.operator && status[node] === wanted));
  const [added, removed] = [wholly("added"), wholly("removed")];
  return (item) => {
    const [id] = item.ids;
    if (!isMarked(marks, item)) return item.what === "node" ? status[id] : undefined;
    if (item.what === "node") return status[id] && status[id] !== "affected" ? status[id] : "changed";
    const all = (counts: Float64Array) => item.ids.every((group) => counts[group] === graph.operators[group]);
    return all(added) ? "added" : all(removed) ? "removed" : "changed";
  };
}

/** What a slider changes only when it makes a node fail. */
export function markingOf(session: Session): ReadonlySignal<Marking> {
  const { graph, navigator, reach } = session;
  const changeOf = changeReader(graph);
  const folded = new Uint32Array(graph.size);
  for (let node = 0; node < graph.size; node++) if (graph.role(node) === Role.shape) folded[graph.host(node)]++;

  const { failing, unreached } = reach;
  const hits = computed(() => graph.marks(session.hits.value.value ?? []));
  const trail = computed(() => {
    const nodes = session.trail.value.value?.steps.map(({ node }) => node) ?? [];
    const isInput = (node: number) => graph.role(node) === Role.input;
    const sources = nodes.flatMap((node) => navigator.folded.inputsOf(node)).map((value) => graph.owner[value]);
    return graph.marks(nodes.some(isInput) ? nodes : [...nodes, ...sources.filter(isInput)]);
  });

  return computed((): Marking => {
    const scene = navigator.scene.value;
    const selection = navigator.selection.value;
    const selected = scene && selection && navigator.boxFor(scene, selection);
    const [failed, after, found, lit] = [failing.value, unreached.value, hits.value, trail.value];
    const source = (edge: Edge) => scene?.wiring.producer[edge.values[0]] ?? 0;
    const incoming = new Set(selected && scene.wiring.readBy(selected.item));
    const outgoing = new Set(selected && scene.wiring.madeBy(selected.item));
    /** Where a wire also feeds other boxes, only the way to the wanted ones is coloured. */
    const towards = (edge: Edge, colour: string, wanted: (box: Box) => boolean): EdgeLook | undefined => {
      const ends = edge.targets.filter(wanted);
      if (!edge.targets.length || ends.length === edge.targets.length) return { colour };
      return ends.length ? { colour, ends } : undefined;
    };
    const holdsSelection = (box: Box) => {
      let at = selected;
      while (at && at !== box) at = at.parent;
      return at === box;
    };

    const box = (box: Box): BoxLook => {
      const { item } = box;
      const look: BoxLook = { selected: box === selected };
      const [id] = item.ids;
      if (item.what === "node" && !scene?.wiring.isRaw) look.folded = folded[id];
      look.faded = item.ids.every((each) => (item.what === "node" ? after.nodes : after).has(each));
      if (lit.nodes.size) look.faded = !isMarked(lit, item);
      if (isMarked(lit, item)) look.outline = "trail";
      if (isMarked(found, item)) Object.assign(look, { outline: "found", sign: SIGNS.found });
      const sign = SIGNS[isMarked(failed, item) ? "fails" : (changeOf(item) ?? "affected")];
      return sign ? { ...look, outline: sign.colour, fill: `${sign.colour}-soft`, sign, faded: false } : look;
    };

    const edge = (edge: Edge): EdgeLook => {
      const from = source(edge);
      const carries = (values: Set<number>) => values.size > 0 && edge.values.some((value) => values.has(value));
      if (lit.nodes.size) {
        const isLit = ({ item }: Box) => isMarked(lit, item) || isMarked(failed, item);
        const onTrail = lit.nodes.has(from) && towards(edge, "trail", isLit);
        return onTrail ? { ...onTrail, faded: Boolean(onTrail.ends) } : { faded: true };
      }
      if (carries(outgoing)) return { colour: "consumers" };
      const feeding = carries(incoming) && towards(edge, "producers", holdsSelection);
      if (feeding) return feeding;
      const change = graph.head.diff?.status[from];
      if (change) return { colour: SIGNS[change]?.colour ?? "warning" };
      return { faded: failed.nodes.has(from) || after.nodes.has(from) };
    };
    return { box, edge };
  });
}

export function labelsOf({ graph, sizing, reach }: Session): ReadonlySignal<Look["label"]> {
  return computed(() => {
    const numbersFor = reach.numbersFor.value;
    const numbers = sizing.numbers.value;
    const labels = new Map<string, LabelPiece[]>();
    return (values) => {
      const own = numbersFor(values, numbers);
      const key = `${own === numbers} ${values.map((value) => graph.head.values[value])}`;
      const pieces = labels.get(key) ?? labelPieces(graph, values, own);
      labels.set(key, pieces);
      return pieces;
    };
  });
}

export function lookOf({ graph, navigator, costs, marking, labels }: Session): ReadonlySignal<Look> {
  return computed((): Look => {
    const { box, edge } = marking.value;
    const metric = costs.shown.value;
    const flops = graph.head.cost && costs.flops.value;
    const closed = metric ? (navigator.scene.value?.boxes ?? []).filter(({ open }) => !open) : [];
    const hottest = closed.reduce((most, { item }) => Math.max(most, Math.abs(metric?.of(item) ?? 0)), 0);
    const cost = ({ item, card, open }: Box): BoxLook => {
      if (metric && card.shape !== "pill") {
        const amount = metric.of(item);
        return { heat: Math.sqrt(Math.abs(amount) / hottest) || 0, figure: amount ? metric.format(amount) : undefined };
      }
      return item.what === "group" && !open && flops ? { share: Math.min(flops.of(item) / flops.total, 1) } : {};
    };
    return { box: (each) => ({ ...box(each), ...cost(each) }), edge, label: labels.value };
  });
}
