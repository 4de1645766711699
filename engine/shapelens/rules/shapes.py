"""Shapes as values."""

from __future__ import annotations

from collections.abc import Iterable

from shapelens.ir.values import MAX_ELEMENTS, Constant, Items, Repeated, Scalar, Shape, Tensor, Value
from shapelens.rules.arguments import Dims, Tensors, Values, as_tensor
from shapelens.rules.context import Context
from shapelens.rules.elementwise import broadcast_shapes, padded
from shapelens.rules.layout.parts import concat
from shapelens.rules.math.elements import convert
from shapelens.rules.ranks import require_rank
from shapelens.symbolic import Condition, Dim, Truth, all_of, eq, ge, product, select, total
from shapelens.types import BOOL, INT64, DType

_WHERE = Constant("the axes where")


def numbers(sizes: Iterable[Dim]) -> Items:
    return Items(tuple([Scalar(INT64, size) for size in sizes]))


def vector(sizes: Shape, dtype: DType | None = INT64) -> Tensor:
    return Tensor(dtype, (len(sizes),), sizes)


def shape_of(ctx: Context, x: Tensor, start: int = 0, stop: int | None = None, dtype: DType = INT64) -> Tensor:
    return Tensor(dtype, (ctx.data_size(),)) if x.dims is None else vector(x.dims[start:stop], dtype)


def shape_tuple(ctx: Context, x: Tensor) -> Value:
    return Repeated(Scalar(INT64), ctx.data_size()) if x.dims is None else numbers(x.dims)


def size_of(ctx: Context, x: Tensor, dtype: DType = INT64) -> Tensor:
    return Tensor(dtype, (), (ctx.data_size() if x.dims is None else x.size,))


def size_number(ctx: Context, x: Tensor) -> Scalar:
    return Scalar(INT64, ctx.data_size() if x.dims is None else x.size)


def first_size(ctx: Context, x: Tensor) -> Scalar:
    return Scalar(INT64, ctx.data_size() if x.dims is None else require_rank(ctx, x, 1)[0])


def rank_number(ctx: Context, x: Tensor) -> Scalar:
    return Scalar(INT64, ctx.data_size() if x.dims is None else x.rank)


def rank_vector(ctx: Context, x: Tensor) -> Tensor:
    """The rank as one element of the input's own dtype."""
    return Tensor(x.dtype, (1,), None if x.dims is None else (convert(x.rank, x.dtype),))


def dtype_of(ctx: Context, x: Tensor) -> Constant:
    return Constant(x.dtype)


def count_of(ctx: Context, shape: Dims) -> Scalar:
    return Scalar(INT64, product(shape))


def inverse_permutation(ctx: Context, order: Value) -> Value:
    given = as_tensor(ctx, order)
    places = [each for each in given.elements or () if isinstance(each, int)]
    inverse = given.like()
    if given.dims == (len(places),):
        ctx.require(sorted(places) == list(range(len(places))), "{} is not a permutation", tuple(places))
        inverse = vector(tuple(map(places.index, range(len(places)))), given.dtype)
    if isinstance(order, Items):
        return Items(tuple([Scalar(INT64, each) for each in inverse.elements or (None,) * len(order.items)]))
    return inverse


def axes_where(truths: Iterable[Truth]) -> Items:
    """The axes whose conditions hold. While a condition is open, only `axis_conditions` can read them."""
    truths = tuple(truths)
    if any(isinstance(truth, Condition) for truth in truths):
        return Items((_WHERE, *[Scalar(BOOL, truth) for truth in truths]))
    return numbers([axis for axis, truth in enumerate(truths) if truth])


def axis_conditions(axes: Value | None) -> list[Truth] | None:
    """For axes that depend on sizes, the condition under which each leading axis is among them."""
    if not isinstance(axes, Items) or axes.items[:1] != (_WHERE,):
        return None
    truths = [item.value for item in axes.items if isinstance(item, Scalar)]
    known = [truth for truth in truths if isinstance(truth, bool | Condition)]
    return known if len(known) == len(truths) else None


def gradient_axes(ctx: Context, a: Dims, b: Dims) -> tuple[Tensor, Tensor]:
    """For each of two shapes, the axes of their broadcast on which it has size 1, unless the shapes are equal."""
    rank = len(broadcast_shapes(ctx, a, b))
    a, b = padded(a, rank), padded(b, rank)
    equal = all_of(*map(eq, a, b))

    def axes(shape: Shape) -> Tensor:
        ones = [eq(size, 1) for size in shape]
        if a == b or (equal is False and all(isinstance(each, bool) for each in ones)):
            return vector(() if a == b else tuple([axis for axis, is_one in enumerate(ones) if is_one]))
        return Tensor(INT64, (select(equal, 0, total([select(is_one, 1, 0) for is_one in ones])),))

    return axes(a), axes(b)


def concat_offsets(ctx: Context, parts: Tensors, axis: int = 0) -> Tensor:
    """A row for each part, with where it starts in the joined tensor."""
    return Tensor(INT64, (len(parts), concat(ctx, parts, axis).rank))


def tile_counts(ctx: Context, shape: Dims, target: Dims, rank: int) -> Items:
    """The repeats that stretch a shape's sizes of 1 to the target."""
    ctx.require(rank <= MAX_ELEMENTS, "no tensor has rank {}", rank)
    for size in shape:
        ctx.require(ge(size, 1), "a size of {} cannot be tiled", size)
    repeats = [wanted // size for size, wanted in zip(shape, target, strict=False)]
    return numbers(repeats + [1] * (rank - len(repeats)))


def chain_offsets(ctx: Context, first: Values, second: Values) -> Items:
    """Where each of two sequences starts when they are chained."""
    return numbers((0, len(first)))
