"""Operators that repeat elements: broadcasting and tiling."""

from __future__ import annotations

from shapelens.ir.values import Items, Shape, Tensor, Value
from shapelens.rules.arguments import Dims, Ints, Tensors, as_dims
from shapelens.rules.context import Context
from shapelens.rules.elementwise import broadcast_shapes, padded, same_dtype, stretch_to
from shapelens.rules.layout.contents import at_offsets, checked_shape, rearranged, small, strides_of, tracked
from shapelens.rules.layout.reshaping import may_be_placeholder, sizes_in
from shapelens.rules.ranks import require_rank
from shapelens.symbolic import Dim, any_of, eq, ge, select, total


def _cycled(x: Tensor, shape: Shape) -> Tensor:
    """`x` repeated along each axis until it fills the shape."""
    elements = None
    if x.elements is not None and (source := tracked(x)) is not None and (target := small(shape)) is not None:
        source = (1,) * (len(target) - len(source)) + source
        axes = zip(source, target, strides_of(source), strict=True)
        if 0 not in source:
            elements = at_offsets(x.elements, [[at % size * step for at in range(end)] for size, end, step in axes])
    result = rearranged(x, shape, elements, x.layout if len(shape) == x.rank else None)
    if elements is None and x.elements and all(type(each) is int for each in x.elements):
        numbers = [each for each in x.elements if isinstance(each, int)]
        return Tensor(result.dtype, result.dims, None, result.layout, (min(numbers), max(numbers)))
    return result


def _kept(size: Dim, own: Dim) -> Dim:
    return select(size == -1 or (may_be_placeholder(size) and eq(size, -1)), own, size)


def expand(ctx: Context, x: Tensor, shape: Value, keeps: bool = False) -> Tensor:
    """Broadcasts `x` and the shape against each other. With `keeps`, -1 is as good as 1."""
    sizes = sizes_in(ctx, shape)
    if sizes is None or x.dims is None:
        return x.with_shape(None)
    if keeps:
        sizes = tuple([_kept(size, 1) for size in sizes])
    return _cycled(x, broadcast_shapes(ctx, x.dims, checked_shape(ctx, sizes)))


def broadcast_to(ctx: Context, x: Tensor, shape: Value) -> Tensor:
    """Stretches `x` to the shape, in which -1 keeps a size."""
    sizes = sizes_in(ctx, shape)
    if sizes is None:
        return x.with_shape(None)
    if x.dims is None:
        return x.with_shape([ctx.data_size() if size == -1 or may_be_placeholder(size) else size for size in sizes])
    added = len(sizes) - x.rank
    ctx.require(added >= 0, "the input has shape {}, which does not broadcast to {}", x.dims, sizes)
    target = checked_shape(ctx, (*sizes[:added], *map(_kept, sizes[added:], x.dims)))
    stretch_to(ctx, x.dims, target, "the input")
    return _cycled(x, target)


def broadcast_like(ctx: Context, x: Tensor, other: Tensor) -> Tensor:
    stretch_to(ctx, x.shape, other.shape, "the input")
    return _cycled(x, other.shape)


def tile(ctx: Context, x: Tensor, repeats: Dims, adds_axes: bool = True, skips_axes: bool = True) -> Tensor:
    """The repeats line up with the last axes. The flags allow more repeats than axes, and fewer."""
    allowed = (adds_axes or len(repeats) <= x.rank) and (skips_axes or len(repeats) >= x.rank)
    ctx.require(allowed, "there are {} repeats for an input of rank {}", len(repeats), x.rank)
    for times in repeats:
        ctx.require(ge(times, 0), "an axis cannot be repeated {} times", times)
    rank = max(x.rank, len(repeats))
    pairs = zip(padded(x.shape, rank), padded(repeats, rank), strict=True)
    return _cycled(x, tuple([size * times for size, times in pairs]))


def tile_axes(ctx: Context, x: Tensor, repeats: Dims, axes: Ints = ()) -> Tensor:
    """Repeats these axes, or else the leading ones."""
    axes = axes or tuple(range(len(repeats)))
    ctx.require(len(axes) == len(repeats), "there are {} repeats for {} axes", len(repeats), len(axes))
    by_axis = {ctx.axis(axis, x.rank): times for axis, times in zip(axes, repeats, strict=True)}
    return tile(ctx, x, tuple([by_axis.get(axis, 1) for axis in range(x.rank)]))


def repeat_each(ctx: Context, x: Tensor, repeats: Tensor, axis: int | None = None, length: Dim | None = None) -> Tensor:
    """Repeats each place of an axis, or each element, by one count or by its own. `length` foretells the result's."""
    shape = (x.size,) if axis is None else x.shape or (1,)
    axis = ctx.axis(axis or 0, len(shape))
    require_rank(ctx, repeats, 0, 1, "the repeats")
    count, size = repeats.size, shape[axis]
    ctx.require(any_of(eq(count, 1), eq(count, size)), "there are {} repeats for {} places", count, size)
    if repeats.elements is None:
        result = ctx.data_size() if length is None else length
    else:
        counts = as_dims(ctx, repeats)
        for times in counts:
            ctx.require(ge(times, 0), "a place cannot be repeated {} times", times)
        result = size * counts[0] if count == 1 else total(counts)
        if length is not None:
            result = ctx.agree(result, length, "the repeats give {} places, but the output size is {}")
    return x.with_shape((*shape[:axis], result, *shape[axis + 1 :]))


def repeat_each_gradient(ctx: Context, gradient: Tensor, repeats: Tensor, axis: int) -> Tensor:
    axis = ctx.axis(axis, gradient.rank)
    count = repeats.size
    if eq(count, 1) is False:
        return gradient.with_size(axis, count)
    if count != 1:
        return gradient.with_size(axis, ctx.data_size())
    (times,) = as_dims(ctx, repeats)
    ctx.require(ge(times, 1), "a place cannot be repeated {} times", times)
    return gradient.with_size(axis, gradient.shape[axis] // times)


def meshgrid(ctx: Context, vectors: Tensors, swaps: bool = False) -> Items:
    """A grid for each vector. With `swaps`, the first two axes change places, as x and y do in an image."""
    shape = [(require_rank(ctx, vector, 0, 1, "an input") or (1,))[0] for vector in vectors]
    if swaps:
        shape[:2] = reversed(shape[:2])
    return Items((Tensor(same_dtype(ctx, *vectors), tuple(shape)),) * len(vectors))
