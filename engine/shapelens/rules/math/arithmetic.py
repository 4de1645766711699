"""Elementwise operators that broadcast, and that follow the contents of small tensors."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

from shapelens import types
from shapelens.ir.values import MAX_ELEMENTS, Element, Scalar, Shape, Tensor, Value
from shapelens.rules import series
from shapelens.rules.arguments import Values, as_tensor, elements_in
from shapelens.rules.context import Context
from shapelens.rules.elementwise import broadcast_shapes, count_elements, equal_shapes, padded, stretch_to, unary
from shapelens.rules.joining import depends_on_data
from shapelens.rules.math.casting import WIDE, if_any_known, in_dtype, to_scalar
from shapelens.rules.math.elements import (
    ADD,
    C_REMAINDER,
    DIVIDE,
    FLOOR_DIVIDE,
    MAXIMUM,
    MINIMUM,
    MODULO,
    MULTIPLY,
    POWER,
    ROUND,
    TRUNCATE_DIVIDE,
    UNTRACKED,
    Operation,
    choose,
    convert,
)
from shapelens.rules.math.promotion import (
    Typing,
    activation,
    always,
    first,
    promoted,
    promoted_by_rank,
    promoted_to_float,
    strict,
)
from shapelens.symbolic import Dim, Expr, TooComplex, eq, maximum, minimum, ne
from shapelens.types import DType

Extremes = tuple[Dim, Dim]


def broadcast_tensors(ctx: Context, tensors: Sequence[Tensor], dtype: DType | None) -> Tensor:
    """A tensor in the shape that the operands broadcast to."""
    shapes = [x.dims for x in tensors if x.dims is not None]
    if len(shapes) < len(tensors):
        return Tensor(dtype, None)
    shape = broadcast_shapes(ctx, *shapes)
    return Tensor(dtype, shape, None, next((x.layout for x in tensors if x.layout and x.rank == len(shape)), None))


def _columns(tensors: Sequence[Tensor], shape: Shape | None) -> list[Sequence[Element]] | None:
    """Each tensor's elements, stretched to a small `shape`."""
    sizes = [size for size in shape or () if isinstance(size, int)]
    if shape is None or len(sizes) < len(shape) or math.prod(sizes) > MAX_ELEMENTS:
        return None
    columns = []
    for x in tensors:
        elements: Sequence[Element] = (None,) * math.prod(sizes) if x.elements is None else x.elements
        if x.elements is not None and x.dims != shape:
            run = 1
            for size, wanted in zip(reversed(padded(x.shape, len(sizes))), reversed(sizes), strict=True):
                if size != wanted and run:
                    runs = (elements[start : start + run] for start in range(0, len(elements), run))
                    elements = [element for each in runs for element in list(each) * wanted]
                run *= wanted
        columns.append(elements)
    return columns


def extremes_of(x: Tensor) -> Extremes | None:
    if x.extremes or not x.elements:
        return x.extremes
    sizes = [each for each in x.elements if type(each) is int or isinstance(each, Expr)]
    if len(sizes) < len(x.elements) or (len(sizes) > 1 and any(isinstance(size, Expr) for size in sizes)):
        return None
    return minimum(*sizes), maximum(*sizes)


def _extremes(operation: Operation, dtype: DType, tensors: Sequence[Tensor], rank: int) -> Extremes | None:
    """The result's extremes, where every element of each operand meets every element of the others."""
    spans = [span for x in tensors if (span := extremes_of(x))]
    if len(spans) < len(tensors):
        return None
    varying = [padded(x.shape, rank) for x, (low, high) in zip(tensors, spans, strict=True) if low != high]
    if any(sum(size != 1 for size in sizes) > 1 for sizes in zip(*varying, strict=True)):
        return None
    corners = [operation.compute(dtype, *corner) for corner in itertools.product(*spans)]
    ends = [end for end in corners if isinstance(end, int | Expr)]
    if len(ends) < len(corners):
        return None
    if operation in (ADD, MINIMUM, MAXIMUM):
        return ends[0], ends[-1]
    try:
        return minimum(*ends), maximum(*ends)
    except TooComplex:
        return None


def _combine(ctx: Context, tensors: Sequence[Tensor], operation: Operation, dtype: DType | None) -> Tensor:
    result = broadcast_tensors(ctx, tensors, operation.gives or dtype)
    if dtype is None or result.dims is None or operation.function_for(dtype) is None:
        return result
    if any(x.elements is None and x.extremes is None for x in tensors):
        return result
    tensors = [in_dtype(dtype, x) for x in tensors]
    elements = extremes = None
    if all(x.elements is not None for x in tensors) and (columns := _columns(tensors, result.dims)):
        elements = if_any_known(tuple([operation.compute(dtype, *row) for row in zip(*columns, strict=True)]))
    elif operation.monotone and dtype.is_integer:
        extremes = _extremes(operation, dtype, tensors, result.rank)
    result = Tensor(result.dtype, result.dims, elements, result.layout, extremes)
    if result.dtype is dtype and dtype in WIDE and sum(x.series is not None for x in tensors) == 1:
        numbers = [x.elements[0] if x.elements and len(x.elements) == 1 else x.series for x in tensors]
        return result if None in numbers else series.with_series(result, lambda: operation.compute(dtype, *numbers))
    return result


def apply(
    ctx: Context, operands: Values, operation: Operation = UNTRACKED, typing: Typing = strict, each: int = 1
) -> Tensor:
    """Applies the operation to one or two operands, or folds it over more."""
    _require_operands(ctx, operands, operation)
    dtype = typing(ctx, operands)
    tensors = [as_tensor(ctx, operand) for operand in operands]
    result = _combine(ctx, tensors[:2], operation, dtype)
    for x in tensors[2:]:
        result = _combine(ctx, (result, x), operation, dtype)
    count_elements(ctx, result, each * max(len(operands) - 1, 1))
    return result


def fold(ctx: Context, operands: Values, operation: Operation = UNTRACKED, typing: Typing = strict) -> Tensor:
    """Any number of operands, of which a single one is the result."""
    return as_tensor(ctx, operands[0]) if len(operands) == 1 else apply(ctx, operands, operation, typing)


def remainder(ctx: Context, operands: Values, truncates: bool = False) -> Tensor:
    return checked_division(ctx, operands, C_REMAINDER if truncates else MODULO)


def checked_division(ctx: Context, operands: Values, operation: Operation) -> Tensor:
    """An integer divisor must not be 0."""
    _require_operands(ctx, operands, operation)
    _require_divisor(ctx, operands[1])
    return apply(ctx, operands, operation)


def _require_operands(ctx: Context, operands: Values, operation: Operation) -> None:
    least = operation.least_operands
    ctx.require(len(operands) >= least, "it needs {} inputs, but has {}", least, len(operands))


def _require_divisor(ctx: Context, value: Value) -> None:
    divisor = as_tensor(ctx, value)
    for each in divisor.elements or ():
        if isinstance(each, int | Expr) and not depends_on_data(each):
            ctx.require(ne(each, 0), "the divisor is 0")


def divide(ctx: Context, operands: Values, rounding: int | None = None) -> Tensor:
    """True division, unless the quotient is truncated (1) or floored (2)."""
    if not rounding:
        return apply(ctx, operands, DIVIDE, promoted_to_float)
    return apply(ctx, operands, TRUNCATE_DIVIDE if rounding == 1 else FLOOR_DIVIDE, promoted_by_rank)


def power(ctx: Context, base: Tensor, exponent: Tensor) -> Tensor:
    """The result has the dtype of the base, whatever that of the exponent."""
    if base.dtype and exponent.dtype and base.dtype.is_integer and not exponent.dtype.is_integer:
        return in_dtype(base.dtype, apply(ctx, (base, exponent), POWER, always(types.FLOAT64)))
    return apply(ctx, (base, exponent), POWER, first)


def round_to(ctx: Context, x: Tensor, decimals: int = 0) -> Tensor:
    return apply(ctx, (x,), UNTRACKED if decimals else ROUND)


def add_equal_shapes(ctx: Context, operands: Values, typing: Typing = strict) -> Tensor:
    shapes = [as_tensor(ctx, operand).shape for operand in operands]
    for index, shape in enumerate(shapes[1:], start=1):
        equal_shapes(ctx, shape, shapes[0], f"input {index}")
    return fold(ctx, operands, ADD, typing)


def apply_scaled(ctx: Context, a: Value, b: Value, alpha: Value, operation: Operation) -> Tensor:
    """The operation on `a` and `alpha * b`."""
    dtype = promoted(ctx, (a, b))
    other = as_tensor(ctx, b)
    if elements_in(alpha) != (1,):
        other = _combine(ctx, (other, as_tensor(ctx, alpha)), MULTIPLY, dtype)
    result = _combine(ctx, (as_tensor(ctx, a), other), operation, dtype)
    count_elements(ctx, result)
    return result


def in_place(ctx: Context, x: Tensor, others: Values = ()) -> Tensor:
    """Changes `x`, so the other operands must stretch to it."""
    for other in others:
        if isinstance(other, Tensor) and other.dims is not None and x.dims is not None:
            stretch_to(ctx, other.dims, x.dims)
    count_elements(ctx, x)
    return x.like()


def where(ctx: Context, condition: Tensor, a: Value, b: Value, typing: Typing = strict) -> Tensor:
    dtype = typing(ctx, (a, b))
    tensors = in_dtype(types.BOOL, condition), in_dtype(dtype, as_tensor(ctx, a)), in_dtype(dtype, as_tensor(ctx, b))
    result = broadcast_tensors(ctx, tensors, dtype)
    count_elements(ctx, result)
    if condition.elements is None or not (columns := _columns(tensors, result.dims)):
        return result
    elements = tuple([choose(when, x, y, dtype) for when, x, y in zip(*columns, strict=True)])
    return Tensor(dtype, result.dims, if_any_known(elements), result.layout)


def where_or_positions(ctx: Context, condition: Tensor, a: Tensor | None, b: Tensor | None) -> Tensor:
    """Without choices, it gives the position of each true element."""
    if a is None or b is None:
        return Tensor(types.INT32, (ctx.data_size(at_most=condition.size), condition.rank))
    return where(ctx, condition, a, b, activation)


def select_many(ctx: Context, condition: Tensor, choices: Values) -> Values:
    """Each result is one of the first half of `choices` or its fellow in the second, in the shape of the former."""
    return tuple([unary(ctx, x) if isinstance(x, Tensor) else x for x in choices[: len(choices) // 2]])


def masked_fill(ctx: Context, x: Tensor, mask: Tensor, value: Value) -> Tensor:
    return where(ctx, mask, in_dtype(x.dtype, as_tensor(ctx, value)), x, first)


def clip(ctx: Context, x: Tensor, low: Value | None, high: Value | None, typing: Typing = first) -> Tensor:
    dtype = typing(ctx, [each for each in (x, low, high) if each is not None])
    x = in_dtype(dtype, x)
    for bound, operation in ((low, MAXIMUM), (high, MINIMUM)):
        if bound is not None:
            x = _combine(ctx, (x, as_tensor(ctx, bound)), operation, dtype)
    count_elements(ctx, x)
    return x


def clip_between_scalars(ctx: Context, x: Tensor, low: Tensor | None, high: Tensor | None) -> Tensor:
    """The bounds hold one number each, and their rank does not matter."""

    def scalar(bound: Tensor | None) -> Tensor | None:
        if bound is not None and bound.dims is not None:
            ctx.require(eq(bound.size, 1), "a bound must be one number, but has shape {}", bound.dims)
        return bound and Tensor(bound.dtype, (), bound.elements)

    return clip(ctx, x, scalar(low), scalar(high), strict)


def on_scalars(ctx: Context, operands: Values, operation: Operation, typing: Typing = promoted) -> Scalar:
    """Arithmetic on plain numbers."""
    _require_operands(ctx, operands, operation)
    numbers = [to_scalar(ctx, operand) for operand in operands]
    dtype = typing(ctx, numbers)
    if operation in (DIVIDE, FLOOR_DIVIDE, MODULO):
        _require_divisor(ctx, numbers[1])
    value = operation.compute(dtype, *[convert(number.value, dtype) for number in numbers]) if dtype else None
    return Scalar(operation.gives or dtype, value)
