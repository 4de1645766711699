"""Dropout and its masks."""

from __future__ import annotations

from shapelens.ir.values import Tensor
from shapelens.rules.arguments import Dims
from shapelens.rules.context import Context
from shapelens.rules.elementwise import count_elements
from shapelens.symbolic import ceil_div, product
from shapelens.types import BOOL, UINT8, DType


def dropout(ctx: Context, x: Tensor, mask_dtype: DType | None = BOOL) -> tuple[Tensor, Tensor]:
    """Without a dtype of its own, the mask has the input's."""
    count_elements(ctx, x)
    return x.like(), x.like(mask_dtype)


def dropout_bits(ctx: Context, shape: Dims) -> Tensor:
    """One bit for each element, in blocks of 128."""
    return Tensor(UINT8, (16 * ceil_div(product(shape), 128),))


def dropout_packed(ctx: Context, x: Tensor) -> tuple[Tensor, Tensor]:
    count_elements(ctx, x)
    return x.like(), dropout_bits(ctx, x.shape)
