import { useState } from "preact/hooks";
import { count } from "../format";
import { namesOf, readOwnData, textOf } from "../own/data";
import { OWN } from "../state/costs";
import { type Props, Section } from "./common";

export function OwnDataField({ session: { graph, parts, costs, store } }: Props) {
  const [outcome, setOutcome] = useState<{ text: string; tone: string }>();
  const read = async (file: File) => {
    const names = namesOf(graph, await parts.allDetails());
    const { columns, matched, unmatched, withUnits } = readOwnData(await textOf(file), names);
    costs.own.value = columns;
    store.adjust({ colour: OWN + [...columns.keys()][0] });
    const rest = unmatched.length ? ` ${count(unmatched.length, "row")} named no node, such as “${unmatched[0]}”.` : "";
    const units = withUnits.length
      ? ` Left out ${withUnits.join(", ")}: put units in the header, not in the cells.`
      : "";
    return {
      text: `Read ${[...columns.keys()].join(", ")} for ${count(matched, "node")}.${rest}${units}`,
      tone: rest || units ? "warning" : "success",
    };
  };
  const onChange = ({ currentTarget: field }: { currentTarget: HTMLInputElement }) => {
    const [file] = field.files ?? [];
    if (file) read(file).then(setOutcome, (error: Error) => setOutcome({ text: error.message, tone: "danger" }));
    field.value = "";
  };
  return (
    <Section title="Your own numbers">
      <label class="field muted">
        A CSV or JSON file with a node's name and its numbers, such as latency, in each row. It stays in this browser.
        <input type="file" accept=".csv,.tsv,.txt,.json" onChange={onChange} />
      </label>
      <div role="status">{outcome && <p class={`notice ${outcome.tone}`}>{outcome.text}</p>}</div>
    </Section>
  );
}
