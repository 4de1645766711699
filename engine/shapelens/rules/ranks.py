"""How many axes a rule needs its operand to have."""

from __future__ import annotations

from shapelens.ir.values import Shape, Tensor
from shapelens.rules.context import Context


def require_rank(ctx: Context, x: Tensor, least: int, most: int | None = None, what: str = "the input") -> Shape:
    """The shape of a tensor whose rank must be in a range."""
    if least == most:
        ctx.require(x.rank == least, "{} has rank {}, but must have rank {}", what, x.rank, least)
    ctx.require(x.rank >= least, "{} has rank {}, but needs at least {}", what, x.rank, least)
    ctx.require(most is None or x.rank <= most, "{} has rank {}, but may have at most {}", what, x.rank, most)
    return x.shape


def ranked(ctx: Context, x: Tensor, rank: int, what: str = "the input") -> Shape:
    """The shape of `x`, which must have this rank. So a rank that was lost is known again from here on."""
    if x.dims is None:
        return tuple([ctx.data_size() for _ in range(rank)])
    return require_rank(ctx, x, rank, rank, what)
