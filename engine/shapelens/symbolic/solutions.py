"""The values of one symbol that satisfy some conditions, as ranges and remainders.

Past some size, a condition made of sums and divisions by constants repeats with a fixed period. Trying every value
up to one period beyond that size therefore gives the whole set, exactly.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import gcd, lcm
from typing import NamedTuple

from shapelens.symbolic.comparisons import eq, ge, le
from shapelens.symbolic.facts import bounds, may_equal
from shapelens.symbolic.formulas import Condition, Dim, Formula, Sum, Symbol, Truth, symbol, walk
from shapelens.symbolic.logic import all_of, any_of
from shapelens.symbolic.polynomial import terms_of
from shapelens.symbolic.program import Program
from shapelens.symbolic.rewrite import Rewriter

STARTS = (0, 64, 1024, 8192)
"""How far above the least value a repeating pattern is looked for."""
MAX_PERIOD = 8192
MAX_RANGES = 8
MAX_CONDITIONS = 128

Span = tuple[int, int]


class Solutions(NamedTuple):
    """The values in `low..high` whose remainder by `period` is in one of `bands`, and those in `extra` below them."""

    low: int | None
    high: int | None
    period: int = 1
    bands: tuple[Span, ...] = ((0, 0),)
    extra: tuple[Span, ...] = ()

    def conditions(self, of: Symbol) -> list[Truth]:
        pattern = any_of(*(_within(of % self.period, *band) for band in self.bands))
        low = None if self.starts_at_once(of) else self.low
        ranges = [(self.low, self.high)] if self.low == self.high else [(low, None), (None, self.high)]
        found = [pattern, *(_within(of, *span) for span in ranges)]
        if self.extra:
            found = [any_of(*(_within(of, *span) for span in self.extra), all_of(*found))]
        return [condition for condition in found if condition is not True]

    def starts_at_once(self, of: Symbol) -> bool:
        """Whether the remainder alone rules out every value below `low`."""
        one_remainder = len(self.bands) == 1 and self.bands[0][0] == self.bands[0][1]
        return one_remainder and self.low is not None and self.low < of.low + self.period

    def narrowed(self, wide: Symbol) -> Symbol | int:
        """A symbol like `wide` with the facts that all these values share, or the only value."""
        low = self.extra[0][0] if self.extra else self.low
        if low is not None and low == self.high:
            return low
        remainders = [edge for band in (*self.bands, *self.extra) for edge in (band[0], min(band[0] + 1, band[1]))]
        divisor, remainder = gcd(self.period, *(each - remainders[0] for each in remainders)), remainders[0]
        if divisor % wide.divisor:
            divisor, remainder = wide.divisor, wide.remainder
        return symbol(wide.name, low=low, high=self.high, divisor=divisor, remainder=remainder, origin=wide.origin)


NOTHING = Solutions(1, 0, bands=())


def _within(dim: Dim, low: int | None, high: int | None) -> Truth:
    if low is not None and low == high:
        return eq(dim, low)
    return all_of(low is None or ge(dim, low), high is None or le(dim, high))


def solve(unknown: Symbol, conditions: Iterable[Condition]) -> tuple[Solutions, list[Condition]]:
    """The values that the conditions allow, and those conditions that had to be left out."""
    low, high = bounds(unknown)
    others = []
    for condition in conditions:
        if (limits := _limits(unknown, condition)) is None:
            others.append(condition)
        else:
            low = max((each for each in (low, limits[0]) if each is not None), default=None)
            high = min((each for each in (high, limits[1]) if each is not None), default=None)
    if low is not None and high is not None and low > high:
        return NOTHING, []
    if low is None or not others:
        return Solutions(low, high), others

    start, period, solved, left = low, 1, [], others[MAX_CONDITIONS:]
    for condition in others[:MAX_CONDITIONS]:
        pattern = _pattern(unknown, condition, low, high)
        if pattern and lcm(period, pattern[1]) <= MAX_PERIOD:
            start, period = max(start, pattern[0]), lcm(period, pattern[1])
            solved.append(condition)
        else:
            left.append(condition)
    program = Program()
    steps = [program.add(True), *map(program.add, solved)]
    ends = high is not None and high < start + period
    values = range(low, high + 1 if ends and high is not None else start + period)
    columns = program.run_many({unknown.name: values}, len(values))
    legal = list(map(all, zip(*(columns[step] for step in steps), strict=True)))
    repeats = not ends and any(legal[-period:])
    found = _repeating(legal, low, high, period) if repeats else _finite(_spans(legal, low))
    return (Solutions(low, high), others) if found is None else (found, left)


def _limits(unknown: Symbol, condition: Condition) -> tuple[int | None, int | None] | None:
    """The range that a plain `x >= n`, `x <= n` or `x == n` allows."""
    dim = condition.args[0]
    if condition.kind not in (">=", "==") or (dim.args or (dim,)) != (unknown,):
        return None
    terms = terms_of(dim)
    edge = -terms.get((), 0) * terms[(unknown,)]
    return (edge, edge) if condition.kind == "==" else (edge, None) if terms[(unknown,)] > 0 else (None, edge)


def _pattern(unknown: Symbol, condition: Condition, low: int, high: int | None) -> tuple[int, int] | None:
    """A value from which the condition repeats, and its period."""
    for offset in STARTS:
        start = low + offset
        if high is not None and start > high:
            return high + 1, 1
        from_start = Rewriter({unknown: symbol(unknown.name, low=start, high=high)})
        divisors = (part.args[1] for part in walk((condition,)) if part.partial and part.kind in ("//", "%"))
        if not any(may_equal(from_start(each), 0) for each in divisors) and (growth := _growth(from_start(condition))):
            return start, growth[0]
    return None


def _growth(formula: Formula | int) -> tuple[int, int] | None:
    """(period, step) such that adding `period` to the symbol adds `step` to the formula, if there are any."""
    if not isinstance(formula, Formula) or isinstance(formula, Symbol):
        return 1, int(isinstance(formula, Symbol))
    if formula.kind == "scale":
        return None
    parts = [part for arg in formula.args if (part := _growth(arg)) is not None]
    if len(parts) < len(formula.args):
        return None
    period = lcm(*(part[0] for part in parts))
    steps = [step * period // each for each, step in parts]
    if not any(steps):
        return period, 0
    if isinstance(formula, Sum):
        step_of = dict(zip(formula.args, steps, strict=True))
        if any(len(monomial) > 1 and any(map(step_of.get, monomial)) for monomial, _ in formula.terms):
            return None
        return period, sum(factor * step_of[monomial[0]] for monomial, factor in formula.terms if monomial)
    if formula.kind in ("//", "%") and isinstance(divisor := formula.args[1], int):
        repeats = divisor // gcd(divisor, steps[0])
        return period * repeats, steps[0] * repeats // divisor if formula.kind == "//" else 0
    if formula.kind in ("min", "max", "if") and len(set(steps[formula.kind == "if" :])) == 1:
        return period, steps[-1]
    return None


def _spans(legal: Sequence[bool], first: int) -> list[Span]:
    spans: list[Span] = []
    for value, holds in enumerate(legal, first):
        if holds and spans and spans[-1][1] == value - 1:
            spans[-1] = (spans[-1][0], value)
        elif holds:
            spans.append((value, value))
    return spans


def _finite(spans: list[Span]) -> Solutions | None:
    if not spans:
        return NOTHING
    low, high = spans[0][0], spans[-1][1]
    if len(spans) > 2:
        legal = [False] * (high - low + 1)
        for first, last in spans:
            legal[first - low : last - low + 1] = [True] * (last - first + 1)
        period = spans[2][0] - spans[1][0]
        if legal[period:] == legal[:-period]:
            return _repeating(legal, low, high, period)
    return Solutions(*spans[-1], extra=tuple(spans[:-1])) if len(spans) <= MAX_RANGES else None


def _repeating(legal: list[bool], low: int, high: int | None, period: int) -> Solutions | None:
    """`legal` starts at `low`, and its last `period` values repeat up to `high`."""
    tail = legal[-period:]
    period = next(each for each in range(1, period + 1) if period % each == 0 and tail[each:] == tail[:-each])
    start = len(legal) - period
    while start and legal[start - 1] == legal[start - 1 + period]:
        start -= 1
    by_remainder = [legal[start + (remainder - low - start) % period] for remainder in range(period)]
    bands, extra = _spans(by_remainder, 0), _spans(legal[:start], low)
    first = low + legal.index(True, start)
    while high is not None and not by_remainder[high % period]:
        high -= 1
    if len(bands) > MAX_RANGES or len(extra) > MAX_RANGES:
        return None
    return Solutions(first, high, period, tuple(bands), tuple(extra))
