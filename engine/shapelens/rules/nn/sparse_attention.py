"""Attention that reads only chosen keys, the operators that choose them, and attention's gradients."""

from __future__ import annotations

from shapelens.ir.values import Tensor
from shapelens.rules.arguments import Dims, Tensors
from shapelens.rules.context import Context
from shapelens.rules.nn.attention import heads_of
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, maximum, total
from shapelens.types import FLOAT32, INT32


def attend_to_blocks(ctx: Context, query: Tensor, key: Tensor, value: Tensor, blocks: Dim = 0) -> tuple[Tensor, ...]:
    """Over packed tokens: the result, the softmax's maxima or sums in rows of 8, and the best `blocks` of keys."""
    tokens, heads, _ = ranked(ctx, query, 3, "the query")
    ctx.uncounted()
    return (
        query.with_shape((tokens, heads, ranked(ctx, value, 3, "the value")[2])),
        Tensor(FLOAT32, (tokens, heads, 8)),
        Tensor(INT32, (tokens, ranked(ctx, key, 3, "the key")[1], blocks)),
    )


def compress_keys(ctx: Context, x: Tensor, block: int, stride: int, ends: Dims) -> Tensor:
    """One token for each block that fits in a sequence. `ends` says where each sequence stops."""
    ctx.require(stride > 0, "the stride must be positive, but is {}", stride)
    lengths = [end - start for start, end in zip((0, *ends), ends, strict=False)]
    result = x.with_shape((total(maximum((each - block) // stride + 1, 0) for each in lengths), *x.shape[1:]))
    ctx.macs(*result.shape, block)
    return result


def choose_keys(ctx: Context, query: Tensor, key: Tensor, count: Dim, gives_scores: bool) -> tuple[Tensor, Tensor]:
    """The `count` best keys for each token and each head of keys, and their scores."""
    shape = (*require_rank(ctx, query, 3, what="the query")[:-2], require_rank(ctx, key, 3, what="the key")[-2], count)
    ctx.uncounted()
    return Tensor(INT32, shape), query.with_shape(shape if gives_scores else (0,))


def attend_to_chosen(ctx: Context, query: Tensor, key: Tensor, gives_sums: bool) -> tuple[Tensor, ...]:
    """The result, and the softmax's maxima and sums."""
    batch, heads, length, _ = heads_of(ctx, query, "BSND" if query.rank == 4 else "TND", 0, "the query")
    shared = require_rank(ctx, key, 3, what="the key")[-2]
    shape = (batch, shared, length, heads // maximum(shared, 1))[4 - query.rank :]
    ctx.uncounted()
    statistic = Tensor(FLOAT32, shape if gives_sums else (0,))
    return query.like(), statistic, statistic


def attend_deformed(ctx: Context, value: Tensor, places: Tensor) -> Tensor:
    """`places` is `[batch, queries, heads, levels, points, 2]`."""
    batch, _, heads, size = ranked(ctx, value, 4, "the value")
    _, queries, _, levels, points, _ = ranked(ctx, places, 6, "the tensor of places")
    ctx.macs(batch, queries, heads, levels, points, size)
    return value.with_shape((batch, queries, heads * size))


def attention_gradients(ctx: Context, operands: Tensors, bias: Tensor | None) -> tuple[Tensor, ...]:
    """For the query, the key, the value and the bias. Without a bias, the last is empty."""
    ctx.uncounted()
    return *(each.like() for each in operands), operands[0].with_shape((0,)) if bias is None else bias.like()
