"""The diagonals and triangles of matrices."""

from __future__ import annotations

from shapelens.ir.values import Tensor
from shapelens.rules.arguments import Ints
from shapelens.rules.context import Context
from shapelens.rules.elementwise import equal_shapes, same_dtype
from shapelens.rules.layout.contents import distinct_axes
from shapelens.rules.ranks import require_rank
from shapelens.symbolic import Dim, absolute, all_of, any_of, eq, ge, lt, maximum, minimum, select


def mask_matrices(ctx: Context, x: Tensor) -> Tensor:
    """Keeps a triangle or a band of each matrix."""
    if x.dims is not None:
        require_rank(ctx, x, 2)
    return x.like()


def fill_diagonal(ctx: Context, x: Tensor) -> Tensor:
    first, *others = require_rank(ctx, x, 2)
    for size in others if len(others) > 1 else ():
        ctx.require(eq(size, first), "above rank 2 all sizes must be equal, but the shape is {}", x.shape)
    return x.like()


def _length(rows: Dim, columns: Dim, offset: Dim) -> Dim:
    length = minimum(rows, columns, rows + offset, columns - offset)
    return length if offset == 0 else maximum(length, 0)


def diagonal(ctx: Context, x: Tensor, offset: Dim = 0, first: int = 0, second: int = 1) -> Tensor:
    """Two axes give way to a last one that runs along their diagonal."""
    first, second = distinct_axes(ctx, (first, second), x.rank)
    others = [size for axis, size in enumerate(x.shape) if axis not in (first, second)]
    return x.with_shape((*others, _length(x.shape[first], x.shape[second], offset)))


def to_or_from_diagonal(ctx: Context, x: Tensor, offset: Dim = 0) -> Tensor:
    """A vector becomes a matrix with that diagonal, and a matrix its diagonal."""
    shape = require_rank(ctx, x, 1, 2)
    return diagonal(ctx, x, offset) if x.rank == 2 else x.with_shape((shape[0] + absolute(offset),) * 2)


def outer_diagonal(ctx: Context, x: Tensor) -> Tensor:
    """A tensor of twice the rank with `x` on its diagonal."""
    return x.with_shape(require_rank(ctx, x, 1) * 2)


def outer_diagonal_part(ctx: Context, x: Tensor) -> Tensor:
    half = len(require_rank(ctx, x, 2)) // 2
    return x.with_shape(equal_shapes(ctx, x.shape[half:], x.shape[:half], "the second half of the input"))


def _band(ctx: Context, offsets: Ints) -> tuple[int, int]:
    ctx.require(len(offsets) in (1, 2), "a band has one offset or two, not {}", len(offsets))
    ctx.require(offsets[0] <= offsets[-1], "the band's offsets {} are in the wrong order", offsets)
    return offsets[0], offsets[-1]


def band_part(ctx: Context, x: Tensor, offsets: Ints = (0,)) -> Tensor:
    """The diagonals from the first offset to the last, one to a row."""
    *batch, rows, columns = require_rank(ctx, x, 2)
    low, high = _band(ctx, offsets)
    for offset in {low, high} - {0}:
        message = "a matrix of {} rows and {} columns has no diagonal {}"
        ctx.require(all_of(lt(-rows, offset), lt(offset, columns)), message, rows, columns, offset)
    longest = minimum(rows + min(high, 0), columns - max(low, 0))
    return x.with_shape((*batch, longest) if low == high else (*batch, high - low + 1, longest))


def set_band(ctx: Context, x: Tensor, diagonals: Tensor, offsets: Ints = (0,)) -> Tensor:
    equal_shapes(ctx, diagonals.shape, band_part(ctx, x, offsets).shape, "the diagonal")
    return x.like(same_dtype(ctx, x, diagonals))


def from_band(ctx: Context, diagonals: Tensor, offsets: Ints = (0,), rows: Dim = -1, columns: Dim = -1) -> Tensor:
    """Matrices with these diagonals. A size of -1 is the least that fits, and two of them make a square."""
    low, high = _band(ctx, offsets)
    *batch, longest = require_rank(ctx, diagonals, 1 + (low < high))
    if low < high:
        ctx.agree(batch.pop(), high - low + 1, "there are {} diagonals for a band of {}")
    least_rows, least_columns = longest - min(high, 0), longest + max(low, 0)
    is_square = all_of(eq(rows, -1), eq(columns, -1))
    side = maximum(least_rows, least_columns)
    rows = select(is_square, side, select(eq(rows, -1), least_rows, rows))
    columns = select(is_square, side, select(eq(columns, -1), least_columns, columns))
    fits = all_of(ge(rows, least_rows), ge(columns, least_columns))
    is_tight = any_of(eq(rows, least_rows), eq(columns, least_columns))
    message = "a matrix of {} rows and {} columns does not have diagonals of length {} there"
    ctx.require(all_of(fits, is_tight), message, rows, columns, longest)
    return diagonals.with_shape((*batch, rows, columns))
