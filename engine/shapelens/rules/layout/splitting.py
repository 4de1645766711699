"""Splitting a tensor along an axis."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

from shapelens.ir.values import VARYING, Items, Repeated, Tensor, Undecided, Value
from shapelens.rules.arguments import Dims, Ints, Tensors
from shapelens.rules.context import Context
from shapelens.rules.layout.reshaping import without
from shapelens.rules.layout.slicing import part_of, pick
from shapelens.rules.layout.spans import from_front
from shapelens.symbolic import Dim, ceil_div, eq, ge, le, lt, maximum, minimum, select, total

MAX_PARTS = 4096
"""More parts than this are described together, not one by one."""


@dataclass(slots=True, frozen=True)
class Pieces(Repeated):
    """A tensor cut along `axis` every `step` places, so that only the last piece is shorter."""

    whole: Tensor
    axis: int
    step: Dim

    def at(self, index: Dim) -> Tensor:
        left = self.whole.shape[self.axis] - from_front(index, self.length) * self.step
        return self.whole.with_size(self.axis, left if index == -1 else minimum(self.step, left))


def split(ctx: Context, x: Tensor, lengths: Dims, axis: int = 0) -> Tensors:
    """Parts of these lengths, of which one may be -1 for the rest."""
    if x.dims is None:
        return (x,) * len(lengths)
    axis = ctx.axis(axis, x.rank)
    size = x.dims[axis]
    if lengths.count(-1) == 1:
        taken = total(lengths) + 1
        ctx.require(le(taken, size), "the parts add up to {}, but axis {} has size {}", taken, axis, size)
        lengths = tuple([size - taken if length == -1 else length for length in lengths])
    for length in lengths:
        ctx.require(ge(length, 0), "a part has the negative length {}", length)
    ctx.require(eq(total(lengths), size), "the parts add up to {}, but axis {} has size {}", total(lengths), axis, size)
    return _parts(x, axis, lengths)


def _parts(x: Tensor, axis: int, lengths: Dims) -> Tensors:
    if x.elements is None:
        return tuple([x.with_size(axis, length) for length in lengths])
    starts = itertools.accumulate(lengths, initial=0)
    return tuple([part_of(x, axis, start, length) for start, length in zip(starts, lengths, strict=False)])


def _require_count(ctx: Context, count: int) -> None:
    ctx.require(count >= 1, "a tensor cannot be split into {} parts", count)
    if count > max(MAX_PARTS, ctx.outputs):
        raise Undecided(f"there are more than {MAX_PARTS} parts")


def split_evenly(ctx: Context, x: Tensor, count: int, axis: int = 0) -> Tensors:
    _require_count(ctx, count)
    if x.dims is None:
        return (x,) * count
    axis = ctx.axis(axis, x.rank)
    size = x.dims[axis]
    ctx.require(eq(size % count, 0), "size {} on axis {} cannot be split into {} equal parts", size, axis, count)
    return _parts(x, axis, (size // count,) * count)


def split_outputs(
    ctx: Context, x: Tensor, lengths: Dims = (), axis: int = 0, last_is_short: bool = False, stated_count: int = 0
) -> Tensors:
    """A part for each output: of these lengths, or else equal, or with `last_is_short` equal but for the last."""
    count = ctx.outputs
    if lengths:
        ctx.require(len(lengths) == count, "there are {} lengths for {} outputs", len(lengths), count)
        return split(ctx, x, lengths, axis)
    ctx.require(stated_count in (0, count), "it is to make {} parts, but has {} outputs", stated_count, count)
    if not last_is_short or x.dims is None:
        return split_evenly(ctx, x, count, axis)
    axis = ctx.axis(axis, x.rank)
    size = x.dims[axis]
    each = ceil_div(size, count)
    last = size - each * (count - 1)
    message = "size {} on axis {} is too small for {} parts, when all but the last have length {}"
    ctx.require(ge(last, 0), message, size, axis, count, each)
    return _parts(x, axis, (each,) * (count - 1) + (last,))


def split_every(ctx: Context, x: Tensor, length: Dim, axis: int = 0, at_least_one: bool = True) -> Items | Repeated:
    """Parts of one length and a shorter last one. With `at_least_one`, an empty axis gives an empty part."""
    ctx.require(ge(length, 1), "a part must have a positive length, not {}", length)
    axis = ctx.axis(axis, x.rank)
    size = x.shape[axis]
    count = maximum(ceil_div(size, length), int(at_least_one))
    if isinstance(count, int) and count <= MAX_PARTS:
        return Items(_parts(x, axis, (length,) * (count - 1) + (size - length * (count - 1),) * (count > 0)))
    is_even = eq(size % length, 0) is True and (not at_least_one or ge(size, 1) is True)
    if is_even:
        return Repeated(x.with_size(axis, length), count)
    return Pieces(x.with_size(axis, VARYING), count, x.like(), axis, length)


def chunk(ctx: Context, x: Tensor, count: int, axis: int = 0) -> Items | Repeated:
    """At most `count` parts of one length and a shorter last one."""
    _require_count(ctx, count)
    axis = ctx.axis(axis, x.rank)
    size = x.shape[axis]
    if eq(size % count, 0) is True:
        return Items(split_evenly(ctx, x, count, axis))
    if isinstance(size, int):
        return split_every(ctx, x, ceil_div(size, count), axis)
    length = maximum(ceil_div(size, count), 1)
    pieces = select(lt(size, 1), count, ceil_div(size, length))
    return Repeated(x.with_size(axis, VARYING), pieces)


def unstack(ctx: Context, x: Tensor, axis: int = 0, count: int | None = None) -> Items | Repeated:
    if x.dims is None and count is not None and 0 <= count <= MAX_PARTS:
        return Items((x,) * count)
    axis = ctx.axis(axis, x.rank)
    size = x.shape[axis]
    if count is not None:
        size = ctx.agree(size, count, "size {} cannot be unstacked into {} tensors")
    item = x.with_shape(without(x.shape, axis))
    if not isinstance(size, int) or size > max(MAX_PARTS, ctx.outputs):
        return Repeated(item, size)
    return Items((item,) * size if x.elements is None else tuple([pick(ctx, x, axis, at) for at in range(size)]))


def unstack_outputs(ctx: Context, x: Tensor, axis: int = 0) -> tuple[Value, ...]:
    parts = unstack(ctx, x, axis, ctx.outputs)
    return parts.items if isinstance(parts, Items) else (parts.element,) * ctx.outputs


def split_overlapping(ctx: Context, x: Tensor, axis: int, ratios: Ints, before: Ints, after: Ints) -> Tensors:
    """Cuts at the running ratios, rounded up, and extends each part at both ends."""
    ctx.require(len(ratios) == len(before) == len(after), "the ratios and the extensions differ in number")
    ctx.require(sum(ratios) > 0, "the ratios {} must add up to more than 0", ratios)
    axis = ctx.axis(axis, x.rank)
    cuts = [ceil_div(x.shape[axis] * running, sum(ratios)) for running in itertools.accumulate(ratios, initial=0)]
    edges = zip(itertools.pairwise(cuts), before, after, strict=True)
    return tuple([x.with_size(axis, stop - start + top + bottom) for (start, stop), top, bottom in edges])


def as_list(ctx: Context, x: Tensor) -> Repeated:
    """The rows as a list, which a loop can then index at no cost for its length."""
    return Repeated(x.with_shape(x.shape[1:]), x.shape[ctx.axis(0, x.rank)])
