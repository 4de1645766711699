import { pathData } from "../draw/svg";
import { FONTS, fit } from "../draw/text";
import type { BodySpec, End } from "../layout/types";
import { inPixels, Progress, type Props, usePromise } from "./common";

const MOST_FUNCTIONS = 300;
const PANEL_WIDTH = 290;
const WIDEST = 130;

export function CallGraph({ session }: Props) {
  const { head, graph, navigator, tools } = session;
  const functions = head.functions.slice(0, MOST_FUNCTIONS);
  const names = functions.map(({ name }) => fit(name, FONTS.small, WIDEST, tools.measure));
  const state = usePromise(() => {
    const callees = functions.map(() => new Set<number>());
    functions.forEach(({ callers }, callee) => {
      for (const [caller] of callers) callees[caller]?.add(callee);
    });
    const body: BodySpec = {
      items: names.map((name) => ({
        width: 2 * Math.ceil(tools.measure(name, FONTS.small) / 2) + 36,
        height: 22,
        labels: [],
      })),
      wires: callees.map((called, caller) => ({
        from: [caller, 0],
        to: [...called].map((callee): End => [callee, 0]),
      })),
      inputs: 0,
      outputs: 0,
      minWidth: PANEL_WIDTH,
      header: 4,
    };
    return tools.layOut([body]);
  }, []);
  const layout = state.value?.[0];
  if (!layout) return <Progress state={state} doing="Drawing" />;
  const paths = layout.wires.flatMap((wire) => wire.paths);
  const heads = paths.filter(({ arrow }) => arrow).map(({ points }) => `M${points.slice(-2).join(" ")}l-3-5h6z`);
  return (
    <div class="call-graph" style={{ zoom: String(Math.max(Math.min(1, PANEL_WIDTH / layout.width), 0.75)) }}>
      <svg width={layout.width} height={layout.height} aria-hidden="true">
        <path
          d={pathData(
            paths.map(({ points }) => points),
            6,
          )}
        />
        <path d={heads.join("")} class="heads" />
      </svg>
      {layout.items.map((rect, index) => (
        <button
          type="button"
          key={functions[index].name}
          title={functions[index].name}
          style={inPixels(rect)}
          onClick={() => navigator.reveal({ what: "node", ids: [graph.host(functions[index].node)] })}
        >
          {names[index]}
        </button>
      ))}
      {head.functions.length > MOST_FUNCTIONS && (
        <p class="muted">Only the first {MOST_FUNCTIONS} functions are drawn.</p>
      )}
    </div>
  );
}
