"""Images of any number of spatial axes, and the windows that slide over them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from shapelens.ir.values import Shape, Tensor
from shapelens.rules.arguments import Dims, Ints
from shapelens.rules.context import Context
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, all_of, any_of, ceil_div, ge, le, maximum, minimum
from shapelens.types import DType

T = TypeVar("T")

_SPATIAL_LETTERS = {1: "W", 2: "HW", 3: "DHW"}
_TOO_SMALL = "a window of {} does not fit in a size of {} with {} of padding"


class Image(NamedTuple):
    dtype: DType | None
    batch: Shape
    """Empty where the image has no batch axis."""
    channels: Dim
    sizes: Shape
    channels_last: bool

    def tensor(self, sizes: Sequence[Dim], channels: Dim | None = None) -> Tensor:
        """An image like this one, at other sizes."""
        channels = self.channels if channels is None else channels
        letters = _SPATIAL_LETTERS.get(len(sizes)) if self.batch else None
        if self.channels_last:
            return Tensor(self.dtype, (*self.batch, *sizes, channels), None, letters and f"N{letters}C")
        return Tensor(self.dtype, (*self.batch, channels, *sizes), None, letters and f"NC{letters}")


def image_of(
    ctx: Context, x: Tensor, axes: int | None = None, channels_last: bool = False, unbatched: bool = False
) -> Image:
    """`x` as an image of this many spatial axes, or of any number. If `unbatched`, it may lack the batch axis."""
    if axes is None:
        shape = require_rank(ctx, x, 3)
    else:
        shape = x.shape if unbatched and x.rank == axes + 1 else ranked(ctx, x, axes + 2)
    start = 1 if axes is None else len(shape) - axes - 1
    if channels_last:
        return Image(x.dtype, shape[:start], shape[-1], shape[start:-1], True)
    return Image(x.dtype, shape[:start], shape[start], shape[start + 1 :], False)


def per_axis(ctx: Context, values: tuple[T, ...], axes: int, default: T) -> tuple[T, ...]:
    """One value stands for every axis, and a longer list begins with the batch and the channels."""
    if len(values) < 2:
        return (values or (default,)) * axes
    ctx.require(len(values) >= axes, "{} values are given for {} spatial axes", len(values), axes)
    return values[len(values) - axes :]


class Window(NamedTuple):
    """A kernel on one axis."""

    kernel: Dim
    stride: int
    dilation: int
    before: int
    after: int

    @property
    def extent(self) -> Dim:
        return (self.kernel - 1) * self.dilation + 1

    def slack(self, size: Dim) -> Dim:
        """How far the window can move inside the padded input."""
        return size + (self.before + self.after - self.extent)

    def positions(self, size: Dim, ceil: bool = False, starts_inside: bool = True) -> Dim:
        """How many places it takes. With `ceil` the last may overhang, but by default not start in the padding."""
        if not ceil:
            return self.slack(size) // self.stride + 1
        reach = self.after - self.extent + self.stride - 1
        return (size + self.before + (minimum(reach, -1) if starts_inside else reach)) // self.stride + 1

    def slide(self, ctx: Context, size: Dim, same: bool = False, ceil: bool = False, starts_inside: bool = True) -> Dim:
        """The output's size, which must not be 0. With `same`, the padding is whatever gives `size / stride`."""
        count = ceil_div(size, self.stride) if same else self.positions(size, ceil, starts_inside)
        self.require_fit(ctx, size, count, 1)
        return count

    def slide_over(self, ctx: Context, size: Dim, least: int, spare: int) -> Dim:
        """Like `slide`, for a runtime whose rounding gives one position where the window is too large for the input.

        It may be so by `least`, and by more up to the stride less `spare`.
        """
        excess, most = -self.slack(size), self.stride - spare
        if least > most or ge(self.slack(1), 1 - least) is True:
            return self.slide(ctx, size)
        fits = any_of(le(excess, 0), all_of(ge(excess, least), le(excess, most), ge(size, 1)))
        ctx.require(fits, _TOO_SMALL, self.extent, size, self.before + self.after)
        return maximum(self.positions(size), 1)

    def require_fit(self, ctx: Context, size: Dim, count: Dim, least: int) -> None:
        ctx.require(ge(count, least), _TOO_SMALL, self.extent, size, self.before + self.after)

    def spread(self, size: Dim) -> Dim:
        """The least size that gives `size` positions."""
        return (size - 1) * self.stride + (self.extent - self.before - self.after)


def windows_of(
    ctx: Context, axes: int, kernel: Dims, strides: Ints = (), pads: Ints = (), dilations: Ints = ()
) -> list[Window]:
    """`pads` holds the amounts before and after each axis in turn, or one amount for both sides."""
    if len(pads) == 2 * axes:
        before, after = pads[::2], pads[1::2]
    else:
        before = after = per_axis(ctx, pads, axes, 0)
    strides, dilations = per_axis(ctx, strides, axes, 1), per_axis(ctx, dilations, axes, 1)
    ctx.require(
        all(each >= 1 for each in strides + dilations),
        "strides {} and dilations {} must be positive",
        strides,
        dilations,
    )
    return list(map(Window, per_axis(ctx, kernel, axes, 1), strides, dilations, before, after))
