"""Moves between an image's space and its channels or its batch."""

from __future__ import annotations

from shapelens.ir.values import Tensor
from shapelens.rules.arguments import Dims, Ints
from shapelens.rules.context import Context
from shapelens.rules.ranks import require_rank
from shapelens.symbolic import Dim, eq, ge, product


def _divided(ctx: Context, size: Dim, block: Dim, what: str) -> Dim:
    ctx.require(ge(block, 1), "the block size {} is not positive", block)
    ctx.require(eq(size % block, 0), "{} {} is not a multiple of {}", what, size, block)
    return size // block


def depth_to_space(ctx: Context, x: Tensor, block: int, layout: str = "NCHW") -> Tensor:
    sizes = dict(zip(layout, require_rank(ctx, x, 4, 4), strict=True))
    ctx.require(block >= 1, "the block size {} is not positive", block)
    sizes["C"] = _divided(ctx, sizes["C"], block * block, "the channel count")
    sizes["H"] *= block
    sizes["W"] *= block
    return x.with_shape(tuple(sizes.values()), layout)


def space_to_depth(ctx: Context, x: Tensor, block: int, layout: str = "NCHW") -> Tensor:
    sizes = dict(zip(layout, require_rank(ctx, x, 4, 4), strict=True))
    sizes["C"] *= block * block
    sizes["H"] = _divided(ctx, sizes["H"], block, "the height")
    sizes["W"] = _divided(ctx, sizes["W"], block, "the width")
    return x.with_shape(tuple(sizes.values()), layout)


def pixel_shuffle(ctx: Context, x: Tensor, block: int) -> Tensor:
    """Depth to space on the last three axes."""
    shape = require_rank(ctx, x, 3)
    return x.with_shape(shape[:-3] + depth_to_space(ctx, x.with_shape((1, *shape[-3:])), block).shape[1:], x.layout)


def shuffle_channels(ctx: Context, x: Tensor, groups: int) -> Tensor:
    _divided(ctx, require_rank(ctx, x, 3)[1], groups, "the channel count")
    return x.like()


def _blocked_axes(
    ctx: Context, x: Tensor, blocks: Dims, margins: Dims, channels_last: bool
) -> list[tuple[int, Dim, Dim]]:
    """Each blocked axis with its block and its two margins together. One block stands for all."""
    count = len(margins) // 2
    blocks = blocks * count if len(blocks) == 1 else blocks
    ctx.require(len(margins) == 2 * len(blocks), "there are {} margins for {} blocks", len(margins), len(blocks))
    require_rank(ctx, x, count + 1)
    for margin in margins:
        ctx.require(ge(margin, 0), "the margins {} must not be negative", margins)
    first = 1 if channels_last else x.rank - count
    return [(first + at, block, margins[2 * at] + margins[2 * at + 1]) for at, block in enumerate(blocks)]


def space_to_batch(ctx: Context, x: Tensor, blocks: Dims, margins: Dims, channels_last: bool = False) -> Tensor:
    shape = list(x.shape)
    for axis, block, added in _blocked_axes(ctx, x, blocks, margins, channels_last):
        shape[axis] = _divided(ctx, shape[axis] + added, block, "the padded size")
        shape[0] *= block
    return x.with_shape(shape, x.layout)


def batch_to_space(ctx: Context, x: Tensor, blocks: Dims, margins: Dims, channels_last: bool = False) -> Tensor:
    shape = list(x.shape)
    axes = _blocked_axes(ctx, x, blocks, margins, channels_last)
    shape[0] = _divided(ctx, shape[0], product([block for _, block, _ in axes]), "the batch")
    for axis, block, cropped in axes:
        size = shape[axis] * block
        ctx.require(ge(size - cropped, 1), "cropping {} leaves nothing of size {} on axis {}", cropped, size, axis)
        shape[axis] = size - cropped
    return x.with_shape(shape, x.layout)


def splice(ctx: Context, x: Tensor, context: Ints, frames: Ints, width: int) -> Tensor:
    """Sets the frames of each context side by side."""
    batch, length, _ = require_rank(ctx, x, 3, 3)
    ctx.require(len(context) > 0, "the context is empty")
    last = max(frames, default=-1)
    ctx.require(ge(length, last + 1), "frame {} is out of range for {} frames", last, length)
    return x.with_shape((batch, len(frames) // len(context), width))
