"""Mixtures of experts: choosing them, sending tokens there and back, and their products."""

from __future__ import annotations

from shapelens.ir.values import Items, Tensor, Value
from shapelens.rules.arguments import Tensors, Values
from shapelens.rules.context import Context
from shapelens.rules.nn.sorting import top_k
from shapelens.rules.ranks import ranked, require_rank
from shapelens.symbolic import Dim, any_of, eq, minimum, product
from shapelens.types import FLOAT16, FLOAT32, INT4, INT8, INT32, DType

_WIDTH = "the input has width {}, but the weight takes {}"


def mix_experts(ctx: Context, x: Tensor, scores: Tensor, weights: Values, chosen: int = 1, bits: int = 0) -> Tensor:
    """Each token passes through `chosen` experts. Weights are `[experts, ...]`, with `bits` a value if in bytes."""
    tokens = product(require_rank(ctx, x, 2)[:-1])
    ctx.agree(product(scores.shape[:-1]), tokens, "the router scores {} tokens, but the input has {}")
    if isinstance(weights[0], Tensor):
        ctx.agree(scores.shape[-1], weights[0].shape[0], "the router scores {} experts, but there are {}")
        if not bits:
            # Older files have the weight the other way round.
            sides = weights[0].shape[1:]
            ctx.require(any_of(*(eq(x.shape[-1], side) for side in sides)), _WIDTH, x.shape[-1], sides[-1])
    for weight in weights:
        if isinstance(weight, Tensor):
            ctx.macs(tokens, chosen, *weight.shape[1:], 8 // bits if 0 < bits < 8 else 1)
    return x.like()


def feed_forward(ctx: Context, x: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """Two products, with one weight each or one for each expert."""
    ctx.agree(require_rank(ctx, x, 2)[-1], require_rank(ctx, first, 2, what="the weight")[-2], _WIDTH)
    for weight in (first, second):
        ctx.macs(*x.shape[:-1], *weight.shape[-2:])
    return x.like(FLOAT16 if x.dtype is INT8 else None)


def multiply_groups(
    ctx: Context,
    inputs: Tensors,
    weights: Tensors,
    groups: Tensor | None,
    along: int,
    dtype: DType | None = None,
) -> Value:
    """Each input times its weight. One input may be cut into `groups`: by rows if `along` is 0, by columns if 2."""
    ctx.require(len(inputs) in (1, len(weights)), "there are {} inputs for {} weights", len(inputs), len(weights))
    results = []
    for x, weight in zip(inputs, weights, strict=False):
        taken, columns = require_rank(ctx, weight, 2, what="the weight")[-2:]
        ctx.agree(require_rank(ctx, x, 2)[-1], taken, _WIDTH)
        ctx.macs(*x.shape, columns)
        front = (groups.size,) if along == 2 and groups is not None else ()
        # What a quantised product gives depends on its scales, and packed weights hide their width.
        known = dtype or (None if x.dtype is INT8 else x.dtype)
        results.append(Tensor(known, None if weight.dtype is INT4 else (*front, *x.shape[:-1], columns)))
    return Items(tuple(results))


def multiply_chosen(ctx: Context, x: Tensor, weights: Tensor, choices: Tensor, transposed: bool = False) -> Tensor:
    """Each row times each of the weights that are chosen for it."""
    rows, width = ranked(ctx, x, 2)
    taken, columns = ranked(ctx, weights, 3, "the weight")[1:][:: -1 if transposed else 1]
    chosen_rows, chosen = ranked(ctx, choices, 2, "the tensor of choices")
    rows = ctx.agree(chosen_rows, rows, "there are choices for {} rows of {}")
    ctx.macs(rows, chosen, ctx.agree(width, taken, _WIDTH), columns)
    return x.with_shape((rows, chosen, columns))


def choose_experts(ctx: Context, scores: Tensor, k: Dim, dtype: DType | None = None) -> tuple[Tensor, ...]:
    """The best scores, their experts and their rows."""
    best, experts = top_k(ctx, scores, k, least=1, index_dtype=INT32)
    return best.like(dtype), experts, experts


def count_tokens(ctx: Context, x: Tensor, experts: Dim) -> Tensor:
    return Tensor(INT32, (experts,))


def assign_slots(ctx: Context, choices: Tensor, capacity: Dim, experts: Dim) -> tuple[Tensor, Tensor]:
    """The token in each expert's slots, and the slot of each choice."""
    return choices.with_shape((ranked(ctx, choices, 3)[0], experts, capacity)), choices.like()


def send_tokens(ctx: Context, x: Tensor, choices: Tensor, most_tokens: Dim) -> tuple[Tensor, ...]:
    """The tokens in their experts' order, then the row and the expert of each."""
    rows, width = ranked(ctx, x, 2)
    chosen = ranked(ctx, choices, 2, "the tensor of choices")[1]
    order = Tensor(INT32, (rows * chosen,))
    return x.with_shape((minimum(rows, most_tokens) * chosen, width)), order, order


def send_choices(
    ctx: Context,
    x: Tensor,
    choices: Tensor,
    most: int | None,
    capacity: Dim = 0,
    experts: Dim = 0,
    padded: bool = False,
    dtype: DType | None = None,
) -> tuple[Tensor, ...]:
    """A token for each choice, at `most` so many, or if `padded` for each slot; then the order, counts and scales."""
    ctx.agree(require_rank(ctx, choices, 1)[0], ranked(ctx, x, 2)[0], "there are choices for {} rows of {}")
    count = minimum(choices.size, most) if most and most > 0 else choices.size
    front = (experts, capacity) if padded else (count,)
    sent = Tensor(dtype or x.dtype, (*front, x.shape[1]))
    counts = Tensor(INT32, (experts,))
    return sent, Tensor(INT32, (choices.size,)), counts, counts, Tensor(FLOAT32, (product(front),))


def return_tokens(ctx: Context, x: Tensor, order: Tensor, weights: Tensor | None, chosen: int = 1) -> Tensor:
    """The weighted sum of each token's results."""
    tokens = order.size // chosen if weights is None else ranked(ctx, weights, 2, "the tensor of weights")[0]
    ctx.macs(*x.shape)
    return x.with_shape((tokens, require_rank(ctx, x, 2)[-1]))
