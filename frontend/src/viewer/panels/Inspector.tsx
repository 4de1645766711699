import { useMemo } from "preact/hooks";
import { Role } from "../document/types";
import { count, percent } from "../format";
import { cardOf } from "../graph/cards";
import { ROOT } from "../graph/graph";
import { groupAround, type Item } from "../graph/wiring";
import { BUILT_IN } from "../state/costs";
import { ChangedFields } from "./Changes";
import {
  Facts,
  Formula,
  Icon,
  Lines,
  Link,
  NodeLink,
  Progress,
  type Props,
  Section,
  Some,
  Swatch,
  usePromise,
} from "./common";
import { Calls } from "./Functions";
import { OperatorCounts, Overview } from "./Overview";
import { ProblemsAt } from "./Problems";
import { Operand, Result, Shape } from "./Values";

const FOLDED: Record<number, string> = {
  [Role.plumbing]: "Plumbing",
  [Role.shape]: "Shape arithmetic",
  [Role.derived]: "Computed from constants",
  [Role.constant]: "Constant",
};

export function Inspector({ session }: Props) {
  const item = session.navigator.selection.value;
  const single = item?.what === "node" && item.ids.length === 1;
  return (
    <>
      <Trail session={session} />
      {!item && <Overview session={session} />}
      {item && <Heading session={session} item={item} />}
      {item && single && <NodeDetails key={item.ids[0]} session={session} node={item.ids[0]} />}
      {item && !single && <GroupDetails key={item.ids[0]} session={session} item={item} />}
    </>
  );
}

function Trail({ session }: Props) {
  const { trail, store } = session;
  if (!store.view.value.why) return null;
  return (
    <section class="trail section" aria-label="Why">
      <h3>
        Why
        <button type="button" class="link" aria-label="Close the path" onClick={() => store.go({ why: undefined })}>
          <Icon name="close" />
        </button>
      </h3>
      <Progress state={trail.value} doing="Tracing" />
      <Lines session={session} lines={trail.value.value?.lines ?? []} />
      <Some
        of={trail.value.value?.steps.filter(({ text }) => text) ?? []}
        show={({ node, text }) => (
          <div class="step">
            <NodeLink session={session} node={node} />
            <Formula session={session} text={text} />
          </div>
        )}
      />
    </section>
  );
}

function Heading({ session, item }: Props & { item: Item }) {
  const { graph } = session;
  const { title, note, caption, family, copies } = cardOf(graph, item);
  const around = groupAround(graph, item);
  return (
    <header class="heading">
      <h2>
        <Swatch family={family} /> {title} {copies > 1 && <span class="badge accent">×{copies}</span>}{" "}
        <span class="muted">{note}</span>
      </h2>
      <p class="muted">{caption}</p>
      {around > ROOT && (
        <Link session={session} item={{ what: "group", ids: [around] }}>
          in {graph.path(around)}
        </Link>
      )}
    </header>
  );
}

function Share({ session: { costs, head }, item }: Props & { item: Item }) {
  if (!head.cost) return null;
  const facts = Object.entries(BUILT_IN).flatMap(([name, label]): [string, string][] => {
    const metric = costs[name as keyof typeof BUILT_IN].value;
    const amount = metric.of(item);
    return amount ? [[label, `${metric.format(amount)} · ${percent(amount / metric.total)}`]] : [];
  });
  return facts.length ? (
    <Section title="Cost at these sizes">
      <Facts facts={facts} />
    </Section>
  ) : null;
}

function GroupDetails({ session, item }: Props & { item: Item }) {
  const { folded } = session.navigator;
  const madeInside = new Set(folded.madeBy(item));
  const inputs = [...new Set(folded.readBy(item))].filter((value) => !madeInside.has(value));
  const outputs = folded.madeBy({ ...item, ids: item.ids.slice(-1) });
  return (
    <>
      {item.ids.length > 1 && (
        <Section title={count(item.ids.length, item.what === "group" ? "block" : "tensor")}>
          {item.what === "node" && <Shape session={session} value={session.graph.firstValue[item.ids[0]]} />}
          <div class="links">
            <Some
              of={item.ids}
              first={6}
              show={(id) => <Link key={id} session={session} item={{ ...item, ids: [id] }} />}
            />
          </div>
        </Section>
      )}
      {item.what === "group" && (
        <>
          <Section title="Inputs">
            <Some of={inputs} first={6} show={(value) => <Operand key={value} session={session} value={value} />} />
          </Section>
          <Section title="Outputs">
            <Some of={outputs} first={6} show={(value) => <Result key={value} session={session} value={value} />} />
          </Section>
          <Share session={session} item={item} />
          <OperatorCounts session={session} groups={item.ids} />
        </>
      )}
    </>
  );
}

function NodeDetails({ session, node }: Props & { node: number }) {
  const { graph, parts, navigator } = session;
  const loading = usePromise(() => parts.details(node), [node]);
  const isFoldedHere = (other: number) => graph.role(other) === Role.shape && graph.host(other) === node;
  const folded = useMemo(() => graph.nodesWhere(isFoldedHere), [node]);
  const details = loading.value;
  if (!details) return <Progress state={loading} doing="Loading" />;
  const where = Object.entries({ Name: details.name, Scope: details.scope }).filter(([, text]) => text);
  const outputs = navigator.folded.outputsOf(node);
  return (
    <>
      {graph.isFolded(node) && (
        <p class="notice">
          {FOLDED[graph.role(node)]}, folded into <NodeLink session={session} node={graph.host(node)} />
        </p>
      )}
      <ProblemsAt session={session} node={node} />
      <ChangedFields session={session} node={node} />
      <Calls session={session} node={node} />
      {details.attributes.length > 0 && (
        <Section title="Attributes">
          <Facts facts={details.attributes} />
        </Section>
      )}
      {details.operands.length > 0 && (
        <Section title="Inputs">
          <Some of={details.operands} show={(value) => <Operand session={session} value={value} />} />
        </Section>
      )}
      {outputs.length > 0 && (
        <Section title="Outputs">
          <Some of={outputs} show={(value) => <Result key={value} session={session} value={value} />} />
        </Section>
      )}
      <Share session={session} item={{ what: "node", ids: [node] }} />
      {folded.length > 0 && (
        <Section title="Shape arithmetic folded here">
          <div class="links">
            <Some of={folded} first={4} show={(other) => <NodeLink key={other} session={session} node={other} />} />
          </div>
        </Section>
      )}
      {where.length > 0 && (
        <Section title="In the file">
          <Facts facts={where} />
        </Section>
      )}
    </>
  );
}
