"""Follows the contents of small tensors through operators that move them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

from shapelens.ir.values import MAX_ELEMENTS, Element, Shape, Tensor
from shapelens.rules.arguments import Ints
from shapelens.rules.context import Context
from shapelens.symbolic import (
    Dim,
    Truth,
    any_of,
    bounds,
    eq,
    ge,
)

Elements: TypeAlias = tuple[Element, ...]


def small(shape: Sequence[Dim] | None) -> Ints | None:
    """The shape, if it is fixed and a tensor of it is small enough for its contents to be followed."""
    if shape is None:
        return None
    sizes, count = [], 1
    for size in shape:
        # An empty axis counts as 1, since following the other axes is work all the same.
        if not isinstance(size, int) or size < 0 or (count := count * (size or 1)) > MAX_ELEMENTS:
            return None
        sizes.append(size)
    return tuple(sizes)


def tracked(x: Tensor) -> Ints | None:
    """The shape of a tensor whose contents are known."""
    return None if x.elements is None else small(x.dims)


def strides_of(sizes: Ints) -> Ints:
    return tuple([math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))])


def at_offsets(elements: Elements, offsets: Iterable[Sequence[int]]) -> Elements:
    """The element at each sum of one offset from every axis, in row-major order."""
    places = [0]
    for steps in offsets:
        places = [place + step for place in places for step in steps]
    return tuple([elements[place] for place in places])


def along(elements: Elements, sizes: Ints, axis: int, places: Sequence[int]) -> Elements:
    """What is at these places of one axis."""
    inner = math.prod(sizes[axis + 1 :])
    blocks = [block * sizes[axis] * inner for block in range(math.prod(sizes[:axis]))]
    return at_offsets(elements, (blocks, [place * inner for place in places], range(inner)))


def rearranged(x: Tensor, shape: Sequence[Dim], elements: Elements | None, layout: str | None = None) -> Tensor:
    """A tensor that holds every number of `x` and no other."""
    if elements is not None and small(shape) is None:
        elements = None
    return Tensor(x.dtype, tuple(shape), elements, layout, x.extremes)


def reshaped(x: Tensor, shape: Sequence[Dim], layout: str | None = None) -> Tensor:
    """A tensor that holds the numbers of `x` in the same order."""
    result = rearranged(x, shape, x.elements, layout)
    return result if x.series is None else replace(result, series=x.series)


def is_empty(shape: Shape) -> Truth:
    return any_of(*[eq(size, 0) for size in shape])


def never_negative(size: Dim) -> bool:
    low = bounds(size)[0]
    return low is not None and low >= 0


def checked_shape(ctx: Context, shape: Sequence[Dim]) -> Shape:
    """Requires numbers that are to become a shape not to be negative."""
    for size in shape:
        ctx.require(ge(size, 0), "the shape {} has the negative size {}", tuple(shape), size)
    return tuple(shape)


def distinct_axes(ctx: Context, axes: Ints, rank: int) -> Ints:
    """The axes counted from the front."""
    found = tuple([ctx.axis(axis, rank) for axis in axes])
    ctx.require(len(set(found)) == len(found), "the axes {} name one axis twice", axes)
    return found


def numbers_in(x: Tensor) -> list[int | float] | None:
    """The contents, where all are plain numbers."""
    if x.elements is None:
        return None
    numbers = [element for element in x.elements if isinstance(element, int | float)]
    return numbers if len(numbers) == len(x.elements) else None
