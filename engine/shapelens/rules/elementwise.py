"""Operators that work on each element alone, and the broadcasting that pairs their operands."""

from __future__ import annotations

from shapelens.ir.values import Shape, Tensor
from shapelens.rules.arguments import Tensors
from shapelens.rules.context import Context
from shapelens.symbolic import all_of, any_of, broadcast, broadcastable, eq
from shapelens.types import DType


def count_elements(ctx: Context, x: Tensor, each: int = 1) -> None:
    """Counts `each` operations for every element of `x`."""
    if x.dims is None:
        ctx.uncounted()
    else:
        ctx.flops(each, *x.dims)


def same(ctx: Context, x: Tensor, dtype: DType | None = None) -> Tensor:
    """Other contents in the same shape, at no cost."""
    return x.like(dtype)


def unary(ctx: Context, x: Tensor, dtype: DType | None = None, each: int = 1) -> Tensor:
    count_elements(ctx, x, each)
    return x.like(dtype)


def broadcast_shapes(ctx: Context, *shapes: Shape) -> Shape:
    """NumPy's rule: shapes line up at their last axes, and a size of 1 stretches to the other."""
    result = shapes[0] if shapes else ()
    for shape in shapes[1:]:
        if shape == result or not shape:
            continue
        rank = max(len(result), len(shape))
        sizes = []
        for first, second in zip(padded(result, rank), padded(shape, rank), strict=True):
            if first == second or second == 1:
                sizes.append(first)
            elif first == 1:
                sizes.append(second)
            else:
                message = "cannot broadcast {} with {}: sizes {} and {} differ, and neither is 1"
                ctx.require(broadcastable(first, second), message, result, shape, first, second)
                sizes.append(broadcast(first, second))
        result = tuple(sizes)
    return result


def padded(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


def stretch_to(ctx: Context, shape: Shape, target: Shape, what: str = "an operand") -> None:
    """Requires that `shape` broadcasts to `target` and leaves it as it is."""
    message = "{} has shape {}, which does not broadcast to {}"
    ctx.require(len(shape) <= len(target), message, what, shape, target)
    for size, wanted in zip(reversed(shape), reversed(target), strict=False):
        if size != wanted and size != 1:
            fits = broadcastable(size, wanted) is True and broadcast(size, wanted) == wanted
            ctx.require(fits or any_of(eq(size, wanted), eq(size, 1)), message, what, shape, target)


def equal_shapes(ctx: Context, shape: Shape, wanted: Shape, what: str = "an operand") -> Shape:
    """Requires two shapes to be equal, and gives the sizes that say more."""
    if shape == wanted:
        return shape
    message = "{} has shape {}, but must have {}"
    ctx.require(len(shape) == len(wanted), message, what, shape, wanted)
    for size, other in zip(shape, wanted, strict=True):
        ctx.require(eq(size, other), message, what, shape, wanted)
    return tuple([size if isinstance(size, int) else other for size, other in zip(shape, wanted, strict=True)])


def one_or_each(ctx: Context, x: Tensor, wanted: Shape, what: str) -> None:
    """Requires a single number, or else the shape that is wanted."""
    fits = any_of(eq(x.size, 1), x.rank == len(wanted) and all_of(*map(eq, x.shape, wanted)))
    ctx.require(fits, "{} has shape {}, but must have {} or be one number", what, x.shape, wanted)


def same_dtype(ctx: Context, *operands: Tensor) -> DType | None:
    """Requires the operands to share a dtype, and gives it."""
    found = None
    for operand in operands:
        if found is None:
            found = operand.dtype
        elif operand.dtype is not found and operand.dtype is not None:
            ctx.fail("the operands must have one dtype, but are {} and {}", found.name, operand.dtype.name)
    return found


def equal_operands(ctx: Context, operands: Tensors) -> Tensor:
    """An elementwise operator that does not broadcast."""
    ctx.require(bool(operands), "it has no inputs")
    known = [x for x in operands if x.dims is not None]
    shape = known[0].dims if known else None
    for x in known[1:]:
        shape = equal_shapes(ctx, x.shape, shape or ())
    result = Tensor(operands[0].dtype, shape, None, operands[0].layout)
    count_elements(ctx, result)
    return result
