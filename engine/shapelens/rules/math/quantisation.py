"""Conversions between floats and the small integers that stand for them."""

from __future__ import annotations

from shapelens import types
from shapelens.ir.values import Tensor
from shapelens.rules.arguments import Dims
from shapelens.rules.context import Context
from shapelens.rules.elementwise import one_or_each, unary
from shapelens.symbolic import any_of, ceil_div, eq
from shapelens.types import DType

AFFINE_FLOPS = 2


def rescale(ctx: Context, x: Tensor, scale: Tensor, dtype: DType, axis: int = 1, block: int = 0) -> Tensor:
    """There is one scale for the tensor, for each slice along `axis`, or for each block along it."""
    if x.dims is not None and scale.dims is not None and scale.size != 1:
        axis = ctx.axis(axis, x.rank)
        if block:
            one_or_each(ctx, scale, x.with_size(axis, ceil_div(x.shape[axis], block)).shape, "the scale")
        else:
            fits = any_of(eq(scale.size, 1), eq(scale.size, x.shape[axis]))
            ctx.require(fits, "there are {} scales for the {} slices along axis {}", scale.size, x.shape[axis], axis)
    return unary(ctx, x, dtype, AFFINE_FLOPS)


def quantise_by_range(ctx: Context, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Gives the integers, and the scale and zero point that it chose."""
    return unary(ctx, x, types.UINT8, 2 * AFFINE_FLOPS), Tensor(types.FLOAT32, ()), Tensor(types.UINT8, ())


def quantise_rows(ctx: Context, x: Tensor) -> tuple[Tensor, Tensor]:
    """Gives the integers, and the scale that it chose for each row."""
    return unary(ctx, x, types.INT8, 2 * AFFINE_FLOPS), Tensor(types.FLOAT32, x.shape[:-1])


def unpack(ctx: Context, shape: Dims, dtype: DType = types.FLOAT32) -> Tensor:
    return unary(ctx, Tensor(dtype, shape), each=AFFINE_FLOPS)


def pack_bits(ctx: Context, x: Tensor) -> Tensor:
    axis = ctx.axis(-1, x.rank)
    ctx.require(eq(x.shape[axis] % 8, 0), "the last axis has size {}, which is no multiple of 8", x.shape[axis])
    return unary(ctx, x, types.UINT8).with_size(axis, x.shape[axis] // 8)
