/** Draws the part of a scene that is in view, with less detail the further out the view is. */

import { CARD_PADDING, CHEVRON_WIDTH, NOTE_GAP } from "../graph/cards";
import { placed } from "../graph/labels";
import { type Box, contains, type Edge, HEADER_HEIGHT, overlaps, type Scene } from "../graph/scene";
import type { LabelPiece } from "../graph/shapes";
import { LABEL_GAP } from "../layout/grid";
import type { Path, Rect } from "../layout/types";
import { DETAILS_ZOOM } from "./camera";
import type { Palette } from "./palette";
import type { Surface } from "./surface";
import { FONTS, fit, type Measure, titleFont } from "./text";

const TITLES_ZOOM = 0.35;
const FADED = 0.38;
const RADIUS = 6;

/** Colours are the names of style sheet tokens. */
export interface Sign {
  text: string;
  colour: string;
  meaning: string;
}

export interface BoxLook {
  outline?: string;
  fill?: string;
  /** A sign on the corner, so that the state is not told by colour alone. */
  sign?: Sign;
  faded?: boolean;
  selected?: boolean;
  /** From 0 to 1: how strongly it is tinted, and how long its bar is. */
  heat?: number;
  share?: number;
  /** Takes the place of the card's note. */
  figure?: string;
  /** How many nodes of shape arithmetic are folded into it. */
  folded?: number;
}

export interface EdgeLook {
  colour?: string;
  /** The colour is only for the way to these. */
  ends?: Box[];
  faded?: boolean;
}

export interface Marking {
  box(box: Box): BoxLook;
  edge(edge: Edge): EdgeLook;
}

export interface Look extends Marking {
  label(values: number[]): LabelPiece[];
}

export class Painter {
  constructor(
    private readonly surface: Surface,
    private readonly colour: Palette,
    private readonly measure: Measure,
    private readonly zoom: number,
  ) {}

  scene(scene: Scene, view: Rect, look: Look): void {
    const rim = Math.max(16, 2 / this.zoom);
    const near = { x: view.x - rim, y: view.y - rim, width: view.width + 2 * rim, height: view.height + 2 * rim };
    const boxes = scene.boxes.filter((box) => overlaps(box, near));
    const edges = scene.edges.filter((edge) => overlaps(edge.bounds, near));
    const frames = boxes.filter((box) => box.open);
    this.surface.opacity = 1;
    this.surface.rect(near, 0, { fill: this.colour("canvas") });
    for (const box of frames) this.frame(box, look.box(box), scene.wiring.graph.head.groups.frame[box.item.ids[0]]);
    this.edges(edges, near, look);
    for (const box of boxes) if (!box.open) this.card(box, look.box(box));
    for (const box of frames) this.header(box, look.box(box), scene, view);
  }

  private frame(box: Box, look: BoxLook, control: string): void {
    const fill = this.colour(control && control !== "branch" ? "frame-control" : `frame-${box.depth % 2}`);
    const stroke = this.colour(look.selected ? "accent" : control ? "frame-control-border" : "frame-border");
    this.surface.rect(box, 10, { fill, stroke, lineWidth: look.selected ? 1.5 : 1, dashed: control === "branch" });
  }

  /** It slides along the frame's left edge to stay in view. */
  private header(box: Box, look: BoxLook, scene: Scene, view: Rect): void {
    const { frame, kind } = scene.wiring.graph.head.groups;
    const [id] = box.item.ids;
    const scale = Math.min(Math.max(1, 0.8 / this.zoom), 4);
    if (box.width * this.zoom < 48 || (scale > 2 && box.depth > 1)) return;
    const font = titleFont(12 * scale);
    const x = Math.max(box.x, Math.min(view.x, box.x + box.width - 160)) + 6;
    const room = box.x + box.width - x - CHEVRON_WIDTH - 14;
    const title = fit(box.card.title, font, room, this.measure);
    const width = this.measure(title, font);
    const note = scale > 1 ? "" : fit(look.figure ?? kind[id], FONTS.small, room - width - NOTE_GAP, this.measure);
    const control = frame[id] && frame[id] !== "branch";
    const backing = { x, y: box.y + 5, width: CHEVRON_WIDTH + width + 8, height: (HEADER_HEIGHT - 10) * scale };
    if (note) backing.width += NOTE_GAP + this.measure(note, FONTS.small);
    const baseline = box.y + 5 + 13 * scale;
    this.surface.opacity = 0.92;
    this.surface.rect(backing, 4, { fill: this.colour(control ? "frame-control" : `frame-${box.depth % 2}`) });
    this.surface.opacity = 1;
    const [cx, cy] = [x + 8, baseline - 4 * scale];
    this.chevron([cx - 3.5, cy - 2, cx, cy + 1.5, cx + 3.5, cy - 2]);
    this.surface.text(title, x + CHEVRON_WIDTH + 3, baseline, font, this.colour(frame[id] ? "control" : "text"));
    this.surface.text(note, x + CHEVRON_WIDTH + 3 + width + NOTE_GAP, baseline, FONTS.small, this.colour("text-muted"));
  }

  private chevron(points: number[]): void {
    this.surface.lines([points], 0, { stroke: this.colour("text-muted"), lineWidth: 1.4 });
  }

  private edges(edges: Edge[], view: Rect, look: Look): void {
    const looks = edges.map((edge) => ({ edge, ...look.edge(edge) }));
    looks.sort((a, b) => Number(Boolean(a.colour)) - Number(Boolean(b.colour)));
    const inView = (points: number[]) => {
      const ys = [points[1], points[3], points[points.length - 1]];
      return Math.max(...ys) >= view.y && Math.min(...ys) <= view.y + view.height;
    };
    for (const { edge, colour, faded, ends } of looks) {
      const paths = edge.paths.filter(({ points }) => inView(points));
      const coloured = paths.filter((path) => colour && (!ends || leadsTo(path, edge, ends)));
      const plain = paths.filter((path) => !coloured.includes(path));
      if (plain.length) this.wire(plain, faded ? "edge-faded" : "edge", edge.values.length > 1 ? 2 : 1.25);
      if (colour) this.wire(coloured, colour, 2);
    }
    if (this.zoom < DETAILS_ZOOM) return;
    for (const { edge, faded, colour: lit } of looks) {
      if (!edge.label || !overlaps(edge.label, view)) continue;
      this.surface.opacity = faded && !lit ? FADED : 1;
      const { x } = edge.label;
      if (edge.label.lead > LABEL_GAP) {
        const [from, y, colour] = [x - edge.label.lead, edge.label.y + 7, this.colour("edge")];
        this.surface.rect({ x: from - 2.5, y: y - 2.5, width: 5, height: 5 }, 2.5, { fill: colour });
        this.surface.lines([[from, y, x - 2, y]], 0, { stroke: colour, lineWidth: 0.6, dashed: true });
      }
      for (const piece of placed(look.label(edge.values), edge.label, this.measure)) {
        const shown = fit(piece.text, FONTS.small, x + edge.label.width + 4 - piece.x, this.measure);
        this.surface.text(shown, piece.x, piece.y + 11, FONTS.small, this.colour(piece.colour));
        if (shown !== piece.text) break;
      }
    }
  }

  private wire(paths: Path[], colour: string, width: number): void {
    const stroke = this.colour(colour);
    this.surface.lines(
      paths.map(({ points }) => points),
      8,
      { stroke, lineWidth: Math.max(width, 0.6 / this.zoom) },
    );
    if (this.zoom < TITLES_ZOOM) return;
    const tips = paths.filter(({ arrow }) => arrow).map(({ points }) => points.slice(-2));
    this.surface.lines(
      tips.map(([x, y]) => [x - 3.5, y - 6, x + 3.5, y - 6, x, y]),
      0,
      { fill: stroke },
    );
  }

  private card(box: Box, look: BoxLook): void {
    const { surface, colour } = this;
    const { x, y, width, height, card } = box;
    const pill = card.shape === "pill";
    const radius = pill ? height / 2 : RADIUS;
    const family = colour(`family-${card.family}`);
    const opacity = look.faded ? FADED : 1;
    const outline = look.outline ?? (look.selected ? "accent" : undefined);
    surface.opacity = opacity;
    if (this.zoom < TITLES_ZOOM && card.shape !== "group") {
      const plain = look.heat === undefined ? family : colour("heat");
      surface.opacity = opacity * (outline ? 1 : 0.15 + 0.6 * (look.heat ?? 0.8));
      surface.rect(box, 0, { fill: outline ? colour(outline) : plain });
      return;
    }

    const border = { stroke: colour(outline ?? "card-border"), lineWidth: outline ? 1.5 : 1 };
    const fill = colour(look.fill ?? (pill ? `pill-${card.family}` : "card"));
    for (let behind = Math.min(card.copies - 1, 2); behind > 0; behind--) {
      surface.rect({ x: x + 3 * behind, y: y - 3 * behind, width, height }, radius, { fill, ...border, lineWidth: 1 });
    }
    if (look.selected) {
      surface.opacity = 0.22;
      surface.rect(box, radius, { stroke: colour("accent"), lineWidth: 8 });
      surface.opacity = opacity;
    }
    surface.rect(box, radius, { fill });
    if (!pill && !look.fill) {
      surface.opacity =
        opacity * (look.heat === undefined ? 0.07 * Number(card.shape === "operator") : 0.62 * look.heat);
      surface.rect(box, radius, { fill: look.heat === undefined ? family : colour("heat") });
      surface.opacity = opacity;
    }
    surface.rect(box, radius, border);
    if (!pill && look.heat === undefined)
      surface.rect({ x: x + 4, y: y + 6, width: 3, height: height - 12 }, 1.5, { fill: family });
    if (look.share && look.share > 0.01) {
      const bar = {
        x: x + CARD_PADDING + 2,
        y: y + height - 4,
        width: (width - 2 * CARD_PADDING) * look.share,
        height: 2,
      };
      surface.rect(bar, 1, { fill: colour("heat") });
    }
    this.words(box, look);
    if (box.stubs && this.zoom >= DETAILS_ZOOM) {
      const text = `+${box.stubs} in`;
      surface.lines([[x - 14, y + 14, x, y + 14]], 0, { stroke: colour("edge"), lineWidth: 1.25, dashed: true });
      surface.text(text, x - 17 - this.measure(text, FONTS.small), y + 18, FONTS.small, colour("text-muted"));
    }
    surface.opacity = 1;
    if (look.sign) this.sign(x + width - 2, y + 1, look.sign);
    else if (look.folded && this.zoom >= DETAILS_ZOOM) this.chip(x + width, y, `ƒ${look.folded}`, opacity);
  }

  private words({ x, y, width, height, card }: Box, look: BoxLook): void {
    const { surface, colour, measure } = this;
    const detailed = this.zoom >= DETAILS_ZOOM;
    const fitting = Math.floor((13 * (width - 2 * CARD_PADDING)) / measure(card.title, FONTS.title));
    const font = detailed ? FONTS.title : titleFont(Math.min(9 / this.zoom, 0.6 * height, Math.max(fitting, 13)));
    const muted = colour(look.heat && look.heat > 0.3 ? "text" : "text-muted");
    const caption = detailed ? (look.figure && card.caption ? look.figure : card.caption) : "";
    const note = look.figure && !card.caption ? look.figure : card.note;
    const baseline = caption ? y + 18 : y + height / 2 + (detailed ? 4.5 : Math.min(3.2 / this.zoom, height / 5));
    let left = x + CARD_PADDING + 2;
    let right = x + width - CARD_PADDING + 2;
    if (caption) surface.text(fit(caption, FONTS.small, right - left, measure), left, y + 33, FONTS.small, muted);
    if (card.shape === "group" && detailed) {
      this.chevron([left + 1.5, baseline - 8, left + 5, baseline - 4.5, left + 1.5, baseline - 1]);
      left += CHEVRON_WIDTH - 2;
    }
    if (card.copies > 1) {
      const copies = `×${card.copies}`;
      const wide = measure(copies, FONTS.badge) + 10;
      right -= wide;
      surface.rect({ x: right + 2, y: baseline - 12.5, width: wide, height: 16 }, 8, { fill: colour("accent-soft") });
      surface.text(copies, right + 7, baseline - 0.5, FONTS.badge, colour("accent"));
    }
    const title = fit(card.title, font, right - left, measure);
    if (card.shape === "pill" && card.copies === 1) left = x + (width - measure(title, font)) / 2;
    surface.text(title, left, baseline, font, colour("text"));
    left += measure(title, font) + NOTE_GAP;
    if (detailed && note)
      surface.text(fit(note, FONTS.small, right - left, measure), left, baseline, FONTS.small, muted);
  }

  private sign(x: number, y: number, { text, colour }: Sign): void {
    this.surface.rect({ x: x - 8, y: y - 8, width: 16, height: 16 }, 8, { fill: this.colour(colour) });
    this.surface.text(text, x - this.measure(text, FONTS.badge) / 2, y + 4, FONTS.badge, this.colour("card"));
  }

  private chip(right: number, top: number, text: string, opacity: number): void {
    const width = this.measure(text, FONTS.small) + 8;
    const rect = { x: right - width + 6, y: top - 8, width, height: 14 };
    this.surface.opacity = opacity;
    this.surface.rect(rect, 7, { fill: this.colour("card"), stroke: this.colour("card-border") });
    this.surface.text(text, rect.x + 4, top + 3, FONTS.small, this.colour("text-muted"));
  }
}

/** A path ends on a box, or else is a piece of the trunk, which is needed down to the row above the last of the ends. */
function leadsTo({ points }: Path, edge: Edge, ends: Box[]): boolean {
  const [x, y] = points.slice(-2);
  const target = edge.targets.find((box) => contains(box, x, y + 1));
  return target ? ends.includes(target) : ends.some((box) => y < box.y);
}
