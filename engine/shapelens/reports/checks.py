"""The report of `check`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from shapelens.reports.markdown import markdown_table, plain

if TYPE_CHECKING:
    from shapelens.checks.outcome import Outcome

_MARKS = {"passed": "✅", "failed": "❌", "undecided": "❓"}


def checks_json(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    counts = Counter(outcome.verdict for outcome in outcomes)
    ok = counts["passed"] == len(outcomes)
    tally = ", ".join(
        f"{counts[verdict]} {verdict}" for verdict in ("failed", "undecided", "passed") if counts[verdict]
    )
    return {"ok": ok, "message": f"Checks: {tally}", "outcomes": [outcome._asdict() for outcome in outcomes]}


def checks_markdown(report: Mapping[str, Any], model_name: str) -> str:
    rows = [
        (f"{_MARKS[each['verdict']]} {each['verdict']}", each["name"], each["detail"]) for each in report["outcomes"]
    ]
    title = f"### shapelens: {plain(model_name)} {'passes' if report['ok'] else 'fails'}"
    return "\n".join([title, "", report["message"], "", *markdown_table(("Result", "Check", "Finding"), rows)])
