"""Classical machine learning on rows of features."""

from __future__ import annotations

from shapelens import types
from shapelens.ir.values import Repeated, Tensor, Unknown
from shapelens.rules.arguments import Ints, Tensors
from shapelens.rules.context import Context
from shapelens.rules.ranks import require_rank
from shapelens.symbolic import Dim
from shapelens.types import DType


def _rows(ctx: Context, x: Tensor) -> Dim:
    """A vector is one row."""
    return (1, *require_rank(ctx, x, 1, 2, "the tensor of features"))[-2]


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


def hash_projection(ctx: Context, seeds: Tensor, kind: str) -> Tensor:
    ctx.uncounted()
    return Tensor(types.INT32, (seeds.shape[ctx.axis(0, seeds.rank)] if kind == "SPARSE" else seeds.size,))


def look_up(ctx: Context, x: Tensor, dtype: DType | None) -> Tensor:
    return Tensor(dtype, x.dims)
