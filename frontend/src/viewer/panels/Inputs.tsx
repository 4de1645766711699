/** What if: the inputs' dimensions and values, which take a new analysis, and every size, which does not. */

import { useState } from "preact/hooks";
import type { ModelInput, Request } from "../document/types";
import { cardOf } from "../graph/cards";
import { NEEDS_SERVER } from "../host";
import { nameForFreed, renamed, tied, withShapes } from "../state/requests";
import { NodeLink, type Props, Section, Some } from "./common";
import { Contract } from "./Overview";
import { SizeControl } from "./SizeControl";

export function Inputs({ session }: Props) {
  const { head, host, store } = session;
  const symbols = session.graph.symbols.settable;
  const stacks = Map.groupBy(head.inputs, ({ node }) => session.navigator.folded.alike("node", node)[0]);
  const assume = (text: string) =>
    session.analyse({ ...head.request, assume: text.split(";").filter((fact) => fact.trim()) });
  return (
    <>
      {/* An edit made during an analysis would start from the request before it, and so undo it. */}
      <fieldset disabled={!host.jobs || store.busy.value} title={host.jobs ? undefined : NEEDS_SERVER}>
        {host.presets.length > 0 && (
          <Section title="Presets">
            <div class="buttons">
              {host.presets.map(({ name, request }) => (
                <button type="button" key={name} class="button small" onClick={() => session.analyse(request)}>
                  {name}
                </button>
              ))}
            </div>
          </Section>
        )}
        <Section title="Inputs">
          <p class="muted">
            Type a name to free or name a dimension, the same name twice to tie two, or a number to fix one.
          </p>
          <Some
            of={[...stacks]}
            show={([node, inputs]) => <InputEditor key={node} session={session} inputs={inputs} />}
          />
          {head.ties.length > 0 && (
            <p class="notice accent">
              Used together:{" "}
              {head.ties.map((names) => names.slice(0, 4).join(", ") + (names.length > 4 ? ", …" : "")).join("; ")}{" "}
              <button type="button" class="button small" onClick={() => session.analyse(tied(head))}>
                Tie them
              </button>
            </p>
          )}
          <label class="field">
            Assume
            <input
              placeholder="h <= 1024; w == h"
              defaultValue={head.request.assume?.join("; ")}
              onChange={({ currentTarget }) => assume(currentTarget.value)}
            />
          </label>
          <div class="buttons">
            {store.view.value.request && (
              <button type="button" class="button small" onClick={() => session.analyse(undefined)}>
                Reset
              </button>
            )}
            {store.view.value.request && host.saveNamesUrl && <Keep session={session} url={host.saveNamesUrl} />}
          </div>
        </Section>
      </fieldset>
      <Contract session={session} />
      {symbols.length > 0 && (
        <Section title="Sizes">
          <Some
            of={symbols}
            show={(symbol) => (
              <div key={symbol.name} class="size-row">
                <SizeControl session={session} symbol={symbol} />
                {symbol.origin === "data" && (
                  <label class="field muted">
                    Depends on the data. Call it
                    <input
                      disabled={!host.jobs}
                      onChange={({ currentTarget }) =>
                        session.analyse(renamed(head.request, symbol.name, currentTarget.value, head.sizes))
                      }
                    />
                  </label>
                )}
              </div>
            )}
          />
        </Section>
      )}
    </>
  );
}

function Keep({ session: { host, head, store }, url }: Props & { url: string }) {
  const [kept, setKept] = useState(false);
  const keep = () => host.jobs?.send("PATCH", url, { request: head.request }).then(() => setKept(true), store.report);
  return (
    <button type="button" class="button small" disabled={kept} onClick={keep}>
      {kept ? "Kept" : "Keep for the team"}
    </button>
  );
}

/** One input, or a stack of inputs that all take the same shape. */
function InputEditor({ session, inputs }: Props & { inputs: ModelInput[] }) {
  const { head, graph } = session;
  const [{ node, name, control, sizes }] = inputs;
  const { dtype, text } = graph.type(graph.firstValue[node]);
  const reshape = (shape: string) => session.analyse(withShapes(head.request, inputs, shape));
  const set = (axis: number, size: string) => {
    const old = sizes?.[axis] ?? "";
    // A symbol that several inputs share stays shared.
    if (head.sizes.includes(old) && size.trim()) return session.analyse(renamed(head.request, old, size, head.sizes));
    return reshape(sizes?.with(axis, size.trim() || "?").join(",") ?? "");
  };
  const free = (axis: number, size: number) => {
    const symbol = nameForFreed(head, sizes ?? [], axis);
    session.store.adjust({ sizes: { [symbol]: size, ...session.store.view.peek().sizes } });
    return reshape(sizes?.with(axis, symbol).join(",") ?? "");
  };
  const fix = (value: string): Promise<void> => {
    const { [name]: _, ...others } = head.request.values ?? {};
    const request: Request = { ...head.request, values: value.trim() ? { ...others, [name]: value } : others };
    return session.analyse(request);
  };
  const dimension = (size: string, axis: number) => (
    <div key={axis}>
      <input
        aria-label={`${name} axis ${axis}`}
        defaultValue={size}
        size={Math.max(size.length, 3)}
        onChange={({ currentTarget }) => set(axis, currentTarget.value)}
      />
      {/^\d+$/.test(size) && (
        <button
          type="button"
          class="link"
          aria-label={`Free ${name} axis ${axis}`}
          onClick={() => free(axis, Number(size))}
        >
          free
        </button>
      )}
    </div>
  );
  const given = head.request.values?.[name] ?? "";
  return (
    <div class="value">
      <NodeLink session={session} node={node}>
        {cardOf(graph, { what: "node", ids: inputs.map((input) => input.node) }).title}{" "}
        <span class="muted">{dtype ?? text}</span>
      </NodeLink>
      <div class="dimensions">
        {sizes?.map(dimension)}
        {!sizes && text === undefined && (
          <input
            aria-label={`${name} shape`}
            placeholder="2,3,h,w"
            onChange={({ currentTarget }) => reshape(currentTarget.value)}
          />
        )}
      </div>
      {control === "bool" && (
        <select aria-label={`${name} value`} value={given} onChange={({ currentTarget }) => fix(currentTarget.value)}>
          <option value="">any value</option>
          <option>true</option>
          <option>false</option>
        </select>
      )}
      {control === "int" && (
        <input
          aria-label={`${name} value`}
          placeholder="any value"
          defaultValue={given}
          onChange={({ currentTarget }) => fix(currentTarget.value)}
        />
      )}
    </div>
  );
}
