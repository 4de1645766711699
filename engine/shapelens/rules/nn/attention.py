"""Attention and rotary embeddings, whatever the order of their axes."""

from __future__ import annotations

from typing import NamedTuple

from shapelens.ir.values import Shape, Tensor
from shapelens.rules.arguments import Tensors
from shapelens.rules.context import Context
from shapelens.rules.elementwise import count_elements, equal_shapes, stretch_to
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, Truth, all_of, any_of, eq, ge, le, maximum
from shapelens.types import FLOAT16, FLOAT32, INT8, INT64, DType

ROTARY_FLOPS = 3
"""For each element: two products and their sum."""


class Heads(NamedTuple):
    batch: Dim
    number: Dim
    length: Dim
    size: Dim

    def laid_out(self, layout: str) -> Shape:
        sizes = {"B": self.batch, "N": self.number, "S": self.length, "T": self.length, "D": self.size}
        return tuple([self.number * self.size if letter == "H" else sizes[letter] for letter in layout])


def divides(part: Dim, whole: Dim) -> Truth:
    return all_of(ge(part, 1), eq(whole % maximum(part, 1), 0))


def heads_of(ctx: Context, x: Tensor, layout: str, number: Dim, what: str) -> Heads:
    """`layout` names the axes: Batch, Sequence, Number of heads, their Depth or both as Hidden, or packed Tokens."""
    sizes = dict(zip(layout.replace("T", "S"), ranked(ctx, x, len(layout), what), strict=True))
    if "H" in sizes:
        whole = divides(number, sizes["H"])
        ctx.require(whole, "{} has width {}, which does not make {} equal heads", what, sizes["H"], number)
        sizes |= {"N": number, "D": sizes["H"] // maximum(number, 1)}
    return Heads(sizes.get("B", 1), sizes["N"], sizes["S"], sizes["D"])


def attend(ctx: Context, query: Heads, key: Heads, value: Heads) -> Heads:
    """Checks and counts the products of queries with keys and of scores with values. A key may serve several heads."""
    batch = ctx.agree(key.batch, query.batch, "the keys have a batch of {}, but the queries have {}")
    ctx.agree(value.batch, key.batch, "the values have a batch of {}, but the keys have {}")
    ctx.agree(key.size, query.size, "the keys have heads of size {}, but the queries have {}")
    ctx.agree(value.length, key.length, "there are {} values for {} keys")
    shared = divides(key.number, query.number)
    ctx.require(shared, "{} heads of queries cannot share {} heads of keys", query.number, key.number)
    ctx.macs(batch, query.number, query.length, key.length, query.size + value.size)
    ctx.flops(5, batch, query.number, query.length, key.length)
    return Heads(batch, query.number, query.length, value.size)


def after_cache(ctx: Context, new: Heads, past: Tensor | None, what: str) -> Heads:
    """The cached positions and then the new ones."""
    if past is None:
        return new
    length = ranked(ctx, past, 4, what)[2]
    batch, number, _, size = equal_shapes(ctx, past.shape, tuple(new._replace(length=length)), what)
    return Heads(batch, number, length + new.length, size)


def attention(
    ctx: Context,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    heads: int = 0,
    key_heads: int = 0,
) -> tuple[Tensor, ...]:
    """The result, the two grown caches and the scores. The mask may stop short of the last keys."""
    layout = "BSH" if query.rank == 3 else "BNSD"
    keys = after_cache(ctx, heads_of(ctx, key, layout, key_heads, "the key"), past_key, "the cache of keys")
    values = after_cache(ctx, heads_of(ctx, value, layout, key_heads, "the value"), past_value, "the cache of values")
    result = attend(ctx, heads_of(ctx, query, layout, heads, "the query"), keys, values)
    scores = (*result[:3], keys.length)
    if mask is not None and mask.dims:
        stretch_to(ctx, mask.shape[:-1], scores[:-1], "the front of the mask")
        ctx.require(le(mask.shape[-1], keys.length), "the mask covers {} keys of {}", mask.shape[-1], keys.length)
    outputs = ((query, result.laid_out(layout)), (key, keys), (value, values), (query, scores))
    return tuple([like.with_shape(shape) for like, shape in outputs])


def _flash(ctx: Context, query: Tensor, key: Tensor, value: Tensor, heads: int, layout: str) -> Heads:
    """The keys' heads are as many as their width allows."""
    queries = heads_of(ctx, query, layout, heads, "the query")
    ctx.agree(queries.number, heads, "the query has {} heads, but the operator has {}")
    shared = ranked(ctx, key, query.rank, "the key")[-1] // maximum(queries.size, 1)
    keys, values = heads_of(ctx, key, layout, shared, "the key"), heads_of(ctx, value, layout, shared, "the value")
    if "T" not in layout:
        return attend(ctx, queries, keys, values)
    # How the tokens divide into sequences is data.
    ctx.uncounted()
    return queries._replace(size=values.size)


def flash_attention(
    ctx: Context, query: Tensor, key: Tensor, value: Tensor, heads: int, layout: str
) -> tuple[Tensor, ...]:
    """The result, the softmax's maxima or sums in rows of 8, two placeholders, and a number for dropout's state."""
    result = _flash(ctx, query, key, value, heads, layout)
    statistic = Tensor(FLOAT32, result._replace(size=8).laid_out(layout if "T" in layout else "BNSD"))
    placeholders = query.with_shape((1,)), query.with_shape((0,))
    return query.with_shape(result.laid_out(layout)), statistic, *placeholders, Tensor(INT64, ())


def inference_attention(
    ctx: Context,
    query: Tensor,
    keys: Tensors,
    values: Tensors,
    heads: int,
    layout: str,
    block_table: Tensor | None = None,
    result_scale: Tensor | None = None,
    gives_sums: bool = False,
) -> tuple[Tensor, Tensor]:
    """Keys and values may be in pages, or one tensor for each sequence. `BNSD_BSND` names two layouts, in and out."""
    taken, _, given = layout.partition("_")
    ctx.require(bool(keys and values), "it has no keys or no values")
    if block_table is None and len(keys) == 1:
        result = _flash(ctx, query, keys[0], values[0], heads, taken)
    else:
        ctx.uncounted()
        result = heads_of(ctx, query, taken, heads, "the query")
    dtype = INT8 if result_scale is not None else FLOAT16 if query.dtype is INT8 else query.dtype
    sums = result._replace(size=1).laid_out("TND" if "T" in taken else "BNSD") if gives_sums else (1,)
    return Tensor(dtype, result.laid_out(given or taken)), Tensor(FLOAT32, sums)


def paged_attention(ctx: Context, query: Tensor, heads: int = 0, value_size: int = 0) -> Tensor:
    """How much of the cache it reads is data. A `value_size` narrows each head."""
    ctx.uncounted()
    if not value_size:
        return query.like()
    return query.with_size(query.rank - 1, value_size if query.shape[-2:-1] == (heads,) else heads * value_size)


def latent_attention(ctx: Context, query: Tensor) -> tuple[Tensor, Tensor]:
    """The second result is a placeholder."""
    return paged_attention(ctx, query), query.with_shape((0,))


def rotate(ctx: Context, x: Tensor, cosines: Tensor | None = None) -> Tensor:
    """A rotary embedding, with angles that broadcast to `x`."""
    if cosines is not None:
        stretch_to(ctx, cosines.shape, x.shape, "the table of cosines")
    count_elements(ctx, x, ROTARY_FLOPS)
    return x.like()


def rotate_at(
    ctx: Context, x: Tensor, cosines: Tensor, sines: Tensor, positions: Tensor | None, heads: int = 0, rotated: int = 0
) -> Tensor:
    """A rotary embedding whose angles are rows of a table, or are given for each token.

    It turns the first `rotated` elements of each head, or all of them.
    """
    require_rank(ctx, x, 3, 4)
    tokens, width = (x.shape[0], x.shape[-2]), require_rank(ctx, cosines, 2, what="the table of cosines")[-1]
    equal_shapes(ctx, sines.shape, cosines.shape, "the table of sines")
    layout = "BNSD" if x.rank == 4 else "BSH"
    size = heads_of(ctx, x, layout, heads or x.shape[-1] // maximum(2 * width, 1), "the input").size
    fits = any_of(eq(width, size // 2), rotated > 0 and eq(width, rotated // 2))
    ctx.require(fits, "the table of cosines has {} columns, for heads of size {}", width, size)
    if positions is None:
        equal_shapes(ctx, cosines.shape[:2], tokens, "the front of the table of cosines")
    else:
        rows = ranked(ctx, cosines, 2, "the table of cosines")[0]
        message = "the positions need {} rows, but the table of cosines has {}"
        ctx.require(le(tokens[1], rows), message, tokens[1], rows)
        if positions.rank < 2:
            ctx.agree(positions.size, 1, "there are {} first positions, but must be {}")
        else:
            equal_shapes(ctx, positions.shape[-2:], tokens, "the tensor of positions")
            if positions.extremes is not None:
                ctx.require(le(positions.extremes[1] + 1, rows), message, positions.extremes[1] + 1, rows)
    return rotate(ctx, x)


def rotate_both(ctx: Context, query: Tensor, key: Tensor) -> tuple[Tensor, Tensor]:
    return rotate(ctx, query), rotate(ctx, key)


def rotary_tables(ctx: Context, positions: Tensor, frequencies: Tensor, dtype: DType) -> tuple[Tensor, Tensor]:
    table = Tensor(dtype, (ranked(ctx, positions, 1)[0], 2 * ranked(ctx, frequencies, 2, "the frequencies")[1]))
    ctx.flops(2, *table.shape)
    return table, table
