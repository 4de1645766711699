"""Counts and reductions into bins or segments."""

from __future__ import annotations

from shapelens.ir.values import Tensor
from shapelens.rules.context import Context
from shapelens.rules.elementwise import count_elements, equal_shapes
from shapelens.rules.layout.contents import numbers_in
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, any_of, eq, ge, maximum, select
from shapelens.types import FLOAT32, FLOAT64, INT32, INT64, DType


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


def reduce_segments(ctx: Context, x: Tensor, ids: Tensor, count: Dim | None = None) -> Tensor:
    """`ids` gives a segment for each place on the first axes. Without `count`, the greatest id is the last segment."""
    equal_shapes(ctx, ids.shape, x.shape[: ids.rank], "the tensor of segment ids")
    count = past_greatest(ctx, ids) if count is None else count
    ctx.require(ge(count, 0), "the number of segments is {}", count)
    ctx.flops(*x.shape)
    return x.with_shape((count, *x.shape[ids.rank :]))


def reduce_picked_segments(ctx: Context, x: Tensor, rows: Tensor, ids: Tensor, count: Dim | None = None) -> Tensor:
    picked = x.with_shape((*ranked(ctx, rows, 1, "the tensor of indices"), *require_rank(ctx, x, 1)[1:]))
    return reduce_segments(ctx, picked, ids, count)
