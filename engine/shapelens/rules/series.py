"""Follows positions too many to list, as one formula of their place, so that `positions[-1]` is known at any length."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from shapelens.ir.values import Element, Tensor
from shapelens.rules.joining import depends_on_data
from shapelens.rules.math.elements import convert
from shapelens.symbolic import Dim, Expr, TooComplex, lt, select, substitute, symbol
from shapelens.types import INT64

PLACE = symbol("place in a series")
_MAX_LISTED = 4
"""Each number that is joined to a series adds a case to its formula."""


def with_series(x: Tensor, compute: Callable[[], Element]) -> Tensor:
    """Loops and calls replace the symbols of data without looking into a series, so it must hold none."""
    try:
        series = compute()
    except TooComplex:
        return x
    if not (type(series) is int or isinstance(series, Expr)):
        return x
    return x if depends_on_data(series) else replace(x, series=series)


def runs_along(x: Tensor, axis: int) -> bool:
    """Whether a place on this axis is also a place among all the elements."""
    return all(size == 1 for at, size in enumerate(x.shape) if at != axis)


def _at(series: Dim, place: Dim) -> Dim:
    return substitute(series, {PLACE: place})


def numbers_at(x: Tensor, places: Sequence[Element]) -> tuple[Element, ...] | None:
    """A negative place counts from the end."""
    known = [each for each in places if isinstance(each, int | Expr)]
    if x.series is None or len(known) < len(places):
        return None
    try:
        return tuple([convert(_at(x.series, select(lt(at, 0), at + x.size, at)), x.dtype) for at in known])
    except TooComplex:
        return None


def sliced(x: Tensor, part: Tensor, start: Dim, step: Dim) -> Tensor:
    """`part` is every `step`th element of `x` from `start`, which must be one of its places."""
    if (series := x.series) is None:
        return part
    part = with_series(part, lambda: _at(series, start + step * PLACE))
    return replace(part, elements=numbers_at(part, (0,))) if part.size == 1 else part


def joined(parts: Sequence[Tensor], whole: Tensor) -> Tensor:
    """`whole` is the elements of one part after those of another."""
    pieces: list[tuple[Dim, Dim]] = []
    for part in (each for each in parts if each.dims is None or each.size != 0):
        if part.series is not None:
            pieces.append((part.size, part.series))
        elif part.elements is None or len(part.elements) > _MAX_LISTED:
            return whole
        else:
            for each in part.elements:
                number = convert(each, INT64)
                if not isinstance(number, int | Expr) or convert(number, part.dtype) != each:
                    return whole
                pieces.append((1, number))

    def compute() -> Dim:
        series = pieces[-1][1]
        for length, piece in reversed(pieces[:-1]):
            series = select(lt(PLACE, length), piece, _at(series, PLACE - length))
        return series

    return with_series(whole, compute) if pieces else whole
