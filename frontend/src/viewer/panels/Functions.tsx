/** The call graph, and the links between a call and what it may run. */

import type { ModelFunction } from "../document/types";
import { cardOf } from "../graph/cards";
import { CallGraph } from "./CallGraph";
import { NodeLink, type Props, Section, Some } from "./common";

function FunctionLink({ session, target }: Props & { target: ModelFunction }) {
  return (
    <NodeLink session={session} node={session.graph.host(target.node)}>
      {target.name}
    </NodeLink>
  );
}

function Callers({ session, target }: Props & { target: ModelFunction }) {
  const show = ([caller, call]: [number, number]) => (
    <NodeLink key={call} session={session} node={call}>
      {cardOf(session.graph, { what: "node", ids: [call] }).title}{" "}
      <span class="muted">in {session.head.functions[caller].name}</span>
    </NodeLink>
  );
  return (
    <div class="links callers">
      <Some of={target.callers} first={4} show={show} />
    </div>
  );
}

export function Functions({ session }: Props) {
  const row = (target: ModelFunction) => (
    <div class="value" key={target.name}>
      <FunctionLink session={session} target={target} /> {target.recursive && <span class="badge">recursive</span>}
      <Callers session={session} target={target} />
    </div>
  );
  return (
    <>
      <Section title="Call graph">
        <CallGraph session={session} />
      </Section>
      <Section title="Functions and their callers">
        <Some of={session.head.functions} first={40} show={row} />
      </Section>
    </>
  );
}

/** For the inspector: what the node calls, and who calls the function that it is in. */
export function Calls({ session, node }: Props & { node: number }) {
  const { functions, nodeFunctions } = session.head;
  const targets = functions.filter(({ callers }) => callers.some(([, call]) => call === node));
  const own = functions[nodeFunctions.findLast(([first]) => first <= node)?.[1] ?? 0];
  return (
    <>
      {targets.length > 0 && (
        <Section title="Calls">
          <div class="links">
            <Some
              of={targets}
              show={(target) => <FunctionLink key={target.name} session={session} target={target} />}
            />
          </div>
        </Section>
      )}
      {own?.callers.length > 0 && (
        <Section title={`In ${own.name}, called by`}>
          <Callers session={session} target={own} />
        </Section>
      )}
    </>
  );
}
