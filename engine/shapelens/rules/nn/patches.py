"""Cutting an image into its windows, and adding them up again."""

from __future__ import annotations

from shapelens.ir.values import Tensor
from shapelens.rules.arguments import Dims, Ints
from shapelens.rules.context import Context
from shapelens.rules.nn.windows import image_of, windows_of
from shapelens.rules.ranks import require_rank
from shapelens.symbolic import eq, ge, maximum, product


def patches(
    ctx: Context,
    x: Tensor,
    kernel: Ints,
    strides: Ints = (),
    pads: Ints = (),
    dilations: Ints = (),
    axes: int = 2,
    same: bool = False,
    truncates: bool = False,
) -> Tensor:
    """An image with each window's elements as its channels."""
    image = image_of(ctx, x, axes, unbatched=True)
    windows = windows_of(ctx, axes, kernel, strides, pads, dilations)
    pairs = zip(windows, image.sizes, strict=True)
    counts = [each.slide_over(ctx, size, 1, 1) if truncates else each.slide(ctx, size, same) for each, size in pairs]
    return image.tensor(counts, image.channels * product(window.kernel for window in windows))


def unfold(
    ctx: Context,
    x: Tensor,
    kernel: Ints,
    dilations: Ints,
    pads: Ints,
    strides: Ints,
    channels_apart: bool = False,
    truncates: bool = False,
) -> Tensor:
    """One column for each window: `[batch, channels * window, windows]`, or with those two factors apart."""
    *batch, depth, rows, columns = patches(ctx, x, kernel, strides, pads, dilations, truncates=truncates).shape
    window = product(each.kernel for each in windows_of(ctx, 2, kernel))
    ctx.require(ge(window, 1), "its window {} is empty", kernel)
    return x.with_shape((*batch, *((depth // window, window) if channels_apart else (depth,)), rows * columns))


def fold(
    ctx: Context,
    x: Tensor,
    sizes: Dims,
    kernel: Dims,
    dilations: Ints = (),
    pads: Ints = (),
    strides: Ints = (),
    channels_apart: bool = False,
) -> Tensor:
    """The inverse of `unfold`."""
    *front, depth, columns = require_rank(ctx, x, 2 + channels_apart)
    windows = windows_of(ctx, len(sizes), kernel, strides, pads, dilations)
    window = product(each.kernel for each in windows)
    count = product(each.slide(ctx, size) for each, size in zip(windows, sizes, strict=True))
    ctx.agree(columns, count, "the input has {} columns, but {} windows fit in an image of {}", sizes)
    ctx.flops(*x.shape)
    if channels_apart:
        ctx.agree(depth, window, "a column has {} elements, but a window has {}")
        return x.with_shape((*front, *sizes))
    window = maximum(window, 1)
    ctx.require(eq(depth % window, 0), "a column has {} elements, which is no multiple of a window's {}", depth, window)
    return x.with_shape((*front, depth // window, *sizes))


def windows_along(ctx: Context, x: Tensor, axis: int, size: int, step: int) -> Tensor:
    """The axis counts the windows, and a new last one runs through each."""
    axis = ctx.axis(axis, x.rank)
    count = windows_of(ctx, 1, (size,), (step,))[0].slide(ctx, x.shape[axis])
    return x.with_shape((*x.with_size(axis, count).shape, size))
