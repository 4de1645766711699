"""Pooling by windows, to a given size or by a ratio, and its inverse."""

from __future__ import annotations

import math
from fractions import Fraction

from shapelens.ir.values import Tensor, Undecided
from shapelens.rules.arguments import Dims, Floats, Ints
from shapelens.rules.context import Context
from shapelens.rules.elementwise import equal_shapes
from shapelens.rules.nn.windows import Window, image_of, per_axis, windows_of
from shapelens.rules.ranks import ranked
from shapelens.symbolic import Dim, ceil_div, ge, le, maximum, trunc_div
from shapelens.symbolic.choices import float32
from shapelens.types import INT64, DType

_EMPTY = "the input is empty: its sizes are {}"


def pool(
    ctx: Context,
    x: Tensor,
    kernel: Dims,
    strides: Ints | None = None,
    pads: Ints = (),
    dilations: Ints = (),
    axes: int = 2,
    same: bool = False,
    ceil: bool = False,
    starts_inside: bool = True,
    channels_last: bool = False,
    unbatched: bool = False,
    index_dtype: DType = INT64,
    overhang: Ints = (),
) -> tuple[Tensor, Tensor]:
    """The pooled image and the place of each maximum. Without `strides`, the windows lie side by side.

    `overhang` holds the arguments of `Window.slide_over`.
    """
    image = image_of(ctx, x, axes, channels_last, unbatched)
    windows = windows_of(ctx, axes, kernel, _side_by_side(kernel) if strides is None else strides, pads, dilations)
    pairs = zip(windows, image.sizes, strict=True)
    if overhang and not same:
        result = image.tensor([window.slide_over(ctx, size, *overhang) for window, size in pairs])
    else:
        result = image.tensor([window.slide(ctx, size, same, ceil, starts_inside) for window, size in pairs])
    ctx.flops(*result.shape, *(window.kernel for window in windows))
    return result, result.like(index_dtype)


def pool_plane(
    ctx: Context, x: Tensor, kernel: Ints, strides: Ints, pads: Ints, same: bool, ceil: bool, whole: bool
) -> Tensor:
    """Pools axes 1 and 2, whether or not channels follow them, and drops no last window."""
    image = x if x.rank != 3 else x.with_shape((*x.shape, 1))
    if whole:
        result = pool_whole(ctx, image, channels_last=True)
    else:
        result, _ = pool(
            ctx, image, kernel, strides, pads, same=same, ceil=ceil, starts_inside=False, channels_last=True
        )
    return result if x.rank != 3 else x.with_shape(result.shape[:3])


def _side_by_side(kernel: Dims) -> Ints:
    strides = tuple([size for size in kernel if isinstance(size, int)])
    if len(strides) < len(kernel):
        raise Undecided("the stride depends on sizes or data")
    return strides


def pool_leniently(
    ctx: Context,
    x: Tensor,
    kernel: Ints,
    strides: Ints = (),
    pads: Ints = (),
    dilations: Ints = (),
    same: bool = False,
    ceil: bool = False,
    channels_last: bool = False,
    pads_undilated: bool = False,
) -> tuple[Tensor, Tensor]:
    """Like `pool`, but the division truncates, so a window may overhang a small input, and the result may be empty.

    With `pads_undilated`, the padding for `same` takes no account of dilation.
    """
    image = image_of(ctx, x, len(kernel), channels_last)
    sizes = []
    for window, size in zip(windows_of(ctx, len(kernel), kernel, strides, pads, dilations), image.sizes, strict=True):
        ctx.require(ge(size, 1), _EMPTY, image.sizes)
        if same:
            last = window.kernel if pads_undilated else window.extent
            padded = (ceil_div(size, window.stride) - 1) * window.stride + last
            count = (ceil_div if ceil else trunc_div)(padded - window.extent, window.stride) + 1
        else:
            count = window.positions(size, True) if ceil else _truncated_count(window, size)
        window.require_fit(ctx, size, count, 0)
        sizes.append(count)
    result = image.tensor(sizes)
    ctx.flops(*result.shape, *kernel)
    return result, result.like(INT64)


def _truncated_count(window: Window, size: Dim) -> Dim:
    """The plainest formula that holds for every size from 1."""
    if ge(window.slack(1), 0) is True:
        return window.positions(size)
    if ge(window.slack(1), 1 - window.stride) is True:
        return maximum(window.positions(size), 1)
    return trunc_div(window.slack(size), window.stride) + 1


def pool_with_mask(
    ctx: Context, x: Tensor, kernel: Ints, strides: Ints | None, pads: Ints, dilations: Ints, ceil: bool
) -> tuple[Tensor, Tensor]:
    """The second result packs the places of the maxima in a form that each device chooses."""
    result, _ = pool(ctx, x, kernel, strides, pads, dilations, ceil=ceil)
    return result, Tensor(None, None)


def pool_whole(ctx: Context, x: Tensor, channels_last: bool = False) -> Tensor:
    image = image_of(ctx, x, None, channels_last)
    for size in image.sizes:
        ctx.require(ge(size, 1), _EMPTY, image.sizes)
    ctx.flops(*x.shape)
    return image.tensor([1] * len(image.sizes))


def pool_to(ctx: Context, x: Tensor, sizes: Dims, axes: int = 2, index_dtype: DType = INT64) -> tuple[Tensor, Tensor]:
    """Adaptive pooling. A size of -1 keeps the input's."""
    image = image_of(ctx, x, axes, unbatched=True)
    pairs = zip(per_axis(ctx, sizes, axes, -1), image.sizes, strict=True)
    result = image.tensor([size if wanted == -1 else wanted for wanted, size in pairs])
    ctx.flops(*x.shape)
    return result, result.like(index_dtype)


def pool_randomly_to(
    ctx: Context, x: Tensor, samples: Tensor, kernel: Ints, sizes: Ints, axes: int, channels_last: bool = False
) -> tuple[Tensor, Tensor]:
    """Fractional pooling with windows of a fixed size."""
    image = image_of(ctx, x, axes, channels_last, unbatched=axes == 3)
    front = image.batch or samples.shape[:-2]
    equal_shapes(ctx, samples.shape, (*front, image.channels, axes), "the tensor of samples")
    kernel, sizes = per_axis(ctx, kernel, axes, 1), per_axis(ctx, sizes, axes, 1)
    for window, wanted, size in zip(kernel, sizes, image.sizes, strict=True):
        ctx.require(le(wanted + window - 1, size), "{} windows of {} do not fit in a size of {}", wanted, window, size)
    result = image.tensor(sizes)
    ctx.flops(*result.shape, *kernel)
    return result, result.like(INT64)


def pool_by_ratio(ctx: Context, x: Tensor, ratios: Floats) -> tuple[Tensor, Tensor, Tensor]:
    """Fractional pooling of an NHWC image. It also gives the edges of its rows and of its columns."""
    ctx.require(
        len(ratios) == 4 and all(1 <= ratio < math.inf for ratio in ratios), "there must be four ratios of 1 or more"
    )
    shape = tuple([_shrink(ctx, size, ratio) for size, ratio in zip(ranked(ctx, x, 4), ratios, strict=True)])
    for size, ratio in zip(shape[1:3], ratios[1:3], strict=True):
        ctx.require(ge(size, 1), "shape {} leaves nothing at a ratio of {}", x.shape, f"{ratio:g}")
    ctx.flops(*x.shape)
    return x.with_shape(shape, "NHWC"), Tensor(INT64, (shape[1] + 1,)), Tensor(INT64, (shape[2] + 1,))


def _shrink(ctx: Context, size: Dim, ratio: float) -> Dim:
    """`size / ratio` in float32, truncated."""
    if isinstance(size, int):
        return int(float32(size / ratio))
    # A quotient that falls short of a whole number by under half a float32 step is rounded up to it.
    meant = Fraction(ratio).limit_denominator(100)
    if -(2**-24) < ratio / meant - 1 < 2**-25:
        return size * meant.denominator // meant.numerator
    return ctx.data_size(at_most=size)


def unpool(
    ctx: Context,
    x: Tensor,
    indices: Tensor,
    kernel: Ints,
    strides: Ints | None = None,
    pads: Ints = (),
    shape: Dims = (),
    axes: int | None = None,
    channels_last: bool = False,
) -> Tensor:
    """Puts each maximum back in its place. `shape` chooses among the sizes that pool to `x`'s."""
    image = image_of(ctx, x, axes, channels_last, unbatched=True)
    equal_shapes(ctx, indices.shape, x.shape, "the tensor of indices")
    axes = len(image.sizes)
    if len(shape) == x.rank:
        sizes = image_of(ctx, x.with_shape(shape), axes, channels_last, unbatched=True).sizes
        equal_shapes(ctx, image.tensor(sizes).shape, shape, "the result")
        return image.tensor(sizes)
    if shape:
        return image.tensor(per_axis(ctx, shape, axes, 0))
    windows = windows_of(ctx, axes, kernel, strides if strides and all(strides) else kernel, pads)
    sizes = tuple([window.spread(size) for window, size in zip(windows, image.sizes, strict=True)])
    for size in sizes:
        ctx.require(ge(size, 1), "shape {} leaves {} once the padding is cropped", x.shape, size)
    return image.tensor(sizes)
