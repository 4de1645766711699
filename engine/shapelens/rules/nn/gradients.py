"""Gradients, whose results are shaped like some of their operands or as they are told."""

from __future__ import annotations

from shapelens.ir.values import UNKNOWN, Tensor, Value
from shapelens.rules.arguments import Dims, Values
from shapelens.rules.context import Context
from shapelens.rules.elementwise import count_elements
from shapelens.rules.nn.windows import image_of
from shapelens.rules.ranks import require_rank
from shapelens.types import DType


def alike(ctx: Context, operands: Values, each: int | None = None, dtype: DType | None = None) -> tuple[Value, ...]:
    """One result like each operand, for the row to pick from. It costs `each` for an element of the first."""
    if each is None or not isinstance(operands[0], Tensor):
        ctx.uncounted()
    else:
        count_elements(ctx, operands[0], each)
    return tuple([operand.like(dtype) if isinstance(operand, Tensor) else UNKNOWN for operand in operands])


def to_shape(ctx: Context, gradient: Tensor, shape: Dims, dtype: DType | None = None) -> Tensor:
    count_elements(ctx, gradient)
    return Tensor(dtype or gradient.dtype, shape)


def to_input(ctx: Context, gradient: Tensor, x: Tensor) -> Tensor:
    """The shape of `x`, in the gradient's dtype."""
    count_elements(ctx, gradient)
    return x.like(gradient.dtype)


def to_sizes(ctx: Context, gradient: Tensor, x: Tensor, channels_last: bool = False) -> Tensor:
    """The gradient's batch and channels, at the spatial sizes of `x`."""
    count_elements(ctx, gradient)
    sizes = image_of(ctx, x, None, channels_last).sizes
    return image_of(ctx, gradient, len(sizes), channels_last).tensor(sizes)


def to_channels(ctx: Context, gradient: Tensor, dtype: DType | None = None) -> tuple[Tensor, ...]:
    """The input's gradient, then four with a value for each channel."""
    count_elements(ctx, gradient, 5)
    each = Tensor(dtype or gradient.dtype, require_rank(ctx, gradient, 2)[1:2])
    return gradient.like(), each, each, each, each
