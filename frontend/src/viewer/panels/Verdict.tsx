/** Above the graph, when the model stops: where, why, and the nearest sizes that work. */

import { useEffect, useState } from "preact/hooks";
import { alone, type Move, nearestValues } from "../program/nearest";
import { messageOf, type Sizes } from "../program/program";
import type { Failure } from "../state/sizing";
import { NodeLink, type Props } from "./common";

const MOST_SYMBOLS = 4;
/** The search waits for the slider to rest, so that dragging stays smooth. */
const REST_MS = 120;

export function Verdict({ session }: Props) {
  const { sizing, head, store, host } = session;
  const problem = head.problems.find(({ severity }) => severity === "error");
  const failure = sizing.failure.value ?? (problem ? undefined : sizing.warning.value);
  if (!problem && !failure) return null;
  const warns = failure?.check.warning;
  const node = failure?.node ?? problem?.node ?? -1;
  const explain = () => session.navigator.reveal({ what: "node", ids: [node] }, { why: "failure", tab: "details" });
  return (
    <div class={`verdict notice ${warns ? "warning" : "danger"}`} role="status">
      <p>
        <strong>{warns ? "Warning" : "Fails"}</strong> {node >= 0 && "at "}
        <NodeLink session={session} node={node} />:{" "}
        {failure ? messageOf(failure.check, sizing.results.value) : problem?.message}
      </p>
      <div class="remedies">
        {failure && !warns && <Nearest session={session} failure={failure} />}
        {!warns &&
          node >= 0 &&
          store.view.value.why !== "failure" &&
          (host.jobs || (!failure && problem?.explanation)) && (
            <button type="button" class="button small" onClick={explain}>
              Why?
            </button>
          )}
      </div>
    </div>
  );
}

function Nearest({ session: { sizing, head, graph }, failure }: Props & { failure: Failure }) {
  const sizes = sizing.sizes.value;
  const [found, setFound] = useState<{ sizes: typeof sizes; offers: [label: string, sizes: Sizes][] }>();
  useEffect(() => {
    const timer = setTimeout(() => {
      const { program } = head;
      const offersBy = (moveOf: (name: string) => Move | undefined) =>
        failure.check.symbols.slice(0, MOST_SYMBOLS).flatMap((symbol) => {
          const { name } = program.symbols[symbol];
          const move = sizes.has(name) && moveOf(name);
          if (!move) return [];
          const values = nearestValues(program, sizes, symbol, move).filter((value) => value !== undefined);
          return values.map((value): [string, Sizes] => [`${name} = ${value}`, move(value)]);
        });
      const leads = (name: string) => graph.symbols.leading.some((each) => each.name === name);
      const single = offersBy(alone);
      setFound({
        sizes,
        offers: single.length ? single : offersBy((name) => (leads(name) ? sizing.leader(name) : undefined)),
      });
    }, REST_MS);
    return () => clearTimeout(timer);
  }, [sizes]);
  if (found?.sizes !== sizes) return null;
  if (!found.offers.length) return <span>No nearby value of one size mends it.</span>;
  return (
    <>
      {found.offers.map(([label, moved]) => (
        <button type="button" key={label} class="button small" onClick={() => sizing.choose(moved)}>
          {label}
        </button>
      ))}
    </>
  );
}
