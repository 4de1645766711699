"""Ranks that depend on sizes, as after squeezing an axis that may be 1.

A rule that asks such a question is run once for each answer. What its results share is known at every size, and a
result whose rank differs keeps its cases for the next rule.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from shapelens.ir.values import MAX_CASES, Items, Repeated, Tensor, Value
from shapelens.rules.context import Context
from shapelens.rules.joining import depends_on_data
from shapelens.symbolic import Condition, TooComplex, Truth, all_of, negate, substitute
from shapelens.symbolic.choices import fixed_by
from shapelens.symbolic.knowledge import Knowledge


def given(case: Truth, condition: Truth) -> Truth:
    """What is left of a condition where the case holds."""
    if not isinstance(condition, Condition) or not isinstance(case, Condition):
        return condition
    if case.symbols.isdisjoint(condition.symbols):
        return condition
    with suppress(TooComplex, ZeroDivisionError):
        if (both := all_of(case, condition)) is case or both is False:
            return both is case
        known = Knowledge(context=[case])
        condition = known(substitute(known(condition), fixed_by(case)))
    return condition


def _choose(ctx: Context, conditions: Sequence[Truth]) -> int | None:
    """Which holds in the case at hand, of conditions of which exactly one does."""
    left = [given(ctx.case, each) for each in conditions]
    places = [at for at, each in enumerate(left) if each is True]
    first, *others = places or [at for at, each in enumerate(left) if each is not False] or [0]
    if others:
        if ctx.other_cases is None or len(ctx.other_cases) + len(others) >= MAX_CASES:
            return None
        ctx.other_cases += [all_of(ctx.case, conditions[at]) for at in others]
        ctx.case = all_of(ctx.case, conditions[first])
    return first


def decide(ctx: Context, condition: Truth) -> bool | None:
    """Whether a condition holds in the case at hand. None if the data decides it, or there are too many cases."""
    if not isinstance(condition, Condition):
        return condition
    chosen = None if depends_on_data(condition) else _choose(ctx, (condition, negate(condition)))
    return None if chosen is None else chosen == 0


def in_case(ctx: Context, value: Value) -> Value:
    """The value in the case at hand. No cases are left in it, since a rule might pass them on to its result."""
    if type(value) is Items and any(type(item) is Items or getattr(item, "cases", ()) for item in value.items):
        return Items(tuple([in_case(ctx, item) for item in value.items]), value.is_list)
    if not isinstance(value, Tensor | Repeated) or not value.cases:
        return value
    chosen = _choose(ctx, [when for when, _ in value.cases])
    return replace(value, cases=()) if chosen is None else value.cases[chosen][1]
