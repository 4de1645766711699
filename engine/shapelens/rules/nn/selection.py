"""Sorting, searching and counting, and the selections whose size depends on the data."""

from __future__ import annotations

import itertools

from shapelens.ir.values import MAX_ELEMENTS, Element, Shape, Tensor
from shapelens.rules.arguments import Ints, Tensors
from shapelens.rules.context import Context
from shapelens.rules.elementwise import broadcast_shapes, count_elements, equal_shapes
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, Expr, any_of, ceil_div, eq, ge, le, lt, maximum, minimum, select, total
from shapelens.types import BOOL, FLOAT32, FLOAT64, INT32, INT64, DType


def numbers_in(x: Tensor) -> list[int | float] | None:
    """The contents, where all are plain numbers."""
    if x.elements is None:
        return None
    numbers = [element for element in x.elements if isinstance(element, int | float)]
    return numbers if len(numbers) == len(x.elements) else None


def sort(ctx: Context, x: Tensor, axis: int = -1, index_dtype: DType = INT64) -> tuple[Tensor, Tensor]:
    if x.dims is not None:
        ctx.axis(axis, max(x.rank, 1))
    ctx.uncounted()
    return x.like(), x.like(index_dtype)


def top_k(
    ctx: Context, x: Tensor, k: Dim, axis: int = -1, least: int = 0, index_dtype: DType = INT64
) -> tuple[Tensor, Tensor]:
    shape = x.shape or (1,)
    axis = ctx.axis(axis, len(shape))
    ctx.require(ge(k, least), "k is {}, but must be at least {}", k, least)
    ctx.require(le(k, shape[axis]), "k is {}, but axis {} has only {} elements", k, axis, shape[axis])
    ctx.flops(*shape)
    result = x.with_size(axis, k) if x.shape else x.like()
    return result, result.like(index_dtype)


def kth_value(ctx: Context, x: Tensor, k: Dim, axis: int, keep_dims: bool) -> tuple[Tensor, Tensor]:
    """`k` counts from 1."""
    top_k(ctx, x, k, axis, least=1)
    axis = ctx.axis(axis, max(x.rank, 1))
    result = x.with_shape(x.shape and x.shape[:axis] + (1,) * keep_dims + x.shape[axis + 1 :])
    return result, result.like(INT64)


def nth_element(ctx: Context, x: Tensor, n: Dim) -> Tensor:
    return kth_value(ctx, x, n + 1, -1, False)[0]


def in_top_k(ctx: Context, scores: Tensor, targets: Tensor) -> Tensor:
    ctx.flops(*ranked(ctx, scores, 2))
    return Tensor(BOOL, equal_shapes(ctx, targets.shape, scores.shape[:1], "the tensor of targets"))


def search_sorted(ctx: Context, rows: Tensor, values: Tensor, dtype: DType = INT64) -> Tensor:
    """One sorted row serves all the values; several pair up with their rows."""
    if len(require_rank(ctx, rows, 1, what="the sorted input")) > 1:
        equal_shapes(ctx, values.shape[:-1], rows.shape[:-1], "the batch of values")
    ctx.uncounted()
    return values.like(dtype)


def histogram(ctx: Context, x: Tensor, bins: Dim, dtype: DType | None = None) -> Tensor:
    ctx.require(ge(bins, 1), "there must be a bin, but there are {}", bins)
    count_elements(ctx, x)
    return Tensor(dtype or x.dtype, (bins,))


def histogram_in_kind(ctx: Context, x: Tensor, bins: Dim) -> Tensor:
    """Floats are counted in float32, and integers in int32."""
    return histogram(ctx, x, bins, x.dtype and (FLOAT32 if x.dtype.is_float else INT32))


def count_into(ctx: Context, x: Tensor, bins: Dim, weights: Tensor) -> Tensor:
    ctx.require(ge(bins, 0), "the number of bins is {}", bins)
    ctx.require(
        any_of(eq(weights.size, x.size), eq(weights.size, 0)),
        "there are {} weights for {} values",
        weights.size,
        x.size,
    )
    count_elements(ctx, x)
    return weights.with_shape((bins,))


def past_greatest(ctx: Context, ids: Tensor) -> Dim:
    """One more than the greatest of these numbers, or 0 if there are none."""
    if (numbers := numbers_in(ids)) is not None:
        return int(max(numbers, default=-1)) + 1
    if ids.extremes is not None and ids.dims is not None:
        return select(ge(ids.size, 1), ids.extremes[1] + 1, 0)
    return ctx.data_size()


def count_each(ctx: Context, x: Tensor, weights: Tensor | None, least: Dim) -> Tensor:
    ctx.flops(*ranked(ctx, x, 1))
    dtype = INT64 if weights is None else weights.dtype and (FLOAT32 if weights.dtype is FLOAT32 else FLOAT64)
    return Tensor(dtype, (maximum(past_greatest(ctx, x), least),))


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
    rank = ctx.data_size() if x.dims is None else max(x.rank, by_axis)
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
