"""Sparse tensors: lists of indices and values, or compressed rows."""

from __future__ import annotations

from shapelens.ir.values import Tensor
from shapelens.rules.arguments import Dims, Tensors, as_dims
from shapelens.rules.context import Context
from shapelens.rules.elementwise import count_elements, equal_shapes
from shapelens.rules.layout.contents import numbers_in
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, ge, product, total
from shapelens.types import BOOL, INT32, INT64

_INDICES = "the tensor of indices"


def _entries(indices: Tensor, values: Tensor, count: Dim, rank: Dim) -> tuple[Tensor, Tensor, Tensor]:
    """A sparse tensor: its indices, its values and its shape."""
    return indices.with_shape((count, rank)), values.with_shape((count,)), indices.with_shape((rank,))


def _listed(ctx: Context, indices: Tensor, values: Tensor, rank: Dim) -> Dim:
    """The number of entries, each of which has a value, and an index for each of `rank` axes."""
    count, parts = ranked(ctx, indices, 2, _INDICES)
    ctx.agree(parts, rank, "each index has {} parts, but the sparse tensor has rank {}")
    return ctx.agree(ranked(ctx, values, 1, "the tensor of values")[0], count, "there are {} values for {} indices")


def to_dense(ctx: Context, indices: Tensor, values: Tensor, shape: Dims) -> Tensor:
    _listed(ctx, indices, values, len(shape))
    return values.with_shape(shape)


def add_to_dense(ctx: Context, indices: Tensor, values: Tensor, shape: Dims, dense: Tensor) -> Tensor:
    count_elements(ctx, values)
    return dense.with_shape(
        equal_shapes(ctx, dense.shape, to_dense(ctx, indices, values, shape).shape, "the dense operand")
    )


def reorder(ctx: Context, indices: Tensor, values: Tensor, shape: Tensor) -> tuple[Tensor, ...]:
    ctx.uncounted()
    return _entries(indices, values, _listed(ctx, indices, values, shape.size), shape.size)[:2]


def some_entries(
    ctx: Context, indices: Tensor, values: Tensor, shape: Tensor, others: Tensor | None = None
) -> tuple[Tensor, ...]:
    """Some of the entries of one sparse tensor, or of two."""
    count = _listed(ctx, indices, values, shape.size)
    more = 0 if others is None else ranked(ctx, others, 2, _INDICES)[0]
    ctx.uncounted()
    return _entries(indices, values, ctx.data_size(at_most=count + more), shape.size)


def coalesce(ctx: Context, indices: Tensor, values: Tensor, shape: Tensor) -> tuple[Tensor, ...]:
    """Here the indices have a row for each axis."""
    rank, count = ranked(ctx, indices, 2, _INDICES)
    count = ctx.data_size(at_most=_listed(ctx, indices.with_shape((count, rank)), values, shape.size))
    ctx.uncounted()
    return indices.with_shape((rank, count)), values.with_shape((count,)), indices.with_shape((rank,))


def concat_entries(ctx: Context, indices: Tensors, values: Tensors) -> tuple[Tensor, ...]:
    shapes = [ranked(ctx, each, 2, _INDICES) for each in indices]
    return _entries(indices[0], values[0], total(shape[0] for shape in shapes), shapes[0][1])


def split_entries(ctx: Context, indices: Tensor, values: Tensor, shape: Tensor, parts: int) -> tuple[Tensor, ...]:
    """Every part's indices, then their values, then their shapes."""
    found = [some_entries(ctx, indices, values, shape) for _ in range(parts)]
    return tuple([part[kind] for kind in range(3) for part in found])


def reshape_entries(ctx: Context, indices: Tensor, shape: Tensor) -> tuple[Tensor, Tensor]:
    (rank,) = ranked(ctx, shape, 1, "the new shape")
    return indices.with_shape((ranked(ctx, indices, 2, _INDICES)[0], rank)), shape.like()


def fill_empty_rows(ctx: Context, indices: Tensor, values: Tensor, shape: Dims) -> tuple[Tensor, ...]:
    """The filled entries, which rows were empty, and where each entry went."""
    count, rank = _listed(ctx, indices, values, len(shape)), len(shape)
    rows = shape[0] if shape else 0
    numbers = numbers_in(indices)
    empty = rows - len(set(numbers[::rank])) if numbers else ctx.data_size(at_most=rows)
    filled = _entries(indices, values, count + empty, rank)
    return *filled[:2], Tensor(BOOL, (rows,)), indices.with_shape((count,))


def values_for(ctx: Context, values: Tensor, indices: Tensors) -> tuple[Tensor, ...]:
    """A value for each entry of each of `indices`, and then a single one."""
    ctx.uncounted()
    shapes = [require_rank(ctx, each, 1, what=_INDICES)[:1] for each in indices]
    return tuple(map(values.with_shape, (*shapes, ())))


def multiply_dense(
    ctx: Context,
    values: Tensor,
    shape: Dims,
    dense: Tensor,
    indices: Tensor | None = None,
    transpose_sparse: bool = False,
    transpose_dense: bool = False,
    transpose_result: bool = False,
) -> Tensor:
    """A sparse matrix of `shape` times a dense one."""
    ctx.require(len(shape) >= 2, "the sparse operand must be a matrix, but has shape {}", shape)
    if indices is not None:
        _listed(ctx, indices, values, len(shape))
    rows, inner = shape[-2:][:: -1 if transpose_sparse else 1]
    taken, columns = ranked(ctx, dense, len(shape), "the dense operand")[-2:][:: -1 if transpose_dense else 1]
    ctx.agree(inner, taken, "the sparse matrix has {} columns, but the dense one has {} rows")
    ctx.macs(*values.shape, columns)
    return values.with_shape((*dense.shape[:-2], *(rows, columns)[:: -1 if transpose_result else 1]))


def sum_rows(ctx: Context, values: Tensor, shape: Dims, axis: int) -> Tensor:
    count_elements(ctx, values)
    return values.with_shape(shape).with_size(ctx.axis(axis, len(shape)), 1)


def gather_rows(ctx: Context, columns: Tensor, dense: Tensor) -> Tensor:
    return dense.with_shape((*ranked(ctx, columns, 1, _INDICES), *dense.shape[2:]))


def recode_rows(ctx: Context, x: Tensor, count: Dim, extra: int) -> Tensor:
    """Row numbers as the places where each row begins, or the other way."""
    return x.with_shape((count + extra,))


def compress_rows(ctx: Context, indices: Tensor, values: Tensor, shape: Dims | None = None) -> tuple[Tensor, ...]:
    """The shape, where each matrix and each row begins, the columns and the values. `values` may be dense."""
    shape = values.shape if shape is None else shape
    ctx.require(len(shape) in (2, 3), "the tensor must have rank 2 or 3, but has shape {}", shape)
    count, batch = ranked(ctx, indices, 2, _INDICES)[0], product(shape[:-2])
    sizes = (len(shape), batch + 1, batch * (shape[-2] + 1), count)
    return *(indices.with_shape((size,)) for size in sizes), values.with_shape((count,))


def expand_rows(ctx: Context, shape: Tensor, values: Tensor) -> tuple[Tensor, ...]:
    return _entries(shape, values, ranked(ctx, values, 1)[0], ranked(ctx, shape, 1, "the shape")[0])


def combine_rows(
    ctx: Context,
    shape: Tensor,
    matrices: Tensor,
    rows: Tensor,
    columns: Tensor,
    values: Tensor,
    transposed: bool,
    same_count: bool,
) -> tuple[Tensor, ...]:
    """Compressed matrices with the first operand's rows or, if `transposed`, its columns."""
    if transposed:
        rows = rows.with_shape(((matrices.size - 1) * (as_dims(ctx, shape)[-1] + 1),))
    count = ctx.agree(columns.size, values.size, "there are {} columns for {} values")
    count = count if same_count else ctx.data_size()
    ctx.uncounted()
    return shape.like(), matrices.like(), rows.like(), rows.with_shape((count,)), values.with_shape((count,))


def count_per_matrix(ctx: Context, shape: Tensor, matrices: Tensor) -> Tensor:
    return Tensor(INT32, (matrices.size - 1,))


def set_sizes(ctx: Context, shape: Dims) -> Tensor:
    ctx.uncounted()
    return Tensor(INT32, shape[:-1])


def combine_sets(ctx: Context, x: Tensor) -> tuple[Tensor, ...]:
    """An operation on the sets along the last axis, as a sparse tensor."""
    ctx.uncounted()
    return _entries(Tensor(INT64, None), x, ctx.data_size(), len(require_rank(ctx, x, 2)))


def ragged_entries(ctx: Context, splits: Tensors, values: Tensor) -> tuple[Tensor, ...]:
    return _entries(Tensor(INT64, None), values, values.size, len(splits) + values.rank)


def ragged_to_dense(ctx: Context, shape: Dims, values: Tensor) -> Tensor:
    """A size of -1 is that of the longest row."""
    return values.with_shape([size if ge(size, 0) is True else ctx.data_size() for size in shape])


def add_product(ctx: Context, values: Tensor) -> tuple[Tensor, ...]:
    """A sparse matrix plus the product of another with a dense one. The indices have a row for each axis."""
    count = ctx.data_size()
    ctx.uncounted()
    return Tensor(INT64, (2, count)), values.with_shape((count,)), Tensor(INT64, (2,))
