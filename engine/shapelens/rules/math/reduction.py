"""Reductions, the positions of extremes, and running totals."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable

from shapelens import types
from shapelens.ir.constants import lift
from shapelens.ir.values import Element, Shape, Tensor, Undecided, Value
from shapelens.rules.arguments import Ints, Tensors, as_int, elements_in
from shapelens.rules.cases import decide
from shapelens.rules.context import Context
from shapelens.rules.elementwise import count_elements
from shapelens.rules.math.casting import cast
from shapelens.rules.math.elements import ADD, MAXIMUM, MINIMUM, MULTIPLY, UNTRACKED, Operation, convert
from shapelens.rules.ranks import require_rank
from shapelens.rules.shapes import axis_conditions
from shapelens.symbolic import Dim, Truth, ge, product, select
from shapelens.types import DType

Retype = Callable[[DType | None], DType | None]
_EMPTY = {ADD: 0, MULTIPLY: 1}


def axes_from_front(ctx: Context, axes: Iterable[int], rank: int) -> frozenset[int]:
    """A tensor of rank 0 can be reduced along axis 0 or -1, which does nothing."""
    return frozenset([ctx.axis(axis, rank or 1) for axis in axes]) & frozenset(range(rank))


def reduced_shape(shape: Shape, axes: frozenset[int], keep: bool) -> Shape:
    return tuple([1 if axis in axes else size for axis, size in enumerate(shape) if keep or axis not in axes])


def reduce(
    ctx: Context,
    x: Tensor,
    axes: Value | None = None,
    keep: bool = False,
    empty_means_none: bool = False,
    operation: Operation = UNTRACKED,
    dtype: DType | None = None,
    retype: Retype | None = None,
    needs_elements: bool = False,
) -> Tensor:
    """Reduces along `axes`, or along all of them if there are none. `retype` gives the dtype unless that is stated."""
    x = cast(ctx, x, dtype or operation.gives or (retype(x.dtype) if retype else x.dtype))
    count_elements(ctx, x)
    if empty_means_none and x.dims is not None and (conditions := axis_conditions(axes)) is not None:
        return _along_axes_where(ctx, x, conditions, keep)
    try:
        given = () if axes is None else elements_in(axes)
    except Undecided:
        return _along_unknown_axes(ctx, x, x.dims is not None and keep, None)
    if not given and empty_means_none:
        return x if operation is not UNTRACKED else x.like()
    if x.dims is None:
        return x.with_shape(None if given or keep else ())
    numbers = [axis for axis in given if isinstance(axis, int)]
    if len(numbers) < len(given):
        return _along_unknown_axes(ctx, x, keep, x.rank - len(given))
    chosen = axes_from_front(ctx, numbers, x.rank) if given else frozenset(range(x.rank))
    if needs_elements:
        for axis in sorted(chosen):
            ctx.require(ge(x.shape[axis], 1), "axis {} of {} is empty, so it has no extreme", axis, x.shape)
    shape = reduced_shape(x.shape, chosen, keep)
    return Tensor(x.dtype, shape, _reduced_elements(x, chosen, operation, shape), x.layout if keep else None)


def _along_axes_where(ctx: Context, x: Tensor, conditions: list[Truth], keep: bool) -> Tensor:
    if keep:
        leading = [select(when, 1, size) for when, size in zip(conditions, x.shape, strict=False)]
        return x.with_shape((*leading, *x.shape[len(leading) :]))
    reduced = [decide(ctx, when) for when in conditions]
    axes = frozenset([axis for axis, is_reduced in enumerate(reduced) if is_reduced])
    return x.with_shape(None if None in reduced else reduced_shape(x.shape, axes, keep))


def _along_unknown_axes(ctx: Context, x: Tensor, keep: bool, rank: int | None) -> Tensor:
    if keep:
        return x.with_shape([1 if size == 1 else ctx.data_size() for size in x.shape])
    return x.with_shape(None if rank is None or rank < 0 else [ctx.data_size() for _ in range(rank)])


def _groups(shape: Shape, axes: frozenset[int]) -> list[list[int]]:
    """The flat positions that meet in each result."""
    ranges = [range(size) for size in shape if isinstance(size, int)]
    kept = [(0,) if axis in axes else each for axis, each in enumerate(ranges)]
    groups: dict[tuple[int, ...], list[int]] = {key: [] for key in itertools.product(*kept)}
    for position, index in enumerate(itertools.product(*ranges)):
        groups[tuple([0 if axis in axes else at for axis, at in enumerate(index)])].append(position)
    return list(groups.values())


def _reduced_elements(
    x: Tensor, axes: frozenset[int], operation: Operation, shape: Shape
) -> tuple[Element, ...] | None:
    dtype, elements = x.dtype, x.elements
    if dtype is None or operation.function_for(dtype) is None:
        return None
    if not elements:
        return _from_extremes(x, operation) if product(shape) == 1 else None
    groups = _groups(x.shape, axes)
    # The order of a float sum is the kernel's choice, and changes its last bits.
    if dtype.is_float and operation in _EMPTY and len(groups[0]) > 2:
        return None
    combine = functools.partial(operation.compute, dtype)
    return tuple([functools.reduce(combine, [elements[at] for at in group]) for group in groups])


def _from_extremes(x: Tensor, operation: Operation) -> tuple[Element, ...] | None:
    if x.size == 0 and operation in _EMPTY:
        return (convert(_EMPTY[operation], x.dtype),)
    if x.extremes is None:
        return None
    low, high = x.extremes
    if operation is ADD and low == high:
        return (convert(low * x.size, x.dtype),)
    if operation in (MINIMUM, MAXIMUM) and ge(x.size, 1) is True:
        return (low if operation is MINIMUM else high,)
    return None


def reduce_onwards(
    ctx: Context, x: Tensor, axes: Value | None, keep: bool, to_end: bool, operation: Operation = UNTRACKED
) -> Tensor:
    """With `to_end` there is one axis, and it goes together with all those after it."""
    if to_end and axes is not None:
        axes, keep = lift(tuple(range(ctx.axis(as_int(ctx, axes), x.rank), x.rank))), False
    return reduce(ctx, x, axes, keep, operation=operation)


def reduce_twice(
    ctx: Context, x: Tensor, axes: Value | None = None, keep: bool = False, retype: Retype | None = None
) -> tuple[Tensor, Tensor]:
    """A spread and a mean."""
    mean = reduce(ctx, x, axes, keep)
    return mean.like(retype(x.dtype) if retype else None), mean


def extreme_and_position(
    ctx: Context, x: Tensor, axis: Value | None = None, keep: bool = False, dtype: DType = types.INT64
) -> tuple[Tensor, Tensor]:
    values = reduce(ctx, x, axis, keep, needs_elements=True)
    return values, values.like(dtype)


def top_positions(
    ctx: Context, x: Tensor, axis: int, count: int, keep: bool, gives_values: bool, dtype: DType
) -> Tensor | tuple[Tensor, Tensor]:
    """The positions of `count` extremes, or their values, or with two outputs both."""
    axis = ctx.axis(axis, x.rank)
    values = reduce(ctx, x, lift(axis), needs_elements=True)
    ctx.require(
        count == 1 or ge(x.shape[axis], count), "k is {}, but axis {} has only {} elements", count, axis, x.shape[axis]
    )
    if count != 1 or keep:
        values = x.with_size(axis, count)
    if ctx.outputs > 1:
        return values.like(dtype), values
    return values if gives_values else values.like(dtype)


def quantile(ctx: Context, x: Tensor, q: Tensor, axes: Ints | None = None, keep: bool = False) -> Tensor:
    require_rank(ctx, q, 0, 1, "the tensor of quantiles")
    ctx.uncounted()
    chosen = axes_from_front(ctx, axes or range(x.rank), x.rank)
    return x.with_shape(q.shape + reduced_shape(x.shape, chosen, keep))


def accumulate(
    ctx: Context,
    x: Tensor,
    axis: Dim = 0,
    operation: Operation = UNTRACKED,
    exclusive: bool = False,
    reverse: bool = False,
    dtype: DType | None = None,
    retype: Retype | None = None,
) -> Tensor:
    """A running total along `axis`."""
    x = cast(ctx, x, dtype or (retype(x.dtype) if retype else x.dtype))
    count_elements(ctx, x)
    if x.dims is None or not isinstance(axis, int):
        return x.like()
    axes = axes_from_front(ctx, (axis,), x.rank)
    if operation not in _EMPTY or x.dtype is None or not x.dtype.is_integer:
        return x.like()
    if x.elements:
        elements = list(x.elements)
        for group in _groups(x.shape, axes):
            total: Element = _EMPTY[operation]
            for at in reversed(group) if reverse else group:
                before, total = total, operation.compute(x.dtype, total, x.elements[at])
                elements[at] = before if exclusive else total
        return Tensor(x.dtype, x.dims, tuple(elements), x.layout)
    if operation is ADD and x.extremes == (1, 1) and x.rank:
        return Tensor(x.dtype, x.dims, None, x.layout, (1 - exclusive, x.shape[axis] - exclusive))
    return x.like()


def running_extreme(ctx: Context, x: Tensor, axis: Dim, dtype: DType = types.INT64) -> tuple[Tensor, Tensor]:
    values = accumulate(ctx, x, axis)
    return values, values.like(dtype)


def summarise(ctx: Context, x: Tensor, shape: Shape = (), dtype: DType | None = None) -> Tensor:
    """Reads every element and gives a result of fixed shape."""
    count_elements(ctx, x)
    return Tensor(dtype or x.dtype, shape)


def summarise_each(ctx: Context, operands: Tensors) -> tuple[Tensor, ...]:
    return tuple([summarise(ctx, x) for x in operands])


def check_all(ctx: Context, operands: Tensors) -> Tensor:
    summarise_each(ctx, operands)
    return Tensor(types.BOOL, ())
