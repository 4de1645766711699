"""Arguments that stand for many calls at once."""

from __future__ import annotations

from contextlib import suppress
from math import gcd

from shapelens.analysis.fresh import FreshSymbols
from shapelens.ir.graph import Node
from shapelens.ir.traversal import substitute_in
from shapelens.ir.values import UNKNOWN, Element, Value
from shapelens.rules.arguments import Values
from shapelens.rules.joining import merge
from shapelens.symbolic import (
    Condition,
    Dim,
    Expr,
    Symbol,
    TooComplex,
    Truth,
    bounds,
    congruence,
    eq,
    select,
    substitute,
    symbols_of,
)


class Widening:
    """A pattern that grows until it covers all that it is shown, keeping lower bounds and remainders.

    With a `trip` symbol the pattern is a loop's state at that trip, and it is shown the state of the next. A number
    that changes is then first guessed to move by a fixed step, and gets a symbol of its own only if that fails.
    """

    def __init__(self, pattern: Values, fresh: FreshSymbols, node: Node, trip: Symbol | None = None) -> None:
        self.pattern = pattern
        self.trip = trip
        self.lost_sizes = False
        self._fresh = fresh
        self._node = node
        self.first_symbol = len(fresh.births)
        self._open: set[Expr] = set()
        self._open_flags: dict[Condition, Truth | None] = {}

    def absorb(self, values: Values) -> bool:
        """Whether the pattern had to change."""
        before = self.pattern
        self.pattern = tuple([self._covering(a, b) for a, b in zip(before, values, strict=False)])
        return self.pattern != before

    def _covering(self, pattern: Value, value: Value) -> Value:
        try:
            expected = self._moved(pattern, 1)
            merged = merge(expected, value, self._blend)
            return pattern if merged == expected else self._moved(merged, -1)
        except TooComplex:
            self.lost_sizes = True
            return UNKNOWN

    def open_numbers(self, values: Values) -> dict[Symbol, Dim]:
        """What each symbol of the pattern stands for in `values`."""
        found: dict[Symbol, Dim] = {}

        def note(old: Element, new: Element, is_size: bool) -> Element:
            if isinstance(old, Symbol) and old in self._open and isinstance(new, int | Expr):
                found[old] = new
            elif isinstance(old, Condition) and old in self._open_flags and isinstance(new, bool | Condition):
                found.update(dict.fromkeys(symbols_of(old), select(new, 1, 0)))
            return old

        for a, b in zip(self.pattern, values, strict=False):
            merge(a, b, note)
        return found

    def settle(self, first: Values, following: Values) -> Truth | None:
        """Narrows each size that only the first trip changes to its two values. Gives the condition that it ran."""
        before, after = self.open_numbers(first), self.open_numbers(following)
        settled = [each for each in before if each in after and each in self._open and self._is_fixed(after[each])]
        if not settled:
            return None
        looped = eq(self._fresh.make(self._node, at_most=1, hint="looped"), 1)
        with suppress(TooComplex):
            choices = {each: select(looped, after[each], before[each]) for each in settled}
            self.pattern = tuple([substitute_in(value, choices) for value in self.pattern])
        return looped

    def _moved(self, value: Value, trips: int) -> Value:
        return value if self.trip is None else substitute_in(value, {self.trip: self.trip + trips})

    def _blend(self, old: Element, new: Element, is_size: bool) -> Element:
        if isinstance(old, bool | Condition) and isinstance(new, bool | Condition):
            return self._flag(old, new)
        if not isinstance(old, int | Expr) or not isinstance(new, int | Expr):
            return None
        if self.trip is not None and self._is_fixed(old) and self._is_fixed(new):
            with suppress(TooComplex):
                return old + (self.trip + 1) * (new - old)
        if self._is_fixed(old) and self._starts_as(new, old):
            return new
        if self.trip is not None:
            old = substitute(old, {self.trip: self.trip - 1})
        self.lost_sizes |= is_size
        (step, rest), (new_step, new_rest) = congruence(old), congruence(new)
        divisor = gcd(step, new_step, rest - new_rest) or 1
        low, new_low = bounds(old)[0], bounds(new)[0]
        stays_above = low is None or (new_low is not None and new_low >= low)
        if old in self._open and divisor == step and (stays_above or (is_size and low == 0)):
            return old
        if not stays_above or (is_size and (low or 0) <= 0):
            low = 0 if is_size else None
        made = self._fresh.make(self._node, at_least=low, divisor=divisor, remainder=rest, hint="loop")
        if isinstance(made, Expr):
            self._open.add(made)
        return made

    def _is_fixed(self, formula: Dim | Truth) -> bool:
        return self.trip not in symbols_of(formula) and self._fresh.is_older(formula, self.first_symbol)

    def _flag(self, old: Truth, new: Truth) -> Truth:
        if not isinstance(old, Condition) or old not in self._open_flags:
            made = eq(self._fresh.make(self._node, at_most=1, hint="loop"), 1)
            if isinstance(made, Condition):
                self._open_flags[made] = old if self._is_fixed(old) else None
            return made
        # A body that works out whether to go on, as in `trip + 1 < n`, gave this trip's flag one trip earlier.
        first = self._open_flags[old]
        return new if first is not None and self._starts_as(new, first) else old

    def _starts_as(self, following: Dim | Truth, first: Dim | Truth) -> bool:
        """Whether the next trip's number is a formula of the trip alone, which gives `first` for the first."""
        if self.trip is None or not self._fresh.is_older(following, self.first_symbol):
            return False
        current = substitute(following, {self.trip: self.trip - 1})
        return (
            substitute(current, {self.trip: 0}) == first
            and substitute(current, {self.trip: self.trip + 1}) == following
        )
