import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Scene } from "../graph/scene";
import { download, htmlFile, pngFile, svgFile } from "../save/files";
import { ACTIONS, type Action } from "../state/actions";
import type { Session } from "../state/session";
import { Facts, Icon, type Props } from "./common";
import { ExportForm } from "./Export";

export function Menu({ session }: Props) {
  const { host, store, navigator } = session;
  const [dialog, setDialog] = useState("");
  const save = (make: (session: Session, scene: Scene) => Promise<Blob>, suffix: string) => async () => {
    const scene = navigator.scene.peek();
    if (scene) download(await make(session, scene), `${host.name}.${suffix}`);
  };
  const entries: [label: string, run: () => unknown, enabled: unknown][] = [
    ["Save as SVG", save(svgFile, "svg"), true],
    ["Save as PNG", save(pngFile, "png"), true],
    ["Save as one HTML file", save(htmlFile, "html"), host.asset],
    ["Export…", () => setDialog("Export"), host.jobs && host.mayExport],
    ["Keys", () => setDialog("Keys"), true],
  ];
  const keys = Object.values<Action>(ACTIONS).map(
    ({ label, keys: [key] }) => [key.replace("Arrow", ""), label] as const,
  );
  return (
    <>
      <button type="button" class="button small" popovertarget="viewer-menu">
        Save or export <Icon name="down" />
      </button>
      <div
        id="viewer-menu"
        class="menu floating"
        popover="auto"
        onBeforeToggle={({ currentTarget }) => hangBelowButton(currentTarget)}
      >
        {entries.map(([label, run, enabled]) => (
          <button
            type="button"
            key={label}
            popovertarget="viewer-menu"
            disabled={!enabled}
            onClick={() => Promise.resolve(run()).catch(store.report)}
          >
            {label}
          </button>
        ))}
      </div>
      {dialog && (
        <Dialog title={dialog} onClose={() => setDialog("")}>
          {dialog === "Export" ? (
            <ExportForm session={session} />
          ) : (
            <Facts facts={[...keys, ["Ctrl + wheel", "Zoom at the pointer"]]} />
          )}
        </Dialog>
      )}
    </>
  );
}

function hangBelowButton(menu: HTMLElement): void {
  const { bottom, right } = (menu.previousElementSibling as Element).getBoundingClientRect();
  Object.assign(menu.style, { top: `${bottom + 4}px`, right: `${innerWidth - right}px` });
}

function Dialog({ title, onClose, children }: { title: string; onClose(): void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} class="floating" aria-label={title} onClose={onClose}>
      <header>
        <h2>{title}</h2>
        <button type="button" class="link" aria-label="Close" onClick={onClose}>
          <Icon name="close" />
        </button>
      </header>
      {children}
    </dialog>
  );
}
