"""Places and ranges on one axis, and how many places a range has at any size."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from shapelens.rules.context import Context
from shapelens.rules.layout.contents import never_negative
from shapelens.symbolic import Dim, Expr, all_of, ceil_div, ge, lt, maximum, minimum, ne, select

# Exporters write "to the end" as the largest integer of 32 or 64 bits, or as this (tf2onnx). A formula takes any
# such place to lie past the end.
_ENDLESS = 10**9


class Span(NamedTuple):
    """Python's slice: a negative place counts from the end, and one out of range is clamped."""

    start: Dim | None = None
    stop: Dim | None = None
    step: Dim = 1

    def fixed(self) -> slice | None:
        """The slice, unless it depends on sizes."""
        start, stop, step = self
        if isinstance(start, Expr) or isinstance(stop, Expr) or isinstance(step, Expr) or step == 0:
            return None
        return slice(start, stop, step)


def from_front(place: Dim, size: Dim) -> Dim:
    return place if place == size else select(lt(place, 0), place + size, place)


def is_beyond(place: Dim | None, direction: int) -> bool:
    return isinstance(place, int) and place * direction >= _ENDLESS


def span_length(ctx: Context, span: Span, size: Dim) -> Dim:
    start, stop, step = span
    ctx.require(ne(step, 0), "a slice has the step 0")
    if isinstance(size, int) and (fixed := span.fixed()):
        return len(range(size)[fixed])
    direction = 1 if never_negative(step) else -1
    if not never_negative(step * direction):
        return ctx.data_size(at_most=size)
    if is_beyond(start, direction) or is_beyond(stop, -direction):
        return 0
    low, high = (start, stop)[::direction]
    # Before clamping, the places lie in first..last-1.
    shift = int(direction < 0)

    def up_to(last: Dim) -> Dim:
        if low is None or is_beyond(low, -1):
            return _extent(0, last, size)
        return _by_sign(low, size, lambda first: _extent(first + shift, last, size))

    if high is None or is_beyond(high, 1):
        return ceil_div(up_to(size), step * direction)
    extent = _by_sign(high, size, lambda last: up_to(last + shift))
    return ceil_div(extent, step * direction)


def _by_sign(place: Dim, size: Dim, measure: Callable[[Dim], Dim]) -> Dim:
    """Measures from a place. Where its sign is open, each sign gets a plain formula of its own."""
    is_negative = place != size and lt(place, 0)
    if isinstance(is_negative, bool):
        return measure(place + size if is_negative else place)
    return select(is_negative, measure(place + size), measure(place))


def _extent(first: Dim, last: Dim, size: Dim) -> Dim:
    limits = {size, last, size - first, last - first}
    extent = minimum(*limits)
    return extent if all(limit == size or never_negative(limit) for limit in limits) else maximum(extent, 0)


def require_place(ctx: Context, index: Dim, size: Dim, axis: int) -> None:
    message = "index {} is out of range on axis {}, which has size {}"
    ctx.require(all_of(ge(index, -size), lt(index, size)), message, index, axis, size)
