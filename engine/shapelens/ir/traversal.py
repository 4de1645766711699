"""Walks over the formulas and tensors inside an abstract value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from shapelens.ir.reals import Real
from shapelens.ir.values import VARYING, Cases, Closure, Closures, Element, Items, Repeated, Scalar, Tensor, Value
from shapelens.symbolic import Condition, Dim, Expr, Symbol, substitute, symbols_of

Rewrite: TypeAlias = Callable[[Any], Any]
"""Takes an `Expr` to a `Dim`, and a `Condition` to a `Truth`."""


def map_value(value: Value, rewrite: Rewrite) -> Value:
    """The value with each of its formulas rewritten."""

    def number(element: Any) -> Any:
        if isinstance(element, Expr | Condition):
            return rewrite(element)
        return element.map(number) if isinstance(element, Real) else element

    def numbers(elements: tuple[Element, ...] | None) -> Any:
        return None if elements is None else tuple(map(number, elements))

    def each(values: tuple[Value, ...]) -> tuple[Value, ...]:
        return tuple([map_value(item, rewrite) for item in values])

    def cases(given: Cases) -> Cases:
        return tuple([(number(when), map_value(case, rewrite)) for when, case in given])

    if isinstance(value, Tensor):
        dims, elements, extremes = numbers(value.dims), numbers(value.elements), numbers(value.extremes)
        return Tensor(value.dtype, dims, elements, value.layout, extremes, cases=value.cases and cases(value.cases))
    if isinstance(value, Scalar):
        return Scalar(value.dtype, number(value.value))
    if isinstance(value, Items):
        return Items(each(value.items), value.is_list)
    if isinstance(value, Repeated):
        return Repeated(map_value(value.element, rewrite), number(value.length), cases=cases(value.cases))
    if isinstance(value, Closures):
        options = []
        for when, option in value.options:
            option = replace(option, bound=each(option.bound))
            if isinstance(option, Closure):
                option = replace(option, captured=each(option.captured))
            options.append((number(when), option))
        return Closures(tuple(options))
    return value


def parts_of(value: Items | Repeated | Closures) -> Iterable[Value]:
    if isinstance(value, Closures):
        return [part for _, each in value.options for part in (*each.bound, *getattr(each, "captured", ()))]
    return value.items if isinstance(value, Items) else [value.element]


def symbols_in(value: Value) -> set[Symbol]:
    found: set[Symbol] = set()

    def note(formula: Expr | Condition) -> Expr | Condition:
        found.update(symbols_of(formula))
        return formula

    map_value(value, note)
    return found


def ordered_symbols(values: Iterable[Value], *, sizes_only: bool = False) -> list[Symbol]:
    """The symbols of these values, in the order in which they first appear."""
    found: dict[Symbol, None] = {}

    def note(formula: Expr | Condition) -> Expr | Condition:
        found.update(dict.fromkeys(sorted(symbols_of(formula), key=lambda each: each.name)))
        return formula

    for value in {id(value): value for value in values}.values():
        for part in [tensor.like() for _, tensor in tensors_in("", value)] if sizes_only else [value]:
            map_value(part, note)
    return [each for each in found if each is not VARYING]


def substitute_in(value: Value, replacements: Mapping[Symbol, Dim]) -> Value:
    if replacements.keys().isdisjoint(symbols_in(value)):
        return value
    return map_value(value, lambda formula: substitute(formula, replacements))


def tensors_in(key: str, value: Value) -> Iterator[tuple[str, Tensor]]:
    """Each tensor in the value, under its key in reports: `key`, or `key#1#0` inside tuples."""
    if isinstance(value, Tensor):
        yield key, value
    elif isinstance(value, Items):
        for index, item in enumerate(value.items):
            yield from tensors_in(f"{key}#{index}", item)
