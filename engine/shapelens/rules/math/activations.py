"""Activations that take more than one element at a time, and biases."""

from __future__ import annotations

from shapelens.ir.values import Tensor
from shapelens.rules.arguments import Ints
from shapelens.rules.context import Context
from shapelens.rules.elementwise import (
    count_elements,
    equal_operands,
    one_or_each,
    same_dtype,
    unary,
)
from shapelens.rules.math.arithmetic import broadcast_tensors
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import any_of, eq
from shapelens.types import DType

SOFTMAX_FLOPS = 5


def softmax(ctx: Context, x: Tensor, axes: Ints | None = None, dtype: DType | None = None) -> Tensor:
    if x.dims is not None:
        for axis in axes or ():
            ctx.axis(axis, x.rank or 1)
    return unary(ctx, x, dtype, SOFTMAX_FLOPS)


def with_buffer(ctx: Context, x: Tensor) -> tuple[Tensor, Tensor]:
    """An activation that also gives what its gradient needs."""
    return unary(ctx, x), x.like()


def gate_halves(ctx: Context, x: Tensor, axis: int = -1, bias: Tensor | None = None) -> Tensor:
    """One half of `axis` gates the other."""
    axis = ctx.axis(axis, x.rank)
    ctx.require(eq(x.shape[axis] % 2, 0), "axis {} has the odd size {}, so it has no halves", axis, x.shape[axis])
    if bias is not None:
        bias_add(ctx, x, bias)
    count_elements(ctx, x)
    return x.with_size(axis, x.shape[axis] // 2)


def gate(ctx: Context, x: Tensor, other: Tensor | None) -> Tensor:
    """Without another operand, the last axis holds both."""
    return gate_halves(ctx, x) if other is None else equal_operands(ctx, (x, other))


def bias_add(ctx: Context, x: Tensor, bias: Tensor, axis: int = -1, least_rank: int = 1) -> Tensor:
    """Adds one number for each channel."""
    if x.dims is not None:
        require_rank(ctx, x, least_rank)
        axis = ctx.axis(axis, x.rank)
        (length,) = ranked(ctx, bias, 1, "the bias")
        x = x.with_size(axis, ctx.agree(length, x.shape[axis], "the bias has {} values for {} channels"))
    return unary(ctx, x)


def biased_activation(ctx: Context, x: Tensor, bias: Tensor | None) -> Tensor:
    if bias is not None:
        same_dtype(ctx, x, bias)
        x = bias_add(ctx, x, bias)
    return unary(ctx, x)


def scale_from_axis(ctx: Context, x: Tensor, scale: Tensor, offset: Tensor | None, axis: int = 0) -> Tensor:
    """The scale's axes line up with those of `x` from `axis` on."""
    axis = ctx.axis(axis, x.rank)
    one_or_each(ctx, scale, x.shape[axis : axis + scale.rank], "the scale")
    return unary(ctx, x, each=1 if offset is None else 2)


def stretched_slope(ctx: Context, x: Tensor, slope: Tensor) -> Tensor:
    same_dtype(ctx, x, slope)
    return unary(ctx, broadcast_tensors(ctx, (x, slope), x.dtype))


def channel_slope(ctx: Context, x: Tensor, slope: Tensor) -> Tensor:
    """One slope for all channels, or one for each."""
    if x.dims is not None and slope.dims is not None:
        channels = x.dims[1] if x.rank > 1 else 1
        fits = any_of(eq(slope.size, 1), eq(slope.size, channels))
        ctx.require(fits, "there are {} slopes for {} channels", slope.size, channels)
    return unary(ctx, x)
