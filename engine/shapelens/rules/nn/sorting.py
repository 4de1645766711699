"""Sorting, and searching by rank."""

from __future__ import annotations

from shapelens.ir.values import Tensor
from shapelens.rules.context import Context
from shapelens.rules.elementwise import equal_shapes
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, ge, le
from shapelens.types import BOOL, INT64, DType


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
