import type { ComponentType } from "preact";
import { Changes } from "./Changes";
import { Cost } from "./Cost";
import type { Props } from "./common";
import { Functions } from "./Functions";
import { Inputs } from "./Inputs";
import { Inspector } from "./Inspector";
import { Problems } from "./Problems";

export function SidePanel({ session }: Props) {
  const { head, store } = session;
  const problems = head.problems.length + session.reach.failures.value.length;
  const all: [id: string, label: string, panel: ComponentType<Props>, offered: unknown][] = [
    ["changes", "Changes", Changes, head.diff],
    ["details", "Details", Inspector, true],
    ["inputs", "Inputs", Inputs, !head.diff],
    ["cost", "Cost", Cost, head.cost],
    ["functions", "Calls", Functions, head.functions.length > 1],
    ["problems", "Problems", Problems, problems],
  ];
  const tabs = all.filter((tab) => tab[3]);
  const [current, , Panel] = tabs.find(([id]) => id === store.view.value.tab) ?? tabs[0];
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const next = step && tabs.at((tabs.findIndex(([id]) => id === current) + step) % tabs.length);
    if (!next) return;
    store.adjust({ tab: next[0] });
    document.getElementById(`tab-${next[0]}`)?.focus();
  };
  return (
    <>
      <div role="tablist" onKeyDown={onKeyDown}>
        {tabs.map(([id, label]) => (
          <button
            type="button"
            key={id}
            id={`tab-${id}`}
            role="tab"
            aria-selected={id === current}
            tabIndex={id === current ? 0 : -1}
            onClick={() => store.adjust({ tab: id })}
          >
            {label} {id === "problems" && <span class="tally">{problems}</span>}
          </button>
        ))}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div role="tabpanel" aria-labelledby={`tab-${current}`} tabIndex={0}>
        <Panel session={session} />
      </div>
    </>
  );
}
