"""Gradients, whose results are shaped like some of their operands or as they are told."""

from __future__ import annotations

from shapelens.ir.values import UNKNOWN, Tensor, Value
from shapelens.rules.arguments import Dims, Ints, Tensors, Values
from shapelens.rules.context import Context
from shapelens.rules.elementwise import (
    broadcast_shapes,
    count_elements,
    equal_shapes,
    stretch_to,
    unary,
)
from shapelens.rules.math.activations import gate_halves
from shapelens.rules.nn.windows import image_of
from shapelens.rules.ranks import require_rank
from shapelens.types import DType


def alike(ctx: Context, operands: Values, each: int | None = None, equal: Ints = ()) -> tuple[Value, ...]:
    """One result like each operand, for the row to pick from. It costs `each` for an element of the first.

    The operands at the places in `equal` must have one shape.
    """
    ctx.require(bool(operands), "it has no inputs")
    known = [(at, x.dims) for at, x in enumerate(operands) if at in equal and isinstance(x, Tensor) and x.dims]
    for at, shape in known[1:]:
        equal_shapes(ctx, shape, known[0][1], f"input {at}")
    if each is None or not isinstance(operands[0], Tensor):
        ctx.uncounted()
    else:
        count_elements(ctx, operands[0], each)
    return tuple([operand.like() if isinstance(operand, Tensor) else UNKNOWN for operand in operands])


def of_each(ctx: Context, operands: Tensors) -> tuple[Tensor, ...]:
    """One gradient for each operand, in its shape."""
    return tuple([unary(ctx, x) for x in operands])


def to_shape(ctx: Context, gradient: Tensor, shape: Dims, dtype: DType | None = None) -> Tensor:
    count_elements(ctx, gradient)
    return Tensor(dtype or gradient.dtype, shape)


def of_image(ctx: Context, gradient: Tensor, shape: Dims, sizes: Dims | None = None) -> Tensor:
    """The gradient of pooling or resizing an image of `shape`, to `sizes` where those are stated."""
    spatial = sizes or require_rank(ctx, gradient, 3, what="the gradient")[2:]
    equal_shapes(ctx, gradient.shape, (*shape[:2], *spatial), "the gradient")
    return to_shape(ctx, gradient, shape)


def of_gate(ctx: Context, gradient: Tensor, x: Tensor, axis: int = -1) -> Tensor:
    equal_shapes(ctx, gradient.shape, gate_halves(ctx, x, axis).shape, "the gradient")
    return x.like()


def to_input(ctx: Context, gradient: Tensor, x: Tensor) -> Tensor:
    """The shape of `x`, in the gradient's dtype."""
    count_elements(ctx, gradient)
    return x.like(gradient.dtype)


def to_sizes(ctx: Context, gradient: Tensor, x: Tensor) -> Tensor:
    """The gradient's batch and channels, at the spatial sizes of `x`."""
    count_elements(ctx, gradient)
    sizes = image_of(ctx, x).sizes
    return image_of(ctx, gradient, len(sizes)).tensor(sizes)


def to_channels(ctx: Context, gradient: Tensor) -> tuple[Tensor, ...]:
    """The input's gradient, then four with a value for each channel."""
    count_elements(ctx, gradient, 5)
    each = gradient.with_shape(require_rank(ctx, gradient, 2)[1:2])
    return gradient.like(), each, each, each, each


def bias_gradient(ctx: Context, gradient: Tensor, axis: int = -1) -> Tensor:
    count_elements(ctx, gradient)
    return gradient.with_shape((gradient.shape[ctx.axis(axis, gradient.rank)],))


def broadcast_gradients(ctx: Context, a: Tensor, b: Tensor, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of two operands that were broadcast, and one in the shape of their result."""
    shape = broadcast_shapes(ctx, a.shape, b.shape)
    stretch_to(ctx, gradient.shape, shape, "the gradient")
    ctx.flops(2, *shape)
    return a.like(), b.like(), a.with_shape(shape)
