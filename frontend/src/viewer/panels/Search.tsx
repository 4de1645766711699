import type { ComponentChildren } from "preact";
import { count } from "../format";
import { cardOf } from "../graph/cards";
import { ACTIONS } from "../state/actions";
import { NodeLink, Progress, type Props, Some, Swatch } from "./common";

/** The search field, over its results or, while it is empty, over its children. */
export function Search({ session, children }: Props & { children: ComponentChildren }) {
  const { store } = session;
  const { query } = store.view.value;
  return (
    <>
      <input
        id="viewer-search"
        type="search"
        aria-label="Search the model"
        placeholder="Search name, op:, shape:, attr:"
        value={query}
        onInput={({ currentTarget }) => store.adjust({ query: currentTarget.value })}
        onKeyDown={({ key, shiftKey }) => key === "Enter" && ACTIONS[shiftKey ? "previous" : "next"].run(session)}
      />
      {query.trim() ? <Results session={session} /> : children}
    </>
  );
}

function Results({ session }: Props) {
  const { graph, hits, navigator } = session;
  const nodes = hits.value.value;
  const selection = navigator.selection.value;
  const row = (node: number, index: number) => {
    const { title, note, caption, family } = cardOf(graph, { what: "node", ids: [node] });
    const group = graph.groupOf(node);
    const opensGroup = index === 0 || graph.groupOf(nodes?.[index - 1] ?? 0) !== group;
    return (
      <div key={node} class="result" aria-current={selection?.what === "node" && selection.ids[0] === node}>
        {opensGroup && <div class="muted place">{graph.path(group) || "top level"}</div>}
        <NodeLink session={session} node={node}>
          <Swatch family={family} /> {title} <span class="muted">{note || caption}</span>
        </NodeLink>
      </div>
    );
  };
  return (
    <section class="results" aria-label="Search results">
      <Progress state={hits.value} doing="Searching" />
      {nodes && <p role="status">{count(nodes.length, "result")}</p>}
      {nodes && <Some of={nodes} first={100} show={row} />}
    </section>
  );
}
