"""Decompositions and solvers. Leading axes hold a batch of matrices.

Their work depends on the algorithm and often on the data, so it is not counted.
"""

from __future__ import annotations

from shapelens import types
from shapelens.ir.values import Shape, Tensor
from shapelens.rules.context import Context
from shapelens.rules.elementwise import broadcast_shapes, equal_shapes
from shapelens.rules.math.promotion import complex_of, floating_in_kind, real_part
from shapelens.rules.math.reduction import Retype, axes_from_front, reduced_shape
from shapelens.rules.ranks import require_rank
from shapelens.symbolic import Dim, ge, minimum
from shapelens.types import DType


def _matrices(ctx: Context, x: Tensor) -> tuple[Shape, Dim, Dim]:
    require_rank(ctx, x, 2, what="a matrix")
    ctx.uncounted()
    return x.shape[:-2], x.shape[-2], x.shape[-1]


def _squares(ctx: Context, x: Tensor) -> tuple[Shape, Dim]:
    batch, rows, columns = _matrices(ctx, x)
    return batch, ctx.agree(rows, columns, "the matrix must be square, but is {} by {}")


def of_square(ctx: Context, x: Tensor) -> Tensor:
    """An inverse, a power or a factor."""
    batch, size = _squares(ctx, x)
    return x.with_shape((*batch, size, size))


def determinant(ctx: Context, x: Tensor) -> Tensor:
    return x.with_shape(_squares(ctx, x)[0])


def signed_determinant(ctx: Context, x: Tensor) -> tuple[Tensor, Tensor]:
    result = determinant(ctx, x)
    return result, result


def trace(
    ctx: Context, x: Tensor, first: int = 0, second: int = 1, dtype: DType | None = None, retype: Retype | None = None
) -> Tensor:
    axes = axes_from_front(ctx, (first, second), x.rank)
    ctx.require(len(axes) == 2, "a trace needs two different axes of {}", x.shape)
    shape = reduced_shape(x.shape, axes, keep=False)
    ctx.flops(*shape, minimum(x.shape[first], x.shape[second]))
    return Tensor(dtype or (retype(x.dtype) if retype else x.dtype), shape)


def eigen(ctx: Context, x: Tensor, vectors: bool, is_complex: bool = False) -> tuple[Tensor, Tensor]:
    """Vectors that were not asked for are a scalar."""
    batch, size = _squares(ctx, x)
    dtype = complex_of(x.dtype) if is_complex else x.dtype
    return Tensor(dtype, (*batch, size)), Tensor(dtype, (*batch, size, size) if vectors else ())


def hermitian_eigen(ctx: Context, x: Tensor, vectors: bool = True) -> Tensor | tuple[Tensor, Tensor]:
    results = eigen(ctx, x, vectors)
    return results if vectors else results[0]


def singular_values(ctx: Context, x: Tensor, full: bool = False, vectors: bool = True) -> tuple[Tensor, ...]:
    batch, rows, columns = _matrices(ctx, x)
    least = minimum(rows, columns)
    sides = [(*batch, size, size if full else least) if vectors else (1,) for size in (rows, columns)]
    return x.with_shape((*batch, least)), *map(x.with_shape, sides)


def qr(ctx: Context, x: Tensor, full: bool = False, only_r: bool = False) -> tuple[Tensor, Tensor]:
    batch, rows, columns = _matrices(ctx, x)
    inner = rows if full else minimum(rows, columns)
    return x.with_shape((0,) if only_r else (*batch, rows, inner)), x.with_shape((*batch, inner, columns))


def packed_factors(
    ctx: Context,
    x: Tensor,
) -> tuple[Tensor, Tensor]:
    """Both factors in one matrix, and a reflector for each element of its diagonal."""
    batch, rows, columns = _matrices(ctx, x)
    return x.like(), x.with_shape((*batch, minimum(rows, columns)))


def packed_lu(ctx: Context, x: Tensor, dtype: DType) -> tuple[Tensor, Tensor]:
    """Both factors in one matrix, and the pivots."""
    factors = of_square(ctx, x)
    return factors, Tensor(dtype, factors.shape[:-1])


def unpack_lu(ctx: Context, x: Tensor, pivots: Tensor) -> tuple[Tensor, ...]:
    batch, rows, columns = _matrices(ctx, x)
    least = minimum(rows, columns)
    equal_shapes(ctx, pivots.shape, (*batch, least), "the pivot tensor")
    return tuple([x.with_shape((*batch, *sizes)) for sizes in ((rows, rows), (rows, least), (least, columns))])


def from_reflectors(ctx: Context, x: Tensor, reflectors: Tensor) -> Tensor:
    _, rows, columns = _matrices(ctx, x)
    ctx.require(ge(rows, columns), "the matrix has {} rows, fewer than its {} columns", rows, columns)
    count = reflectors.shape[ctx.axis(-1, reflectors.rank)]
    ctx.require(ge(columns, count), "there are {} reflectors for {} columns", count, columns)
    return x.like()


def keep_matrices(ctx: Context, x: Tensor) -> Tensor:
    _matrices(ctx, x)
    return x.like()


def solve(ctx: Context, matrix: Tensor, right: Tensor, takes_vectors: bool = False) -> Tensor:
    batch, size = _squares(ctx, matrix)
    right = right.like(floating_in_kind(right.dtype))
    if takes_vectors and right.rank == matrix.rank - 1:
        return right.with_shape(equal_shapes(ctx, right.shape, (*batch, size), "the right-hand side"))
    own, rows, columns = _matrices(ctx, right)
    size = ctx.agree(rows, size, "the right-hand side has {} rows, but the matrix has {}")
    return right.with_shape((*broadcast_shapes(ctx, batch, own), size, columns))


def solve_with_copy(ctx: Context, right: Tensor, matrix: Tensor) -> tuple[Tensor, Tensor]:
    solution = solve(ctx, matrix, right)
    return solution, matrix.with_shape(solution.shape[:-2] + matrix.shape[-2:])


def least_squares(ctx: Context, matrix: Tensor, right: Tensor) -> Tensor:
    batch, rows, unknowns = _matrices(ctx, matrix)
    own, given, columns = _matrices(ctx, right.with_shape((*right.shape, 1)) if right.rank == 1 else right)
    ctx.agree(given, rows, "the right-hand side has {} rows, but the matrix has {}")
    return matrix.with_shape((*broadcast_shapes(ctx, batch, own), unknowns, columns))


def least_squares_in_full(ctx: Context, matrix: Tensor, right: Tensor) -> tuple[Tensor, ...]:
    """Also gives residuals, ranks and singular values, which are empty for some solvers and some data."""
    is_vector = right.rank == matrix.rank - 1
    solution = least_squares(ctx, matrix, right.with_shape((*right.shape, 1)) if is_vector else right)
    real = Tensor(real_part(matrix.dtype), None)
    return solution.with_shape(solution.shape[:-1]) if is_vector else solution, real, Tensor(types.INT64, None), real
