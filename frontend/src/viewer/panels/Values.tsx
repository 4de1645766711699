/** Tensors and other values in the inspector. */

import { useMemo, useState } from "preact/hooks";
import { Role, type ValueDetails, type WeightStatistics } from "../document/types";
import { significant } from "../format";
import { bracketed, dimText, FORMULAS } from "../graph/shapes";
import { Facts, Formula, NodeLink, Progress, type Props, Some, usePromise } from "./common";

type ValueProps = Props & { value: number };

/** In formulas, and below that at the present sizes. Each size is a button that asks where it comes from. */
export function Shape({ session, value }: ValueProps) {
  const { head, graph, store, host, sizing } = session;
  const { dtype, dims, layout, text } = graph.type(value);
  const results = sizing.results.value;
  const formulas = dims?.map((dim) => bracketed(dimText(head, dim, FORMULAS))) ?? [];
  const atSizes = session.reach.numbersFor.value([value], (step) => results[step]);
  const numbers = dims?.map((dim) => bracketed(dimText(head, dim, atSizes))).join(" × ");
  // The formulas are simplified for legal sizes, so at others they need not give these numbers.
  const relation = sizing.failure.value ? "at these sizes," : "=";
  const size = (formula: string, axis: number) => (
    <button
      type="button"
      class="size"
      disabled={!host.jobs}
      title={host.jobs && "Where does this size come from?"}
      onClick={() => store.go({ why: [value, axis], tab: "details" })}
    >
      <Formula session={session} text={formula} />
    </button>
  );
  return (
    <div class="shape">
      <span class="muted">{dtype} </span>
      {text ??
        (dims
          ? formulas.map((formula, axis) => [axis > 0 && <span class="muted"> × </span>, size(formula, axis)])
          : "unknown shape")}
      {text === undefined && dims?.length === 0 && "scalar"}
      {layout && <span class="muted"> {layout}</span>}
      {dims && numbers !== formulas.join(" × ") && (
        <div class="muted">
          {relation} {numbers}
        </div>
      )}
    </div>
  );
}

function Notes({ details }: { details?: ValueDetails }) {
  const { contents, stored, differs, quantisation } = details ?? {};
  return (
    <>
      {contents && <div class="contents">{contents}</div>}
      {quantisation && <div class="muted">{quantisation}</div>}
      {stored && (
        <div class={differs ? "differs" : "muted"}>
          {differs ? "The file says otherwise" : "In the file"}: {stored}
        </div>
      )}
    </>
  );
}

export function Operand({ session, value }: ValueProps) {
  const { graph, navigator } = session;
  const details = usePromise(() => session.valueDetails(value), [value]).value;
  const producer = navigator.folded.producer[value];
  const constant = graph.role(producer) === Role.constant;
  const literal = constant && graph.kind(producer).op !== "Weight" && details?.contents;
  if (literal)
    return (
      <div class="value">
        <span class="muted">constant</span> <span class="contents">{literal}</span>
      </div>
    );
  return (
    <div class="value">
      {constant ? (
        <span class="name">{details?.label ?? details?.key}</span>
      ) : (
        <NodeLink session={session} node={producer} />
      )}
      <Shape session={session} value={value} />
      <Notes details={details && { ...details, stored: undefined }} />
      {constant && details && <Statistics session={session} value={value} name={details.key} />}
    </div>
  );
}

export function Result({ session, value }: ValueProps) {
  const { graph, navigator, parts } = session;
  const details = usePromise(() => session.valueDetails(value), [value]).value;
  const drawn = useMemo(() => navigator.folded.consumersOf(value), [value]);
  const wantsRaw = navigator.scene.value?.wiring.isRaw || !drawn.length;
  const raw = usePromise(() => (wantsRaw ? parts.rawInputs() : undefined), [wantsRaw]).value;
  const consumers = useMemo(() => raw && graph.nodesWhere((node) => raw[node].includes(value)), [raw, value]) ?? drawn;
  return (
    <div class="value">
      <span class="name">{details?.label ?? details?.key}</span>
      <Shape session={session} value={value} />
      <Notes details={details} />
      {graph.role(graph.owner[value]) === Role.constant && details && (
        <Statistics session={session} value={value} name={details.key} />
      )}
      <div class="links consumers">
        <Some of={consumers} first={4} show={(node) => <NodeLink key={node} session={session} node={node} />} />
      </div>
    </div>
  );
}

function Statistics({ session, value, name }: ValueProps & { name: string }) {
  const [asked, setAsked] = useState(false);
  const state = usePromise(() => (asked ? session.ask<WeightStatistics>({ ask: "weight", name }) : undefined), [asked]);
  if (!session.graph.type(value).dims?.length) return null;
  if (!asked) {
    return (
      <button type="button" class="link" disabled={!session.host.jobs} onClick={() => setAsked(true)}>
        Statistics
      </button>
    );
  }
  if (!state.value) return <Progress state={state} doing="Reading the weight" />;
  const { figures, histogram } = state.value;
  return (
    <>
      {histogram && <Histogram {...histogram} />}
      <Facts facts={figures} />
    </>
  );
}

function Histogram({ edges, counts }: { edges: number[]; counts: number[] }) {
  const most = Math.max(...counts);
  return (
    <figure class="histogram">
      <svg
        viewBox={`0 0 ${counts.length} 1`}
        preserveAspectRatio="none"
        role="img"
        aria-label="Histogram of the values"
      >
        {counts.map((total, bin) => {
          const height = total && Math.max(total / most, 0.02);
          return (
            <rect key={edges[bin]} x={bin + 0.08} width={0.84} y={1 - height} height={height}>
              <title>{`${significant(edges[bin])} to ${significant(edges[bin + 1])}: ${total}`}</title>
            </rect>
          );
        })}
      </svg>
      <figcaption>
        <span>{significant(edges[0])}</span>
        <span>{significant(edges[counts.length])}</span>
      </figcaption>
    </figure>
  );
}
