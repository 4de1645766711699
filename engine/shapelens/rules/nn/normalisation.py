"""Normalisations. Each keeps its input's shape, and most also give their statistics."""

from __future__ import annotations

from shapelens.ir.values import Shape, Tensor
from shapelens.rules.arguments import Dims, Values
from shapelens.rules.context import Context
from shapelens.rules.elementwise import count_elements, equal_shapes, same_dtype, stretch_to
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, eq, le, product
from shapelens.types import FLOAT32, INT32, DType

FLOPS = 5
"""For each element: the mean, the variance, and the shift and scale."""


def normalise(ctx: Context, x: Tensor, rank: int | None = None) -> Tensor:
    if rank is not None and x.dims is not None:
        ranked(ctx, x, rank)
    count_elements(ctx, x, FLOPS)
    return x.like()


def _present(parameters: Values) -> list[Tensor]:
    return [each for each in parameters if isinstance(each, Tensor) and each.dims is not None]


def _channels(ctx: Context, x: Tensor, parameters: Values, channels_last: bool) -> Dim:
    shape = require_rank(ctx, x, 1)
    channels = shape[-1 if channels_last else 1] if len(shape) > 1 else 1
    for parameter in _present(parameters):
        channels = ctx.agree(channels, parameter.size, "the input has {} channels, but a parameter has {} values")
    return channels


def batch_norm(ctx: Context, x: Tensor, parameters: Values, channels_last: bool = False) -> tuple[Tensor, ...]:
    """The result, then four statistics for each channel, typed as the last parameter."""
    channels = _channels(ctx, x, parameters, channels_last)
    statistic = Tensor([x, *_present(parameters)][-1].dtype, (channels,))
    return normalise(ctx, x), statistic, statistic, statistic, statistic


def channel_statistics(ctx: Context, x: Tensor, channels_last: bool = False) -> tuple[Tensor, Tensor]:
    statistic = Tensor(FLOAT32, (_channels(ctx, x, (), channels_last),))
    ctx.flops(2, *x.shape)
    return statistic, statistic


def instance_norm(ctx: Context, x: Tensor, parameters: Values) -> tuple[Tensor, ...]:
    """The statistics are flat, one for each channel of each image."""
    batch = require_rank(ctx, x, 3)[0]
    statistic = Tensor(FLOAT32, (batch * _channels(ctx, x, parameters, False),))
    return normalise(ctx, x), statistic, statistic


def group_norm(
    ctx: Context, x: Tensor, groups: int, parameters: Values, channels_last: bool = False, per_group: bool = False
) -> tuple[Tensor, ...]:
    """The parameters have a value for each channel or, if `per_group`, for each group."""
    batch = require_rank(ctx, x, 2)[0]
    channels = _channels(ctx, x, () if per_group else parameters, channels_last)
    ctx.require(groups > 0 and eq(channels % groups, 0), "{} channels do not make {} equal groups", channels, groups)
    statistic = x.with_shape((batch, groups))
    return normalise(ctx, x), statistic, statistic


def _statistic(x: Tensor, axis: int, dtype: DType | None, keep_dims: bool = True) -> Tensor:
    return Tensor(dtype, x.shape[:axis] + (1,) * (x.rank - axis) * keep_dims)


def layer_norm(
    ctx: Context,
    x: Tensor,
    parameters: Values,
    axis: int = -1,
    parameter_axis: int | None = None,
    dtype: DType | None = FLOAT32,
    keep_dims: bool = True,
) -> tuple[Tensor, ...]:
    """Normalises the axes from `axis` on. The parameters have the shape from `parameter_axis` on, if that is given."""
    if x.dims is None:
        return normalise(ctx, x), Tensor(dtype, None), Tensor(dtype, None)
    statistic = _statistic(x, ctx.axis(axis, x.rank), dtype or x.dtype, keep_dims)
    if parameter_axis is not None:
        start = ctx.axis(parameter_axis, x.rank)
        for parameter in _present(parameters):
            x = x.with_shape(x.shape[:start] + _covered(ctx, x.shape[start:], parameter.shape), x.layout)
    return normalise(ctx, x), statistic, statistic


def _covered(ctx: Context, part: Shape, wanted: Shape) -> Shape:
    return equal_shapes(ctx, part, wanted, "the normalised part of the input")


def layer_norm_flat(ctx: Context, x: Tensor, parameters: Values, axis: int, parameter_axis: int) -> tuple[Tensor, ...]:
    """The parameters need only have enough values, and the statistics drop the normalised axes."""
    size = product(x.shape[ctx.axis(parameter_axis, x.rank) :])
    for parameter in _present(parameters):
        ctx.agree(size, parameter.size, "the input has {} values to scale, but a parameter has {}")
    return layer_norm(ctx, x, (), axis, dtype=None, keep_dims=False)


def layer_norm_broadcast(
    ctx: Context,
    x: Tensor,
    parameters: Values,
    axis: int = -1,
    dtype: DType | None = FLOAT32,
    typed_as_scale: bool = False,
) -> tuple[Tensor, ...]:
    """The parameters broadcast to the input. If `typed_as_scale`, the result has their dtype."""
    given = _present(parameters)
    for parameter in given if x.dims is not None else ():
        stretch_to(ctx, parameter.shape, x.shape, "a parameter")
    if typed_as_scale:
        x = x.like(same_dtype(ctx, *given))
    else:
        same_dtype(ctx, x, *given)
    return layer_norm(ctx, x, (), axis, dtype=dtype)


def layer_norm_last(ctx: Context, x: Tensor, shape: Dims, parameters: Values) -> tuple[Tensor, ...]:
    """Normalises the last axes, which have `shape`."""
    _covered(ctx, x.shape[-len(shape) :], shape)
    return layer_norm(ctx, x, parameters, -len(shape), -len(shape))


def rms_norm(ctx: Context, x: Tensor, scale: Tensor, dtype: DType | None = None) -> tuple[Tensor, Tensor]:
    """Normalises as many of the last axes as `scale` has."""
    result, statistic, _ = layer_norm(ctx, x, (scale,), -scale.rank, -scale.rank)
    return result.like(dtype), statistic


def scale_gradient(ctx: Context, gradient: Tensor, scale: Tensor) -> tuple[Tensor, Tensor]:
    return normalise(ctx, gradient), scale.like(FLOAT32)


def add_and_norm(
    ctx: Context, x: Tensor, other: Tensor, scale: Tensor, dtype: DType | None = None
) -> tuple[Tensor, ...]:
    """The normalised sum, its statistic, the sum itself, and a scale for each row of a quantised result."""
    total = x.with_shape(equal_shapes(ctx, other.shape, x.shape, "the second input"))
    ctx.flops(*total.shape)
    return *rms_norm(ctx, total, scale, dtype), total, Tensor(FLOAT32, total.shape[:-1])


def skip_and_norm(ctx: Context, x: Tensor, skip: Tensor, scale: Tensor) -> tuple[Tensor, ...]:
    """The normalised sum, two statistics and the sum. `skip` repeats along the batch as needed."""
    require_rank(ctx, x, 2, 3)
    same_dtype(ctx, x, skip)
    equal_shapes(ctx, skip.shape[-2:], x.shape[-2:], "the end of the skipped input")
    ctx.flops(*x.shape)
    result, statistic = rms_norm(ctx, x, scale)
    return result, statistic, statistic, result


def embed_and_norm(
    ctx: Context,
    ids: Tensor,
    segments: Tensor | None,
    words: Tensor,
    positions: Tensor,
    scale: Tensor,
    mask: Tensor | None,
    position_ids: Tensor | None = None,
) -> tuple[Tensor, ...]:
    """The normalised sum of the embeddings, the length of each masked row, and the sum."""
    batch, length = ranked(ctx, ids, 2, "the tensor of ids")
    for what, other in (("the tensor of segments", segments), ("the mask", mask)):
        if other is not None:
            equal_shapes(ctx, other.shape, ids.shape, what)
    rows = ranked(ctx, positions, 2, "the table of positions")[0]
    if position_ids is None:
        ctx.require(le(length, rows), "the sequence has {} positions, but their table has {} rows", length, rows)
    else:
        stretch_to(ctx, position_ids.shape, ids.shape, "the tensor of positions")
    width = ranked(ctx, words, 2, "the table of words")[1]
    result = Tensor(scale.dtype if scale.dtype and scale.dtype.is_float else FLOAT32, (batch, length, width))
    ctx.flops(FLOPS + 2, *result.shape)
    return result, Tensor(INT32, (batch,)), result
