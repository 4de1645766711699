import { useMemo, useState } from "preact/hooks";
import { Role } from "../document/types";
import { scaled } from "../format";
import type { Item } from "../graph/wiring";
import { type Metric, OWN } from "../state/costs";
import { Link, type Props, Section } from "./common";

const ROWS = 15;

/** A table of the operators, or of the groups that hold operators directly, sorted by the column that was clicked. */
export function Layers({ session }: Props) {
  const { graph, costs, store } = session;
  const [what, setWhat] = useState<Item["what"]>("node");
  const [order, setOrder] = useState({ column: "FLOPs", descending: true });
  const [limit, setLimit] = useState(ROWS);
  const ids = useMemo(() => {
    const operators = graph.nodesWhere((node) => graph.role(node) === Role.operator);
    return what === "node" ? operators : [...new Set(operators.map((node) => graph.groupOf(node)))].filter(Boolean);
  }, [what]);

  const { colour } = store.view.value;
  const own = colour.startsWith(OWN) && costs.shown.value;
  const columns = new Map<string, Metric>([
    ["FLOPs", costs.flops.value],
    ["Params", costs.parameters.value],
    own ? [colour.slice(OWN.length), own] : ["Bytes", costs.memory.value],
  ]);
  const by = columns.get(order.column) ?? costs.flops.value;
  const rows = highest(ids, limit, what === "node" ? by.nodes : by.groups, order.descending ? 1 : -1);
  const heading = (column: string) => (
    <th
      key={column}
      class="number"
      aria-sort={column === order.column ? (order.descending ? "descending" : "ascending") : undefined}
    >
      <button
        type="button"
        onClick={() => setOrder({ column, descending: column !== order.column || !order.descending })}
      >
        {column}
      </button>
    </th>
  );
  return (
    <Section title="Layers">
      <table class="table layers">
        <thead>
          <tr>
            <th>
              <select
                aria-label="Rows"
                value={what}
                onChange={({ currentTarget }) => setWhat(currentTarget.value as Item["what"])}
              >
                <option value="node">Operators</option>
                <option value="group">Scopes</option>
              </select>
            </th>
            {[...columns.keys()].map(heading)}
          </tr>
        </thead>
        <tbody>
          {rows.map((id) => (
            <tr key={id}>
              <td>
                <Link session={session} item={{ what, ids: [id] }} />
              </td>
              {[...columns].map(([column, metric]) => (
                <td key={column} class="number">
                  {(metric === own ? metric.format : scaled)(metric.of({ what, ids: [id] }))}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {ids.length > limit && (
        <button type="button" class="link more" onClick={() => setLimit(limit + 100)}>
          More rows
        </button>
      )}
    </Section>
  );
}

/** Without sorting them all, since it runs at every step of a slider. */
function highest(ids: number[], limit: number, amounts: Float64Array, sign: number): number[] {
  const best: number[] = [];
  for (let index = 0; index < ids.length; index++) {
    const id = ids[index];
    let at = best.length;
    while (at > 0 && sign * amounts[best[at - 1]] < sign * amounts[id]) at--;
    if (at >= limit) continue;
    best.splice(at, 0, id);
    best.length = Math.min(best.length, limit);
  }
  return best;
}
