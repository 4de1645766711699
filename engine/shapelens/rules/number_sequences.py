"""Searching, summing and comparing tuples of numbers, such as shapes."""

from __future__ import annotations

import functools
from collections.abc import Callable

from shapelens.ir.values import (
    Items,
    Scalar,
    Value,
)
from shapelens.rules.arguments import Dims
from shapelens.rules.context import Context
from shapelens.rules.control import get_item
from shapelens.rules.joining import as_repeated
from shapelens.rules.sequences import blank, count_items, known_sequence
from shapelens.symbolic import Dim, Expr, Truth, all_of, any_of, eq, ge, lt, select, total
from shapelens.types import BOOL, INT64


def _integers(value: Value) -> Dims | None:
    """The items of a sequence of known integers, or one such integer alone."""
    items = value.items if isinstance(value, Items) else (value,)
    found = [item.value for item in items if isinstance(item, Scalar) and isinstance(item.value, int | Expr)]
    return tuple(found) if len(found) == len(items) else None


def _matches(sequence: Value, target: Value) -> list[Truth] | None:
    items, wanted = _integers(sequence), _integers(target)
    return None if items is None or wanted is None or isinstance(target, Items) else [eq(e, wanted[0]) for e in items]


def contains(ctx: Context, target: Value, sequence: Value) -> Scalar:
    matches = _matches(sequence, target)
    return Scalar(BOOL, None if matches is None else any_of(*matches))


def count_matches(ctx: Context, sequence: Value, target: Value) -> Scalar:
    matches = _matches(sequence, target)
    return Scalar(INT64, None if matches is None else total([select(match, 1, 0) for match in matches]))


def find(ctx: Context, sequence: Value, target: Value, start: Dim = 0, stop: Dim | None = None) -> Scalar:
    matches = _matches(sequence, target)
    if matches is None or isinstance(start, Expr) or isinstance(stop, Expr):
        return Scalar(INT64)
    places = range(len(matches))[start:stop]
    ctx.require(any_of(*[matches[at] for at in places]), "the item is not in the sequence")
    found: Dim = places[-1]
    for at in reversed(places):
        found = select(matches[at], at, found)
    return Scalar(INT64, found)


def extreme(ctx: Context, sequence: Value, choose: Callable[..., Dim]) -> Value:
    ctx.require(ge(count_items(sequence), 1), "an empty sequence has no least or greatest item")
    items, item = _integers(sequence), blank(ctx, as_repeated(known_sequence(sequence)).element)
    return Scalar(item.dtype, choose(*items)) if items and isinstance(item, Scalar) else item


def add_items(ctx: Context, sequence: Value) -> Value:
    items, item = _integers(sequence), blank(ctx, get_item(ctx, sequence, 0))
    return Scalar(item.dtype, total(items)) if items and isinstance(item, Scalar) else item


def compare(ctx: Context, first: Value, second: Value, test: Callable[[Dim, Dim], Truth]) -> Scalar:
    """Python's order of sequences: by the first items that differ, or else by length."""
    left, right = _integers(first), _integers(second)
    if left is None or right is None:
        return Scalar(BOOL)

    def earlier(rest: Truth, pair: tuple[Dim, Dim]) -> Truth:
        decides = any_of(*[all_of(lt(*each), test(*sample)) for each, sample in ((pair, (0, 1)), (pair[::-1], (1, 0)))])
        return any_of(decides, all_of(eq(*pair), rest))

    pairs = list(zip(left, right, strict=False))
    return Scalar(BOOL, functools.reduce(earlier, reversed(pairs), test(len(left), len(right))))
