/** Everything that decides what is on screen, and its form in an address. */

import type { Request } from "../document/types";
import type { Camera } from "../draw/camera";
import type { Item } from "../graph/wiring";

export interface View {
  /** Absent until someone opens or closes a group. */
  open?: number[];
  selection?: Item;
  /** The sizes that someone chose; the other symbols keep their starting values. */
  sizes: Record<string, number>;
  numbers: boolean;
  raw: boolean;
  colour: string;
  tab: string;
  query: string;
  /** The dimension whose path is lit, or the failure at the present sizes. */
  why?: [value: number, axis: number] | "failure";
  /** Present when the model was analysed again under other assumptions. */
  request?: Request;
}

export const DEFAULT_VIEW: View = { sizes: {}, numbers: false, raw: false, colour: "", tab: "", query: "" };

export function formatView(view: View, camera?: Camera): string {
  const { open, selection, sizes, why, request } = view;
  const fields = {
    open: open && (open.join(".") || "none"),
    [selection?.what ?? "node"]: selection?.ids[0],
    stack: selection && selection.ids.length > 1 ? selection.ids.slice(1).join(".") : undefined,
    ...Object.fromEntries(Object.entries(sizes).map(([name, size]) => [`size.${name}`, size])),
    numbers: view.numbers ? 1 : undefined,
    raw: view.raw ? 1 : undefined,
    colour: view.colour,
    tab: view.tab,
    find: view.query,
    why: Array.isArray(why) ? why.join(".") : why,
    request: request && JSON.stringify(request),
    at: camera && `${Math.round(camera.x)}_${Math.round(camera.y)}_${+camera.zoom.toFixed(3)}`,
  };
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== "");
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
}

/** Anyone can edit an address, so what does not parse is left out. */
export function parseView(text: string): { view: View; camera?: Camera } {
  const fields = new URLSearchParams(text.replace(/^#/, ""));
  const indices = (name: string) => (fields.get(name)?.match(/\d+/g) ?? []).map(Number);
  const what = fields.has("group") ? "group" : "node";
  const sizes = [...fields].filter(([name, size]) => name.startsWith("size.") && /^-?\d{1,15}$/.test(size));
  const [value, axis] = indices("why");
  const [x, y, zoom] = (fields.get("at") ?? "").split("_").map(Number);
  const view: View = {
    open: fields.has("open") ? indices("open") : undefined,
    selection: indices(what).length ? { what, ids: [...indices(what), ...indices("stack")] } : undefined,
    sizes: Object.fromEntries(sizes.map(([name, size]) => [name.slice("size.".length), Number(size)])),
    numbers: fields.has("numbers"),
    raw: fields.has("raw"),
    colour: fields.get("colour") ?? "",
    tab: fields.get("tab") ?? "",
    query: fields.get("find") ?? "",
    why: fields.get("why") === "failure" ? "failure" : axis === undefined ? undefined : [value, axis],
    request: parseRequest(fields.get("request")),
  };
  return { view, camera: Number.isFinite(x + y + zoom) && zoom > 0 ? { x, y, zoom } : undefined };
}

function parseRequest(text: string | null): Request | undefined {
  try {
    return JSON.parse(text ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}
