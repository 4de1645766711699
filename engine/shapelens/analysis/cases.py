"""One outcome for a rule that was run in several cases."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from shapelens.analysis.trace import Outcome
from shapelens.rules.cases import given
from shapelens.rules.context import FreshSize, Need, Work
from shapelens.rules.joining import join
from shapelens.symbolic import Truth, implies, product, select, total
from shapelens.symbolic.choices import fixed_by

Runs: TypeAlias = Sequence[tuple[Truth, Outcome]]


def joined(cases: Runs, fresh: FreshSize) -> Outcome:
    """Exactly one of the conditions holds."""
    # The general case comes last, so that its formula stands for each special one that it agrees with.
    cases = sorted(cases, key=lambda case: -len(fixed_by(case[0])))
    first = cases[0][1]
    legal = [(when, each) for when, each in cases if all(given(when, n.condition) is not False for n in each.needs)]
    places = range(len(first.results))
    results = tuple([join([(when, each.results[at]) for when, each in legal], fresh, apart=True) for at in places])
    gap = next((each.gap for _, each in legal if each.gap), None)
    return Outcome(first.operands, results, _needs(cases), _work(cases), gap)


def _needs(cases: Runs) -> tuple[Need, ...]:
    """Those that only some cases have, and then those of all, so that a need which is false comes last."""
    shared = set.intersection(*[{need.condition for need in each.needs} for _, each in cases])
    own = [
        need._replace(condition=implies(when, given(when, need.condition)))
        for when, each in cases
        for need in each.needs
        if need.condition not in shared
    ]
    always = [need for need in cases[0][1].needs if need.condition in shared]
    return tuple([need for need in own + always if need.condition is not True])


def _work(cases: Runs) -> tuple[Work, ...]:
    found = []
    for kind in dict.fromkeys(work.kind for _, each in cases for work in each.work):
        amounts = [total(product(work.factors) for work in each.work if work.kind == kind) for _, each in cases]
        amount = amounts.pop()
        for (when, _), own in zip(cases, amounts, strict=False):
            amount = select(when, own, amount)
        found.append(Work(kind, (amount,)))
    return tuple(found)
