"""The dtype in which an operator computes, given its operands."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TypeAlias

from shapelens import types
from shapelens.ir.values import Scalar, Tensor, Value
from shapelens.rules.context import Context
from shapelens.rules.elementwise import same_dtype
from shapelens.types import DType, dtype_named

Typing: TypeAlias = Callable[[Context, Sequence[Value]], DType | None]


def dtype_of(value: Value) -> DType | None:
    return value.dtype if isinstance(value, Tensor | Scalar) else None


def strict(ctx: Context, operands: Sequence[Value]) -> DType | None:
    """The operands must agree."""
    return same_dtype(ctx, *[each for each in operands if isinstance(each, Tensor)])


def first(ctx: Context, operands: Sequence[Value]) -> DType | None:
    return dtype_of(operands[0])


def second(ctx: Context, operands: Sequence[Value]) -> DType | None:
    return dtype_of(operands[1])


def widening_int8(to: DType | None) -> Typing:
    """The operands must agree, and products of int8 are summed in another dtype."""
    return lambda ctx, operands: to if (dtype := strict(ctx, operands)) is types.INT8 else dtype


def activation(ctx: Context, operands: Sequence[Value]) -> DType | None:
    """The first operand's, unless that is a narrow weight which is widened to meet a float32."""
    dtypes = [dtype_of(each) for each in operands]
    is_narrow = dtypes[0] in (types.FLOAT16, types.INT8, types.INT16, types.UINT8)
    return types.FLOAT32 if is_narrow and types.FLOAT32 in dtypes else dtypes[0]


def promoted(ctx: Context, operands: Sequence[Value]) -> DType | None:
    """The widest of the highest kind. Within that kind, a tensor outranks a plain number."""
    return _promoted(operands, lambda each: isinstance(each, Tensor))


def promoted_by_rank(ctx: Context, operands: Sequence[Value]) -> DType | None:
    """As `promoted`, but a tensor of rank 0 also gives way to any other."""
    return _promoted(operands, lambda each: 1 + (each.dims != ()) if isinstance(each, Tensor) else 0)


def _promoted(operands: Sequence[Value], standing_of: Callable[[Value], int]) -> DType | None:
    known = [(dtype, standing_of(each)) for each in operands if (dtype := dtype_of(each))]
    if len(known) < len(operands):
        return None
    if all(dtype is known[0][0] for dtype, _ in known):
        return known[0][0]
    kind, standing = max((_kind(dtype), standing) for dtype, standing in known)
    if not standing and any(each for _, each in known):
        return (types.INT64, types.FLOAT32, types.COMPLEX64)[kind - 1]
    return functools.reduce(wider, [dtype for dtype, each in known if each == standing])


def _kind(dtype: DType) -> int:
    return 0 if dtype.is_bool else 1 if dtype.is_integer else 2 if dtype.is_float else 3


def wider(a: DType, b: DType) -> DType:
    if a is b:
        return a
    low, high = sorted((a, b), key=lambda dtype: (_kind(dtype), dtype.bits, not dtype.is_signed))
    if high.is_complex and low is types.FLOAT64:
        return types.COMPLEX128
    if low.is_integer and high.is_integer and low.is_signed and not high.is_signed:
        return dtype_named(f"int{min(high.bits * 2, 64)}")
    return types.FLOAT32 if low.is_float and high.is_float and low.bits == high.bits else high


def floating(dtype: DType | None) -> DType | None:
    return types.FLOAT32 if dtype and _kind(dtype) < 2 else dtype


def promoted_to_float(ctx: Context, operands: Sequence[Value]) -> DType | None:
    return floating(promoted_by_rank(ctx, operands))


def floating_in_kind(dtype: DType | None) -> DType | None:
    """The float that is as wide as an integer, or float32."""
    return types.FLOAT64 if dtype is types.INT64 else floating(dtype)


def accumulated(dtype: DType | None) -> DType | None:
    """Integers and truths are summed as int64."""
    return types.INT64 if dtype and _kind(dtype) < 2 else dtype


def counted(dtype: DType | None) -> DType | None:
    """Only truths are summed as int64."""
    return types.INT64 if dtype is types.BOOL else dtype


def real_part(dtype: DType | None) -> DType | None:
    return dtype_named(f"float{dtype.bits // 2}") if dtype and dtype.is_complex else dtype


def complex_of(dtype: DType | None) -> DType | None:
    return dtype and (types.COMPLEX128 if real_part(dtype) is types.FLOAT64 else types.COMPLEX64)


def then(change: Callable[[DType | None], DType | None]) -> Typing:
    """The promoted dtype, changed."""
    return lambda ctx, operands: change(promoted(ctx, operands))


def always(dtype: DType) -> Typing:
    return lambda ctx, operands: dtype
