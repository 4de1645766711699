"""Tensors that are made from a shape and a few numbers."""

from __future__ import annotations

import math

from shapelens.ir import reals
from shapelens.ir.reals import Real
from shapelens.ir.values import MAX_ELEMENTS, Element, Scalar, Tensor, Value
from shapelens.rules import series
from shapelens.rules.arguments import as_dim, as_tensor
from shapelens.rules.context import Context
from shapelens.rules.elementwise import equal_shapes, same_dtype
from shapelens.rules.layout.contents import checked_shape, small
from shapelens.rules.layout.reshaping import sizes_in
from shapelens.rules.math.elements import convert
from shapelens.rules.ranks import require_rank
from shapelens.symbolic import Dim, Expr, ceil_div, ge, le, maximum, ne, select
from shapelens.types import FLOAT32, INT64, DType


def shaped(ctx: Context, shape: Value, dtype: DType | None = FLOAT32) -> Tensor:
    """A tensor of unknown contents, whose sizes are the numbers in `shape`."""
    sizes = sizes_in(ctx, shape)
    return Tensor(dtype, None if sizes is None else checked_shape(ctx, sizes))


def _filled(x: Tensor, number: Element) -> Tensor:
    number = convert(number, x.dtype)
    if number is not None and (sizes := small(x.dims)) is not None:
        return Tensor(x.dtype, x.dims, (number,) * math.prod(sizes), x.layout)
    extremes = (number, number) if type(number) is int or isinstance(number, Expr) else None
    return Tensor(x.dtype, x.dims, None, x.layout, extremes)


def _only(value: Tensor | None) -> Element:
    return value.elements[0] if value is not None and value.elements and len(value.elements) == 1 else None


def fill(ctx: Context, shape: Value, value: Tensor, dtype: DType | None = None) -> Tensor:
    """In the value's dtype, unless another is given."""
    return _filled(shaped(ctx, shape, dtype or value.dtype), _only(value))


def fill_like(ctx: Context, x: Tensor, value: Tensor | None = None, dtype: DType | None = None) -> Tensor:
    return _filled(x.like(dtype), _only(value))


def fill_shape_of(ctx: Context, x: Tensor, value: Tensor, dtype: DType | None = None) -> Tensor:
    """In the value's dtype, unless another is given."""
    return _filled(Tensor(dtype or value.dtype, x.dims), _only(value))


def fill_new(ctx: Context, x: Tensor, shape: Value, value: Tensor | None = None, dtype: DType | None = None) -> Tensor:
    """Another shape in the dtype of `x`, unless a dtype is given."""
    return _filled(shaped(ctx, shape, dtype or x.dtype), _only(value))


def eye(ctx: Context, rows: Dim, columns: Dim, dtype: DType = FLOAT32) -> Tensor:
    return Tensor(dtype, checked_shape(ctx, (rows, columns)))


def eye_like(ctx: Context, x: Tensor, dtype: DType | None = None) -> Tensor:
    return Tensor(dtype or x.dtype, require_rank(ctx, x, 2, 2))


def arange(
    ctx: Context,
    start: Value,
    stop: Value,
    step: Value,
    dtype: DType | None = None,
    must_approach: bool = False,
    limit: int | None = None,
) -> Tensor:
    """From `start` by `step`, short of `stop`. With `must_approach`, a step away from `stop` is refused."""
    operands = [as_tensor(ctx, each) for each in (start, stop, step)]
    kinds = [each.dtype for each in operands]
    if None in kinds:
        return Tensor(dtype or next(filter(None, kinds), None), (ctx.data_size(),))
    has_floats = any(kind is not None and kind.is_float for kind in kinds)
    if isinstance(start, Scalar):
        dtype = dtype or (FLOAT32 if has_floats else INT64)
    else:
        dtype = dtype or same_dtype(ctx, *operands)
    if has_floats:
        result = Tensor(dtype, (_float_count(ctx, *map(_only, operands)),))
    else:
        first, end, by = (as_dim(ctx, Scalar(None, _only(each))) for each in operands)
        result = _integer_range(ctx, first, end, by, dtype, must_approach)
    if limit is not None:
        ctx.require(le(result.size, limit), "the range has {} numbers, but its limit is {}", result.size, limit)
    return result


def _integer_range(ctx: Context, start: Dim, stop: Dim, step: Dim, dtype: DType | None, must_approach: bool) -> Tensor:
    ctx.require(ne(step, 0), "a range has the step 0")
    rises = ge(step, 0)
    distance = select(rises, stop - start, start - stop)
    count = ceil_div(distance, select(rises, step, -step))
    if must_approach:
        ctx.require(ge(distance, 0), "steps of {} lead from {} away from {}", step, start, stop)
    else:
        count = maximum(count, 0)
    if isinstance(count, int) and count <= MAX_ELEMENTS:
        return Tensor(dtype, (count,), tuple([convert(start + at * step, dtype) for at in range(count)]))
    if dtype is None or not dtype.is_integer or not isinstance(rises, bool):
        return Tensor(dtype, (count,))
    last = start + (ceil_div(stop - start, step) - 1) * step
    result = Tensor(dtype, (count,), None, None, (start, last) if rises else (last, start))
    return series.with_series(result, lambda: start + step * series.PLACE)


def _float_count(ctx: Context, start: Element, stop: Element, step: Element) -> Dim:
    if isinstance(step, int | float):
        ctx.require(step != 0, "a range has the step 0")
    if isinstance(start, int | float) and isinstance(stop, int | float) and isinstance(step, int | float):
        # Kernels divide in float32 or in float64, so a count is known only where the two agree.
        span = convert(stop - start, FLOAT32)
        single = convert(span / step, FLOAT32) if isinstance(span, float) else None
        exact = (stop - start) / step
        if isinstance(single, float) and math.isfinite(single) and math.ceil(single) == math.ceil(exact):
            return max(math.ceil(exact), 0)
        return ctx.data_size()
    first, end, by = (convert(each, FLOAT32) for each in (start, stop, step))
    if isinstance(first, float | Real) and isinstance(end, float | Real) and isinstance(by, float | Real):
        distance = reals.subtract(end, first)
        steps = distance and reals.divide(distance, by)
        if steps and (count := reals.ceil(steps)) is not None:
            return maximum(count, 0)
    return ctx.data_size()


def spaced(ctx: Context, start: Tensor, stop: Tensor, count: Dim, dtype: DType | None = None, least: int = 1) -> Tensor:
    """`count` numbers from each start to its stop."""
    ctx.require(ge(count, least), "the count is {}, but must be at least {}", count, least)
    return Tensor(dtype or start.dtype, (*equal_shapes(ctx, stop.shape, start.shape, "the end"), count))


def triangle_indices(ctx: Context, rows: int, columns: int, offset: int, dtype: DType, upper: bool = False) -> Tensor:
    """The row and column of each place in a matrix's triangle."""
    checked_shape(ctx, (rows, columns))
    if upper:
        rows, columns, offset = columns, rows, -offset

    def staircase(width: int) -> int:
        return max(width, 0) * (width + 1) // 2

    # Row r holds r + offset + 1 places, clamped to 0..columns.
    unclamped = staircase(rows + offset) - staircase(offset)
    return Tensor(dtype, (2, unclamped - staircase(rows + offset - columns) + staircase(offset - columns)))
