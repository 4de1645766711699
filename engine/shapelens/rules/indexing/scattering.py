"""Writes at indices. A write that combines with what is there counts one operation for each update."""

from __future__ import annotations

from shapelens.ir.values import Tensor
from shapelens.rules.arguments import Dims, Tensors
from shapelens.rules.context import Context
from shapelens.rules.elementwise import count_elements, equal_shapes, same_dtype, stretch_to
from shapelens.rules.indexing.gathering import addressed, index, require_in_range, require_inside
from shapelens.rules.layout.contents import checked_shape
from shapelens.rules.ranks import require_rank
from shapelens.symbolic import le


def _written(ctx: Context, x: Tensor, updates: Tensor, combines: bool) -> Tensor:
    if combines:
        count_elements(ctx, updates)
    return x.like(same_dtype(ctx, x, updates))


def _replaced(result: Tensor, x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """Follows writes of single elements into a small vector, which is how exports edit a shape."""
    if x.elements is None or indices.elements is None or x.rank != 1:
        return result
    elements = list(x.elements)
    for at, place in enumerate(indices.elements):
        if not isinstance(place, int):
            return result
        elements[place] = updates.elements[at] if updates.elements else None
    return Tensor(result.dtype, result.dims, tuple(elements))


def scatter_nd(ctx: Context, x: Tensor, indices: Tensor, updates: Tensor, combines: bool = False) -> Tensor:
    result = _written(ctx, x, updates, combines)
    if x.dims is None or indices.dims is None or updates.dims is None:
        return result
    if indices.dims and not isinstance(indices.dims[-1], int):
        return result
    inner = addressed(ctx, x.dims, indices)
    equal_shapes(ctx, updates.dims, (*indices.dims[:-1], *inner), "the update")
    return result if combines or inner else _replaced(result, x, indices, updates)


def scatter_into_zeros(ctx: Context, indices: Tensor, updates: Tensor, shape: Dims) -> Tensor:
    return scatter_nd(ctx, updates.with_shape(checked_shape(ctx, shape)), indices, updates, combines=True)


def scatter_rows(
    ctx: Context, x: Tensor, indices: Tensor, updates: Tensor, axis: int = 0, combines: bool = False
) -> Tensor:
    """The inverse of a gather along `axis`."""
    if x.dims is not None and indices.dims is not None and updates.dims is not None:
        axis = ctx.axis(axis, x.rank)
        require_in_range(ctx, indices, x.dims[axis], axis)
        places = indices.dims if indices.dims or updates.rank < x.rank else (1,)
        equal_shapes(ctx, updates.dims, (*x.dims[:axis], *places, *x.dims[axis + 1 :]), "the update")
    return _written(ctx, x, updates, combines)


def scatter_elements(
    ctx: Context,
    x: Tensor,
    indices: Tensor,
    updates: Tensor,
    axis: int = 0,
    combines: bool = False,
    allows_spare: bool = False,
) -> Tensor:
    """One element for each index. With `allows_spare`, there may be more updates than indices."""
    result = _written(ctx, x, updates, combines)
    if not x.dims or not indices.dims or updates.dims is None:
        return result
    if allows_spare:
        require_inside(ctx, indices, updates, None, "the update")
    else:
        equal_shapes(ctx, updates.dims, indices.dims, "the update")
    scatter_number(ctx, x, indices, axis)
    return result if combines else _replaced(result, x, indices, updates)


def scatter_number(ctx: Context, x: Tensor, indices: Tensor, axis: int) -> Tensor:
    if x.dims and indices.dims:
        axis = ctx.axis(axis, x.rank)
        require_inside(ctx, indices, x, axis, "the input")
        require_in_range(ctx, indices, x.dims[axis], axis)
    return x.like()


def fill_rows(ctx: Context, x: Tensor, axis: int, indices: Tensor) -> Tensor:
    require_rank(ctx, indices, 0, 1, "the index")
    axis = ctx.axis(axis, x.rank or 1)
    require_in_range(ctx, indices, (x.shape or (1,))[axis], axis)
    return x.like()


def put(ctx: Context, x: Tensor, indices: Tensors, values: Tensor, combines: bool = False) -> Tensor:
    """NumPy's `x[indices] = values`."""
    places = index(ctx, x, indices).shape
    shape = values.shape
    while len(shape) > len(places) and shape[0] == 1:
        shape = shape[1:]
    stretch_to(ctx, shape, places, "the value")
    return _written(ctx, x, values.with_shape(places), combines)


def put_flat(ctx: Context, x: Tensor, indices: Tensor, values: Tensor, combines: bool = False) -> Tensor:
    ctx.agree(values.size, indices.size, "there are {} values for {} indices")
    require_in_range(ctx, indices, x.size, 0)
    return _written(ctx, x, values, combines)


def fill_masked(ctx: Context, x: Tensor, mask: Tensor) -> Tensor:
    """Writes values in turn where the mask is true."""
    if x.dims is not None and mask.dims is not None:
        stretch_to(ctx, mask.dims, x.dims, "the mask")
    return x.like()


def update_cache(ctx: Context, cache: Tensor, update: Tensor, axis: int = -2) -> Tensor:
    """Writes a run of positions into each entry of a batch."""
    axis = ctx.axis(axis, cache.rank)
    ctx.require(update.rank == cache.rank, "the update has rank {}, but the cache has {}", update.rank, cache.rank)
    length, room = update.shape[axis], cache.shape[axis]
    equal_shapes(ctx, update.shape, cache.with_size(axis, length).shape, "the update")
    ctx.require(le(length, room), "the update has {} positions, but the cache holds {}", length, room)
    return _written(ctx, cache, update, False)


def stitch(ctx: Context, indices: Tensors, parts: Tensors) -> Tensor:
    """Puts the rows of several tensors where their indices say, up to the largest index."""
    ctx.require(0 < len(parts) == len(indices), "there are {} indices for {} tensors", len(indices), len(parts))
    row = parts[0].shape[indices[0].rank :]
    for places, part in zip(indices, parts, strict=True):
        equal_shapes(ctx, part.shape, places.shape + row, "a tensor")
    places_named = [place for each in indices for place in ((None,) if each.elements is None else each.elements)]
    numbers = [place for place in places_named if isinstance(place, int)]
    count = max(numbers, default=-1) + 1 if len(numbers) == len(places_named) else ctx.data_size()
    return Tensor(same_dtype(ctx, *parts), (count, *row))


SCATTERS = frozenset(
    (
        scatter_nd,
        scatter_into_zeros,
        scatter_rows,
        scatter_elements,
        scatter_number,
        fill_rows,
        put,
        put_flat,
        fill_masked,
        update_cache,
        stitch,
    )
)
