import { count } from "../format";
import { ACTIONS } from "../state/actions";
import { BUILT_IN, OWN } from "../state/costs";
import { tied } from "../state/requests";
import { Icon, type Props } from "./common";
import { Menu } from "./Menu";
import { SizeControl } from "./SizeControl";

const MOST_CONTROLS = 4;

export function Toolbar({ session }: Props) {
  const { store, head, costs } = session;
  const { numbers, raw, colour } = store.view.value;
  const symbols = session.graph.symbols.leading;
  const inputs = symbols.filter(({ origin }) => origin !== "data");
  const most = inputs.length > MOST_CONTROLS ? MOST_CONTROLS - 1 : MOST_CONTROLS;
  const shown = (symbols.length - inputs.length > 2 ? inputs : symbols).slice(0, most);
  const colours = [...Object.entries(BUILT_IN), ...[...costs.own.value.keys()].map((name) => [OWN + name, name])];
  const showInputs = () => store.adjust({ tab: "inputs" });
  return (
    <section class="toolbar" aria-label="Sizes and view">
      <div class="sizes">
        {shown.map((symbol) => (
          <SizeControl key={symbol.name} session={session} symbol={symbol} leads />
        ))}
        {symbols.length > shown.length && !head.diff && (
          <button type="button" class="link" onClick={showInputs}>
            {count(symbols.length - shown.length, "more size")}
          </button>
        )}
        {head.ties.length > 0 && session.host.jobs && (
          <button
            type="button"
            class="button small"
            title="Give one name to the sizes that are broadcast together"
            onClick={() => session.analyse(tied(head))}
          >
            Tie sizes
          </button>
        )}
        {!symbols.length && <span class="muted">All sizes are fixed.</span>}
        {!symbols.length && session.host.jobs && (
          <button type="button" class="link" onClick={showInputs}>
            Free one
          </button>
        )}
        {inputs.length > 0 && !session.reach.failing.value.nodes.size && !session.sizing.failure.value && (
          <Passed known={!head.problems.some(({ severity }) => severity === "note")} />
        )}
      </div>
      {symbols.length > 0 && (
        <div class="segments">
          <button type="button" aria-pressed={!numbers} onClick={() => store.adjust({ numbers: false })}>
            Formulas
          </button>
          <button type="button" aria-pressed={numbers} onClick={() => store.adjust({ numbers: true })}>
            Numbers
          </button>
        </div>
      )}
      <select
        hidden={!head.cost}
        aria-label="Colour by"
        value={costs.shown.value ? colour : ""}
        onChange={({ currentTarget }) => store.adjust({ colour: currentTarget.value })}
      >
        <option value="">Colour: family</option>
        {colours.map(([value, label]) => (
          <option key={value} value={value}>
            Colour: {label}
          </option>
        ))}
      </select>
      <label class="check" title="Show plumbing and shape arithmetic too">
        <input type="checkbox" checked={raw} onChange={() => ACTIONS.raw.run(session)} /> Raw
      </label>
      <Menu session={session} />
    </section>
  );
}

function Passed({ known }: { known: boolean }) {
  if (!known)
    return (
      <span class="badge" title="Some nodes are not inferred, so they may still fail">
        No known failure
      </span>
    );
  return (
    <span class="badge success" title="The model takes these sizes">
      <Icon name="check" /> Legal
    </span>
  );
}
