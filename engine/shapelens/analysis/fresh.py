"""Symbols for what the input sizes do not decide."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable
from typing import NamedTuple

from shapelens.analysis.names import identifier
from shapelens.ir.graph import Model, Node
from shapelens.ir.traversal import substitute_in, symbols_in
from shapelens.ir.values import Value
from shapelens.rules.context import FreshSize
from shapelens.symbolic import Dim, Origin, Symbol, Truth, bounds, symbol, symbols_of
from shapelens.types import DType

MAX_SETTING_ELEMENTS = 8


def is_small(dtype: DType, dims: tuple[Dim, ...]) -> bool:
    """Whether a tensor may hold a size or a condition, so that its unknown elements deserve symbols."""
    if not (dtype.is_integer or dtype.is_bool):
        return False
    if len(dims) == 1:
        return isinstance(dims[0], int) and dims[0] <= MAX_SETTING_ELEMENTS
    return all(size == 1 for size in dims)


class Birth(NamedTuple):
    order: int
    node: Node
    at_most: Dim | None
    """A bound in terms of other sizes, which the symbol itself cannot carry."""


class FreshSymbols:
    """Names each symbol after its node and that node's place in the file, so a user can set it in the next request."""

    def __init__(
        self, model: Model, taken: Collection[str], chosen: dict[str, Dim], places: dict[Node, int] | None = None
    ) -> None:
        """`chosen` is what the user has set symbols to."""
        self._model = model
        self._taken = taken
        self._chosen = chosen
        self._counts: dict[Node, int] = {}
        self.births: dict[Symbol, Birth] = {}
        self.names: set[str] = set()
        self._places = places

    def _place(self, node: Node) -> int:
        if self._places is None:
            self._places = {each: place for place, each in enumerate(self._model.nodes())}
        return self._places[node]

    def at(self, node: Node) -> FreshSize:
        return functools.partial(self.make, node)

    def make(
        self,
        node: Node,
        *,
        at_least: int | None = 0,
        at_most: Dim | None = None,
        divisor: int = 1,
        remainder: int = 0,
        hint: str = "",
    ) -> Dim:
        count = self._counts[node] = self._counts.get(node, 0) + 1
        name = f"{hint or identifier(node.op.name).lower()}_{self._place(node)}" + (f"_{count}" if count > 1 else "")
        while name in self._taken:
            name += "_"
        self.names.add(name)
        high = None if at_most is None else bounds(at_most)[1]
        if (chosen := self._chosen.get(name)) is not None:
            if not isinstance(chosen, Symbol) or chosen.origin is not Origin.DATA:
                return chosen
            self.births.setdefault(chosen, Birth(len(self.births), node, at_most))
            return chosen
        if high is not None and at_least is not None and high <= at_least:
            return at_least
        made = symbol(name, low=at_least, high=high, divisor=divisor, remainder=remainder, origin=Origin.DATA)
        self.births[made] = Birth(len(self.births), node, at_most)
        return made

    def born_since(self, order: int, symbols: Iterable[Symbol]) -> list[Symbol]:
        found = [each for each in symbols if each in self.births and self.births[each].order >= order]
        return sorted(found, key=lambda each: self.births[each].order)

    def is_older(self, formula: Dim | Truth, order: int) -> bool:
        return not self.born_since(order, symbols_of(formula))

    def renewed(self, values: tuple[Value, ...], order: int) -> tuple[Value, ...]:
        """The results of a call for another call: equal shapes going in do not mean equal data."""
        if order == len(self.births):
            return values
        copies: dict[Symbol, Dim] = {}
        for old in self.born_since(order, {each for value in values for each in symbols_in(value)}):
            (low, high), birth = bounds(old), self.births[old]
            most = birth.at_most if birth.at_most is not None and self.is_older(birth.at_most, order) else high
            copies[old] = self.make(
                birth.node, at_least=low, at_most=most, divisor=old.divisor, remainder=old.remainder
            )
        return tuple([substitute_in(value, copies) for value in values]) if copies else values
