import { useMemo, useState } from "preact/hooks";
import { scaled } from "../format";
import { cardOf } from "../graph/cards";
import { ROOT } from "../graph/graph";
import type { Item } from "../graph/wiring";
import { NEEDS_SERVER } from "../host";
import { run, slice } from "../program/program";
import { amountOf, BUILT_IN } from "../state/costs";
import { Facts, Progress, type Props, Section, usePromise } from "./common";
import { Layers } from "./Layers";
import { OwnDataField } from "./OwnData";
import { Plot } from "./Plot";
import { sliderRange } from "./SizeControl";

const SAMPLES = 128;

export function Totals({ session: { head, graph, costs } }: Props) {
  if (!head.cost) return null;
  const facts: [string, string][] = [
    ["Operators", graph.operators[ROOT].toLocaleString("en")],
    ["Parameters", scaled(costs.parameters.value.total)],
    [head.cost.gaps.length ? "FLOPs, partial" : "FLOPs", scaled(costs.flops.value.total)],
  ];
  return (
    <div class="totals">
      <Facts facts={facts} />
    </div>
  );
}

export function Cost({ session }: Props) {
  const { cost } = session.head;
  return (
    <>
      <Totals session={session} />
      {cost?.gaps.length ? <p class="notice warning">The totals are partial: {cost.gaps.join("; ")}.</p> : null}
      <AgainstSize session={session} />
      <LiveMemory session={session} />
      <Layers session={session} />
      <OwnDataField session={session} />
      <details class="section muted">
        <summary>How it is counted</summary>
        {cost?.convention}
      </details>
    </>
  );
}

function AgainstSize({ session: { head, graph, sizing } }: Props) {
  const symbols = graph.symbols.leading;
  // The first size is usually the batch, whose curve is a line.
  const [, second = symbols[0]] = symbols.filter(({ origin }) => origin !== "data");
  const [name, setName] = useState(second?.name);
  const [metric, setMetric] = useState<"flops" | "memory">("flops");
  const symbol = symbols.find((each) => each.name === name);
  const step = head.cost?.total[metric === "flops" ? 1 : 2] ?? 0;
  const steps = useMemo(() => slice(head.program, [step]), [step]);
  const sizes = sizing.sizes.value;
  const moved = useMemo(() => sizing.leader(name), [name]);
  const varied = moved(sizes.get(name) ?? 0);
  // Sliding the plotted size leaves the curve as it is.
  const others = [...sizes].filter(([other]) => !varied.has(other)).join();
  const known = useMemo(() => new Map<number, number | undefined>(), [step, name, others]);
  if (!symbol) return null;

  const amountAt = (value: number) => {
    if (!known.has(value)) {
      const tried = new Map([...sizes, ...moved(value)]);
      known.set(value, amountOf(run(head.program, tried, steps)[step]));
    }
    return known.get(value);
  };
  const present = sizes.get(name) ?? 0;
  const { min, max } = sliderRange(symbol, sizing.start.get(name) ?? 128, present);
  const stride = Math.ceil((max - min + 1) / SAMPLES / symbol.divisor) * symbol.divisor;
  const first = min + (Math.max(present - min, 0) % stride);
  const values = Array.from({ length: Math.floor((max - first) / stride) + 1 }, (_, index) => first + index * stride);
  const amounts = values.map(amountAt);
  return (
    <Section title="Cost against a size">
      <div class="buttons">
        <select
          aria-label="Plotted cost"
          value={metric}
          onChange={({ currentTarget }) => setMetric(currentTarget.value as typeof metric)}
        >
          <option value="flops">{BUILT_IN.flops}</option>
          <option value="memory">{BUILT_IN.memory}</option>
        </select>
        <select aria-label="Plotted size" value={name} onChange={({ currentTarget }) => setName(currentTarget.value)}>
          {symbols.map((each) => (
            <option key={each.name}>{each.name}</option>
          ))}
        </select>
      </div>
      {amounts.some((amount) => amount !== undefined) ? (
        <Plot
          label={`${BUILT_IN[metric]} against ${name}`}
          length={amounts.length}
          amount={(index) => amounts[index] ?? 0}
          marked={Math.max(values.indexOf(present), 0)}
          describe={(index) =>
            `${scaled(amounts[index] ?? 0, metric === "flops" ? "FLOP" : "B")} at ${name} = ${values[index]}`
          }
          ends={[String(values[0]), String(values.at(-1))]}
          onPick={(index) => sizing.choose(moved(values[index]))}
        />
      ) : (
        <p class="muted">Set the sizes that depend on the data first, under Inputs.</p>
      )}
    </Section>
  );
}

function LiveMemory({ session }: Props) {
  const { graph, navigator, sizing, host } = session;
  const load = () => host.jobs && Promise.all([session.liveMemory(), session.parts.mainNodes()]);
  const state = usePromise(load, []);
  if (!state.value) {
    return (
      <Section title="Live memory">
        {host.jobs ? <Progress state={state} doing="Following the tensors" /> : <p class="muted">{NEEDS_SERVER}</p>}
      </Section>
    );
  }
  const [memory, nodes] = state.value;
  const results = run(memory.program, sizing.sizes.value);
  const amounts = Float64Array.from(results, (result) => amountOf(result) ?? 0);
  const bytes = (step: number) => amounts[step];
  const { live } = memory;
  const itemAt = (index: number): Item => ({ what: "node", ids: [nodes[index]] });
  const parts = {
    Weights: bytes(memory.weights),
    Inputs: bytes(memory.inputs),
    Outputs: bytes(memory.outputs),
    "Peak temporaries": memory.peaks.reduce((most, step) => Math.max(most, bytes(step)), 0),
  };
  return (
    <Section title="Live memory">
      {live.length > 1 && (
        <Plot
          label="Live memory along the graph"
          length={live.length}
          keys={live}
          amount={(index) => amounts[live[index]]}
          describe={(index) => `${scaled(bytes(live[index]), "B")} at ${cardOf(graph, itemAt(index)).title}`}
          ends={["first node", "last node"]}
          onPick={(index) => navigator.reveal(itemAt(index))}
        />
      )}
      <Facts facts={Object.entries(parts).map(([name, amount]) => [name, scaled(amount, "B")])} />
      {memory.cache && (
        <Facts
          facts={[
            ["Cache", `${bytes(memory.cache.perToken).toLocaleString("en")} bytes a token`],
            ["Cache, shared", scaled(bytes(memory.cache.shared), "B")],
            ["Cache, unshared", scaled(bytes(memory.cache.unshared), "B")],
          ]}
        />
      )}
      {results.includes(undefined) && <p class="muted">Tensors whose sizes depend on the data are left out.</p>}
    </Section>
  );
}
