"""Random tensors, whose shapes are known though their contents never are."""

from __future__ import annotations

from shapelens.ir.values import Tensor, Value
from shapelens.rules.arguments import Tensors, Values, as_tensor
from shapelens.rules.context import Context
from shapelens.rules.creation import shaped
from shapelens.rules.elementwise import broadcast_shapes
from shapelens.rules.layout.contents import checked_shape
from shapelens.rules.math.promotion import promoted
from shapelens.rules.ranks import require_rank
from shapelens.symbolic import Dim, ge, le
from shapelens.types import BOOL, FLOAT32, INT32, INT64, UINT8, DType


def per_parameter(ctx: Context, shape: Value, parameter: Tensor, dtype: DType | None = None) -> Tensor:
    """A sample of this shape for each element of the distribution's parameter."""
    return Tensor(dtype or parameter.dtype, shaped(ctx, shape).shape + parameter.shape)


def over_parameters(ctx: Context, parameters: Values, shape: Value | None = None, dtype: DType | None = None) -> Tensor:
    """A sample in the shape that the distribution's parameters broadcast to."""
    shapes = [as_tensor(ctx, each).shape for each in parameters]
    least = () if shape is None else shaped(ctx, shape).shape
    return Tensor(dtype or promoted(ctx, parameters), broadcast_shapes(ctx, least, *shapes))


def categories(ctx: Context, weights: Tensor, count: Dim = 1, dtype: DType = INT32, replaces: bool = True) -> Tensor:
    """`count` draws from each row of weights."""
    *rows, classes = require_rank(ctx, weights, 1, 2)
    ctx.require(ge(count, 1), "the number of samples is {}, but must be positive", count)
    ctx.require(replaces or le(count, classes), "{} samples cannot be drawn from {} classes", count, classes)
    return Tensor(dtype, (*rows, count))


def permutation(ctx: Context, count: Dim, dtype: DType) -> Tensor:
    return Tensor(dtype, checked_shape(ctx, (count,)), None, None, (0, count - 1) if dtype.is_integer else None)


def choice_with_mask(ctx: Context, mask: Tensor, count: int = 256) -> Tensors:
    """The places of `count` true elements, and which of them are real."""
    return Tensor(INT32, (count, len(require_rank(ctx, mask, 1, 5)))), Tensor(BOOL, (count,))


def candidates(ctx: Context, classes: Tensor, count: int, true_count: int = 1) -> Tensors:
    """Sampled classes, and how often the true ones and the sampled ones are expected."""
    shape = require_rank(ctx, classes, 2, 2)
    ctx.agree(shape[1], true_count, "each example has {} true classes, but must have {}")
    return classes.with_shape((count,)), Tensor(FLOAT32, shape), Tensor(FLOAT32, (count,))


def generator_state(ctx: Context) -> Tensors:
    """A random generator's seed and offset, and both as bytes."""
    return Tensor(INT64, (1,)), Tensor(INT64, (1,)), Tensor(UINT8, (16,))
