"""Resizing and sampling images."""

from __future__ import annotations

import math

from shapelens.ir.values import Element, Shape, Tensor
from shapelens.rules.arguments import Dims, Floats, Ints, as_dims, as_floats, elements_in
from shapelens.rules.context import Context
from shapelens.rules.elementwise import equal_shapes
from shapelens.rules.nn.windows import image_of, per_axis
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, all_of, any_of, eq, ge, implies, maximum, minimum, ne, scale, select
from shapelens.symbolic.choices import float32
from shapelens.types import DType


def resize_image(
    ctx: Context,
    x: Tensor,
    sizes: Dims | None = None,
    scales: Floats | None = None,
    axes: int = 2,
    channels_last: bool = False,
    dtype: DType | None = None,
    least: int = 1,
) -> Tensor:
    """To the given spatial sizes or whole shape, or else by factors."""
    image = image_of(ctx, x, axes, channels_last)
    if sizes:
        if len(sizes) == x.rank:
            equal_shapes(ctx, x.shape[:2], sizes[:2], "the front of the input")
        sizes = per_axis(ctx, sizes, axes, 0)
    else:
        ctx.require(all(map(math.isfinite, scales or ())), "the scales {} are not all finite", scales)
        sizes = tuple(map(scale, image.sizes, per_axis(ctx, scales or (), axes, 1.0)))
    for size, wanted in zip(image.sizes, sizes, strict=True):
        for enough in (ge(size, 1), ge(wanted, least)):
            ctx.require(enough, "cannot resize {} to {}: a size is 0 or less", image.sizes, sizes)
    result = image.tensor(sizes).like(dtype)
    ctx.flops(*result.shape)
    return result


def resize_rounding(ctx: Context, x: Tensor, target: Tensor | None, height: int, width: int) -> Tensor:
    """Resizes an NHWC image to sizes, by factors whose products are rounded, or by one zoom between its corners."""
    image = image_of(ctx, x, 2, channels_last=True)
    sizes: Dims
    if target is None:
        sizes = height, width
    elif target.dtype is not None and target.dtype.is_float:
        factors = as_floats(ctx, target)
        ctx.require(all(map(math.isfinite, factors)), "the scales {} are not all finite", factors)
        pairs = zip(image.sizes, factors[1:3] if len(factors) == 4 else per_axis(ctx, factors, 2, 1.0), strict=True)
        sizes = tuple([(scale(size, 2 * factor) + 1) // 2 for size, factor in pairs])
    elif len(given := as_dims(ctx, target)) == 1:
        sizes = tuple([size + (size - 1) * (given[0] - 1) for size in image.sizes])
    else:
        sizes = given[1:3] if len(given) == 4 else given
    return resize_image(ctx, x, sizes, channels_last=True)


def resize(
    ctx: Context,
    x: Tensor,
    scales: Tensor | None = None,
    sizes: Dims | None = None,
    axes: Ints | None = None,
    policy: str = "stretch",
    interpolates: bool = False,
) -> Tensor:
    """Resizes any axes. A `policy` of `not_larger` or `not_smaller` keeps their proportions."""
    shape = list(x.shape)
    axes = tuple([ctx.axis(axis, x.rank) for axis in axes or range(x.rank)])
    before = tuple([shape[axis] for axis in axes])
    factors = () if sizes or scales is None else elements_in(scales)
    given = len(sizes or factors)
    ctx.require(given == len(axes), "{} sizes or scales are given for {} axes", given, len(axes))
    if not sizes:
        sizes = tuple([_scaled(ctx, size, factor) for size, factor in zip(before, factors, strict=True)])
    else:
        for size, wanted in zip(before, sizes, strict=True):
            if size != wanted:
                message = "cannot resize a size of {} to {}"
                ctx.require(implies(ge(size, 1), ge(wanted, 1)), message, size, wanted)
                ctx.require(implies(eq(size, 0), eq(wanted, 0)), message, size, wanted)
        if policy != "stretch":
            sizes = _in_proportion(ctx, before, sizes, policy == "not_larger")
    for axis, size in zip(axes, sizes, strict=True):
        shape[axis] = size
    if interpolates and x.rank >= 4 and not factors:
        _require_same_images(ctx, x.shape, tuple(shape))
    ctx.flops(*shape)
    return x.with_shape(shape, x.layout)


def _require_same_images(ctx: Context, before: Shape, after: Shape) -> None:
    """Kernels interpolate neither between images nor between channels, which are second or, in rank 4, last."""
    message = "cannot interpolate from {} to {}: the batch and the channels must stay"
    ctx.require(eq(before[0], after[0]), message, before, after)
    channels_last = len(before) == 4 and eq(before[3], after[3])
    ctx.require(any_of(eq(before[1], after[1]), channels_last), message, before, after)


def _scaled(ctx: Context, size: Dim, factor: Element) -> Dim:
    if not isinstance(factor, int | float):
        return ctx.data_size()
    ctx.require(0 < factor < math.inf, "a scale must be positive, but is {}", f"{factor:g}")
    return scale(size, factor)


def _in_proportion(ctx: Context, sizes: Shape, box: Shape, inside: bool) -> Shape:
    pairs = list(zip(sizes, box, strict=True))
    numbers = [(size, limit) for size, limit in pairs if isinstance(size, int) and isinstance(limit, int)]
    if len(numbers) < len(pairs):
        return tuple([_scaled_to_box(ctx, at, pairs, inside) for at in range(len(pairs))])
    factor = (min if inside else max)(float32(limit / size) if size else 1.0 for size, limit in numbers)
    return tuple([math.floor(float32(factor * size) + 0.5) for size, _ in numbers])


def _scaled_to_box(ctx: Context, at: int, pairs: list[tuple[Dim, Dim]], inside: bool) -> Dim:
    """The rounded fraction. Where that is exactly a half, float32 may fall short, and the size is one of two."""
    size, own_limit = pairs[at]
    candidates = [own_limit]
    for other, limit in pairs[:at] + pairs[at + 1 :]:
        dividend, divisor = 2 * limit * size + other, 2 * maximum(other, 1)
        tie = all_of(eq(dividend % divisor, 0), ne(limit, other))
        candidates.append(dividend // divisor - select(tie, ctx.data_size(at_most=1), 0))
    return (minimum if inside else maximum)(*candidates)


def sample_grid(ctx: Context, x: Tensor, grid: Tensor, axes: int | None = None) -> Tensor:
    """`grid` is `[batch, *sizes, coordinates]`."""
    image = image_of(ctx, x, axes)
    batch, *sizes, coordinates = ranked(ctx, grid, x.rank, "the grid")
    batch = ctx.agree(batch, image.batch[0], "the grid has a batch of {}, but the input has {}")
    ctx.agree(coordinates, len(sizes), "the grid has {} coordinates for {} axes")
    result = image._replace(batch=(batch,)).tensor(sizes)
    ctx.flops(*result.shape)
    return result


def grid_gradients(ctx: Context, gradient: Tensor, x: Tensor, grid: Tensor) -> tuple[Tensor, Tensor]:
    if None not in (gradient.dims, x.dims):
        equal_shapes(ctx, gradient.shape, sample_grid(ctx, x, grid).shape, "the gradient")
    ctx.uncounted()
    return x.like(), grid.like()


def affine_grid(ctx: Context, theta: Tensor, shape: Dims) -> Tensor:
    """The grid with which to sample an image of `shape`."""
    ctx.require(len(shape) in (4, 5), "the image must have rank 4 or 5, but has shape {}", shape)
    axes = len(shape) - 2
    batch, *_ = equal_shapes(ctx, theta.shape, (shape[0], axes, axes + 1), "the matrix")
    ctx.macs(batch, *shape[2:], axes, axes + 1)
    return theta.with_shape((batch, *shape[2:], axes))


def affine_grid_gradient(ctx: Context, gradient: Tensor) -> Tensor:
    batch, *sizes, axes = require_rank(ctx, gradient, 4)
    ctx.macs(*gradient.shape, axes + 1)
    return gradient.with_shape((batch, len(sizes), len(sizes) + 1))


def resize_gradient(ctx: Context, gradient: Tensor, target: Tensor) -> Tensor:
    """`target` is the NHWC image that was resized, or its two sizes."""
    sizes = target.shape[1:3] if target.rank == 4 else as_dims(ctx, target)
    return resize_image(ctx, gradient, sizes, channels_last=True)
