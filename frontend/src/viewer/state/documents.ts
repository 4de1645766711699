import { effect, signal } from "@preact/signals";
import { folderLoader, Parts } from "../document/loader";
import type { Request } from "../document/types";
import { FONTS, measurer } from "../draw/text";
import type { Host } from "../host";
import { layouter } from "../layout/client";
import { Session } from "./session";
import { Store } from "./store";
import { DEFAULT_VIEW } from "./view";

/** Nodes and groups are known by number, which means nothing in another document. */
const NOTHING_CHOSEN = { open: undefined, selection: undefined, why: undefined };

/** Opens the document that the view asks for: the page's own, or one analysed under other assumptions. */
export class Documents {
  readonly store;
  readonly session = signal<Session | undefined>(undefined);
  private opened?: { key: string; parts: Promise<Parts> };
  private analyses = 0;

  constructor(readonly host: Host) {
    const store = new Store(host.view);
    this.store = store;
    const layOut = layouter(host.layoutScript);
    // Without the font, the system's is measured and drawn instead.
    const font = document.fonts.load(FONTS.title).catch(() => []);
    const tools = font.then(() => ({ measure: measurer(), layOut }));
    const request = store.field("request");
    effect(() => {
      let current = true;
      // From here on the view is about another document, also after Back, which an analysis under way must not undo.
      this.session.peek()?.close();
      this.analyses++;
      store.busy.value = true;
      const opened = Promise.all([this.open(request.value), tools]).then(([parts, ready]) => {
        if (!current) return;
        this.session.value = new Session(parts, store, host, ready, (next) => this.analyse(next));
        store.busy.value = false;
      });
      opened.catch((error) => {
        if (!current) return;
        store.report(error);
        store.busy.value = false;
        // The model as it was uploaded is more use than an empty page.
        if (request.peek()) store.adjust({ ...DEFAULT_VIEW, ...NOTHING_CHOSEN, request: undefined });
      });
      return () => {
        current = false;
      };
    });
  }

  private open(request?: Request): Promise<Parts> {
    const { jobs, load } = this.host;
    const key = JSON.stringify(request ?? null);
    if (this.opened?.key === key) return this.opened.parts;
    const parts =
      request && jobs
        ? jobs.run("symbolic", request).then((job) => Parts.open(folderLoader(job.files_url)))
        : Parts.open(load);
    this.opened = { key, parts };
    parts.catch(() => {
      if (this.opened?.parts === parts) this.opened = undefined;
    });
    return parts;
  }

  /** The view moves on only once the server has taken the request, so a refused one changes nothing. The last wins. */
  private async analyse(request: Request | undefined): Promise<void> {
    const { store } = this;
    store.error.value = "";
    store.busy.value = true;
    const turn = ++this.analyses;
    try {
      const { head } = await this.open(request);
      if (turn !== this.analyses) return;
      const before = this.session.peek()?.head;
      const same = String(before?.nodes.group) === String(head.nodes.group);
      const names = new Set(head.program.symbols.map(({ name }) => name));
      const sizes = Object.fromEntries(Object.entries(store.view.peek().sizes).filter(([name]) => names.has(name)));
      store.go({ request, sizes, why: undefined, ...(same ? {} : NOTHING_CHOSEN) });
      if (!same) store.camera.value = undefined;
    } catch (error) {
      if (turn === this.analyses) store.report(error);
    } finally {
      if (turn === this.analyses) store.busy.value = false;
    }
  }
}
