"""Which numbers in a node's operands its results depend on.

The node's rule is run again with a marker symbol in place of each number, and the markers that show up in a result
are the answer. Rules therefore declare nothing for this.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from shapelens.analysis.outcomes import rerun
from shapelens.analysis.trace import Outcome
from shapelens.ir.graph import Model, Node
from shapelens.ir.reals import Real
from shapelens.ir.values import Items, Repeated, Scalar, Tensor, Value
from shapelens.symbolic import Condition, Expr, Origin, Symbol, eq, symbol, symbols_of

MAX_NESTING = 4
MAX_OPERANDS_TRIED = 64


class Place(NamedTuple):
    """One number in a value: a dimension or an element of the tensor at `path` within its tuples."""

    path: tuple[int, ...]
    is_element: bool
    at: int


class Use(NamedTuple):
    operand: int
    place: Place


def numbers_in(value: Value, path: tuple[int, ...] = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, Tensor):
        yield from ((Place(path, False, at), size) for at, size in enumerate(value.dims or ()))
        yield from ((Place(path, True, at), each) for at, each in enumerate(value.elements or ()))
    elif isinstance(value, Scalar):
        yield Place(path, True, 0), value.value
    elif isinstance(value, Items) and len(path) < MAX_NESTING:
        for index, item in enumerate(value.items):
            yield from numbers_in(item, (*path, index))
    elif isinstance(value, Repeated):
        yield Place(path, True, 0), value.length
        yield from numbers_in(value.element, (*path, 0))


def item_at(value: Value, path: tuple[int, ...]) -> Value | None:
    for index in path:
        items = value.items if isinstance(value, Items) else (value.element,) if isinstance(value, Repeated) else ()
        if index >= len(items):
            return None
        value = items[index]
    return value


def number_at(value: Value, place: Place) -> Any:
    """None where the value has no such number, or it is unknown."""
    item = item_at(value, place.path)
    numbers: Sequence[Any] | None = None
    if isinstance(item, Tensor):
        numbers = item.elements if place.is_element else item.dims
    elif isinstance(item, Scalar) and place.is_element:
        numbers = (item.value,)
    elif isinstance(item, Repeated) and place.is_element:
        numbers = (item.length,)
    return numbers[place.at] if numbers and place.at < len(numbers) else None


def with_numbers(value: Value, change: Callable[[Place, Any], Any], path: tuple[int, ...] = ()) -> Value:
    if isinstance(value, Tensor):
        dims = value.dims and tuple(change(Place(path, False, at), each) for at, each in enumerate(value.dims))
        elements = tuple(change(Place(path, True, at), each) for at, each in enumerate(value.elements or ()))
        known = not elements or any(each is not None for each in elements)
        return replace(value, dims=dims, elements=value.elements and (elements if known else None))
    if isinstance(value, Scalar):
        return Scalar(value.dtype, change(Place(path, True, 0), value.value))
    if isinstance(value, Items) and len(path) < MAX_NESTING:
        items = (with_numbers(each, change, (*path, at)) for at, each in enumerate(value.items))
        return Items(tuple(items), value.is_list)
    if isinstance(value, Repeated):
        length = change(Place(path, True, 0), value.length)
        return Repeated(with_numbers(value.element, change, (*path, 0)), value.length if length is None else length)
    return value


def symbols_within(number: object) -> frozenset[Symbol]:
    if isinstance(number, Real):
        return symbols_of(number.numerator) | symbols_of(number.denominator)
    return symbols_of(number) if isinstance(number, Expr | Condition) else frozenset()


class Marked:
    """One outcome of a node, with markers for as many numbers as its rule allows.

    A tensor's contents fix its shape, so each operand has either its dimensions marked or its elements. Which of them
    matters differs between the dimensions of the results and their elements, and `elements` says which is asked.
    """

    def __init__(self, model: Model, node: Node, outcome: Outcome, *, elements: bool) -> None:
        self._model, self._node, self._outcome, self._elements = model, node, outcome, elements
        self.uses: dict[Symbol, list[Use]] = {}
        """Each marker stands for one number, but in a very wide node for all equal ones at one place."""
        self.fixed: list[Use] = []
        """Elements that the rule needs as plain numbers, such as axes. Every result rests on them."""
        numbers = [dict(numbers_in(operand)) for operand in outcome.operands]
        self._given = frozenset().union(*(symbols_within(number) for each in numbers for number in each.values()))
        self._operands = list(outcome.operands)
        self.run = rerun(model, node, outcome.operands)
        self._wanted = self._known(self.run)
        shaped = [at for at, each in enumerate(numbers) if each and not any(place.is_element for place in each)]
        together = self._mark(shaped, _dimension)
        for at, each in enumerate(numbers[:MAX_OPERANDS_TRIED]):
            if not each or (together and at in shaped) or self._mark([at], _dimension):
                continue
            if at in shaped:
                for only in list(each)[:MAX_OPERANDS_TRIED]:
                    self._mark([at], partial(_only, only))
            elif not self._mark([at], _element):
                self.fixed += (Use(at, place) for place in each if place.is_element)

    def behind(self, number: object) -> list[Use]:
        """The operands' numbers whose markers are in a marked result or condition."""
        return sorted(use for marker in symbols_within(number) for use in self.uses.get(marker, ()))

    def _mark(self, operands: list[int], chosen: Callable[[Place, Any], bool]) -> bool:
        """Marks the chosen numbers of these operands, unless the rule then says less than it did."""
        uses: dict[Symbol, list[Use]] = {}
        firsts: dict[tuple[Place, Any], int] = {}
        marked = list(self._operands)
        for at in operands:

            def change(place: Place, number: Any, at: int = at) -> Any:
                if not chosen(place, number):
                    return None if place.is_element and chosen is _dimension else number
                first = firsts.setdefault((place, number), at) if len(operands) > MAX_OPERANDS_TRIED else at
                uses.setdefault(marker := _marker(Use(first, place), number), []).append(Use(at, place))
                return _stand_in(marker, number)

            marked[at] = with_numbers(marked[at], change)
        run = rerun(self._model, self._node, tuple(marked))
        if run.gap or not self._wanted <= self._known(run):
            return False
        self._operands, self.run = marked, run
        self.uses.update(uses)
        return True

    def _known(self, run: Outcome) -> set[object]:
        """Which numbers a run gives without a new symbol; for a node that fails, whether it gets that far."""
        if self._outcome.needs and self._outcome.needs[-1].condition is False:
            return {need.message for need in run.needs if need.message == self._outcome.needs[-1].message}
        return {
            (at, place)
            for at, value in enumerate(run.results)
            for place, number in numbers_in(value)
            if place.is_element == self._elements and number is not None
            if all(each.origin is not Origin.DATA or each in self._given for each in symbols_within(number))
        }


def _dimension(place: Place, number: Any) -> bool:
    return not place.is_element


def _only(wanted: Place, place: Place, number: Any) -> bool:
    return place == wanted


def _element(place: Place, number: Any) -> bool:
    """A 0 or a negative number in an argument is a code, as in Reshape, and no size."""
    return place.is_element and number is not None and not (type(number) in (int, float) and number <= 0)


def _marker(use: Use, number: Any) -> Symbol:
    name = "_".join(map(str, ("e" if use.place.is_element else "d", use.operand, *use.place.path, use.place.at)))
    if isinstance(number, bool | Condition):
        return symbol(name, high=1)
    return symbol(name, low=None if isinstance(number, Expr) and number.low < 0 else 0 if number == 0 else 1)


def _stand_in(marker: Symbol, number: Any) -> Any:
    if isinstance(number, bool | Condition):
        return eq(marker, 1)
    return marker if isinstance(number, int | Expr) else Real(marker)
