"""Products of matrices and vectors."""

from __future__ import annotations

from shapelens import types
from shapelens.ir.values import Shape, Tensor
from shapelens.rules.arguments import Ints
from shapelens.rules.context import Context
from shapelens.rules.elementwise import broadcast_shapes, count_elements, stretch_to
from shapelens.rules.layout.reordering import transpose
from shapelens.rules.math.promotion import Typing, first, promoted, strict
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, any_of, broadcastable, eq, gt, maximum, product
from shapelens.types import DType


def _swapped(shape: Shape, transposed: bool) -> Shape:
    return (*shape[:-2], shape[-1], shape[-2]) if transposed and len(shape) > 1 else shape


def _product_shape(ctx: Context, a: Shape, b: Shape) -> Shape:
    """NumPy's matrix product, with its cost: leading axes broadcast, and a vector's own axis disappears."""
    ctx.require(bool(a and b), "cannot multiply {} by {}: a matrix product takes no scalars", a, b)
    rows = b[-2] if len(b) > 1 else b[0]
    message = "cannot multiply {} by {}: the inner sizes {} and {} differ"
    ctx.require(eq(a[-1], rows), message, a, b, a[-1], rows)
    shape = (*broadcast_shapes(ctx, a[:-2], b[:-2]), *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))
    ctx.macs(*shape, a[-1] if isinstance(a[-1], int) else rows)
    return shape


def _add_bias(ctx: Context, result: Tensor, bias: Tensor | None) -> Tensor:
    if bias is not None:
        if bias.dims is not None and result.dims is not None:
            stretch_to(ctx, bias.dims, result.dims, "the bias")
        count_elements(ctx, result)
    return result


def matmul(
    ctx: Context,
    a: Tensor,
    b: Tensor,
    transpose_a: bool = False,
    transpose_b: bool = False,
    bias: Tensor | None = None,
    ranks: tuple[int, int] | None = None,
    least_rank: int = 1,
    typing: Typing = strict,
    dtype: DType | None = None,
) -> Tensor:
    """`ranks` are those that the operands must have, for the operators that take no others."""
    dtype = dtype or typing(ctx, (a, b))
    if ranks:
        left = ranked(ctx, a, ranks[0], "the first operand")
        right = ranked(ctx, b, ranks[1], "the second operand")
    elif a.dims is None or b.dims is None:
        ctx.uncounted()
        return Tensor(dtype, None)
    else:
        left, right = a.dims, b.dims
        message = "cannot multiply {} by {}: each needs a rank of at least {}"
        ctx.require(min(len(left), len(right)) >= least_rank, message, left, right, least_rank)
    shape = _product_shape(ctx, _swapped(left, transpose_a), _swapped(right, transpose_b))
    return _add_bias(ctx, Tensor(dtype, shape), bias)


def repeating_matmul(
    ctx: Context,
    a: Tensor,
    b: Tensor,
    transpose_a: bool,
    transpose_b: bool,
    bias: Tensor | None,
    typing: Typing,
    dtype: DType | None = None,
) -> Tensor:
    """On each batch axis the smaller operand is repeated, so its size need only divide the other's.

    A vector times a matrix stays a row.
    """
    if a.dims is not None and b.dims is not None and a.rank == 1 < b.rank:
        a = a.with_shape((1, *a.dims))
    for axis in range(-3, -1 - min(len(a.dims or ()), len(b.dims or ())), -1):
        left, right = a.shape[axis], b.shape[axis]
        if broadcastable(left, right) is not True:
            size = maximum(left, right)
            divides = [eq(large % maximum(small, 1), 0) for large, small in ((left, right), (right, left))]
            ctx.require(any_of(*divides), "the batch sizes are {} and {}, and neither divides the other", left, right)
            a, b = a.with_size(a.rank + axis, size), b.with_size(b.rank + axis, size)
    return matmul(ctx, a, b, transpose_a, transpose_b, bias, typing=typing, dtype=dtype)


def gemm(
    ctx: Context, a: Tensor, b: Tensor, c: Tensor | None, transpose_a: bool, transpose_b: bool, any_rank: bool = False
) -> Tensor:
    """ONNX Runtime takes a vector for a row."""
    strict(ctx, (a, b) if c is None else (a, b, c))
    if a.dims is not None and a.rank == 1 and not any_rank:
        a = a.with_shape((1, *a.dims))
    return matmul(ctx, a, b, transpose_a, transpose_b, c, ranks=(a.rank if any_rank else 2, 2))


def batch_matmul(ctx: Context, a: Tensor, b: Tensor, bias: Tensor | None = None, summed: bool = False) -> Tensor:
    """Two stacks of equally many matrices. `summed` adds up the products."""
    result = matmul(ctx, a, b, ranks=(3, 3))
    if a.dims and b.dims:
        ctx.agree(a.dims[0], b.dims[0], "the operands hold {} and {} matrices")
    dtype = result.dtype if bias is None else promoted(ctx, (bias, result))
    return _add_bias(ctx, Tensor(dtype, result.shape[summed:]), bias)


def permuted_matmul(
    ctx: Context,
    a: Tensor,
    b: Tensor,
    transpose_a: bool = False,
    transpose_b: bool = False,
    batch_second_a: bool = False,
    batch_second_b: bool = False,
) -> Tensor:
    """An operand with `batch_second` has its rows on the first axis, and its batch between them and its columns."""

    def batch_first(x: Tensor, moved: bool) -> Tensor:
        return x.with_shape((*x.shape[1:-1], x.shape[0], x.shape[-1])) if moved and x.rank > 2 else x

    return matmul(ctx, batch_first(a, batch_second_a), batch_first(b, batch_second_b), transpose_a, transpose_b)


def matmul_between_transposes(
    ctx: Context, a: Tensor, b: Tensor, before: Ints, after: Ints, transpose_a: bool, transpose_b: bool
) -> Tensor:
    return transpose(ctx, matmul(ctx, transpose(ctx, a, before), b, transpose_a, transpose_b), after)


def dense(ctx: Context, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """The weight is `[out, in]`, or one vector."""
    require_rank(ctx, weight, 1, 2, "the weight")
    return matmul(ctx, x, weight, transpose_b=True, bias=bias, typing=first)


def fully_connected(ctx: Context, x: Tensor, weight: Tensor, bias: Tensor | None, axis: int | None = None) -> Tensor:
    """Flattens `x` from `axis` on, or without one into as many rows as it fills."""
    _, width = ranked(ctx, weight, 2, "the weight")
    if axis is None:
        ctx.require(gt(width, 0), "the weight has no columns")
        ctx.require(eq(x.size % width, 0), "the {} elements of {} do not fill rows of {}", x.size, x.shape, width)
        flat: Shape = (x.size // width, width)
    else:
        ctx.require(-x.rank <= axis <= x.rank, "axis {} is out of range for rank {}", axis, x.rank)
        flat = (*x.shape[:axis], product(x.shape[axis:]))
    return dense(ctx, x.with_shape(flat), weight, bias)


def packed_matmul(ctx: Context, x: Tensor, inner: Dim, columns: Dim, bias: Tensor | None = None) -> Tensor:
    """A product with a packed weight, whose logical shape is `[inner, columns]`."""
    return matmul(ctx, x, x.with_shape((inner, columns)), bias=bias)


def projections(ctx: Context, x: Tensor, inner: Dim, widths: Ints) -> tuple[Tensor, ...]:
    """Products with several packed weights, and then the input with its residual added."""
    return *[packed_matmul(ctx, x, inner, width) for width in widths], x.like()


def dequantising_matmul(
    ctx: Context,
    x: Tensor,
    weight: Tensor,
    output_scale: Tensor | None,
    bias: Tensor | None,
    transpose_a: bool,
    transpose_b: bool,
) -> Tensor:
    """A 4-bit weight holds two numbers in each element of its last axis. With a scale, the result is quantised."""
    if weight.dtype is types.INT4:
        weight = weight.with_size(ctx.axis(-1, weight.rank), 2 * weight.shape[-1])
    dtype = None if output_scale is None else types.INT8
    return matmul(ctx, x, weight, transpose_a, transpose_b, bias, typing=first, dtype=dtype)


def spliced_affine(
    ctx: Context, x: Tensor, weight: Tensor, bias: Tensor | None, context: Ints, transposed: bool
) -> Tensor:
    """Joins each frame of `[batch, frames, features]` with those at the offsets in `context`, and multiplies."""
    batch, frames, features = ranked(ctx, x, 3)
    ctx.require(bool(context), "the context is empty")
    span = max(context) - min(context)
    ctx.require(gt(frames, span), "there are {} frames, but the context spans {}", frames, span + 1)
    spliced = x.with_shape((batch, frames - span, features * len(context)))
    return matmul(ctx, spliced, weight, transpose_b=transposed, bias=bias, typing=first)


def outer(ctx: Context, a: Tensor, b: Tensor) -> Tensor:
    shape = ranked(ctx, a, 1, "the first operand") + ranked(ctx, b, 1, "the second operand")
    ctx.flops(*shape)
    return Tensor(promoted(ctx, (a, b)), shape)


def distances(ctx: Context, a: Tensor, b: Tensor) -> Tensor:
    """The distance from each row of `a` to each row of `b`."""
    return matmul(ctx, a, b, transpose_b=True, least_rank=2)


def pairwise_distances(ctx: Context, x: Tensor) -> Tensor:
    *batch, rows, width = require_rank(ctx, x, 2)
    shape = (*batch, rows * (rows - 1) // 2)
    ctx.macs(*shape, width)
    return x.with_shape(shape)


def cross(ctx: Context, a: Tensor, b: Tensor, axis: int | None = None) -> Tensor:
    """Without an axis, the first of size 3 holds the vectors."""
    ctx.require(a.rank == b.rank, "the operands must have one rank, but are {} and {}", a.shape, b.shape)
    shape = broadcast_shapes(ctx, a.shape, b.shape)
    if axis is None:
        ctx.require(any_of(*[eq(size, 3) for size in shape]), "no axis of {} has size 3", shape)
    else:
        for x in (a, b):
            ctx.agree(x.shape[ctx.axis(axis, x.rank)], 3, "the vectors have {} elements, not {}")
    ctx.flops(3, *shape)
    return a.with_shape(shape)
