"""Recurrent layers and their gradients."""

from __future__ import annotations

from shapelens.ir.values import Shape, Tensor, Value
from shapelens.rules.arguments import Values, as_tensor
from shapelens.rules.context import Context
from shapelens.rules.elementwise import equal_shapes
from shapelens.rules.ranks import ranked
from shapelens.symbolic import Dim, minimum
from shapelens.types import FLOAT16

_WIDTH = "the input has width {}, but the layer takes {}"


def _check_state(ctx: Context, state: Value, shape: Shape) -> None:
    if isinstance(state, Tensor) and state.dims is not None:
        equal_shapes(ctx, state.dims, shape, "the initial state")


def recur(
    ctx: Context,
    x: Tensor,
    weight: Tensor,
    states: Values,
    gates: int,
    lengths: Tensor | None = None,
    batch_first: bool = False,
    gates_last: bool = False,
) -> tuple[Tensor, ...]:
    """Every step's result and the last states. `weight` is `[directions, gates * hidden, width]`."""
    steps, batch, width = ranked(ctx, x, 3)
    directions, rows, taken = ranked(ctx, weight, 3, "the weight")
    if batch_first:
        steps, batch = batch, steps
    if gates_last:
        rows, taken = taken, rows
    ctx.agree(width, taken, _WIDTH)
    if lengths is not None:
        equal_shapes(ctx, lengths.shape, (batch,), "the tensor of lengths")
    hidden = rows // gates
    state = (batch, directions, hidden) if batch_first else (directions, batch, hidden)
    for given in states:
        _check_state(ctx, given, state)
    ctx.macs(steps, batch, directions, rows, taken + hidden)
    result = (batch, steps, directions, hidden) if batch_first else (steps, *state)
    return x.with_shape(result), x.with_shape(state), x.with_shape(state)


def recur_packed(
    ctx: Context,
    x: Tensor,
    states: Values,
    gates: int,
    width: Dim,
    hidden: int,
    layers: Dim,
    bidirectional: bool,
    projected: int = 0,
) -> tuple[Tensor, ...]:
    """Layers with all their weights in one tensor: the result, the two states, a workspace and a placeholder."""
    steps, batch, given = ranked(ctx, x, 3)
    ctx.agree(given, width, _WIDTH)
    directions, narrow = 1 + bidirectional, projected or hidden
    shapes = [(layers * directions, batch, size) for size in (narrow, hidden)]
    for state, shape in zip(states, shapes, strict=False):
        _check_state(ctx, state, shape)
    taken = width + (layers - 1) * directions * narrow
    ctx.macs(steps, batch, directions, hidden, gates * (taken + layers * narrow) + layers * projected)
    workspace = (ctx.data_size(), 1)
    return tuple(map(x.with_shape, ((steps, batch, directions * narrow), *shapes, workspace, (1, 1))))


def recur_either(ctx: Context, x: Tensor, operands: Values, hidden: int, bidirectional: bool) -> tuple[Tensor, ...]:
    """An LSTM that is given two weights, a bias and its states, or else its states and one packed weight."""
    ctx.require(bool(operands), "it has neither weights nor states")
    if len(operands) > 3:
        return recur(ctx, x, as_tensor(ctx, operands[0]), operands[3:5], 4)
    layers = ranked(ctx, as_tensor(ctx, operands[0]), 3, "the initial state")[0] // (1 + bidirectional)
    return recur_packed(ctx, x, operands[:2], 4, ranked(ctx, x, 3)[2], hidden, layers, bidirectional)


def recur_with_gates(
    ctx: Context, x: Tensor, weight: Tensor, gates: int, like: Tensor, projected: int = 0
) -> tuple[Tensor, ...]:
    """Every step's result, then a gate in the dtype of `like` and one in float16. `weight` ends in `gates * hidden`."""
    steps, batch, width = ranked(ctx, x, 3)
    hidden = ranked(ctx, weight, 2, "the weight")[1] // gates
    ctx.macs(steps, batch, gates * hidden, width + hidden)
    gate = like.with_shape((steps, batch, hidden))
    return gate.with_size(2, minimum(hidden, projected)) if projected else gate, gate, gate.like(FLOAT16)


def packed_weight_gradient(
    ctx: Context, x: Tensor, gates: int, width: int, hidden: int, layers: int, bidirectional: bool, biased: bool
) -> Tensor:
    directions = 1 + bidirectional
    taken = width + (layers - 1) * directions * hidden
    ctx.uncounted()
    return x.with_shape((directions * gates * hidden * (taken + layers * (hidden + 2 * biased)), 1, 1))


def input_gradients(ctx: Context, result: Tensor, state: Tensor, width: int) -> tuple[Tensor, ...]:
    """For the input and the two initial states."""
    ctx.uncounted()
    return result.with_shape((*ranked(ctx, result, 3)[:2], width)), state.like(), state.like()


def gated_gradients(ctx: Context, x: Tensor, weight: Tensor, hidden_weight: Tensor) -> tuple[Tensor, ...]:
    """For the two weights, a bias, the input and an initial state."""
    hidden, rows = ranked(ctx, hidden_weight, 2, "the weight")
    ctx.uncounted()
    state = x.with_shape((ranked(ctx, x, 3)[1], hidden))
    return weight.like(), hidden_weight.like(), x.with_shape((rows,)), x.like(), state


def decay_gradients(ctx: Context, key: Tensor) -> tuple[Tensor, ...]:
    """For the two rates of decay, in each sequence, then for the keys and the values."""
    batch, _, width = ranked(ctx, key, 3, "the key")
    ctx.uncounted()
    return key.with_shape((batch, width)), key.with_shape((batch, width)), key.like(), key.like()
