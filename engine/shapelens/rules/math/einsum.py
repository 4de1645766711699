"""Products written in Einstein's notation."""

from __future__ import annotations

from collections import Counter

from shapelens.ir.values import Shape, Tensor
from shapelens.rules.arguments import Tensors
from shapelens.rules.context import Context
from shapelens.rules.elementwise import broadcast_shapes, same_dtype
from shapelens.symbolic import Dim, broadcast, broadcastable

ELLIPSIS = "."


def einsum(ctx: Context, operands: Tensors, equation: str, scalar: Shape = ()) -> Tensor:
    """Sizes with one letter broadcast between operands, and must be equal within one. `scalar` is a total's shape."""
    dtype = same_dtype(ctx, *operands)
    left, arrow, result = "".join(equation.split()).replace("...", ELLIPSIS).partition("->")
    terms = left.split(",")
    ctx.require(len(terms) == len(operands), "{} has {} terms for {} operands", equation, len(terms), len(operands))
    sizes: dict[str, Dim] = {}
    batch: Shape = ()
    for term, operand in zip(terms, operands, strict=True):
        own, skipped = _sizes_of(ctx, term, operand.shape)
        batch = broadcast_shapes(ctx, batch, skipped)
        for letter, size in own.items():
            known = sizes.get(letter, size)
            ctx.require(broadcastable(known, size), "index {} has the sizes {} and {}", letter, known, size)
            sizes[letter] = broadcast(known, size)
    if not arrow:
        uses = Counter(left)
        result = ELLIPSIS + "".join(sorted(letter for letter in sizes if uses[letter] == 1))
    shape: list[Dim] = []
    for letter in result:
        ctx.require(letter == ELLIPSIS or letter in sizes, "index {} of the result is in no operand", letter)
        shape += batch if letter == ELLIPSIS else (sizes[letter],)
    _count(ctx, terms, result, sizes, batch)
    return Tensor(dtype, tuple(shape) or scalar)


def _sizes_of(ctx: Context, term: str, shape: Shape) -> tuple[dict[str, Dim], Shape]:
    """The size of each letter, and the sizes under the ellipsis."""
    head, dots, tail = term.partition(ELLIPSIS)
    named = len(head) + len(tail)
    fits = (named <= len(shape) if dots else named == len(shape)) and ELLIPSIS not in tail
    ctx.require(fits, "the term {} does not fit shape {}", term.replace(ELLIPSIS, "..."), shape)
    end = len(shape) - len(tail)
    sizes: dict[str, Dim] = {}
    for letter, size in zip(head + tail, shape[: len(head)] + shape[end:], strict=True):
        sizes[letter] = ctx.agree(sizes.get(letter, size), size, "the sizes {} and {} share the index {}", letter)
    return sizes, shape[len(head) : end]


def _count(ctx: Context, terms: list[str], result: str, sizes: dict[str, Dim], batch: Shape) -> None:
    """Operands are contracted in pairs from the left, and an index is summed as soon as nothing later needs it."""

    def extent(letters: set[str]) -> list[Dim]:
        return [*(batch if ELLIPSIS in letters else ()), *(size for name, size in sizes.items() if name in letters)]

    live = set(terms[0])
    if len(terms) == 1 and not live <= set(result):
        ctx.flops(*extent(live))
    for index, term in enumerate(terms[1:], start=2):
        joined = live | set(term)
        live = joined & set(result).union(*terms[index:])
        (ctx.flops if live == joined else ctx.macs)(*extent(joined))
