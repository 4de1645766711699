"""Layers that mix tokens through a state of fixed size, in place of a growing cache."""

from __future__ import annotations

from shapelens.ir.values import Shape, Tensor
from shapelens.rules.context import Context
from shapelens.rules.elementwise import equal_shapes
from shapelens.rules.nn.attention import divides, heads_of
from shapelens.rules.ranks import require_rank
from shapelens.symbolic import maximum


def causal_convolution(
    ctx: Context,
    x: Tensor,
    weight: Tensor,
    past: Tensor | None,
    dilation: int = 1,
    custom: bool = False,
    width: int = 0,
) -> tuple[Tensor, Tensor]:
    """A depthwise convolution over time, and the last samples, which the next call needs.

    A `custom` form lays its operands out otherwise, and may read only `width` of the last axis.
    """
    taken, _, *kernel = require_rank(ctx, weight, 3, what="the weight")
    result = x.with_size(x.rank - 1, width) if width else x.like()
    ctx.macs(*result.shape, *kernel)
    if custom or width or len(kernel) > 1:
        return result, x.with_shape(None) if past is None else past.like()
    batch, channels, *_ = require_rank(ctx, x, 3)
    ctx.agree(channels, taken, "the input has {} channels, but the weight takes {}")
    state = (batch, taken, (kernel[0] - 1) * dilation)
    return result, x.with_shape(state if past is None else equal_shapes(ctx, past.shape, state, "the state"))


def linear_attention(
    ctx: Context,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    past: Tensor | None,
    heads: int,
    key_heads: int,
    value_heads: int = 0,
) -> tuple[Tensor, ...]:
    """The result, the state after the last token, and the state after each."""
    queries = heads_of(ctx, query, "BSH", heads, "the query")
    values = heads_of(ctx, value, "BSH", value_heads or key_heads, "the value")
    for what, other in (("the front of the key", key), ("the front of the value", value)):
        equal_shapes(ctx, other.shape[:2], query.shape[:2], what)
    shared = divides(queries.size, key.shape[-1])
    ctx.require(shared, "the key has width {}, for heads of size {}", key.shape[-1], queries.size)
    state: Shape = (queries.batch, values.number, queries.size, values.size)
    if past is not None and past.rank == 4:
        state = equal_shapes(ctx, past.shape, state, "the state")
    result = values._replace(number=maximum(heads, values.number))
    ctx.macs(queries.batch, queries.length, result.number + values.number, queries.size, values.size)
    like = past or query
    return (
        query.with_shape(result.laid_out("BSH")),
        like.like() if past else like.with_shape(state),
        like.with_shape((state[0], queries.length, *state[1:])),
    )


def delta_attention(ctx: Context, query: Tensor, value: Tensor | None, past: Tensor | None) -> tuple[Tensor, Tensor]:
    """Linear attention over `[..., heads, size]`. Without `value`, the query holds the keys and the values too."""
    ctx.uncounted()
    state = Tensor(None, None) if past is None else past.like()
    if value is None:
        return query.with_shape(None), state
    *front, heads, size = require_rank(ctx, value, 3, what="the value")
    return query.with_shape((*front, maximum(heads, require_rank(ctx, query, 3, what="the query")[-2]), size)), state
