"""The fused blocks that optimisers and model builders put in a transformer."""

from __future__ import annotations

from shapelens.ir.values import Shape, Tensor
from shapelens.rules.arguments import Ints
from shapelens.rules.context import Context
from shapelens.rules.elementwise import equal_shapes, stretch_to
from shapelens.rules.nn.attention import ROTARY_FLOPS, Heads, after_cache, attend, heads_of
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, all_of, any_of, eq, ge, le, maximum
from shapelens.types import INT32, DType


def _check_scores(ctx: Context, scores: Shape, mask: Tensor | None, bias: Tensor | None, one_column: bool) -> None:
    """With `one_column`, a mask may also be a single column, which masks nothing."""
    batch, _, length, keys = scores
    if mask is not None and mask.dims is not None and mask.rank in (2, 3):
        wanted = (batch, keys) if mask.rank == 2 else (batch, length, keys)
        fits = all_of(*map(eq, mask.shape, wanted))
        if one_column and mask.rank == 2:
            fits = any_of(fits, all_of(eq(mask.shape[1], 1), any_of(eq(mask.shape[0], batch), eq(mask.shape[0], 1))))
        ctx.require(fits, "the mask has shape {}, but must have {}", mask.shape, wanted)
    if bias is not None and bias.dims is not None:
        stretch_to(ctx, bias.shape[:2], scores[:2], "the front of the bias")
        equal_shapes(ctx, bias.shape[2:], scores[2:], "the end of the bias")


def projected_attention(
    ctx: Context,
    x: Tensor,
    weight: Tensor,
    heads: int,
    widths: Ints = (),
    mask: Tensor | None = None,
    past: Tensor | None = None,
    bias: Tensor | None = None,
    shared_cache: bool = False,
    dtype: DType | None = None,
) -> tuple[Tensor, Tensor]:
    """Self-attention with its projection. The keys and the values are stacked in one cache."""
    batch, length, width = ranked(ctx, x, 3)
    taken, given = ranked(ctx, weight, 2, "the weight")
    ctx.agree(width, taken, "the input has width {}, but the weight takes {}")
    ctx.macs(batch, length, taken, given)
    query, key, value = (
        heads_of(ctx, x.with_shape((batch, length, part)), "BSH", heads, "a projection")
        for part in widths or (given // 3,) * 3
    )
    if past is not None:
        ctx.agree(ranked(ctx, past, 5, "the cache")[0], 2, "the cache has {} parts, but needs {}")
        key = after_cache(ctx, key, past.with_shape(past.shape[1:]), "each half of the cache")
        key = key._replace(length=past.shape[3]) if shared_cache else key
    result = attend(ctx, query, key, value._replace(length=key.length))
    if not shared_cache:
        _check_scores(ctx, (*result[:3], key.length), mask, bias, one_column=True)
    return Tensor(dtype or x.dtype, result.laid_out("BSH")), Tensor(dtype or x.dtype, (2, *key))


def _unpack(ctx: Context, query: Tensor, key: Tensor | None, value: Tensor | None, heads: int) -> list[Heads]:
    """Queries, keys and values may come apart, or share a tensor `[batch, sequence, heads, 2 or 3, size]`."""

    def read(x: Tensor, what: str) -> Heads:
        if x.rank == 5:
            return Heads(x.shape[0], x.shape[2], x.shape[1], x.shape[4])
        return heads_of(ctx, x, "BNSD" if x.rank == 4 else "BSH", heads, what)

    queries = read(query, "the query")
    if key is None:
        return [queries if query.rank == 5 else queries._replace(size=queries.size // 3)] * 3
    if key.rank == 4 and value is not None:
        equal_shapes(ctx, value.shape, key.shape, "the value")
    return [queries, read(key, "the key"), read(value or key, "the value")]


def multi_head_attention(
    ctx: Context,
    query: Tensor,
    key: Tensor | None,
    value: Tensor | None,
    mask: Tensor | None,
    bias: Tensor | None,
    past_key: Tensor | None,
    past_value: Tensor | None,
    past_length: Tensor | None,
    heads: int,
) -> tuple[Tensor, ...]:
    """The result, the two caches and the scores. Given `past_length`, the caches are buffers that keep their size."""
    queries, keys, values = _unpack(ctx, query, key, value, heads)
    keys = after_cache(ctx, keys, past_key, "the cache of keys")
    values = after_cache(ctx, values, past_value, "the cache of values")
    length = keys.length
    if past_length is not None and past_key is not None:
        keys, values = keys._replace(length=past_key.shape[2]), values._replace(length=past_key.shape[2])
        length = ctx.data_size(at_most=keys.length)
    else:
        _check_scores(ctx, (*queries[:3], length), mask, bias, one_column=False)
    result = attend(ctx, queries, keys, values)
    return tuple(map(query.with_shape, (result.laid_out("BSH"), keys, values, (*result[:3], length))))


def grouped_attention(
    ctx: Context,
    query: Tensor,
    key: Tensor | None,
    value: Tensor | None,
    past_key: Tensor | None,
    past_value: Tensor | None,
    lengths: Tensor,
    total: Dim,
    cosines: Tensor | None,
    query_lengths: Tensor | None,
    heads: int,
    key_heads: int,
    sliding: bool = False,
    cache_bits: int = 0,
) -> tuple[Tensor, ...]:
    """The result, the two caches and the scores. Without `key`, the query holds the keys and the values too.

    The cache either grows to `total` positions, or is a buffer with room for them.
    """
    if key is None:
        queries = heads_of(ctx, query, "BSH", heads + 2 * key_heads, "the packed input")._replace(number=heads)
        keys = queries._replace(number=key_heads)
    else:
        queries = heads_of(ctx, query, "BSH", heads, "the query")
        keys = heads_of(ctx, key, "BSH", key_heads, "the key")
        equal_shapes(ctx, (value or key).shape, key.shape, "the value")
        if past_key is not None:
            paired = any_of(eq(keys.length, queries.length), eq(keys.length, 0))
            ctx.require(paired, "there are {} new keys for {} queries", keys.length, queries.length)
    if query_lengths is None:
        message = "{} tokens can follow a cache only in a batch of 1, but the batch is {}"
        alone = any_of(le(queries.length, 1), eq(queries.length, total), eq(queries.batch, 1))
        ctx.require(alone, message, queries.length, queries.batch)
    if lengths.dims is not None:
        ctx.agree(lengths.size, queries.batch, "there are {} lengths for a batch of {}")
    ctx.require(ge(total, 1), "the total length is {}, but must be positive", total)
    # Four-bit caches hold two values in a byte.
    stored = keys._replace(size=(keys.size + 1) // 2) if cache_bits == 4 else keys
    cache = after_cache(ctx, stored, past_key, "the cache of keys")
    after_cache(ctx, stored, past_value, "the cache of values")
    past = cache.length - keys.length
    if past_key is not None and past_value is not None:
        equal_shapes(ctx, past_value.shape, past_key.shape, "the cache of values")
    if not sliding:
        ctx.require(ge(total, keys.length), "the total length is {}, less than the {} new keys", total, keys.length)
        message = "the total length is {}, which is neither {} cached plus {} new positions nor fits in the cache"
        ctx.require(any_of(eq(total, cache.length), le(total, past)), message, total, past, keys.length)
    if cosines is not None:
        rows = ranked(ctx, cosines, 2, "the table of cosines")[0]
        ctx.require(le(total, rows), "the total length is {}, but the table of cosines has {} rows", total, rows)
        ctx.flops(ROTARY_FLOPS, queries.batch, queries.length, heads + key_heads, queries.size)
    result = attend(ctx, queries, keys._replace(length=total), keys._replace(length=total))
    present = (past_key or query).with_shape(cache._replace(length=past if sliding else maximum(past, total)))
    return query.with_shape(result.laid_out("BSH")), present, present, query.with_shape((*result[:3], total))


def paged_grouped_attention(
    ctx: Context,
    query: Tensor,
    key: Tensor | None,
    key_cache: Tensor,
    value_cache: Tensor | None,
    heads: int,
    key_heads: int,
    value_size: int = 0,
) -> tuple[Tensor, ...]:
    """`query` is `[..., width]`, and the caches keep their shapes."""
    width = require_rank(ctx, query, 2, what="the query")[-1]
    size = value_size or width // (heads if key is not None else heads + 2 * key_heads)
    ctx.uncounted()
    return query.with_size(query.rank - 1, heads * size), key_cache.like(), (value_cache or key_cache).like()


def packed_attention(ctx: Context, query: Tensor, value: Tensor | None) -> Tensor:
    """Attention over tokens without padding. A query `[tokens, heads, 3, size]` holds the keys and values too."""
    ctx.uncounted()
    if value is None:
        tokens, heads, _, size = ranked(ctx, query, 4, "the packed input")
        return query.with_shape((tokens, heads * size))
    return query.with_shape((ranked(ctx, query, 2, "the query")[0], value.shape[-1]))


def packed_projected_attention(ctx: Context, x: Tensor, weight: Tensor, widths: Ints = ()) -> Tensor:
    ctx.uncounted()
    return x.with_shape((ranked(ctx, x, 2)[0], widths[-1] if widths else ranked(ctx, weight, 2, "the weight")[1] // 3))


def remove_padding(ctx: Context, x: Tensor) -> tuple[Tensor, ...]:
    """The real tokens, their places, the running lengths and the greatest length."""
    batch, length, width = ranked(ctx, x, 3)
    tokens = x.with_shape((ctx.data_size(at_most=batch * length), width))
    return tokens, Tensor(INT32, (batch, length)), Tensor(INT32, (batch + 1,)), Tensor(INT32, (1,))


def restore_padding(ctx: Context, x: Tensor, places: Tensor) -> Tensor:
    return x.with_shape((*ranked(ctx, places, 2, "the tensor of places"), ranked(ctx, x, 2)[1]))


def position_bias(ctx: Context, table: Tensor, queries: Dim, keys: Dim) -> Tensor:
    return table.with_shape((1, ranked(ctx, table, 2, "the table")[1], queries, keys))


def gated_position_bias(ctx: Context, query: Tensor, places: Tensor | None, heads: int) -> Tensor:
    batch, length = require_rank(ctx, places or query, 2)[:2]
    ctx.uncounted()
    return query.with_shape((batch, heads, length, length))


def generate(ctx: Context, ids: Tensor, length: Dim, sequences: Dim | None = None) -> tuple[Tensor, Tensor]:
    """A search that runs a decoder: the tokens, and with beams, a score for each of the `sequences` that it returns."""
    front = require_rank(ctx, ids, 2)[:1] + (() if sequences is None else (sequences,))
    ctx.uncounted()
    return Tensor(INT32, (*front, length)), Tensor(None, None if sequences is None else front)


def attention_block(ctx: Context, query: Tensor, key: Tensor, heads: int, size: int) -> tuple[Tensor, ...]:
    """Attention with all its projections: the result, the keys (transposed) and the values."""
    batch, length = (1, *require_rank(ctx, query, 2, what="the query"))[-3:-1]
    keys = require_rank(ctx, key, 2, what="the key")[1]
    ctx.uncounted()
    shapes = (batch, length, heads * size), (batch, heads, size, keys), (batch, heads, keys, size)
    return tuple(map(query.with_shape, shapes))
