"""The sizes that are being freed, and formulas tried at their old values and at others."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from contextlib import suppress

from shapelens.ir.traversal import symbols_in
from shapelens.ir.values import Tensor, Value
from shapelens.symbolic import Condition, Dim, Origin, Symbol, Truth, evaluate, substitute, symbols_of

_MAX_FLAGS = 6
_ANY_SIZE = 64
"""For the sizes that were free already. It divides by the usual strides."""
_ENOUGH_TRIALS = 2
"""One other size can work by chance, as a batch of 2 does beside 2 heads."""


class Freed:
    def __init__(self, old: Mapping[Symbol, int]) -> None:
        self.old = old
        # Multiples keep whatever divided the old size, and fractions stay under a limit that it reached.
        self._trials = {
            each: sorted({was // 4, was // 2, was * 2, was * 3, was * 5} - {0}) for each, was in old.items()
        }
        self._values: dict[tuple[object, ...], int | None] = {}

    def moves(self, formula: Dim | Truth) -> bool:
        return not self.old.keys().isdisjoint(symbols_of(formula))

    def decides(self, formula: Dim | Truth) -> bool:
        return symbols_of(formula) <= self.old.keys()

    def absent_from(self, value: Value) -> Freed:
        present = symbols_in(value)
        if present.isdisjoint(self.old):
            return self
        return Freed({each: was for each, was in self.old.items() if each not in present})

    def at(self, formula: Dim | Truth, changed: Symbol | None = None, size: int = 0) -> int | None:
        """The value at the old sizes, but for `changed`. None where it divides by zero."""
        if isinstance(formula, int):
            return formula
        key = formula, changed, size
        if key not in self._values:
            sizes = {
                each.name: size if each is changed else self.old.get(each) or int(min(_ANY_SIZE, each.high))
                for each in symbols_of(formula)
            }
            try:
                self._values[key] = evaluate(formula, sizes)
            except ZeroDivisionError:
                self._values[key] = None
        return self._values[key]

    def old_shape(self, value: Value) -> tuple[int, ...] | None:
        """None unless the old sizes decide it."""
        if not isinstance(value, Tensor) or value.dims is None or not all(map(self.decides, value.dims)):
            return None
        return tuple(self.at(size) or 0 for size in value.dims)

    def blocked_by(self, condition: Truth) -> list[Symbol]:
        """The freed sizes to which the condition leaves hardly any value but their old one."""
        if isinstance(condition, bool):
            return [] if condition else list(self.old)
        blocked = {each for case in _cases(condition) for each in self._held_by(case)}
        return [each for each in self.old if each in blocked]

    def _held_by(self, condition: Truth) -> list[Symbol]:
        if isinstance(condition, bool) or not self.at(condition):
            return []
        return [
            each
            for each, trials in self._trials.items()
            if each in condition.symbols
            and sum(bool(self.at(condition, each, size)) for size in trials) < _ENOUGH_TRIALS
        ]

    def splits(self, guard: Truth) -> bool:
        """Whether the condition sets the old sizes apart from the others."""
        return self.moves(guard) and self.decides(guard) and (not self.at(guard) or bool(self.blocked_by(guard)))

    def agree(self, one: Dim, other: Dim) -> bool:
        return self.at(one) == self.at(other) and all(
            self.at(one, each, size) == self.at(other, each, size)
            for each, was in self.old.items()
            for size in (was * 2, was * 3)
        )

    def growth(self, dims: tuple[Dim, ...], each: Symbol) -> float:
        """How many times as large a tensor is when this size doubles."""
        growth = 1.0
        for size in dims:
            if not isinstance(size, int):
                growth *= (self.at(size, each, self.old[each] * 2) or 0) / (self.at(size) or 1)
        return growth


def _cases(condition: Condition) -> Iterator[Truth]:
    """The condition for each side of the branches that the data decides. Past a few, the others go one way."""
    flags = sorted((each for each in condition.symbols if each.origin is Origin.DATA and each.high == 1), key=str)
    for sides in itertools.product((0, 1), repeat=min(len(flags), _MAX_FLAGS)):
        with suppress(ZeroDivisionError):
            yield substitute(condition, dict(zip(flags, sides, strict=False)))
