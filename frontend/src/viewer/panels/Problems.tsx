import type { Problem } from "../document/types";
import { messageOf } from "../program/program";
import type { Session } from "../state/session";
import type { Failure } from "../state/sizing";
import { Lines, NodeLink, type Props, Some, usePromise } from "./common";
import { Operand } from "./Values";

const TONES = { error: "danger", warning: "warning", note: "" };

/** What fails at the present sizes, and then what is wrong at any. */
function problemsOf({ sizing, reach, graph, head }: Session): Problem[] {
  const failures = [...reach.failures.value, sizing.warning.value].filter((failure) => failure !== undefined);
  const message = ({ check, node }: Failure) => {
    const [first] = head.checkNodes[head.program.checks.indexOf(check)];
    const text = messageOf(check, sizing.results.value);
    return node === first || first < 0
      ? text
      : `It needs the same of the sizes as ${graph.kind(first).op}, where ${text}`;
  };
  const present = failures.map(
    ({ check, node }): Problem => ({
      node,
      severity: check.warning ? "warning" : "error",
      message: message({ check, node }),
    }),
  );
  return [...present, ...head.problems];
}

function Message({ session, problem: { severity, message, explanation } }: Props & { problem: Problem }) {
  return (
    <>
      <p class={`notice ${TONES[severity]}`}>{message}</p>
      {explanation && session.store.view.value.why !== "failure" && (
        <Lines session={session} lines={explanation.lines} />
      )}
    </>
  );
}

export function ProblemsAt({ session, node }: Props & { node: number }) {
  const own = problemsOf(session).filter((problem) => problem.node === node);
  return <Some of={own} show={(problem) => <Message session={session} problem={problem} />} />;
}

export function Problems({ session }: Props) {
  const row = (problem: Problem, index: number) => (
    <section class="section problem" key={index}>
      <NodeLink session={session} node={problem.node} />
      <Message session={session} problem={problem} />
      {problem.severity === "error" && problem.node >= 0 && <Operands session={session} node={problem.node} />}
    </section>
  );
  return <Some of={problemsOf(session)} first={20} show={row} />;
}

function Operands({ session, node }: Props & { node: number }) {
  const operands = usePromise(() => session.parts.details(node), [node]).value?.operands ?? [];
  return <Some of={operands} first={4} show={(value) => <Operand session={session} value={value} />} />;
}
