"""Margins that are added to a tensor, or cut from it."""

from __future__ import annotations

from collections.abc import Iterable

from shapelens.ir.values import Element, Tensor, Value
from shapelens.rules.arguments import Dims, Ints
from shapelens.rules.context import Context
from shapelens.rules.layout.contents import along, distinct_axes, is_empty, small
from shapelens.rules.layout.parts import concat
from shapelens.rules.layout.reshaping import sizes_in
from shapelens.rules.ranks import require_rank
from shapelens.symbolic import Dim, all_of, any_of, ge, implies, le, lt, maximum, minimum, negate

_MARGINS = "the margins {} and {} of axis {} "


def pad(
    ctx: Context, x: Tensor, margins: Iterable[tuple[int, Dim, Dim]], mode: str = "constant", fill: Element = None
) -> Tensor:
    """Adds (axis, before, after) margins, of which a negative one cuts."""
    for axis, before, after in margins:
        if before == 0 and after == 0:
            continue
        size = x.shape[axis]
        length = size + before + after
        ctx.require(ge(length, 0), _MARGINS + "cut more than its size {}", before, after, axis, size)
        _require_source(ctx, x, axis, before, after, mode.lower())
        sizes = small(x.shape) if mode.lower() == "constant" else None
        padded = x.with_size(axis, length)
        if x.elements is not None and sizes and small(padded.shape) and isinstance(before, int):
            assert isinstance(length, int)
            # The fill stands as one more place at the end of the axis.
            extra = x.with_size(axis, 1)
            assert isinstance(extra.size, int)
            source = concat(ctx, (x, Tensor(x.dtype, extra.dims, (fill,) * extra.size)), axis)
            places = [at if 0 <= at < sizes[axis] else sizes[axis] for at in range(-before, length - before)]
            if source.elements is not None and (grown := small(source.shape)):
                padded = Tensor(x.dtype, padded.dims, along(source.elements, grown, axis, places), x.layout)
        x = padded
    return x


def _require_source(ctx: Context, x: Tensor, axis: int, before: Dim, after: Dim, mode: str) -> None:
    """Every mode but `constant` copies from the input, which must have enough to copy."""
    if mode == "constant":
        return
    size = x.shape[axis]
    details = (before, after, axis, size)
    if mode == "reflect":
        fits = all_of(*[any_of(le(margin, 0), lt(margin, size)) for margin in (before, after)])
        ctx.require(fits, _MARGINS + "must be less than its size {} to be reflected", *details)
    elif mode in ("symmetric", "circular"):
        ctx.require(all_of(le(before, size), le(after, size)), _MARGINS + "must not exceed its size {}", *details)
    else:
        needs_none = all_of(le(before, 0), le(after, 0))
        ctx.require(any_of(ge(size, 1), needs_none), _MARGINS + "cannot be copied from a size of {}", *details)


def _pairs(ctx: Context, amounts: Dims, count: int, in_halves: bool) -> list[tuple[Dim, Dim]]:
    ctx.require(len(amounts) == 2 * count, "there are {} margins for {} axes, which need two each", len(amounts), count)
    sides = (amounts[:count], amounts[count:]) if in_halves else (amounts[::2], amounts[1::2])
    return list(zip(*sides, strict=True))


def pad_axes(
    ctx: Context,
    x: Tensor,
    amounts: Value,
    axes: Ints | None = None,
    mode: str = "constant",
    fill: Tensor | None = None,
    in_halves: bool = False,
    cuts: bool = True,
) -> Tensor:
    """Pads these axes, or all. The amounts are in pairs, or `in_halves`: every `before`, then every `after`."""
    if x.dims is None:
        return x
    axes = tuple(range(x.rank)) if axes is None else distinct_axes(ctx, axes, x.rank)
    known = sizes_in(ctx, amounts)
    if known is None:
        return x.with_shape([ctx.data_size() if at in axes else size for at, size in enumerate(x.dims)], x.layout)
    if not cuts and known:
        ctx.require(ge(minimum(*known), 0), "the margins {} must not be negative", known)
    margins = [(axis, *pair) for axis, pair in zip(axes, _pairs(ctx, known, len(axes), in_halves), strict=True)]
    if mode.lower() != "constant" and known and ge(minimum(*known), 0) is not True:
        # What is cut cannot be copied into a margin.
        x = pad(ctx, x, [(axis, minimum(before, 0), minimum(after, 0)) for axis, before, after in margins])
        ctx.require(
            implies(lt(minimum(*known), 0), negate(is_empty(x.shape))), "the margins {} leave nothing to copy", known
        )
        margins = [(axis, maximum(before, 0), maximum(after, 0)) for axis, before, after in margins]
    return pad(ctx, x, margins, mode, _fill_of(x, fill))


def _fill_of(x: Tensor, fill: Tensor | None) -> Element:
    if fill is None:
        return 0 if x.dtype is not None and x.dtype.is_integer else None
    return fill.elements[0] if fill.elements and fill.dtype is x.dtype else None


def pad_last_axes(
    ctx: Context, x: Tensor, amounts: Dims, mode: str = "constant", in_halves: bool = False, undo: bool = False
) -> Tensor:
    """The first pair of amounts is for the last axis, and so on backwards. A gradient will `undo` the padding."""
    pairs = _pairs(ctx, amounts, (len(amounts) + 1) // 2, in_halves)
    ctx.require(len(pairs) <= x.rank, "there are margins for {} axes, but the input has rank {}", len(pairs), x.rank)
    sign = -1 if undo else 1
    return pad(ctx, x, [(x.rank - 1 - at, sign * a, sign * b) for at, (a, b) in enumerate(pairs)], mode)


def pad_image(ctx: Context, x: Tensor, amounts: Dims, axes: int, mode: str) -> Tensor:
    """Pads the last `axes` axes of an image, which has channels and may have a batch."""
    require_rank(ctx, x, axes + 1, axes + 2)
    _pairs(ctx, amounts, axes, False)
    return pad_last_axes(ctx, x, amounts, mode)


def unpad(ctx: Context, x: Tensor, amounts: Dims) -> Tensor:
    """The gradient of padding every axis."""
    return pad(ctx, x, [(axis, -a, -b) for axis, (a, b) in enumerate(_pairs(ctx, amounts, x.rank, False))])


def widen(ctx: Context, x: Tensor, width: int) -> Tensor:
    """Pads a last axis of size 1 to `width`."""
    axis = ctx.axis(-1, x.rank)
    ctx.agree(x.shape[axis], 1, "the last axis has size {}, but must have {}")
    return x.with_size(axis, width)


def crop_or_pad(ctx: Context, x: Tensor, sizes: Dims, axes: Ints | None = None) -> Tensor:
    axes = tuple(range(x.rank)) if axes is None else distinct_axes(ctx, axes, x.rank)
    ctx.require(len(sizes) == len(axes), "there are {} sizes for {} axes", len(sizes), len(axes))
    for axis, size in zip(axes, sizes, strict=True):
        ctx.require(ge(size, 0), "axis {} cannot have the negative size {}", axis, size)
        x = x.with_size(axis, size)
    return x
