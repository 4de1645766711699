"""Convolutions, their transposes and their gradients."""

from __future__ import annotations

from shapelens.ir.values import Shape, Tensor
from shapelens.rules.arguments import Dims, Ints
from shapelens.rules.context import Context
from shapelens.rules.elementwise import equal_shapes, same_dtype
from shapelens.rules.nn.windows import Image, image_of, per_axis, windows_of
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, ceil_div, eq, ge, le, maximum, minimum, product
from shapelens.types import DType

_CHANNELS = "the input has {} channels, but the weight takes {}"


def _filters(ctx: Context, weight: Tensor, kernel_last: bool) -> Image:
    """A weight reads as a batch of filters: `[out, in, *kernel]`, or with `kernel_last`, `[out, *kernel, in]`."""
    require_rank(ctx, weight, 3, what="the weight")
    return image_of(ctx, weight, None, kernel_last)


def _add_bias(ctx: Context, bias: Tensor | None, channels: Dim, result: Tensor) -> Tensor:
    if bias is not None:
        if bias.dims is not None:
            ctx.require(eq(bias.size, channels), "the bias has shape {}, for {} channels", bias.dims, channels)
        ctx.flops(*result.shape)
    return result


def convolve(
    ctx: Context,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    strides: Ints = (),
    pads: Ints = (),
    dilations: Ints = (),
    groups: int = 1,
    same: bool = False,
    channels_last: bool = False,
    kernel_last: bool = False,
    unbatched: bool = False,
    mixed: bool = False,
    dtype: DType | None = None,
) -> Tensor:
    """With `mixed`, the weight may have another dtype than `x`. No `groups` means one for each filter."""
    filters = _filters(ctx, weight, kernel_last)
    axes, (channels,) = len(filters.sizes), filters.batch
    image = image_of(ctx, x, axes, channels_last, unbatched)
    if not mixed:
        same_dtype(ctx, x, weight)
    ctx.agree(image.channels, filters.channels * (groups or channels), _CHANNELS)
    if groups > 1:
        ctx.require(eq(channels % groups, 0), "{} filters do not make {} equal groups", channels, groups)
    windows = windows_of(ctx, axes, filters.sizes, strides, pads, dilations)
    sizes = [window.slide(ctx, size, same) for window, size in zip(windows, image.sizes, strict=True)]
    ctx.macs(*image.batch, *sizes, *weight.shape)
    return _add_bias(ctx, bias, channels, image.tensor(sizes, channels).like(dtype))


def convolve_depthwise(
    ctx: Context, x: Tensor, weight: Tensor, multiplier: int, strides: Ints, pads: Ints, dilations: Ints, same: bool
) -> Tensor:
    """The weight is `[multiplier, channels, *kernel]`."""
    _, channels, *kernel = ranked(ctx, weight, 4, "the weight")
    image = image_of(ctx, x, 2)
    channels = ctx.agree(image.channels, channels, _CHANNELS)
    windows = windows_of(ctx, 2, tuple(kernel), strides, pads, dilations)
    sizes = [window.slide(ctx, size, same) for window, size in zip(windows, image.sizes, strict=True)]
    result = image.tensor(sizes, channels * multiplier)
    ctx.macs(*result.shape, *kernel)
    return result


def convolve_transposed(
    ctx: Context,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    strides: Ints = (),
    pads: Ints = (),
    dilations: Ints = (),
    groups: int = 1,
    output_padding: Ints = (),
    output_sizes: Dims = (),
    same: bool = False,
    channels_last: bool = False,
    kernel_last: bool = False,
    unbatched: bool = False,
    mixed: bool = False,
    same_crops_only: bool = False,
    fills_strides: bool = False,
) -> Tensor:
    """The weight is `[in, out / groups, *kernel]`.

    `same` gives `size * stride` plus the output padding. With `same_crops_only` it only ever crops to `size * stride`.
    With `fills_strides`, a window that is narrower than its stride counts as that wide.
    """
    filters = _filters(ctx, weight, kernel_last)
    axes = len(filters.sizes)
    image = image_of(ctx, x, axes, channels_last, unbatched)
    if not mixed:
        same_dtype(ctx, x, weight)
    ctx.agree(image.channels, filters.batch[0], _CHANNELS)
    windows = windows_of(ctx, axes, filters.sizes, strides, pads, dilations)
    sizes = []
    for at, extra in enumerate(per_axis(ctx, output_padding, axes, 0)):
        window, size = windows[at], image.sizes[at]
        ctx.require(ge(size, 1), "the input is empty: its sizes are {}", image.sizes)
        if output_sizes:
            result = per_axis(ctx, output_sizes, axes, 0)[at]
            most = size * window.stride + window.extent + extra - 1
            ctx.require(le(result, most), "a size of {} gives at most {}, but {} is asked for", size, most, result)
        elif not same:
            result = window.spread(size) + extra + (maximum(window.stride - window.extent, 0) if fills_strides else 0)
        elif same_crops_only:
            result = size * window.stride + minimum(window.extent + extra - window.stride, 0)
        else:
            result = size * window.stride + extra
        ctx.require(ge(result, 1), "a size of {} leaves {} once the padding is cropped", size, result)
        sizes.append(result)
    ctx.macs(*image.batch, *image.sizes, *weight.shape)
    channels = filters.channels * max(groups, 1)
    return _add_bias(ctx, bias, channels, image.tensor(sizes, channels))


def convolve_either_way(
    ctx: Context,
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    strides: Ints,
    pads: Ints,
    dilations: Ints,
    transposed: bool,
    output_padding: Ints,
    groups: int,
    same: bool = False,
) -> Tensor:
    if transposed:
        return convolve_transposed(ctx, x, weight, bias, strides, pads, dilations, groups, output_padding, same=same)
    return convolve(ctx, x, weight, bias, strides, pads, dilations, groups, same)


def convolve_to_shape(
    ctx: Context,
    x: Tensor,
    weight: Tensor,
    shape: Dims,
    strides: Ints = (),
    pads: Ints = (),
    dilations: Ints = (),
    groups: int = 1,
    same: bool = False,
    channels_last: bool = False,
    kernel_last: bool = False,
) -> Tensor:
    """A transposed convolution that is told its result's shape, from which the forward one must give `x`'s."""
    filters = _filters(ctx, weight, kernel_last)
    axes = len(filters.sizes)
    image = image_of(ctx, x, axes, channels_last)
    result = image_of(ctx, x.with_shape(shape), axes, channels_last)
    ctx.agree(image.channels, filters.batch[0], _CHANNELS)
    ctx.agree(image.batch[0], result.batch[0], "the input has a batch of {}, but the result is to have {}")
    channels = ctx.agree(result.channels, filters.channels * groups, "the result is to have {} channels, not {}")
    windows = windows_of(ctx, axes, filters.sizes, strides, pads, dilations)
    for window, size, wanted in zip(windows, image.sizes, result.sizes, strict=True):
        count = ceil_div(wanted, window.stride) if same else window.positions(wanted)
        ctx.agree(size, count, "the input has size {}, but needs {} to give a result of size {}", wanted)
    ctx.macs(*image.batch, *image.sizes, *weight.shape)
    return result.tensor(result.sizes, channels)


def _count_pass(ctx: Context, gradient: Tensor, weight: Shape, channels_last: bool) -> None:
    """A pass backwards does as much as the forward one, which gave a result like `gradient`."""
    image = image_of(ctx, gradient, None, channels_last)
    ctx.macs(*image.batch, *image.sizes, *weight)


def weight_gradient(ctx: Context, gradient: Tensor, shape: Dims, channels_last: bool = False) -> Tensor:
    _count_pass(ctx, gradient, shape, channels_last)
    return gradient.with_shape(shape)


def input_gradient(ctx: Context, gradient: Tensor, weight: Tensor, shape: Dims, channels_last: bool = False) -> Tensor:
    _count_pass(ctx, gradient, weight.shape, channels_last)
    return gradient.with_shape(shape)


def all_gradients(ctx: Context, gradient: Tensor, x: Tensor, weight: Tensor, transposed: bool) -> tuple[Tensor, ...]:
    """For the input, the weight and the bias."""
    for _ in ("input", "weight"):
        _count_pass(ctx, x if transposed else gradient, weight.shape, False)
    return x.like(), weight.like(), gradient.with_shape(gradient.shape[1:2])


def convolve_deformed(
    ctx: Context,
    x: Tensor,
    weight: Tensor,
    offsets: Tensor,
    bias: Tensor | None = None,
    strides: Ints = (),
    pads: Ints = (),
    dilations: Ints = (),
    groups: int = 1,
    offset_groups: int = 1,
) -> Tensor:
    result = convolve(ctx, x, weight, bias, strides, pads, dilations, groups)
    batch, _, *sizes = result.shape
    wanted = (batch, offset_groups * len(sizes) * product(weight.shape[2:]), *sizes)
    equal_shapes(ctx, offsets.shape, wanted, "the tensor of offsets")
    return result


def gather_deformed(
    ctx: Context, x: Tensor, offsets: Tensor, kernel: Ints, strides: Ints, pads: Ints, dilations: Ints, groups: int
) -> Tensor:
    """Lays the sampled windows side by side, for an ordinary convolution to finish."""
    image = image_of(ctx, x, 2)
    windows = windows_of(ctx, 2, kernel, strides, pads, dilations)
    counts = [window.slide(ctx, size) for window, size in zip(windows, image.sizes, strict=True)]
    wanted = (*image.batch, 3 * groups * product(kernel), *counts)
    equal_shapes(ctx, offsets.shape, wanted, "the tensor of offsets")
    ctx.uncounted()
    return image.tensor([count * window.kernel for count, window in zip(counts, windows, strict=True)])


def dilate(
    ctx: Context, x: Tensor, weight: Tensor, strides: Ints, dilations: Ints, same: bool, channels_last: bool = False
) -> Tensor:
    """Grey-scale morphology, with one filter for each channel."""
    image = image_of(ctx, x, 2, channels_last)
    filters = image_of(ctx, weight.with_shape((1, *weight.shape)), 2, channels_last)
    ctx.agree(image.channels, filters.channels, _CHANNELS)
    windows = windows_of(ctx, 2, filters.sizes, strides, (), dilations)
    result = image.tensor([window.slide(ctx, size, same) for window, size in zip(windows, image.sizes, strict=True)])
    ctx.flops(2, *result.shape, *filters.sizes)
    return result
