import type { Problem } from "../document/types";
import { messageOf } from "../program/program";
import type { Session } from "../state/session";
import { Lines, NodeLink, type Props, Some, usePromise } from "./common";
import { Operand } from "./Values";

const TONES = { error: "danger", warning: "warning", note: "" };

/** What fails at the present sizes, and then what is wrong at any. */
function problemsOf({ sizing, head }: Session): Problem[] {
  const failures = [sizing.failure.value, sizing.warning.value].filter((failure) => failure !== undefined);
  const present = failures.map(
    ({ check, node }): Problem => ({
      node,
      severity: check.warning ? "warning" : "error",
      message: messageOf(check, sizing.results.value),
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
