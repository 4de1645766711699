"""Updates of weights."""

from __future__ import annotations

from shapelens.ir.values import Tensor
from shapelens.rules.arguments import Tensors
from shapelens.rules.context import Context
from shapelens.rules.elementwise import count_elements, equal_shapes
from shapelens.rules.ranks import ranked
from shapelens.types import DType


def assign(ctx: Context, variable: Tensor, value: Tensor, flops: int = 0) -> Tensor:
    """A single number fits whether it has rank 0 or 1."""
    if variable.dims is not None and value.dims is not None:
        if {variable.rank, value.rank} == {0, 1}:
            ctx.agree(value.size, variable.size, "the new value has {} elements, but the variable has {}")
        else:
            equal_shapes(ctx, value.dims, variable.dims, "the new value")
    if flops:
        count_elements(ctx, variable, flops)
    return variable.like()


def update(
    ctx: Context, states: Tensors, gradient: Tensor, indices: Tensor | None = None, results: int | None = None
) -> Tensor | tuple[Tensor, ...]:
    """`states` are a weight and what the optimiser keeps for it. With `indices`, the gradient is for those rows.

    Gives the first `results` of the states, or else all.
    """
    shape = states[0].shape
    for state in states[1:]:
        equal_shapes(ctx, state.shape, shape, "a state of the optimiser")
    if indices is not None:
        shape = ranked(ctx, indices, 1, "the indices") + shape[1:]
    if gradient.dims is not None:
        equal_shapes(ctx, gradient.dims, shape, "the gradient")
    ctx.flops(len(states), *shape)
    updated = tuple([state.like() for state in states[:results]])
    return updated[0] if len(updated) == 1 else updated


def overflow_flags(ctx: Context, dtype: DType) -> Tensor:
    """The device's status register, which loss scaling reads."""
    return Tensor(dtype, (8,))


def update_many(ctx: Context, operands: Tensors, states: int) -> tuple[Tensor, ...]:
    """The operands are all the weights, all their gradients, and then each further kind of state."""
    count, left = divmod(len(operands), states + 1)
    ctx.require(not left, "{} operands do not make groups of {}", len(operands), states + 1)
    for weight in operands[:count]:
        count_elements(ctx, weight, states)
    return tuple([x.like() for x in operands[:count] + operands[2 * count :]])
