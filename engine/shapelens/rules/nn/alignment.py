"""Losses, decoders and distances that align two sequences."""

from __future__ import annotations

from shapelens.ir.values import Tensor
from shapelens.rules.arguments import Dims
from shapelens.rules.context import Context
from shapelens.rules.elementwise import equal_shapes
from shapelens.rules.ranks import ranked
from shapelens.symbolic import maximum
from shapelens.types import FLOAT32, INT64


def ctc_loss(ctx: Context, scores: Tensor, batch_axis: int = 1, rank: int = 3) -> tuple[Tensor, Tensor]:
    """A loss for each sequence, and the gradient."""
    ctx.uncounted()
    return scores.with_shape((ranked(ctx, scores, rank)[batch_axis],)), scores.like()


def ctc_loss_padded(ctx: Context, scores: Tensor, targets: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """A loss for each sequence, and the table of its alignments."""
    steps, batch, _ = ranked(ctx, scores, 3)
    rows, labels = ranked(ctx, targets, 2, "the tensor of targets")
    batch = ctx.agree(rows, batch, "there are {} targets for a batch of {}")
    ctx.agree(lengths.size, batch, "there are {} lengths for a batch of {}")
    ctx.uncounted()
    return scores.with_shape((batch,)), scores.with_shape((batch, steps, 2 * labels + 1))


def ctc_decode(ctx: Context, scores: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
    """The labels as a sparse tensor, and each sequence's score."""
    steps, batch, _ = ranked(ctx, scores, 3)
    equal_shapes(ctx, lengths.shape, (batch,), "the tensor of lengths")
    count = ctx.data_size(at_most=steps * batch)
    ctx.flops(*scores.shape)
    return Tensor(INT64, (count, 2)), Tensor(INT64, (count,)), Tensor(INT64, (2,)), scores.with_shape((batch, 1))


def edit_distance(ctx: Context, guess_shape: Dims, truth_shape: Dims) -> Tensor:
    ctx.agree(len(guess_shape), len(truth_shape), "the guesses have rank {}, but the truth has rank {}")
    ctx.uncounted()
    return Tensor(FLOAT32, tuple(map(maximum, guess_shape[:-1], truth_shape[:-1])))
