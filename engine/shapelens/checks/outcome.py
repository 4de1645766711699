"""What a check finds."""

from __future__ import annotations

from typing import Literal, NamedTuple

from shapelens.analysis import Analysis
from shapelens.analysis.names import listed


class Outcome(NamedTuple):
    name: str
    verdict: Literal["passed", "failed", "undecided"]
    detail: str


def unless_unknown(name: str, analysis: Analysis, detail: str) -> Outcome:
    """A pass for what was seen, which decides nothing where inference stopped somewhere."""
    if analysis.operators_without_rule:
        return Outcome(name, "undecided", f"there is no rule for {listed(analysis.operators_without_rule)}")
    for node, gap in analysis.gaps.items():
        return Outcome(name, "undecided", f"inference stops at a {node.op.name}: {gap.reason}")
    return Outcome(name, "passed", detail)


def first_problem(analysis: Analysis) -> str:
    problem = analysis.problems[0]
    return f"{problem.node.op.name}: {problem.message}" if problem.node else problem.message
