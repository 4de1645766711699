"""Operators on text."""

from __future__ import annotations

from shapelens import types
from shapelens.ir.values import Tensor
from shapelens.rules.context import Context
from shapelens.types import DType


def split_text(ctx: Context, x: Tensor) -> tuple[Tensor, Tensor]:
    """Gives the pieces, padded to the most that any text has, and how many each has."""
    return x.with_shape((*x.shape, ctx.data_size())), x.like(types.INT64)


def drop_words(ctx: Context, x: Tensor, drops: bool = False) -> Tensor:
    """One empty text is left where every word is dropped."""
    return x.with_shape((*x.shape[:-1], ctx.data_size(at_least=1))) if drops else x.like()


def some_list(ctx: Context, dtypes: tuple[DType, ...], length: int | None = None) -> tuple[Tensor, ...]:
    """Vectors of one length, which the text decides unless it is given."""
    size = ctx.data_size() if length is None else length
    return tuple([Tensor(dtype, (size,)) for dtype in dtypes])
