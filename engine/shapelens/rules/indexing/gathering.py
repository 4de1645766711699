"""Reads at indices."""

from __future__ import annotations

from shapelens.ir.values import Shape, Tensor, Undecided
from shapelens.rules import series
from shapelens.rules.arguments import Tensors, as_dim
from shapelens.rules.context import Context
from shapelens.rules.elementwise import broadcast_shapes, count_elements
from shapelens.rules.layout.contents import along, is_empty, small, tracked
from shapelens.rules.layout.spans import require_place
from shapelens.rules.ranks import require_rank
from shapelens.symbolic import Dim, Expr, any_of, eq, ge, le, lt
from shapelens.types import BOOL, UINT8

_OTHER_BATCH = "the indices have size {} where the input has {}, on batch axis {}"


def require_integers(ctx: Context, indices: Tensor) -> None:
    if indices.dtype is not None:
        ctx.require(indices.dtype.is_integer, "the indices are {}, but must be integers", indices.dtype.name)


def require_in_range(ctx: Context, indices: Tensor, size: Dim, axis: int) -> None:
    """Requires whatever is known of the indices to name places of an axis."""
    require_integers(ctx, indices)
    if indices.dims is None:
        return
    message = "index {} is out of range on axis {}, which has size {}"
    known = [each for each in indices.elements or () if isinstance(each, int | Expr)]
    if (has_places := ge(size, 1)) is not True and indices.extremes is None and int not in map(type, known):
        ctx.require(any_of(has_places, is_empty(indices.dims)), "axis {} is empty, so no index is in range", axis)
    if indices.extremes is not None:
        (least, greatest), unused = indices.extremes, is_empty(indices.dims)
        ctx.require(any_of(unused, lt(greatest, size)), message, greatest, axis, size)
        ctx.require(any_of(unused, ge(least, 0), ge(least, -size)), message, least, axis, size)
    elif known:
        numbers = [each for each in known if isinstance(each, int)]
        formulas = [each for each in known if isinstance(each, Expr)]
        ends: list[Dim] = [max(numbers), min(numbers)] if numbers else []
        for index in dict.fromkeys([*ends, *formulas]):
            require_place(ctx, index, size, axis)


def _shared_batch(ctx: Context, x: Tensor, indices: Tensor, count: int) -> Shape:
    return tuple([ctx.agree(indices.shape[axis], x.shape[axis], _OTHER_BATCH, axis) for axis in range(count)])


def gather(ctx: Context, x: Tensor, indices: Tensor, axis: int = 0, batch_axes: int = 0, checks: bool = True) -> Tensor:
    """The indices' shape replaces `axis`. Without `checks`, the indices may be shifted or out of range."""
    if x.dims is None or indices.dims is None:
        return x.with_shape(None)
    axis = ctx.axis(axis, x.rank)
    batch_axes += indices.rank if batch_axes < 0 else 0
    message = "{} batch axes do not fit before axis {} and in indices of rank {}"
    ctx.require(0 <= batch_axes <= min(axis, indices.rank), message, batch_axes, axis, indices.rank)
    if checks:
        require_in_range(ctx, indices, x.dims[axis], axis)
    batch = _shared_batch(ctx, x, indices, batch_axes)
    shape = (*batch, *x.dims[batch_axes:axis], *indices.dims[batch_axes:], *x.dims[axis + 1 :])
    elements = None
    if checks and x.elements is not None and indices.elements is not None and not batch_axes and (sizes := tracked(x)):
        size = sizes[axis]
        places = [each % size for each in indices.elements if isinstance(each, int) and -size <= each < size]
        if len(places) == len(indices.elements) and small(shape) is not None:
            elements = along(x.elements, sizes, axis, places)
    elif x.series is not None and indices.elements is not None and checks and series.runs_along(x, axis):
        elements = series.numbers_at(x, indices.elements)
    return Tensor(x.dtype, shape, elements, x.layout if indices.rank == 1 else None)


def index_select(ctx: Context, x: Tensor, axis: int, indices: Tensor) -> Tensor:
    shape = require_rank(ctx, indices, 0, 1, "the index") or (1,)
    return gather(ctx, x, Tensor(indices.dtype, shape, indices.elements, None, indices.extremes), axis)


def embed(ctx: Context, table: Tensor, indices: Tensor, checks: bool = True) -> Tensor:
    require_rank(ctx, table, 2, 2, "the table")
    return gather(ctx, table, indices, checks=checks)


def embedding_gradient(ctx: Context, gradient: Tensor, indices: Tensor, rows: Dim) -> Tensor:
    count_elements(ctx, gradient)
    return gradient.with_shape((rows, require_rank(ctx, gradient, 1)[-1]))


def take(ctx: Context, x: Tensor, indices: Tensor) -> Tensor:
    """Indexes the elements as one row."""
    return gather(ctx, Tensor(x.dtype, (x.size,), x.elements), indices)


def require_inside(ctx: Context, indices: Tensor, other: Tensor, axis: int | None, what: str) -> None:
    """Requires the indices to have the rank of `other`, and to be no larger on every axis but `axis`."""
    ctx.require(indices.rank == other.rank, "the indices have rank {}, but {} has {}", indices.rank, what, other.rank)
    for at, (size, limit) in enumerate(zip(indices.shape, other.shape, strict=True)):
        if at != axis:
            ctx.require(le(size, limit), "the indices have size {} on axis {}, but {} has {}", size, at, what, limit)


def gather_elements(ctx: Context, x: Tensor, indices: Tensor, axis: int = 0) -> Tensor:
    """One element for each index, which replaces its own place along `axis`."""
    if x.dims is None or indices.dims is None:
        return x.with_shape(indices.dims)
    if x.rank == indices.rank == 1:
        return gather(ctx, x, indices, axis)
    axis = ctx.axis(axis, x.rank or 1)
    if x.rank or indices.rank > 1:
        require_inside(ctx, indices, x, axis, "the input")
        require_in_range(ctx, indices, x.dims[axis], axis)
    return x.with_shape(indices.dims)


def addressed(ctx: Context, shape: Shape, indices: Tensor, skipped: int = 0) -> Shape:
    """The shape of what each row of `indices` names, after the first `skipped` axes."""
    require_integers(ctx, indices)
    depth = require_rank(ctx, indices, skipped + 1, what="the index")[-1]
    message = "each index has {} parts, but there are only {} axes to index"
    ctx.require(le(depth, len(shape) - skipped), message, depth, len(shape) - skipped)
    if not isinstance(depth, int):
        raise Undecided("the rank depends on the last size of the indices")
    for part in range(depth):
        column = None if indices.elements is None else indices.elements[part::depth]
        extremes = indices.columns[part] if indices.columns else indices.extremes if depth == 1 else None
        known = Tensor(indices.dtype, indices.shape[:-1], column, None, extremes)
        require_in_range(ctx, known, shape[skipped + part], skipped + part)
    return shape[skipped + depth :]


def gather_nd(ctx: Context, x: Tensor, indices: Tensor, batch_axes: int = 0) -> Tensor:
    if x.dims is None or indices.dims is None:
        return x.with_shape(None)
    ctx.require(0 <= batch_axes <= x.rank, "an input of rank {} cannot have {} batch axes", x.rank, batch_axes)
    inner = addressed(ctx, x.dims, indices, batch_axes)
    for axis, (size, wanted) in enumerate(zip(indices.dims, x.dims[:batch_axes], strict=False)):
        ctx.require(any_of(eq(size, wanted), eq(wanted, 1)), _OTHER_BATCH, size, wanted, axis)
    return x.with_shape((*indices.dims[:-1], *inner))


def index(ctx: Context, x: Tensor, indices: Tensors) -> Tensor:
    """NumPy's indexing by tensors and masks. An empty index of rank 9 stands for a whole axis."""
    used: list[int] = []
    shapes: list[Shape] = []
    axis = 0
    for each in indices:
        is_mask = each.dtype in (BOOL, UINT8)
        covered = range(axis, axis + (each.rank if is_mask and each.rank != 9 else 1))
        ctx.require(covered.stop <= x.rank, "there are too many indices for rank {}", x.rank)
        axis = covered.stop
        if each.rank == 9:
            continue
        used.extend(covered)
        if is_mask:
            for size, at in zip(each.shape, covered, strict=True):
                ctx.agree(size, x.shape[at], "the mask has size {} where the input has {}, on axis {}", at)
        else:
            require_in_range(ctx, each, x.shape[covered.start], covered.start)
        shapes.append((ctx.data_size(at_most=each.size),) if is_mask else each.shape)
    others = [size for at, size in enumerate(x.shape) if at not in used]
    # Indices that stand together keep their place, and scattered ones go to the front.
    place = used[0] if used and used[-1] - used[0] == len(used) - 1 else 0
    return x.with_shape((*others[:place], *broadcast_shapes(ctx, *shapes), *others[place:]))


def one_hot(ctx: Context, indices: Tensor, depth: Tensor, values: Tensor, axis: int = -1, least: int = 0) -> Tensor:
    """A new axis of `depth` classes, in the dtype of the on and off values."""
    if depth.elements and isinstance(depth.elements[0], float):
        depth = Tensor(None, (), (int(depth.elements[0]),))
    classes = as_dim(ctx, Tensor(depth.dtype, (), depth.elements))
    ctx.require(ge(classes, least), "the depth is {}, but must be at least {}", classes, least)
    if indices.dims is None:
        return values.with_shape(None)
    axis = ctx.axis(axis, indices.rank + 1)
    return values.with_shape((*indices.dims[:axis], classes, *indices.dims[axis:]))


def one_hot_classes(ctx: Context, indices: Tensor, depth: Dim, axis: int = -1) -> Tensor:
    """A depth of -1 is one more than the largest index."""
    classes = ctx.data_size(at_least=1) if depth == -1 else depth
    return one_hot(ctx, indices, Tensor(None, (), (classes,)), indices, axis)


def length_mask(ctx: Context, lengths: Tensor, longest: Dim) -> Tensor:
    ctx.require(ge(longest, 1), "the greatest length {} is not positive", longest)
    return Tensor(BOOL, (*lengths.shape, longest))


def unravel(ctx: Context, indices: Tensor, shape: Tensor) -> Tensor:
    (rank,) = require_rank(ctx, shape, 1, 1, "the shape")
    return indices.with_shape((rank, *require_rank(ctx, indices, 0, 1, "the index")))


def look_up(ctx: Context, keys: Tensor, values: Tensor) -> Tensors:
    """A row of `values` for each key, and whether the key was found."""
    (count,) = require_rank(ctx, keys, 1, 1, "the keys")
    return values.with_shape((count, *require_rank(ctx, values, 1, what="the values")[1:])), Tensor(UINT8, (count,))


def gather_quantised(
    ctx: Context, table: Tensor, indices: Tensor, scales: Tensor, axis: int = 0, bits: int = 4
) -> Tensor:
    """Gathers and dequantises. A table of bytes packs several numbers into each, along its last axis."""
    rows = gather(ctx, table.like(), indices, axis)
    if table.dtype is UINT8 and bits in (2, 4):
        rows = rows.with_size(rows.rank - 1, rows.shape[-1] * (8 // bits))
    count_elements(ctx, rows)
    return Tensor(scales.dtype, rows.dims)
