/** Above the graph, when the model stops: where, why, and the nearest sizes that work. */

import { useEffect, useState } from "preact/hooks";
import { nearestValues } from "../program/nearest";
import { messageOf } from "../program/program";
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

function Nearest({ session: { sizing, head }, failure }: Props & { failure: Failure }) {
  const sizes = sizing.sizes.value;
  const [found, setFound] = useState<{ sizes: typeof sizes; offers: [string, number][] }>();
  useEffect(() => {
    const timer = setTimeout(() => {
      const offers = failure.check.symbols.slice(0, MOST_SYMBOLS).flatMap((symbol) => {
        const { name } = head.program.symbols[symbol];
        const values = sizes.has(name) ? nearestValues(head.program, sizes, symbol) : [];
        return values.flatMap((value): [string, number][] => (value === undefined ? [] : [[name, value]]));
      });
      setFound({ sizes, offers });
    }, REST_MS);
    return () => clearTimeout(timer);
  }, [sizes]);
  if (found?.sizes !== sizes) return null;
  if (!found.offers.length) return <span>No nearby value of one size mends it.</span>;
  return (
    <>
      {found.offers.map(([name, value]) => (
        <button type="button" key={name + value} class="button small" onClick={() => sizing.choose([name], value)}>
          {name} = {value}
        </button>
      ))}
    </>
  );
}
