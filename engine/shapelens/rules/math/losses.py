"""Losses. `reduced` is true where the losses are summed or averaged to one number."""

from __future__ import annotations

from shapelens import types
from shapelens.ir.values import Shape, Tensor
from shapelens.rules.arguments import Tensors
from shapelens.rules.context import Context
from shapelens.rules.elementwise import broadcast_shapes, count_elements, equal_operands, equal_shapes, stretch_to
from shapelens.rules.math.activations import SOFTMAX_FLOPS
from shapelens.rules.math.arithmetic import broadcast_tensors
from shapelens.rules.math.promotion import Typing, first
from shapelens.rules.ranks import ranked
from shapelens.types import DType


def _result(x: Tensor, shape: Shape | None, reduced: bool) -> Tensor:
    return x.with_shape(() if reduced else shape)


def pointwise(
    ctx: Context,
    x: Tensor,
    target: Tensor,
    reduced: bool = False,
    weight: Tensor | None = None,
    positive_weight: Tensor | None = None,
    total: Shape = (),
    typing: Typing = first,
) -> Tensor:
    """One loss for each element and its target. `total` is the shape of their sum."""
    losses = equal_operands(ctx, (x, target))
    for each in (weight, positive_weight):
        if each is not None:
            stretch_to(ctx, each.shape, losses.shape, "a weight")
    return Tensor(typing(ctx, (x, target)), total if reduced else losses.dims)


def pointwise_broadcast(ctx: Context, x: Tensor, target: Tensor, reduced: bool, typing: Typing = first) -> Tensor:
    losses = broadcast_tensors(ctx, (x, target), typing(ctx, (x, target)))
    count_elements(ctx, losses)
    return _result(losses, losses.dims, reduced)


def negative_log_likelihood(
    ctx: Context,
    scores: Tensor,
    labels: Tensor,
    weight: Tensor | None = None,
    reduced: bool = False,
    dtype: DType | None = None,
) -> tuple[Tensor, Tensor]:
    """Scores are `[batch, classes, ...]` or `[classes]`, and labels the same without the classes.

    Gives the loss and the total weight, which is in `dtype`.
    """
    ctx.require(scores.rank >= 1, "the scores have no axis for the classes")
    axis = min(1, scores.rank - 1)
    shape = equal_shapes(ctx, labels.shape, scores.shape[:axis] + scores.shape[axis + 1 :], "the label tensor")
    if weight is not None:
        equal_shapes(ctx, weight.shape, (scores.shape[axis],), "the weight")
    ctx.flops(*shape)
    return _result(scores, shape, reduced), Tensor(dtype or scores.dtype, ())


def cross_entropy(
    ctx: Context, scores: Tensor, labels: Tensor, weight: Tensor | None = None, reduced: bool = False
) -> tuple[Tensor, Tensor]:
    """Gives the loss, and the log probabilities or their gradient."""
    count_elements(ctx, scores, SOFTMAX_FLOPS)
    return negative_log_likelihood(ctx, scores, labels, weight, reduced)[0], scores.like()


def cross_entropy_with_z(
    ctx: Context, scores: Tensor, labels: Tensor, weight: Tensor | None, reduced: bool, gives_z: bool = False
) -> tuple[Tensor, ...]:
    """Also gives a penalty on the scores' log-sum-exp, and that sum."""
    loss, logarithms = cross_entropy(ctx, scores, labels, weight, reduced)
    penalty = scores.with_shape(labels.shape if gives_z else (0,))
    return loss.with_shape(loss.shape or (1,)), logarithms, penalty, penalty


def mean_cross_entropy(
    ctx: Context, scores: Tensor, labels: Tensor, gives_gradient: bool = False, shape: Shape = ()
) -> Tensor:
    ranked(ctx, scores, 2, "the scores")
    gradient = cross_entropy(ctx, scores, labels)[1]
    return gradient if gives_gradient else scores.with_shape(shape)


def dense_cross_entropy(ctx: Context, scores: Tensor, labels: Tensor, column: bool = False) -> tuple[Tensor, Tensor]:
    """Labels are probabilities. Gives each row's loss, and the gradient."""
    ranked(ctx, scores, 2, "the scores")
    shape = equal_shapes(ctx, labels.shape, scores.shape, "the label tensor")
    ctx.flops(SOFTMAX_FLOPS + 1, *shape)
    return scores.with_shape((shape[0], 1) if column else shape[:1]), scores.with_shape(shape)


def multilabel_margin(ctx: Context, scores: Tensor, labels: Tensor, reduced: bool) -> tuple[Tensor, Tensor]:
    shape = equal_shapes(ctx, labels.shape, scores.shape, "the label tensor")
    ctx.uncounted()
    return _result(scores, shape[:-1], reduced), Tensor(types.INT32, shape)


def by_distance(ctx: Context, operands: Tensors, reduced: bool) -> Tensor:
    """Compares vectors that lie along axis 1."""
    ctx.require(bool(operands), "it has no inputs")
    shape = broadcast_shapes(ctx, *[x.shape for x in operands])
    ctx.macs(len(operands) - 1, *shape)
    axis = min(1, len(shape) - 1)
    return _result(operands[0], shape[:axis] + shape[axis + 1 :], reduced)
