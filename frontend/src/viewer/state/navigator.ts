import { batch, computed, effect, signal, untracked } from "@preact/signals";
import type { Parts } from "../document/loader";
import { beginning, type Camera, DETAILS_ZOOM, opening, showing } from "../draw/camera";
import type { Measure } from "../draw/text";
import { firstScene } from "../graph/firstView";
import type { Graph } from "../graph/graph";
import { type Box, boxOf, buildScene, type Scene } from "../graph/scene";
import { groupAround, type Item, Wiring } from "../graph/wiring";
import type { Layouter } from "../layout/types";
import type { Store } from "./store";
import type { View } from "./view";

export interface Tools {
  measure: Measure;
  layOut: Layouter;
}

type Move = (scene: Scene, camera: Camera) => Camera | undefined;

const MOST_CHANGES_OPEN = 12;

const openIn = (scene?: Scene) => scene?.boxes.filter((box) => box.open).map((box) => box.item.ids[0]) ?? [];

/** Keeps the scene up with the open groups, and the camera on what the person is looking at. */
export class Navigator {
  readonly scene = signal<Scene | undefined>(undefined);
  readonly folded: Wiring;
  readonly selection;
  /** The scene is behind the view, until the raw graph has loaded or the worker has laid it out. */
  readonly building = signal(true);
  private raw?: Wiring;
  private move?: Move;

  constructor(
    private readonly graph: Graph,
    private readonly parts: Parts,
    private readonly store: Store,
    tools: Tools,
    until: AbortSignal,
  ) {
    this.folded = new Wiring(graph);
    const { diff, problems, groups } = graph.head;
    const changed = diff?.changes.flatMap((change) => change.nodes) ?? [];
    const errors = problems.filter(({ severity, node }) => severity === "error" && node >= 0).map(({ node }) => node);
    const notable =
      changed.length && changed.length <= MOST_CHANGES_OPEN ? changed : (diff ? changed : errors).slice(0, 1);
    // In a diff, a stack stands for blocks that did not change, unless many did.
    const apart = new Set(graph.marks(changed).groups);
    for (const run of graph.head.runs.group) {
      if (run.filter((group) => apart.has(group)).length > MOST_CHANGES_OPEN)
        for (const group of run) apart.delete(group);
    }

    const [open, selection, raw] = [store.field("open"), store.field("selection"), store.field("raw")];
    this.selection = computed(() => {
      const limit = selection.value?.what === "node" ? graph.size : groups.name.length;
      return selection.value?.ids.every((id) => id < limit) ? selection.value : undefined;
    });
    if (notable.length && !store.camera.peek()) this.move = this.moveTo({ what: "node", ids: notable });

    const build = (wiring: Wiring, groups: number[]) =>
      buildScene(wiring, { open: new Set(groups), apart }, tools.measure, tools.layOut);
    const aroundNotable = [...graph.marks(notable).groups];
    const buildFirst = (groups: number[]) => build(this.folded, [...groups, ...aroundNotable]);
    const wanted = async (groups: number[] | undefined, isRaw: boolean) => {
      if (groups) return build(isRaw ? await this.rawWiring() : this.folded, groups);
      const first = await (changed.length ? buildFirst([]) : firstScene(this.folded, buildFirst));
      return isRaw ? build(await this.rawWiring(), openIn(first)) : first;
    };

    // The camera is placed with the first scene, which takes the size of the canvas.
    const measured = computed(() => store.screen.value.width > 0);
    const stop = effect(() => {
      if (!measured.value) return;
      let current = true;
      this.building.value = true;
      wanted(open.value, raw.value).then(
        (scene) => current && this.show(scene),
        (error) => {
          if (current) this.building.value = false;
          store.report(error);
        },
      );
      return () => {
        current = false;
      };
    });
    until.addEventListener("abort", stop);
  }

  private async rawWiring(): Promise<Wiring> {
    const inputs = await this.parts.rawInputs();
    this.raw ??= new Wiring(this.graph, inputs);
    return this.raw;
  }

  private openGroups(): number[] {
    return this.store.view.peek().open ?? openIn(this.scene.peek());
  }

  /** The box that shows the item or, inside a closed group, hides it. */
  boxFor(scene: Scene, { what, ids: [id] }: Item): Box | undefined {
    const { graph } = this;
    const drawn = what === "node" && !scene.wiring.isDrawn(id) ? graph.host(id) : id;
    let box = boxOf(scene, what, drawn);
    for (const group of graph.ancestry(what === "node" ? graph.groupOf(drawn) : id).reverse()) {
      box ??= boxOf(scene, "group", group);
    }
    return box;
  }

  /** Opens a closed group or the first of a stack, or closes an open one. Its header stays where it is, if there is room. */
  toggle(box: Box): void {
    const [id] = box.item.ids;
    const open = new Set(this.openGroups());
    if (!open.delete(id)) open.add(id);
    this.go({ open: [...open], selection: { what: "group", ids: [id] } }, (scene, camera) => {
      const now = boxOf(scene, "group", id);
      const screen = this.store.screen.peek();
      if (!now) return;
      // The middle of a frame that is wider than the view may hold nothing but wires.
      const tooWide = now.open && camera.zoom >= DETAILS_ZOOM && now.width * camera.zoom > screen.width;
      if (tooWide) return beginning(scene, now, screen);
      const held = {
        ...camera,
        x: camera.x + now.x + now.width / 2 - box.x - box.width / 2,
        y: camera.y + now.y - box.y,
      };
      return showing({ ...now, height: Math.min(now.height, screen.height / 2 / camera.zoom) }, held, screen, 0);
    });
  }

  /** Selects the item, opening the groups around it and bringing it into view. */
  reveal(item: Item, also: Partial<View> = {}): void {
    const { graph } = this;
    const open = new Set([...this.openGroups(), ...graph.ancestry(groupAround(graph, item))]);
    this.go({ open: [...open], selection: item, ...also }, this.moveTo(item));
  }

  /** Changes what is drawn, and looks at the selection again, or else at the beginning. */
  redraw(change: Partial<View>): void {
    const { selection } = { selection: this.selection.peek(), ...change };
    this.go(change, selection ? this.moveTo(selection) : (scene) => opening(scene, this.store.screen.peek()));
  }

  private moveTo(item: Item): Move {
    return (scene, camera) => {
      const box = this.boxFor(scene, item);
      return box && showing(box, camera, this.store.screen.peek());
    };
  }

  private go(change: Partial<View>, move: Move): void {
    this.move = move;
    this.store.go(change);
    const scene = this.scene.peek();
    if (scene && !this.building.peek()) this.show(scene);
  }

  private show(scene: Scene): void {
    const { move, store } = this;
    this.move = undefined;
    const camera = store.camera.peek() ?? opening(scene, store.screen.peek());
    batch(() => {
      this.building.value = false;
      this.scene.value = scene;
      store.camera.value = untracked(() => move?.(scene, camera)) ?? camera;
    });
  }
}
