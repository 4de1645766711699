"""Selections whose size depends on the data."""

from __future__ import annotations

import itertools

from shapelens.ir.values import MAX_ELEMENTS, Element, Shape, Tensor
from shapelens.rules.arguments import Ints, Tensors
from shapelens.rules.context import Context
from shapelens.rules.elementwise import broadcast_shapes, count_elements
from shapelens.rules.layout.contents import numbers_in
from shapelens.rules.ranks import ranked
from shapelens.symbolic import Dim, Expr, ceil_div, ge, lt, maximum, minimum, select, total
from shapelens.types import FLOAT32, INT32, INT64, DType


def _count_true(ctx: Context, mask: Tensor) -> Dim:
    if (numbers := numbers_in(mask)) is not None:
        return sum(map(bool, numbers))
    if mask.dims is None:
        return ctx.data_size()
    if mask.size == 0 or (mask.extremes is not None and ge(mask.extremes[0], 1) is True):
        return mask.size
    return ctx.data_size(at_most=mask.size)


def non_zero(ctx: Context, x: Tensor, by_axis: bool = False, dtype: DType = INT64) -> Tensor:
    """The places of the elements that are not 0: `[count, rank]`, or `[rank, count]` if `by_axis`."""
    count = _count_true(ctx, x)
    rank = ctx.data_size() if x.dims is None else max(x.rank, int(by_axis))
    count_elements(ctx, x)
    shape = (rank, count) if by_axis else (count, rank)
    numbers, sizes = numbers_in(x), [size for size in x.dims or () if isinstance(size, int)]
    if numbers is None or not sizes or len(numbers) * len(sizes) > MAX_ELEMENTS:
        whole_row = rank == 1 and x.dims is not None and count == x.size
        return Tensor(dtype, shape, extremes=(0, count - 1) if whole_row else None)
    places = list(itertools.compress(itertools.product(*map(range, sizes)), numbers))
    return Tensor(dtype, shape, tuple(itertools.chain(*(zip(*places, strict=True) if by_axis else places))))


def non_zero_each(ctx: Context, x: Tensor) -> tuple[Tensor, ...]:
    """One tensor of places for each axis."""
    count_elements(ctx, x)
    return (Tensor(INT64, (_count_true(ctx, x),)),) * max(x.rank, 1)


def masked_select(ctx: Context, x: Tensor, mask: Tensor) -> Tensor:
    if x.dims is None or mask.dims is None:
        return x.with_shape((ctx.data_size(),))
    shape = broadcast_shapes(ctx, x.shape, mask.shape)
    return x.with_shape((_count_true(ctx, mask if mask.shape == shape else mask.with_shape(shape)),))


def compress(ctx: Context, x: Tensor, mask: Tensor, axis: int | None = None) -> Tensor:
    """Keeps the slices that `mask` marks. It may be shorter or longer than the axis."""
    if axis is None:
        x, axis = x.with_shape((x.size,)), 0
    size, numbers = x.shape[ctx.axis(axis, x.rank)], numbers_in(mask)
    if numbers is None:
        count = ctx.data_size(at_most=minimum(size, mask.size))
    else:
        count = total(select(lt(at, size), 1, 0) for at, kept in enumerate(numbers) if kept)
    return x.with_size(axis % x.rank, count)


def unique(
    ctx: Context,
    x: Tensor,
    axis: int | None = None,
    index_dtype: DType | None = INT64,
    flat_inverse: bool = False,
    gives_inverse: bool = True,
    gives_counts: bool = True,
    consecutive: bool = False,
    left_out: Ints = (0,),
) -> tuple[Tensor, Tensor, Tensor]:
    """The distinct elements or slices, the index of each of the input's among them, and how often each occurs.

    A result that is not asked for has the shape `left_out`. Without a dtype, indices are as wide as the input.
    """
    index_dtype = index_dtype or (x.dtype and (INT64 if x.dtype is INT64 else INT32))
    axis = None if axis is None else ctx.axis(axis, x.rank)
    size = x.size if axis is None else x.shape[axis]
    if axis is None and (numbers := numbers_in(x)) is not None:
        count: Dim = len(list(itertools.groupby(numbers)) if consecutive else set(numbers))
    elif isinstance(size, int) and size < 2:
        count = size
    else:
        count = ctx.data_size(at_least=minimum(size, 1), at_most=size)
    ctx.uncounted()
    inverse: Shape = x.shape if axis is None and not flat_inverse else (size,)
    return (
        x.with_shape((count,)) if axis is None else x.with_size(axis, count),
        Tensor(index_dtype, inverse if gives_inverse else left_out),
        Tensor(index_dtype, (count,) if gives_counts else left_out),
    )


def difference(ctx: Context, x: Tensor, other: Tensor, index_dtype: DType = INT32) -> tuple[Tensor, Tensor]:
    """The elements of `x` that `other` lacks, and their places."""
    ranked(ctx, other, 1, "the second input")
    result = x.with_shape((ctx.data_size(at_most=ranked(ctx, x, 1)[0]),))
    ctx.uncounted()
    return result, result.like(index_dtype)


def _range_length(ctx: Context, start: Element, limit: Element, step: Element) -> Dim:
    if isinstance(start, int | Expr) and isinstance(limit, int | Expr) and isinstance(step, int) and step:
        return maximum(ceil_div(limit - start, step), 0)
    return ctx.data_size()


def ragged_range(ctx: Context, ends: Tensors, dtype: DType = INT32) -> tuple[Tensor, Tensor]:
    """Where each range begins, and all of them joined. `ends` are the starts, the limits and the steps."""
    ctx.require(len(ends) == 3, "it takes 3 inputs, not {}", len(ends))
    rows = broadcast_shapes(ctx, (1,), *(each.shape for each in ends))[0]
    count: Dim
    if isinstance(rows, int) and rows <= MAX_ELEMENTS and all(each.elements for each in ends):
        ranges = zip(*(itertools.cycle(each.elements or ()) for each in ends), strict=False)
        count = total(_range_length(ctx, *each) for each in itertools.islice(ranges, rows))
    else:
        count = ctx.data_size()
    return Tensor(dtype, (rows + 1,)), ends[0].with_shape((count,))


def accidental_hits(
    ctx: Context, labels: Tensor, sampled: Tensor, row_dtype: DType | None = None
) -> tuple[Tensor, ...]:
    """For each label that was also sampled: its row, its place among the samples, and a weight."""
    hits = labels.with_shape((ctx.data_size(at_most=labels.size * sampled.size),))
    ctx.uncounted()
    return hits.like(row_dtype), hits, hits.like(FLOAT32)
