"""Joining tensors along an axis."""

from __future__ import annotations

import math

from shapelens.ir.values import VARYING, Repeated, Tensor, Value
from shapelens.rules import series
from shapelens.rules.arguments import Dims, Ints, Tensors, as_tensor, as_tensors
from shapelens.rules.context import Context
from shapelens.rules.elementwise import equal_shapes, same_dtype
from shapelens.rules.layout.contents import Elements, is_empty, small
from shapelens.rules.layout.reshaping import unsqueeze
from shapelens.rules.layout.splitting import Pieces
from shapelens.rules.math.arithmetic import extremes_of
from shapelens.rules.math.casting import cast
from shapelens.rules.math.promotion import promoted
from shapelens.symbolic import Dim, any_of, eq, ge, maximum, minimum, total


def concat(ctx: Context, parts: Tensors, axis: int = 0, skips_empty: bool = False) -> Tensor:
    """Sizes add up along `axis` and must agree on the others. `skips_empty` excuses a part of length 0."""
    ctx.require(len(parts) > 0, "there is nothing to join")
    dtype = same_dtype(ctx, *parts)
    known = [(index, part.dims) for index, part in enumerate(parts) if part.dims is not None]
    if skips_empty:
        known = [each for each in known if not _adds_nothing(each[1], axis)] or known[:1]
    if not known:
        return Tensor(dtype, None)
    (leader, first), *others = known
    shape = list(first)
    axis = ctx.axis(axis, len(first))
    for index, dims in others:
        message = "input {} has rank {}, but input {} has rank {}"
        ctx.require(len(dims) == len(first), message, index, len(dims), leader, len(first))
        for at, (size, wanted) in enumerate(zip(dims, first, strict=True)):
            if at != axis and size != wanted:
                message = "input {} has size {} on axis {}, but input {} has {}"
                ctx.require(eq(size, wanted), message, index, size, at, leader, wanted)
                if isinstance(size, int):
                    shape[at] = size
    shape[axis] = total([dims[axis] for _, dims in known])
    if any(part.dims is None for part in parts):
        shape[axis] += ctx.data_size()
    layout = next((part.layout for part in parts if part.layout), None)
    joined = [parts[index] for index, _ in known]
    elements, columns = _joined(joined, small(shape), axis), None
    if axis == len(shape) - 1 and len(parts) == shape[axis] and all(part.dims and part.dims[-1] == 1 for part in parts):
        columns = tuple(map(extremes_of, parts)) if any(part.extremes for part in parts) else None
    whole = Tensor(dtype, tuple(shape), elements, layout, _extremes(parts), columns)
    if any(part.series is not None for part in parts) and series.runs_along(whole, axis):
        return series.joined(parts, whole)
    return whole


def _adds_nothing(shape: Dims, axis: int) -> bool:
    return shape == (0,) or (-len(shape) <= axis < len(shape) and shape[axis] == 0)


def _joined(parts: list[Tensor], sizes: Ints | None, axis: int) -> Elements | None:
    if sizes is None or all(part.elements is None for part in parts):
        return None
    blocks, inner = math.prod(sizes[:axis]), math.prod(sizes[axis + 1 :])
    rows = []
    for part in parts:
        length = part.shape[axis]
        if not isinstance(length, int):
            return None
        rows.append((part.elements or (None,) * (blocks * length * inner), length * inner))
    return tuple([each for at in range(blocks) for row, width in rows for each in row[at * width : (at + 1) * width]])


def _extremes(parts: Tensors) -> tuple[Dim, Dim] | None:
    spans = [part.extremes for part in parts if part.extremes is not None and part.dims is not None]
    if len(spans) < len(parts):
        return None
    if len(set(spans)) > 1 and any_of(*[is_empty(part.shape) for part in parts]) is not False:
        return None
    return minimum(*[low for low, _ in spans]), maximum(*[high for _, high in spans])


def stack(ctx: Context, parts: Tensors, axis: int = 0) -> Tensor:
    known = [part for part in parts if part.dims is not None]
    if not known:
        return concat(ctx, parts)
    shape = known[0].shape
    for index, part in enumerate(parts):
        if part.dims is not None:
            shape = equal_shapes(ctx, part.dims, shape, f"input {index}")
    rows = [unsqueeze(ctx, Tensor(part.dtype, shape, part.elements, None, part.extremes), (axis,)) for part in parts]
    return concat(ctx, tuple(rows), axis)


def join_sequence(ctx: Context, parts: Value, axis: int = 0, new_axis: bool = False, promotes: bool = False) -> Tensor:
    """Joins or stacks the items of a sequence, whose length may be a formula. `promotes` allows mixed dtypes."""
    if not isinstance(parts, Repeated):
        tensors = as_tensors(ctx, parts)
        if promotes and len({each.dtype for each in tensors}) > 1:
            dtype = promoted(ctx, tensors)
            tensors = tuple([cast(ctx, each, dtype) for each in tensors])
        return (stack if new_axis else concat)(ctx, tensors, axis)
    ctx.require(ge(parts.length, 1), "there is nothing to join")
    if isinstance(parts, Pieces) and not new_axis and ctx.axis(axis, parts.whole.rank) == parts.axis:
        return parts.whole
    return join_repeated(ctx, parts, axis, new_axis)


def join_repeated(ctx: Context, parts: Repeated, axis: int, new_axis: bool) -> Tensor:
    item = as_tensor(ctx, parts.element).like()
    if item.dims is None:
        return item
    if new_axis:
        item = unsqueeze(ctx, item, (axis,))
    axis = ctx.axis(axis, item.rank)
    shape = [ctx.data_size() if size is VARYING else size for size in item.shape]
    if item.shape[axis] is not VARYING:
        shape[axis] *= parts.length
    return item.with_shape(shape, item.layout)
