"""Casts, which keep what is known of the contents where it still holds."""

from __future__ import annotations

from shapelens import types
from shapelens.ir.values import Element, Scalar, Tensor, Value
from shapelens.rules.arguments import as_tensor
from shapelens.rules.context import Context
from shapelens.rules.math.elements import (
    convert,
)
from shapelens.types import DType

WIDE = (types.INT32, types.INT64)


def in_dtype(dtype: DType | None, x: Tensor) -> Tensor:
    """The tensor after a cast."""
    if x.dtype is dtype:
        return x
    elements = None if x.elements is None else if_any_known(tuple([convert(each, dtype) for each in x.elements]))
    keeps = x.extremes and dtype and dtype.is_integer and all(convert(end, dtype) == end for end in x.extremes)
    # Only a first cast from a wide integer leaves the numbers of a series as they were.
    numbers = x.series if x.dtype in WIDE else None
    return Tensor(dtype, x.dims, elements, x.layout, x.extremes if keeps else None, series=numbers)


def if_any_known(elements: tuple[Element, ...]) -> tuple[Element, ...] | None:
    return None if elements and elements.count(None) == len(elements) else elements


def cast(ctx: Context, x: Tensor, dtype: DType | None = None) -> Tensor:
    return in_dtype(dtype, x)


def cast_if_asked(ctx: Context, x: Tensor, dtype: DType | None) -> Tensor:
    return in_dtype(dtype or x.dtype, x)


def cast_like(ctx: Context, x: Tensor, other: Tensor) -> Tensor:
    return in_dtype(other.dtype, x)


def to_scalar(ctx: Context, x: Value, dtype: DType | None = None) -> Scalar:
    if not isinstance(x, Scalar):
        tensor = as_tensor(ctx, x)
        x = Scalar(tensor.dtype, tensor.elements[0] if tensor.elements and len(tensor.elements) == 1 else None)
    return x if dtype is None else Scalar(dtype, convert(x.value, dtype))
