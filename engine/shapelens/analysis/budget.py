"""The largest legal value of one free size that stays within a limit."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from typing import TYPE_CHECKING

from shapelens.symbolic import Symbol, evaluate, symbols_of
from shapelens.symbolic.facts import may_equal

if TYPE_CHECKING:
    from shapelens.analysis.result import Analysis

MAX_SIZE_TRIED = 1 << 40
MAX_STEPS_TO_LEGAL = 512


def largest_legal(analysis: Analysis, free: Symbol, fits: Callable[[int], bool]) -> int | None:
    """`fits` holds up to some size and not beyond it."""
    conditions = [each for each in (*analysis.constraints, *analysis.assumed) if symbols_of(each) <= {free}]

    def is_legal(size: int) -> bool:
        try:
            return may_equal(free, size) and all(evaluate(each, {free.name: size}) for each in conditions)
        except ArithmeticError:
            return False

    def legal_up_to(size: int) -> int | None:
        return next(filter(is_legal, range(size, max(size - MAX_STEPS_TO_LEGAL, -1), -1)), None)

    fitting = _last(fits, int(min(MAX_SIZE_TRIED, free.high + 1)))
    if (found := legal_up_to(fitting)) is not None:
        return found
    # The contract may end the legal sizes far below the limit, so search for that end as well.
    return legal_up_to(_last(lambda size: size < MAX_STEPS_TO_LEGAL or legal_up_to(size) is not None, fitting))


def _last(holds: Callable[[int], bool], end: int) -> int:
    """The last size before `end` that holds, or -1."""
    return bisect_left(range(end), True, key=lambda size: not holds(size)) - 1
