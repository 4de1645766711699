"""Joining tensors along an axis, and splitting them."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

from shapelens.ir.values import VARYING, Items, Repeated, Tensor, Undecided, Value
from shapelens.rules import series
from shapelens.rules.arguments import Dims, Ints, Tensors, as_tensor, as_tensors
from shapelens.rules.context import Context
from shapelens.rules.elementwise import equal_shapes, same_dtype
from shapelens.rules.layout.contents import Elements, is_empty, small
from shapelens.rules.layout.reshaping import unsqueeze, without
from shapelens.rules.layout.slicing import from_front, part_of, pick
from shapelens.rules.math.arithmetic import cast, extremes_of
from shapelens.rules.math.promotion import promoted
from shapelens.symbolic import Dim, any_of, ceil_div, eq, ge, le, lt, maximum, minimum, select, total

MAX_PARTS = 4096
"""More parts than this are described together, not one by one."""


@dataclass(slots=True, frozen=True)
class Pieces(Repeated):
    """A tensor cut along `axis` every `step` places, so that only the last piece is shorter."""

    whole: Tensor
    axis: int
    step: Dim

    def at(self, index: Dim) -> Tensor:
        left = self.whole.shape[self.axis] - from_front(index, self.length) * self.step
        return self.whole.with_size(self.axis, left if index == -1 else minimum(self.step, left))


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


def split(ctx: Context, x: Tensor, lengths: Dims, axis: int = 0) -> Tensors:
    """Parts of these lengths, of which one may be -1 for the rest."""
    if x.dims is None:
        return (x,) * len(lengths)
    axis = ctx.axis(axis, x.rank)
    size = x.dims[axis]
    if lengths.count(-1) == 1:
        taken = total(lengths) + 1
        ctx.require(le(taken, size), "the parts add up to {}, but axis {} has size {}", taken, axis, size)
        lengths = tuple([size - taken if length == -1 else length for length in lengths])
    for length in lengths:
        ctx.require(ge(length, 0), "a part has the negative length {}", length)
    ctx.require(eq(total(lengths), size), "the parts add up to {}, but axis {} has size {}", total(lengths), axis, size)
    return _parts(x, axis, lengths)


def _parts(x: Tensor, axis: int, lengths: Dims) -> Tensors:
    if x.elements is None:
        return tuple([x.with_size(axis, length) for length in lengths])
    starts = itertools.accumulate(lengths, initial=0)
    return tuple([part_of(x, axis, start, length) for start, length in zip(starts, lengths, strict=False)])


def _require_count(ctx: Context, count: int) -> None:
    ctx.require(count >= 1, "a tensor cannot be split into {} parts", count)
    if count > max(MAX_PARTS, ctx.outputs):
        raise Undecided(f"there are more than {MAX_PARTS} parts")


def split_evenly(ctx: Context, x: Tensor, count: int, axis: int = 0) -> Tensors:
    _require_count(ctx, count)
    if x.dims is None:
        return (x,) * count
    axis = ctx.axis(axis, x.rank)
    size = x.dims[axis]
    ctx.require(eq(size % count, 0), "size {} on axis {} cannot be split into {} equal parts", size, axis, count)
    return _parts(x, axis, (size // count,) * count)


def split_outputs(
    ctx: Context, x: Tensor, lengths: Dims = (), axis: int = 0, last_is_short: bool = False, stated_count: int = 0
) -> Tensors:
    """A part for each output: of these lengths, or else equal, or with `last_is_short` equal but for the last."""
    count = ctx.outputs
    if lengths:
        ctx.require(len(lengths) == count, "there are {} lengths for {} outputs", len(lengths), count)
        return split(ctx, x, lengths, axis)
    ctx.require(stated_count in (0, count), "it is to make {} parts, but has {} outputs", stated_count, count)
    if not last_is_short or x.dims is None:
        return split_evenly(ctx, x, count, axis)
    axis = ctx.axis(axis, x.rank)
    size = x.dims[axis]
    each = ceil_div(size, count)
    last = size - each * (count - 1)
    message = "size {} on axis {} is too small for {} parts, when all but the last have length {}"
    ctx.require(ge(last, 0), message, size, axis, count, each)
    return _parts(x, axis, (each,) * (count - 1) + (last,))


def split_every(ctx: Context, x: Tensor, length: Dim, axis: int = 0, at_least_one: bool = True) -> Items | Repeated:
    """Parts of one length and a shorter last one. With `at_least_one`, an empty axis gives an empty part."""
    ctx.require(ge(length, 1), "a part must have a positive length, not {}", length)
    axis = ctx.axis(axis, x.rank)
    size = x.shape[axis]
    count = maximum(ceil_div(size, length), int(at_least_one))
    if isinstance(count, int) and count <= MAX_PARTS:
        return Items(_parts(x, axis, (length,) * (count - 1) + (size - length * (count - 1),) * (count > 0)))
    is_even = eq(size % length, 0) is True and (not at_least_one or ge(size, 1) is True)
    if is_even:
        return Repeated(x.with_size(axis, length), count)
    return Pieces(x.with_size(axis, VARYING), count, x.like(), axis, length)


def chunk(ctx: Context, x: Tensor, count: int, axis: int = 0) -> Items | Repeated:
    """At most `count` parts of one length and a shorter last one."""
    _require_count(ctx, count)
    axis = ctx.axis(axis, x.rank)
    size = x.shape[axis]
    if eq(size % count, 0) is True:
        return Items(split_evenly(ctx, x, count, axis))
    if isinstance(size, int):
        return split_every(ctx, x, ceil_div(size, count), axis)
    length = maximum(ceil_div(size, count), 1)
    pieces = select(lt(size, 1), count, ceil_div(size, length))
    return Repeated(x.with_size(axis, VARYING), pieces)


def unstack(ctx: Context, x: Tensor, axis: int = 0, count: int | None = None) -> Items | Repeated:
    if x.dims is None and count is not None and 0 <= count <= MAX_PARTS:
        return Items((x,) * count)
    axis = ctx.axis(axis, x.rank)
    size = x.shape[axis]
    if count is not None:
        size = ctx.agree(size, count, "size {} cannot be unstacked into {} tensors")
    item = x.with_shape(without(x.shape, axis))
    if not isinstance(size, int) or size > max(MAX_PARTS, ctx.outputs):
        return Repeated(item, size)
    return Items((item,) * size if x.elements is None else tuple([pick(ctx, x, axis, at) for at in range(size)]))


def unstack_outputs(ctx: Context, x: Tensor, axis: int = 0) -> tuple[Value, ...]:
    parts = unstack(ctx, x, axis, ctx.outputs)
    return parts.items if isinstance(parts, Items) else (parts.element,) * ctx.outputs


def split_overlapping(ctx: Context, x: Tensor, axis: int, ratios: Ints, before: Ints, after: Ints) -> Tensors:
    """Cuts at the running ratios, rounded up, and extends each part at both ends."""
    ctx.require(len(ratios) == len(before) == len(after), "the ratios and the extensions differ in number")
    ctx.require(sum(ratios) > 0, "the ratios {} must add up to more than 0", ratios)
    axis = ctx.axis(axis, x.rank)
    cuts = [ceil_div(x.shape[axis] * running, sum(ratios)) for running in itertools.accumulate(ratios, initial=0)]
    edges = zip(itertools.pairwise(cuts), before, after, strict=True)
    return tuple([x.with_size(axis, stop - start + top + bottom) for (start, stop), top, bottom in edges])


def as_list(ctx: Context, x: Tensor) -> Repeated:
    """The rows as a list, which a loop can then index at no cost for its length."""
    return Repeated(x.with_shape(x.shape[1:]), x.shape[ctx.axis(0, x.rank)])
