"""Puts both models' formulas over the old model's symbols, and finds input sizes at which to compare them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from shapelens.analysis import Analysis
from shapelens.comparison.ports import PortPair, axis_order, have_one_rank
from shapelens.ir.traversal import ordered_symbols
from shapelens.ir.values import VARYING, Tensor
from shapelens.symbolic import Dim, Origin, Symbol, TooComplex, Truth, eq, evaluate, ge, symbols_of
from shapelens.symbolic.rewrite import Rewriter
from shapelens.symbolic.search import counterexample, example

Size = dict[str, int]

IMAGE_SIDE, LENGTH = 224, 128
_SAMPLES = ((2, 1), (37, 6), (301, 50))
"""The least size of the first symbol, and how much larger each next one is."""


class Sizes:
    def __init__(self, before: Analysis, after: Analysis, inputs: list[PortPair]) -> None:
        self.before = before
        self.after = after
        self.axes: list[tuple[Dim, Dim]] = []
        """Each axis of an input that both models have, as each model has it."""
        own: dict[Symbol, Dim] = {}
        for old, new in inputs:
            if not (old and new):
                continue
            one, other = old.value, new.value
            if isinstance(one, Tensor) and isinstance(other, Tensor) and have_one_rank(one, other):
                order = axis_order(before.model, after.model, one, other)
                self.axes += zip(one.shape, (other.shape[axis] for axis in order), strict=True)
            values = [[s for s in ordered_symbols([side]) if s.origin is Origin.VALUE] for side in (other, one)]
            own.update(zip(*values, strict=False))
        for old_size, new_size in self.axes:
            if isinstance(new_size, Symbol):
                own.setdefault(new_size, old_size)
        self._rewrite = Rewriter({new: old for new, old in own.items() if new is not old})
        self._same: dict[tuple[Dim, Dim], bool] = {}

    def translated(self, formula: Any) -> Any:
        """One of the new model's formulas, or None where it has no value at the old model's fixed sizes."""
        try:
            return self._rewrite(formula)
        except (ZeroDivisionError, TooComplex):
            return None

    @cached_property
    def old_legal(self) -> list[Truth]:
        return [*self.before.constraints, *self.before.assumed]

    @cached_property
    def new_legal(self) -> list[Truth]:
        claims = map(self.translated, [*self.after.constraints, *self.after.assumed])
        return [claim for claim in claims if claim is not None and claim is not True]

    @cached_property
    def fits(self) -> list[Truth]:
        """What the new inputs' declared shapes ask of the old ones' sizes."""
        claims = (eq(old, size) for old, new in self.axes if (size := self.translated(new)) is not None)
        return [claim for claim in claims if claim is not True]

    @cached_property
    def both_legal(self) -> list[Truth]:
        return list(dict.fromkeys([*self.old_legal, *self.new_legal, *self.fits]))

    def breaking(self, given: list[Truth], claims: Iterable[Truth]) -> Size | None:
        """Sizes that meet `given` and not all of `claims`."""
        claims = [claim for claim in claims if claim is not True]
        if False in given or not claims:
            return None
        found = self._usual(given) if False in claims else self._completed(counterexample(given, claims))
        if found is not None and False not in claims:
            usual = self._usual(given)
            if usual is not None and any(value_at(claim, usual) == 0 for claim in claims):
                return usual
        return found

    @cached_property
    def typical(self) -> Size | None:
        return self._usual(self.both_legal)

    def _usual(self, conditions: list[Truth]) -> Size | None:
        """Sizes of the order that people use: one image, or one short sequence."""
        least: dict[Symbol, int] = {}
        for value in self.before.inputs.values():
            if isinstance(value, Tensor):
                for axis, size in enumerate(value.dims or ()):
                    if isinstance(size, Symbol):
                        least.setdefault(size, 1 if axis == 0 else IMAGE_SIDE if value.rank > 3 else LENGTH)
        tries = (self._at_least(conditions, {s: -(-n // cut) for s, n in least.items()}) for cut in (1, 8, 256))
        return next((size for size in tries if size is not None), None)

    @cached_property
    def samples(self) -> list[Size]:
        symbols = list(self.before.symbols.values())
        found = [
            self._at_least(self.both_legal, {each: first + step * at for at, each in enumerate(symbols)})
            for first, step in _SAMPLES
        ]
        return [size for size in (*found, self.typical) if size is not None]

    def _at_least(self, conditions: list[Truth], least: Mapping[Symbol, int]) -> Size | None:
        """A bound is left out for a symbol that the conditions fix."""
        if False in conditions or (smallest := example(conditions)) is None:
            return None
        bounds = {each: ge(each, size) for each, size in least.items() if each.origin is Origin.INPUT}
        if (found := example([*conditions, *bounds.values()])) is None:
            held = [
                bound for each, bound in bounds.items() if each.name not in smallest or self._may(conditions, bound)
            ]
            found = example([*conditions, *held])
        return self._completed(found)

    @staticmethod
    def _may(conditions: list[Truth], bound: Truth) -> bool:
        return example([*conditions, bound]) is not None

    def _completed(self, found: Size | None) -> Size | None:
        if found is None:
            return None
        missing = [ge(each, 1) for name, each in self.before.symbols.items() if name not in found]
        return dict.fromkeys(self.before.symbols, 1) | (example(missing) or {}) | found

    def same(self, old: Dim, new: Dim) -> bool:
        """Whether two sizes agree wherever both models run, as far as samples show. Sizes from data always do."""
        if (old, new) not in self._same:
            size = self.translated(new)
            if size == old or size is None or is_open(old) or is_open(new):
                self._same[old, new] = True
            else:
                values = [(value_at(old, sample), value_at(size, sample)) for sample in self.samples]
                self._same[old, new] = bool(values) and all(one == other for one, other in values)
        return self._same[old, new]

    def shapes_at(self, size: Size, inputs: list[PortPair]) -> dict[str, tuple[int, ...]]:
        """The old model's inputs."""
        return {
            old.label: tuple(value_at(dim, size) or 0 for dim in old.value.dims)
            for old, _ in inputs
            if old and isinstance(old.value, Tensor) and old.value.dims is not None
        }


def is_open(size: Dim) -> bool:
    """Whether the inputs leave it undecided."""
    return any(each is VARYING or each.origin is Origin.DATA for each in symbols_of(size))


def value_at(formula: Dim | Truth | None, size: Size) -> int | None:
    try:
        return None if formula is None else evaluate(formula, size)
    except (KeyError, ZeroDivisionError):
        return None
