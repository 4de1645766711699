"""The same elements in the same order, under another shape."""

from __future__ import annotations

from shapelens.ir.values import Shape, Tensor, Undecided, Value
from shapelens.rules.arguments import Dims, Ints, as_dims
from shapelens.rules.cases import decide
from shapelens.rules.context import Context
from shapelens.rules.layout.contents import distinct_axes, never_negative, reshaped
from shapelens.rules.ranks import require_rank
from shapelens.symbolic import Dim, Expr, all_of, any_of, eq, ge, le, product, symbols_of
from shapelens.symbolic.comparisons import members
from shapelens.types import DType

_CANNOT_HOLD = "cannot reshape {} to {}: "


def sizes_in(ctx: Context, shape: Value) -> Dims | None:
    """The numbers of a shape argument, or None where not even their count is known."""
    try:
        return as_dims(ctx, shape)
    except Undecided:
        return None


def may_be_placeholder(size: Dim) -> bool:
    """Whether a computed number may be the -1 that stands for another size, and is not itself made of sizes."""
    if not isinstance(size, Expr) or size.low >= 0:
        return False
    return (size.kind == "if" and -1 in size.args[1:]) or not all(map(never_negative, symbols_of(size)))


def reshape(ctx: Context, x: Tensor, shape: Value, zero_copies: bool = False) -> Tensor:
    """One size may be -1, for whatever is left. With `zero_copies`, a 0 is the input's size on that axis."""
    wanted = sizes_in(ctx, shape)
    if wanted is None:
        return x.with_shape(None)
    ctx.require(wanted.count(-1) <= 1, "the shape {} has more than one -1", wanted)
    sizes: list[Dim | None] = []
    for axis, size in enumerate(wanted):
        if size == -1 or may_be_placeholder(size):
            sizes.append(None)
        elif x.dims is not None and axis < x.rank and size == x.dims[axis]:
            sizes.append(size)
        else:
            ctx.require(ge(size, 0), "the shape {} has the negative size {}", wanted, size)
            sizes.append(_copied(ctx, x, axis, size) if zero_copies else size)
    rest = product([size for size in sizes if size is not None])
    if x.dims is not None and sizes.count(None) == 1 and (-1 in wanted or ge(rest, 1) is True):
        total = product(_unstretched(ctx, x.dims, sizes))
        ctx.require(ge(rest, 1), _CANNOT_HOLD + "the -1 stands beside a size of 0", x.dims, wanted)
        message = _CANNOT_HOLD + "{} elements are not a multiple of {}"
        ctx.require(eq(total % rest, 0), message, x.dims, wanted, total, rest)
        sizes[sizes.index(None)] = total // rest
    elif x.dims is not None and None not in sizes:
        total = x.size
        ctx.require(eq(total, rest), _CANNOT_HOLD + "it has {} elements, not {}", x.dims, wanted, total, rest)
    result = tuple([ctx.data_size() if size is None else size for size in sizes])
    return reshaped(x, result, x.layout if result == x.dims else None)


def _unstretched(ctx: Context, shape: Shape, wanted: list[Dim | None]) -> Shape:
    """Keeps a -1 from swallowing a broadcast a second time.

    Reshaping `[broadcast(n, m), s]` to `[n, -1]` gives `s*broadcast(n, m)//n`, and each further layer would nest that
    once more. Where the broadcast does stretch, the size grows at every layer, which no model means.
    """
    if not any(isinstance(size, Expr) and size.partial for size in shape):
        return shape
    sizes = list(shape)
    for axis, size in enumerate(shape):
        for other in wanted if size not in wanted else ():
            if other is not None and set(members(other)) < set(members(size)):
                sizes[axis] = ctx.agree(size, other, "size {} was broadcast from {}, and the -1 would swallow that")
                break
    return tuple(sizes)


def _copied(ctx: Context, x: Tensor, axis: int, size: Dim) -> Dim:
    if x.dims is None:
        return ctx.data_size() if size == 0 else size
    if axis >= x.rank:
        ctx.require(ge(size, 1), "a 0 on axis {} copies a size, but the input has rank {}", axis, x.rank)
    elif size == 0:
        return x.dims[axis]
    elif isinstance(size, Expr) and size.low <= 0:
        # A computed size that happens to be 0 would copy too, which no model means.
        message = "the computed size on axis {} is 0, which copies the input's size {} instead"
        ctx.require(any_of(ge(size, 1), le(x.dims[axis], 0)), message, axis, x.dims[axis])
    return size


def reshape_like(ctx: Context, x: Tensor, other: Tensor) -> Tensor:
    ctx.require(eq(x.size, other.size), _CANNOT_HOLD + "the numbers of elements differ", x.shape, other.shape)
    return reshaped(x, other.shape)


def to_matrix(ctx: Context, x: Tensor, axis: int = 1) -> Tensor:
    """The axes before `axis` become the rows, and the others the columns."""
    if x.dims is None:
        return x.with_shape((ctx.data_size() if axis else 1, ctx.data_size()))
    ctx.require(-x.rank <= axis <= x.rank, "axis {} is out of range for rank {}", axis, x.rank)
    return reshaped(x, (product(x.dims[:axis]), product(x.dims[axis:])))


def flatten(ctx: Context, x: Tensor, first: int = 0, last: int = -1) -> Tensor:
    """Merges the axes from `first` to `last`."""
    shape = x.shape or (1,)
    first, last = ctx.axis(first, len(shape)), ctx.axis(last, len(shape))
    ctx.require(first <= last, "the first axis {} comes after the last, {}", first, last)
    return reshaped(x, (*shape[:first], product(shape[first : last + 1]), *shape[last + 1 :]))


def squeeze(ctx: Context, x: Tensor, axes: Ints = (), keeps_others: bool = False) -> Tensor:
    """Drops these axes, or with none every axis of size 1. With `keeps_others`, a named axis that is not 1 stays."""
    if x.dims is None:
        return x
    chosen = {ctx.axis(axis, max(x.rank, keeps_others)) for axis in axes} if axes else range(x.rank)
    shape = []
    for axis, size in enumerate(x.dims):
        is_one = axis in chosen and eq(size, 1)
        if axis not in chosen or (is_one is False and (keeps_others or not axes)):
            shape.append(size)
        elif axes and (not keeps_others or le(size, 1) is True):
            ctx.require(is_one, "axis {} has size {}, so it cannot be squeezed", axis, size)
        elif (is_dropped := decide(ctx, is_one)) is None:
            return x.with_shape(None)
        elif not is_dropped:
            shape.append(size)
    return reshaped(x, shape)


def unsqueeze(ctx: Context, x: Tensor, axes: Ints) -> Tensor:
    """Adds a size of 1 at each of these axes of the result."""
    if x.dims is None:
        return x
    shape = list(x.dims)
    for axis in sorted(distinct_axes(ctx, axes, len(shape) + len(axes))):
        shape.insert(axis, 1)
    return reshaped(x, shape)


def reinterpret(ctx: Context, x: Tensor, dtype: DType) -> Tensor:
    """Reads the same bytes as another dtype, so the last axis changes with the width."""
    if x.dtype is None:
        return Tensor(dtype, None)
    if x.dtype.bits == dtype.bits:
        return x.like(dtype)
    ctx.require(min(x.dtype.bits, dtype.bits) > 0, "{} cannot be read as {}", x.dtype.name, dtype.name)
    *outer, last = require_rank(ctx, x, 1)
    bits = last * x.dtype.bits
    ctx.require(eq(bits % dtype.bits, 0), "a row of {} bits is not a whole number of {}", bits, dtype.name)
    return Tensor(dtype, (*outer, bits // dtype.bits))


def strided_view(ctx: Context, x: Tensor, shape: Dims, strides: Dims, offset: Dim = 0) -> Tensor:
    ctx.require(len(shape) == len(strides), "there are {} sizes but {} strides", len(shape), len(strides))
    message = "the sizes {}, strides {} and offset {} must not be negative"
    ctx.require(all_of(*[ge(each, 0) for each in (*shape, *strides, offset)]), message, shape, strides, offset)
    return x.with_shape(shape)


def without(shape: Shape, axis: int) -> Shape:
    return shape[:axis] + shape[axis + 1 :]
