"""Classical machine learning on rows of features, and operators on text."""

from __future__ import annotations

from shapelens import types
from shapelens.ir.values import Repeated, Tensor, Unknown
from shapelens.rules.arguments import Ints, Tensors
from shapelens.rules.context import Context
from shapelens.symbolic import Dim
from shapelens.types import DType


def _rows(ctx: Context, x: Tensor) -> Dim:
    """A vector is one row."""
    ctx.require(x.rank in (1, 2), "the features must have rank 1 or 2, but have shape {}", x.shape)
    return x.shape[0] if x.rank == 2 else 1


def regress(ctx: Context, x: Tensor, targets: int = 1, dtype: DType = types.FLOAT32) -> Tensor:
    ctx.uncounted()
    return Tensor(dtype, (_rows(ctx, x), targets))


def classify(ctx: Context, x: Tensor, dtype: DType, scores: int | None) -> tuple[Tensor, Tensor]:
    """Gives each row's label and its scores."""
    ctx.uncounted()
    rows = _rows(ctx, x)
    return Tensor(dtype, (rows,)), Tensor(types.FLOAT32, (rows, ctx.data_size() if scores is None else scores))


def pick_features(ctx: Context, x: Tensor, indices: Tensor) -> Tensor:
    return x.with_shape((*(x.shape[:-1] or (1,)), indices.size))


def join_features(ctx: Context, parts: Tensors, widths: Ints) -> Tensor:
    return Tensor(types.FLOAT32, (parts[0].shape[0] if parts[0].rank > 1 else 1, sum(widths)))


def one_row(ctx: Context, width: int | None, dtype: DType | None) -> Tensor:
    """A map's values."""
    return Tensor(dtype, (1, ctx.data_size() if width is None else width))


def maps_of_rows(ctx: Context, x: Tensor) -> Repeated:
    return Repeated(Unknown(), _rows(ctx, x))


def encode_categories(ctx: Context, x: Tensor, count: int) -> Tensor:
    return Tensor(types.FLOAT32, (*x.shape, count))


def count_ngrams(ctx: Context, x: Tensor, places: Ints) -> Tensor:
    _rows(ctx, x)
    ctx.uncounted()
    return Tensor(types.FLOAT32, (*x.shape[:-1], max(places, default=-1) + 1))


def split_text(ctx: Context, x: Tensor) -> tuple[Tensor, Tensor]:
    """Gives the pieces, padded to the most that any text has, and how many each has."""
    return x.with_shape((*x.shape, ctx.data_size())), x.like(types.INT64)


def drop_words(ctx: Context, x: Tensor, drops: bool = False) -> Tensor:
    """One empty text is left where every word is dropped."""
    return x.with_shape((*x.shape[:-1], ctx.data_size(at_least=1))) if drops else x.like()


def some_list(ctx: Context, dtypes: tuple[DType, ...], length: int | None = None) -> tuple[Tensor, ...]:
    """Vectors of one length, which the text decides unless it is given."""
    size = ctx.data_size() if length is None else length
    return tuple([Tensor(dtype, (size,)) for dtype in dtypes])


def hash_projection(ctx: Context, seeds: Tensor, kind: str) -> Tensor:
    ctx.uncounted()
    return Tensor(types.INT32, (seeds.shape[ctx.axis(0, seeds.rank)] if kind == "SPARSE" else seeds.size,))


def look_up(ctx: Context, x: Tensor, dtype: DType | None) -> Tensor:
    return Tensor(dtype, x.dims)
