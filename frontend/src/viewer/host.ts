/** What the page around the viewer provides: a server's page, or a saved file. */

import { fetchOk, folderLoader, type Loader } from "./document/loader";
import type { Request } from "./document/types";
import { Jobs } from "./jobs";

export const LAYOUT_SCRIPT = "viewer-layout.js";

export const NEEDS_SERVER = "This needs the shapelens server.";

export interface Host {
  name: string;
  load: Loader;
  layoutScript: string;
  /** The view to open at when the address names none. */
  view: string;
  presets: { name: string; request: Request }[];
  jobs?: Jobs;
  mayExport: boolean;
  saveNamesUrl?: string;
  /** The viewer's own files, from which a saved page is made. A saved page has none. */
  asset?: (name: string) => Promise<Response>;
}

export function hostOf(root: HTMLElement): Host {
  const data = root.dataset;
  const common = {
    name: data.name ?? "model",
    view: data.view ?? "",
    presets: JSON.parse(data.presets ?? "[]"),
    mayExport: data.mayExport === "true",
    saveNamesUrl: data.saveNames,
  };
  if (!data.document) {
    const embedded = (name: string) => JSON.parse(document.getElementById(name)?.textContent ?? "null");
    const layoutScript = URL.createObjectURL(new Blob([embedded(LAYOUT_SCRIPT)], { type: "text/javascript" }));
    return { ...common, layoutScript, load: async (name) => embedded(name) };
  }
  return {
    ...common,
    load: folderLoader(data.document),
    layoutScript: new URL(LAYOUT_SCRIPT, import.meta.url).href,
    jobs: data.jobs ? new Jobs(data.jobs, data.version ?? "", data.csrf ?? "") : undefined,
    asset: (name) => fetchOk(new URL(name, import.meta.url)),
  };
}
