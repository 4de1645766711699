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
from shapelens.symbolic import Dim, Origin, Symbol, Truth, bounds, eq, le, symbol, symbols_of
from shapelens.types import DType

MAX_SETTING_ELEMENTS = 8


def is_small(dtype: DType, dims: tuple[Dim, ...]) -> bool:
    """Whether a tensor may hold a size or a condition, so that its unknown elements deserve symbols."""
    if not (dtype.is_integer or dtype.is_bool):
        return False
    if len(dims) == 1:
        return isinstance(dims[0], int) and dims[0] <= MAX_SETTING_ELEMENTS
    return all(size == 1 for size in dims)


def _conflict(size: Dim, at_least: Dim | None, at_most: Dim | None, divisor: int, remainder: int) -> str | None:
    if at_least is not None and le(at_least, size) is False:
        return f"is at least {at_least}"
    if at_most is not None and le(size, at_most) is False:
        return f"is at most {at_most}"
    if eq((size - remainder) % divisor, 0) is False:
        return f"leaves {remainder % divisor} when divided by {divisor}"
    return None


class Birth(NamedTuple):
    order: int
    node: Node
    at_least: Dim | None
    at_most: Dim | None
    """Bounds in terms of other sizes, which the symbol itself cannot carry."""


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
        self.settings_used = 0
        self.impossible: dict[Node, str] = {}
        """Why a node cannot give the size that the user has set."""
        self._after_loops: dict[Symbol, Dim] = {}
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
        at_least: Dim | None = 0,
        at_most: Dim | None = None,
        divisor: int = 1,
        remainder: int = 0,
        hint: str = "",
    ) -> Dim:
        """A `hint` names a symbol for a loop's state."""
        count = self._counts[node] = self._counts.get(node, 0) + 1
        name = f"{hint or identifier(node.op.name).lower()}_{self._place(node)}" + (f"_{count}" if count > 1 else "")
        while name in self._taken:
            name += "_"
        self.names.add(name)
        low = None if at_least is None else bounds(at_least)[0]
        high = None if at_most is None else bounds(at_most)[1]
        if (chosen := self._chosen.get(name)) is not None:
            self.settings_used += 1
            if reason := _conflict(chosen, at_least, at_most, divisor, remainder):
                self.impossible.setdefault(node, f"{name} {reason}, so it cannot be as it is set")
            if isinstance(chosen, Symbol) and chosen.origin is Origin.DATA:
                self.births.setdefault(chosen, Birth(len(self.births), node, at_least, at_most))
            if not hint:
                return chosen
            name += "_so_far"
        if high is not None and low is not None and high <= low:
            return low
        made = symbol(name, low=low, high=high, divisor=divisor, remainder=remainder, origin=Origin.DATA)
        self.births[made] = Birth(len(self.births), node, at_least, at_most)
        if chosen is not None:
            self._after_loops[made] = chosen
        return made

    def after_loop(self, values: tuple[Value, ...]) -> tuple[Value, ...]:
        """What the user says of a loop's state holds when it ends, and not in every trip."""
        return tuple([substitute_in(value, self._after_loops) for value in values]) if self._after_loops else values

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
