"""Applies a team's checks to a model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from shapelens.amounts import amount_text
from shapelens.analysis import Analysis, analyse
from shapelens.analysis.inputs import inputs_of
from shapelens.analysis.names import listed
from shapelens.checks.device import device_outcomes
from shapelens.checks.outcome import Outcome, first_problem, unless_unknown
from shapelens.checks.rules import BUDGET_UNITS, Checks
from shapelens.errors import RequestError
from shapelens.ir.graph import Model
from shapelens.ir.values import Tensor
from shapelens.request import Request
from shapelens.symbolic import Dim, eq
from shapelens.symbolic.search import counterexample

if TYPE_CHECKING:
    from shapelens.comparison import Diff

TITLES = {"flops": "FLOPs", "memory": "Memory", "parameters": "Parameters", "size": "File size"}


def run_checks(checks: Checks, analysis: Analysis, baseline: Diff | None = None) -> list[Outcome]:
    """`analysis` is of the model as its file declares it, and `baseline` its difference from the version to keep to."""
    model = analysis.model
    outcomes = [_soundness(analysis)]
    if checks.against or baseline:
        outcomes.append(_compatibility(checks.against, baseline))
    for name, request in checks.sizes.items():
        outcomes += _at_sizes(name, request, model, checks.budget)
    if not checks.sizes:
        outcomes += _run_budgets("", analysis, checks.budget)
    if "parameters" in checks.budget:
        outcomes.append(_budget("parameters", "", analysis.cost.total.parameters, checks.budget, []))
    if "size" in checks.budget:
        missing = [f"{name} is missing" for name in model.missing_files]
        outcomes.append(_budget("size", "", sum(path.stat().st_size for path in model.files), checks.budget, missing))
    return outcomes + list(device_outcomes(checks.device, analysis))


def _soundness(analysis: Analysis) -> Outcome:
    if analysis.ok and (missing := analysis.model.missing_files):
        return Outcome("Analysis", "undecided", f"{listed(missing)} is missing or cut short")
    if analysis.ok:
        return Outcome("Analysis", "passed", "no shape error was found")
    return Outcome("Analysis", "failed", first_problem(analysis))


def _compatibility(alias: str | None, baseline: Diff | None) -> Outcome:
    name = f"No breaking change against {alias}" if alias else "No breaking change"
    if baseline is None:
        return Outcome(name, "undecided", f"there is no {alias} version to compare with")
    breaking = [each for each in baseline.interface if each.breaking]
    if breaks := [f"{each.subject} {each.name}".strip() + f": {each.text}" for each in breaking]:
        return Outcome(name, "failed", "; ".join(breaks[:3]) + (f"; and {len(breaks) - 3} more" if breaks[3:] else ""))
    if not baseline.before.ok:
        return Outcome(name, "undecided", f"the earlier version fails at {first_problem(baseline.before)}")
    if baseline.undecided:
        return Outcome(name, "undecided", f"the shape of {listed(baseline.undecided)} cannot be compared")
    outcome = unless_unknown(name, baseline.after, "no change was found that breaks a caller")
    return unless_unknown(name, baseline.before, outcome.detail) if outcome.verdict == "passed" else outcome


def _at_sizes(name: str, request: Request, model: Model, budget: Mapping[str, int]) -> Iterator[Outcome]:
    title = f"Sizes {name}"
    try:
        analysis = analyse(model, request)
    except RequestError as error:
        yield Outcome(title, "failed", str(error))
        return
    if not analysis.ok:
        yield Outcome(title, "failed", first_problem(analysis))
    elif pinned := _pinned_elsewhere(analysis):
        yield Outcome(title, "failed", pinned)
    elif (illegal := counterexample(analysis.assumed, analysis.constraints)) is not None:
        yield Outcome(
            title, "failed", f"the model rejects {listed(f'{key} = {size}' for key, size in illegal.items())}"
        )
    elif analysis.departs_from_file and (baked := [each for each in analysis.explanation.baked if each.silent]):
        constant = f'the constant "{model.label(baked[0].constant)}"'
        yield Outcome(title, "failed", f"{constant} has {baked[0].number} baked in, and hides any other size")
    else:
        yield unless_unknown(title, analysis, "the model takes them")
    yield from _run_budgets(f" at {name}", analysis, budget)


def _pinned_elsewhere(analysis: Analysis) -> str | None:
    """The graph may well take a size that the runtime refuses, because the file declares another."""
    model = analysis.model
    if not model.operators.checks_declared:
        return None
    for name, declared in inputs_of(model, Request()).values.items():
        asked = analysis.inputs[name]
        if isinstance(declared, Tensor) and isinstance(asked, Tensor):
            for axis, (size, wanted) in enumerate(zip(declared.dims or (), asked.dims or (), strict=False)):
                if isinstance(size, int) and eq(size, wanted) is not True:
                    return f'the file fixes axis {axis} of "{model.label(name)}" at {size}, not {wanted}'
    return None


def _run_budgets(where: str, analysis: Analysis, budget: Mapping[str, int]) -> Iterator[Outcome]:
    if "flops" in budget:
        yield _budget("flops", where, analysis.cost.total.flops, budget, analysis.cost.partial)
    if "memory" in budget:
        yield _budget("memory", where, analysis.cost.memory.total, budget, analysis.cost.partial)


def _budget(metric: str, where: str, used: Dim | None, budget: Mapping[str, int], partial: list[str]) -> Outcome:
    name, unit, limit = TITLES[metric] + where, BUDGET_UNITS[metric], budget[metric]
    if partial:
        return Outcome(name, "undecided", f"the total is partial: {partial[0]}")
    if not isinstance(used, int):
        return Outcome(name, "undecided", "it depends on sizes that are free; give them under [sizes]")
    shown, allowed = amount_text(used, unit), amount_text(limit, unit)
    if shown == allowed:
        shown, allowed = f"{used:,}", f"{limit:,}"
    return Outcome(name, "passed" if used <= limit else "failed", f"{shown}, with a budget of {allowed}")
