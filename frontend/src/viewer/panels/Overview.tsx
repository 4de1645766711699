import { useMemo } from "preact/hooks";
import { Role } from "../document/types";
import { cardOf } from "../graph/cards";
import { ROOT } from "../graph/graph";
import type { Item } from "../graph/wiring";
import { Totals } from "./Cost";
import { Facts, Formula, Link, type Props, Section, Some, Swatch } from "./common";
import { Shape } from "./Values";

/** The inspector while nothing is selected. */
export function Overview({ session }: Props) {
  const { head, graph, host } = session;
  const { folded } = session.navigator;
  const leads = (role: number) => (node: number) => graph.role(node) === role && folded.alike("node", node)[0] === node;
  const [inputs, outputs] = useMemo(() => [Role.input, Role.output].map((role) => graph.nodesWhere(leads(role))), []);
  const port = (node: number) => {
    const item: Item = { what: "node", ids: folded.alike("node", node) };
    return (
      <div class="value" key={node}>
        <Link session={session} item={item}>
          {cardOf(graph, item).title}
        </Link>
        <Shape session={session} value={graph.firstValue[node]} />
      </div>
    );
  };
  return (
    <>
      <header class="heading">
        <h2>{host.name}</h2>
        <p class="muted">{head.format}</p>
      </header>
      <Totals session={session} />
      <Section title="Inputs">
        <Some of={inputs} first={6} show={port} />
      </Section>
      <Section title="Outputs">
        <Some of={outputs} first={6} show={port} />
      </Section>
      {head.contract.length > 0 && <Contract session={session} />}
      <Section title="File">
        <Facts facts={head.facts} />
      </Section>
      <OperatorCounts session={session} groups={[ROOT]} />
    </>
  );
}

export function Contract({ session }: Props) {
  const { contract } = session.head;
  const clause = (text: string) => (
    <p class="clause" key={text}>
      <Formula session={session} text={text} />
    </p>
  );
  return (
    <Section title="Legal sizes">
      {contract.length ? (
        <Some of={contract} first={8} show={clause} />
      ) : (
        <p class="muted">The graph puts no limit on them.</p>
      )}
    </Section>
  );
}

export function OperatorCounts({ session, groups }: Props & { groups: number[] }) {
  const { graph, store } = session;
  const counts = useMemo(() => {
    const inside = new Set(groups);
    for (const [group, parent] of graph.head.groups.parent.entries()) if (inside.has(parent)) inside.add(group);
    const byName = new Map<string, { family: string; total: number }>();
    for (let node = 0; node < graph.size; node++) {
      if (graph.role(node) !== Role.operator || !inside.has(graph.groupOf(node))) continue;
      const { op, family } = graph.kind(node);
      byName.set(op, { family, total: (byName.get(op)?.total ?? 0) + 1 });
    }
    return [...byName].sort(([, a], [, b]) => b.total - a.total);
  }, [groups.join()]);
  return (
    <Section title="Operators">
      <div class="chips">
        <Some
          of={counts}
          first={16}
          show={([op, { family, total }]) => (
            <button type="button" key={op} onClick={() => store.adjust({ query: `op:/^${op.replace(/\W/g, ".")}$/` })}>
              <Swatch family={family} /> {op} <span class="muted">{total.toLocaleString("en")}</span>
            </button>
          )}
        />
      </div>
    </Section>
  );
}
