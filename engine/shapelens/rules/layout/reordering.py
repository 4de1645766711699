"""The same elements in another order."""

from __future__ import annotations

from shapelens.ir.values import Tensor
from shapelens.rules.arguments import Dims, Ints
from shapelens.rules.context import Context
from shapelens.rules.layout.contents import along, at_offsets, distinct_axes, rearranged, strides_of, tracked
from shapelens.rules.ranks import require_rank


def transpose(ctx: Context, x: Tensor, order: Ints | None = None) -> Tensor:
    """Axis `i` of the result is axis `order[i]` of the input. Without an order, the axes are reversed."""
    if x.dims is None:
        return x.with_shape(None if order is None else [ctx.data_size() for _ in order])
    rank = x.rank
    if order is None:
        order = tuple(reversed(range(rank)))
    ctx.require(len(order) == rank, "the order {} has {} axes, but the input has rank {}", order, len(order), rank)
    order = distinct_axes(ctx, order, rank)
    elements = None
    if x.elements is not None and (sizes := tracked(x)) is not None:
        strides = strides_of(sizes)
        elements = at_offsets(x.elements, [[at * strides[axis] for at in range(sizes[axis])] for axis in order])
    layout = "".join([x.layout[axis] for axis in order]) if x.layout and len(x.layout) == rank else None
    return rearranged(x, [x.dims[axis] for axis in order], elements, layout)


def swap_axes(ctx: Context, x: Tensor, first: int, second: int) -> Tensor:
    first, second = ctx.axis(first, x.rank or 1), ctx.axis(second, x.rank or 1)
    return transpose(ctx, x, tuple([{first: second, second: first}.get(axis, axis) for axis in range(x.rank)]))


def transpose_matrix(ctx: Context, x: Tensor) -> Tensor:
    require_rank(ctx, x, 0, 2)
    return transpose(ctx, x)


def change_layout(ctx: Context, x: Tensor, source: str, target: str) -> Tensor:
    ctx.require(sorted(source) == sorted(target), "the layout {} cannot become {}", source, target)
    return transpose(ctx, x.with_shape(x.dims, source), tuple(map(source.index, target)))


def reverse(ctx: Context, x: Tensor, axes: Ints) -> Tensor:
    if x.dims is None:
        return x
    elements, sizes = x.elements, tracked(x)
    for axis in distinct_axes(ctx, axes, x.rank or 1):
        if elements is not None and sizes:
            elements = along(elements, sizes, axis, range(sizes[axis] - 1, -1, -1))
    return rearranged(x, x.dims, elements, x.layout)


def roll(ctx: Context, x: Tensor, shifts: Dims, axes: Ints | None = None) -> Tensor:
    """Without axes, the elements roll as one row."""
    message = "there are {} shifts for {} axes"
    ctx.require(len(shifts) == len(axes or (0,)), message, len(shifts), len(axes or ()))
    for axis in axes or ():
        ctx.axis(axis, x.rank or 1)
    return x.like()


def reverse_sequences(ctx: Context, x: Tensor, lengths: Tensor, time_axis: int = 0, batch_axis: int = 0) -> Tensor:
    _, batch_axis = distinct_axes(ctx, (time_axis, batch_axis), x.rank)
    (count,) = require_rank(ctx, lengths, 1, 1, "the lengths")
    ctx.agree(count, x.shape[batch_axis], "there are {} lengths for a batch of {}")
    return x.like()
