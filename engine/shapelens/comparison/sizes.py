"""Puts both models' formulas over the old model's symbols, and finds input sizes at which to compare them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from shapelens.analysis import Analysis
from shapelens.analysis.usual_sizes import starting_sizes, ties
from shapelens.comparison.ports import PortPair, axis_order, have_one_rank
from shapelens.ir.traversal import ordered_symbols
from shapelens.ir.values import VARYING, Tensor
from shapelens.symbolic import Dim, Origin, Symbol, Truth, eq, evaluate, symbols_of
from shapelens.symbolic.facts import may_equal
from shapelens.symbolic.rewrite import Rewriter
from shapelens.symbolic.search import counterexample, example, nearest_legal

Size = dict[str, int]

_SAMPLES = ((2, 1), (37, 6), (301, 50))
"""The size of the first symbol, and how much larger each next one is."""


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
        except ArithmeticError:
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
        if False in claims:
            return self._near(given, self._usual)
        if (found := counterexample(given, claims)) is None:
            return None
        usual = self._near(given, self._usual)
        shows_it = usual is not None and any(value_at(claim, usual) == 0 for claim in claims)
        return usual if shows_it else self._completed(found)

    @cached_property
    def _usual(self) -> Size:
        return _usual_sizes(self.before)

    def with_new_inputs(self, size: Size) -> Size:
        """With usual values for the sizes that only the new model has, such as those of a cache that it gained."""
        left = {name for name, each in self.after.symbols.items() if self.translated(each) is each}
        if left <= size.keys():
            return dict(size)
        return size | {name: value for name, value in _usual_sizes(self.after).items() if name in left - size.keys()}

    @cached_property
    def typical(self) -> Size | None:
        """Sizes that both models take, of the order that people use: one image, or one short sequence."""
        return self._near(self.both_legal, self._usual)

    @cached_property
    def samples(self) -> list[Size]:
        if self.typical is None:
            return []
        starts = ({name: first + step * at for at, name in enumerate(self._usual)} for first, step in _SAMPLES)
        mended = (nearest_legal(self.both_legal, self._possible(start)) for start in starts)
        return [self.typical, *filter(None, mended)]

    def _possible(self, size: Size) -> Size:
        """An assumption may have given a symbol a range or a remainder, which no condition then repeats."""
        symbols = self.before.symbols
        return {name: value if may_equal(symbols[name], value) else self._usual[name] for name, value in size.items()}

    def _near(self, conditions: list[Truth], start: Size) -> Size | None:
        if False in conditions:
            return None
        found = nearest_legal(conditions, start)
        return self._completed(example(conditions)) if found is None else found

    def _completed(self, found: Size | None) -> Size | None:
        return None if found is None else self._usual | found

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


def _usual_sizes(analysis: Analysis) -> Size:
    return starting_sizes(analysis, analysis.program, ties(analysis, analysis.program))


def is_open(size: Dim) -> bool:
    """Whether the inputs leave it undecided."""
    return any(each is VARYING or each.origin is Origin.DATA for each in symbols_of(size))


def value_at(formula: Dim | Truth | None, size: Size) -> int | None:
    try:
        return None if formula is None else evaluate(formula, size)
    except (KeyError, ArithmeticError):
        return None
