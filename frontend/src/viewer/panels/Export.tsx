import { useState } from "preact/hooks";
import { fetchOk } from "../document/loader";
import { Role } from "../document/types";
import { scaled } from "../format";
import { renamed } from "../state/requests";
import type { Session } from "../state/session";
import { Facts, Progress, type Props, Some, usePromise } from "./common";

const CONTENTS = {
  "": "The model, with its shapes",
  "tensors.csv": "Tensors as CSV",
  "tensors.json": "Tensors as JSON",
  "cost.csv": "Cost as CSV",
  "cost.json": "Cost as JSON",
};

interface Outcome {
  refusal: string;
  rewrites: string[];
  notes: string[];
  dynamic: { tensor: string; shape: string; why: string }[];
  arguments: Record<string, string>;
}

/** The tensors at which the selection begins and ends, by their names in the file. */
async function borders(session: Session): Promise<{ inputs: string[]; outputs: string[] }> {
  const { graph, navigator } = session;
  const item = navigator.selection.peek() ?? { what: "group", ids: [] };
  const [read, made] = [navigator.folded.readBy(item), navigator.folded.madeBy(item)];
  const keys = (values: number[], others: number[]) =>
    Promise.all(
      [...new Set(values)]
        .filter((value) => !others.includes(value) && graph.role(graph.owner[value]) !== Role.marker)
        .map(async (value) => (await session.valueDetails(value)).key),
    );
  return { inputs: await keys(read, made), outputs: await keys(made, read) };
}

async function exported(session: Session, form: FormData) {
  const { head, host, sizing } = session;
  let { request } = head;
  for (const { name, origin } of form.has("pin") ? head.program.symbols : []) {
    const size = sizing.sizes.peek().get(name);
    if (origin === "input" && size !== undefined) request = renamed(request, name, String(size), head.sizes);
  }
  const report = form.get("report");
  const cut = form.has("cut") ? await borders(session) : {};
  const options = report ? { report } : { fold: form.has("fold"), weights: !form.has("weightless"), ...cut };
  const job = await host.jobs?.run("export", request, options);
  const outcome: Partial<Outcome> = await (await fetchOk(`${job?.files_url}result.json`)).json();
  return { downloads: job?.downloads ?? [], ...outcome };
}

export function ExportForm({ session }: Props) {
  const [form, setForm] = useState<FormData>();
  const [report, setReport] = useState("");
  const state = usePromise(() => form && exported(session, form), [form]);
  const sizes = [...session.sizing.sizes.value].map(([name, size]) => `${name} = ${size}`);
  const check = (name: string, label: string, offered: unknown) => (
    <label class="check">
      <input type="checkbox" name={name} disabled={!offered} /> {label}
    </label>
  );
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    setForm(new FormData(event.target as HTMLFormElement));
  };
  const { refusal, rewrites = [], notes = [], dynamic = [], downloads = [] } = state.value ?? {};
  const remarks = [
    ...rewrites,
    ...notes,
    ...dynamic.map(({ tensor, shape, why }) => `${tensor} ${shape} is still dynamic: ${why}`),
  ];
  return (
    <form class="export" onSubmit={submit}>
      <select
        name="report"
        aria-label="What to export"
        value={report}
        onChange={({ currentTarget }) => setReport(currentTarget.value)}
      >
        {Object.entries(CONTENTS).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      {check("pin", `Pin the sizes${sizes.length ? `: ${sizes.slice(0, 6).join(", ")}` : ""}`, sizes.length)}
      {check("fold", "Fold shape arithmetic and decided branches", !report)}
      {check("cut", "Cut out the selection", !report && session.navigator.selection.value)}
      {check("weightless", "Leave out the weights, so that it no longer computes", !report)}
      <button type="submit" class="button primary" disabled={state.busy}>
        Export
      </button>
      <div role="status">
        <Progress state={state} doing="Exporting" />
        {refusal && <p class="notice danger">{refusal}</p>}
        {downloads.map(({ name, size, url }) => (
          <p key={url}>
            <a href={url} download>
              {name}
            </a>{" "}
            <span class="muted">{scaled(size, "B")}</span>
          </p>
        ))}
        <Facts
          facts={Object.entries(state.value?.arguments ?? {}).map(([tool, words]) => [
            tool,
            <code key={tool}>{words}</code>,
          ])}
        />
        <Some of={remarks} first={5} show={(remark) => <p class="muted">{remark}</p>} />
      </div>
    </form>
  );
}
