import type { Diff } from "../document/types";
import { ACTIONS } from "../state/actions";
import { SIGNS } from "../state/look";
import { Icon, NodeLink, type Props, Section, Some } from "./common";

/** What changed, the interface first, since that is what breaks callers. */
export function Changes({ session }: Props) {
  const { head, navigator } = session;
  if (!head.diff) return null;
  const { summary, breaking, sections, changes, notes } = head.diff;
  const selection = navigator.selection.value;
  const selected = selection?.what === "node" ? selection.ids[0] : -1;
  const leading = sections.filter(({ title }) => title === "Breaking changes" || title === "Interface");
  const change = ({ status, text, where, nodes }: Diff["changes"][number]) => (
    <div class="change" key={text + where} aria-current={nodes.includes(selected)}>
      <span class={`badge ${SIGNS[status]?.colour}`} role="img" aria-label={status}>
        {SIGNS[status]?.text}
      </span>
      <div>
        {nodes.length ? (
          <NodeLink session={session} node={nodes[0]}>
            {text}
          </NodeLink>
        ) : (
          text
        )}
        <div class="muted">{where}</div>
        {nodes.includes(selected) && <Fields fields={head.diff?.fields[selected]} />}
      </div>
    </div>
  );
  return (
    <>
      <p class={`notice ${breaking ? "danger" : "success"}`}>{summary}</p>
      {leading.map(summarySection)}
      {changes.length > 0 && (
        <Section title="Nodes">
          <div class="buttons">
            <button type="button" class="button small" onClick={() => ACTIONS.previous.run(session)}>
              <Icon name="up" /> Previous change
            </button>
            <button type="button" class="button small" onClick={() => ACTIONS.next.run(session)}>
              <Icon name="down" /> Next change
            </button>
          </div>
          <Some of={changes} first={30} show={change} />
        </Section>
      )}
      {sections.filter((section) => !leading.includes(section)).map(summarySection)}
      {notes.map((note) => (
        <p class="notice" key={note}>
          {note}
        </p>
      ))}
    </>
  );
}

function summarySection({ title, rows }: Diff["sections"][number]) {
  const row = ([first, ...rest]: string[]) => (
    <p class="finding">
      <span class="name">{first}</span> {rest.filter(Boolean).join(" · ")}
    </p>
  );
  return (
    <Section key={title} title={title}>
      <Some of={rows} first={8} show={row} />
    </Section>
  );
}

function Fields({ fields }: { fields?: Diff["fields"][number] }) {
  if (!fields?.length) return null;
  return (
    <table class="table fields">
      <thead>
        <tr>
          <th>What</th>
          <th>Before</th>
          <th>After</th>
        </tr>
      </thead>
      <tbody>
        {fields.map(([field, before, after]) => (
          <tr key={field}>
            <td class="muted">{field}</td>
            <td>{before}</td>
            <td>{after}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

const HEADINGS = { added: "Added", removed: "Removed", changed: "Changed", affected: "Follows from another change" };

export function ChangedFields({ session: { head }, node }: Props & { node: number }) {
  const status = head.diff?.status[node];
  if (!status) return null;
  return (
    <>
      <p class={`notice ${SIGNS[status]?.colour ?? ""}`}>{HEADINGS[status]}</p>
      <Fields fields={head.diff?.fields[node]} />
    </>
  );
}
