import { useLayoutEffect } from "preact/hooks";
import { handleKey } from "../state/actions";
import type { Documents } from "../state/documents";
import { Icon, type Props } from "./common";
import { Outline } from "./Outline";
import { Search } from "./Search";
import { SidePanel } from "./SidePanel";
import { Stage } from "./Stage";
import { Toolbar } from "./Toolbar";

export function App({ documents: { session, store } }: { documents: Documents }) {
  const dismiss = () => {
    store.error.value = "";
  };
  return (
    <>
      {session.value && <Workspace key={session.value} session={session.value} />}
      <div class="messages" role="status">
        {store.busy.value && !store.error.value && (
          <p class="notice accent">{session.value ? "Analysing…" : "Opening…"}</p>
        )}
        {store.error.value && (
          <p class="notice danger">
            {store.error.value}
            <button type="button" class="link" aria-label="Dismiss" onClick={dismiss}>
              <Icon name="close" />
            </button>
          </p>
        )}
      </div>
    </>
  );
}

function Workspace({ session }: Props) {
  // `useEffect` would lose the keys that are pressed before the next frame.
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => handleKey(session, event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, [session]);
  // The graph does not wait for the panels beside it, which follow in the next frame.
  const panels = session.store.drawn.value || session.store.error.value;
  return (
    <div class="workspace" data-settled={session.settled}>
      <Toolbar session={session} />
      <section class="finder" aria-label="Outline and search">
        {panels && (
          <Search session={session}>
            <Outline session={session} />
          </Search>
        )}
      </section>
      <Stage session={session} />
      <section class="side" aria-label="Inspector">
        {panels && <SidePanel session={session} />}
      </section>
    </div>
  );
}
