import { effect, signal } from "@preact/signals";
import { folderLoader, Parts } from "../document/loader";
import type { Request } from "../document/types";
import { FONTS, measurer } from "../draw/text";
import type { Host } from "../host";
import { layoutInWorker } from "../layout/client";
import { Session } from "./session";
import { Store } from "./store";
import { DEFAULT_VIEW } from "./view";

/** Nodes and groups are known by number, which means nothing in another document. */
const NOTHING_CHOSEN = { open: undefined, selection: undefined, why: undefined };

/** Opens the document that the view asks for: the page's own, or one analysed under other assumptions. */
export class Documents {
  readonly store;
  readonly session = signal<Session | undefined>(undefined);
  readonly busy = signal(false);

  constructor(readonly host: Host) {
    const store = new Store(host.view);
    this.store = store;
    const layOut = layoutInWorker(host.layoutScript);
    // Without the font, the system's is measured and drawn instead.
    const font = document.fonts.load(FONTS.title).catch(() => []);
    const tools = font.then(() => ({ measure: measurer(), layOut }));
    const request = store.field("request");
    effect(() => {
      let current = true;
      const opened = Promise.all([this.open(request.value), tools]).then(([parts, ready]) => {
        if (!current) return;
        this.session.peek()?.close();
        this.session.value = new Session(parts, store, host, ready, (next) => this.analyse(next));
      });
      opened.catch((error) => {
        store.report(error);
        // The model as it was uploaded is more use than an empty page.
        if (current && request.peek()) store.adjust({ ...DEFAULT_VIEW, ...NOTHING_CHOSEN, request: undefined });
      });
      return () => {
        current = false;
      };
    });
  }

  private readonly analysed = new Map<string, Promise<Parts>>();

  private open(request?: Request): Promise<Parts> {
    const { jobs, load } = this.host;
    const key = JSON.stringify(request ?? null);
    const parts =
      this.analysed.get(key) ??
      (request && jobs
        ? jobs.run("symbolic", request).then((job) => Parts.open(folderLoader(job.files_url)))
        : Parts.open(load));
    this.analysed.clear();
    this.analysed.set(key, parts);
    parts.catch(() => this.analysed.delete(key));
    return parts;
  }

  /** The view moves on only once the server has taken the request, so a refused one changes nothing. */
  private async analyse(request: Request | undefined): Promise<void> {
    const { store } = this;
    store.error.value = "";
    this.busy.value = true;
    try {
      const { head } = await this.open(request);
      const before = this.session.peek()?.head;
      const same = String(before?.nodes.group) === String(head.nodes.group);
      const names = new Set(head.program.symbols.map(({ name }) => name));
      const sizes = Object.fromEntries(Object.entries(store.view.peek().sizes).filter(([name]) => names.has(name)));
      store.go({ request, sizes, why: undefined, ...(same ? {} : NOTHING_CHOSEN) });
      if (!same) store.camera.value = undefined;
    } catch (error) {
      store.report(error);
    } finally {
      this.busy.value = false;
    }
  }
}
