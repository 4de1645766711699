"""Small codes packed into words along an axis."""

from __future__ import annotations

from shapelens.ir.values import Tensor
from shapelens.rules.context import Context
from shapelens.symbolic import Dim, ceil_div, ge
from shapelens.types import UINT8, DType

_MAX_GROUP = 63


def _words(ctx: Context, count: Dim, word: DType, bits: int, radix: int, group: int) -> Dim:
    """A code has `bits` bits, or else `group` of them make one number in base `radix`."""
    is_valid = (bits > 0 or (radix >= 2 and 1 <= group <= _MAX_GROUP)) and group >= 1 and word.is_integer
    ctx.require(is_valid, "the codes need a number of bits, or a radix and a group size")
    return ceil_div(ceil_div(count, group) * (bits or (radix**group - 1).bit_length()), word.bits)


def pack(
    ctx: Context, x: Tensor, axis: int = -1, bits: int = 0, radix: int = 0, group: int = 1, word: DType = UINT8
) -> Tensor:
    axis = ctx.axis(axis, x.rank)
    return x.like(word).with_size(axis, _words(ctx, x.shape[axis], word, bits, radix, group))


def unpack(
    ctx: Context, x: Tensor, count: Dim, axis: int = -1, bits: int = 0, radix: int = 0, group: int = 1
) -> Tensor:
    axis = ctx.axis(axis, x.rank)
    ctx.require(ge(count, 0), "the number of codes is {}, which is negative", count)
    if x.dtype is not None:
        needed = _words(ctx, count, x.dtype, bits, radix, group)
        ctx.agree(x.shape[axis], needed, "there are {} words, but {} hold {} codes", count)
    return x.like(UINT8).with_size(axis, count)
