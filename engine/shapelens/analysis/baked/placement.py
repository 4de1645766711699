"""Where the freed sizes could lie in a list of sizes."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from shapelens.analysis.baked.runs import Runs
from shapelens.analysis.baked.sizes import Freed
from shapelens.ir.graph import Node
from shapelens.ir.traversal import substitute_in
from shapelens.ir.values import Tensor, Undecided, Value
from shapelens.rules.arguments import Values, elements_in
from shapelens.rules.layout.reshaping import flatten, reshape, to_matrix
from shapelens.symbolic import Dim, Expr, product, substitute, symbols_of

MAX_OPTIONS = 32

Merged: TypeAlias = Mapping[Dim, tuple[tuple[int, Dim], ...]]
"""For a size that a reshape merged, its freed factors, each after the product of what lies before it in the axis."""


class Option(NamedTuple):
    sizes: tuple[Dim, ...] | None
    """What the node's list of sizes becomes; None to leave it."""
    merged: Merged


KEEP = Option(None, {})


class _Factor(NamedTuple):
    """A freed size in row-major order: the products of the old sizes before it, and up to and including it."""

    size: Dim
    start: int
    end: int


def is_reshape(runs: Runs, node: Node) -> bool:
    return runs.table.rule_of(node.op) is reshape and len(node.inputs) > 1


def reshape_options(runs: Runs, freed: Freed, node: Node, operands: Values, merged: Merged) -> list[Option]:
    """A reshape keeps the order of elements, which says where a freed size lands. Unknown shapes leave no option."""
    x, target = operands[:2]
    if not (baked := freed.absent_from(target)).old:
        return [Option(None, merged_by(runs, freed, node, operands, merged))]
    freed = baked
    if not isinstance(x, Tensor) or x.dims is None:
        return []
    factors = _factors(freed, x.dims, merged)
    if not factors:
        return [KEEP]
    (before,) = runs(node, (substitute_in(x, freed.old), *operands[1:])).results
    (as_it_is,) = runs(node, operands).results
    if not isinstance(before, Tensor) or before.dims is None:
        return []

    def option(sizes: tuple[Dim, ...]) -> Option:
        stays = isinstance(as_it_is, Tensor) and as_it_is.dims and all(map(freed.agree, as_it_is.dims, sizes))
        return Option(None if stays else sizes, _merged_in(freed, sizes, factors))

    if freed.old_shape(x) == before.dims:
        # It changed nothing, so each size stays on its axis, even among several that were 1.
        return [option(x.dims)]
    starts = _starts(freed, before.dims)
    options = []
    for axes in itertools.islice(itertools.product(*(_axes_for(freed, each, starts) for each in factors)), MAX_OPTIONS):
        sizes = list(before.dims)
        for axis in set(axes):
            grown = product(each.size for each, chosen in zip(factors, axes, strict=True) if chosen == axis)
            was = substitute(grown, freed.old)
            sizes[axis] = grown if sizes[axis] == was else sizes[axis] * grown // was
        options.append(option(tuple(sizes)))
    return options


def size_options(freed: Freed, x: Value, listed: Value, merged: Merged, *, repeats: bool) -> list[Option]:
    """For an operator that lists its result's sizes: an entry equal to an old size may have been that size.

    With `repeats`, the entries multiply the operand's sizes.
    """
    try:
        entries = elements_in(listed)
    except Undecided:
        return [KEEP]
    sizes = [entry for entry in entries if isinstance(entry, int | Expr)]
    if len(sizes) < len(entries):
        return [KEEP]
    dims = x.dims or () if isinstance(x, Tensor) else ()
    aligned = ([1] * len(sizes) + list(dims))[-len(sizes) :] if sizes else []
    choices = []
    for size, own in zip(sizes, aligned, strict=True):
        # An axis that is broadcast may have been any size; but beside a batch of 1, a second 1 is just a 1.
        is_open = own == 1 and not (size == 1 and any(map(freed.moves, dims)))
        candidates: list[Dim] = [*freed.old, *merged] if is_open else []
        if repeats and not is_open:
            candidates = [each for each, was in freed.old.items() if was > 1]
        if freed.moves(own):
            # An upsampling lists a multiple of its input's size.
            was = freed.at(own) or 1
            candidates = [own * (size // was) if was > 1 and isinstance(size, int) and size > was else own]
        choices.append([size, *(each for each in candidates if freed.at(each) == size)])
    changed = itertools.islice(itertools.product(*choices), 1, MAX_OPTIONS)
    return [KEEP, *(Option(each, {}) for each in changed if _each_once(freed, each))]


def merged_by(runs: Runs, freed: Freed, node: Node, operands: Values, merged: Merged) -> Merged:
    """What an operator that joins axes does to the freed ones, where it needs no rewrite."""
    if runs.table.rule_of(node.op) not in (flatten, to_matrix, reshape) or not operands:
        return {}
    x, (y,) = operands[0], runs(node, operands).results
    if not isinstance(x, Tensor) or not isinstance(y, Tensor) or x.dims is None or y.dims is None:
        return {}
    return _merged_in(freed, y.dims, _factors(freed, x.dims, merged))


def _merged_in(freed: Freed, dims: tuple[Dim, ...], factors: list[_Factor]) -> Merged:
    merged = {}
    for size, (start, end) in zip(dims, itertools.pairwise(_starts(freed, dims)), strict=True):
        inside = [f for f in factors if start <= f.start <= f.end <= end and symbols_of(f.size) <= symbols_of(size)]
        if inside and size != inside[0].size:
            merged[size] = tuple((each.start // start, each.size) for each in inside)
    return merged


def _starts(freed: Freed, dims: tuple[Dim, ...]) -> list[int]:
    return list(itertools.accumulate((freed.at(size) or 1 for size in dims), operator.mul, initial=1))


def _each_once(freed: Freed, sizes: tuple[Dim, ...]) -> bool:
    """Any 1 could be a batch of 1, but only one of them."""
    return all(sizes.count(each) < 2 for each, was in freed.old.items() if was == 1)


def _factors(freed: Freed, dims: tuple[Dim, ...], merged: Merged) -> list[_Factor]:
    factors, start = [], 1
    for size in dims:
        for before, part in merged.get(size, ((1, size),)):
            if freed.moves(part):
                factors.append(_Factor(part, start * before, start * before * (freed.at(part) or 1)))
        start *= freed.at(size) or 1
    return factors


def _axes_for(freed: Freed, factor: _Factor, starts: list[int]) -> list[int]:
    """An axis of its own if there is one, else the axes that could hold all of it, else those that it is split over."""
    # A size most often leads the axis that holds it, so that guess comes first.
    spans = sorted(enumerate(itertools.pairwise(starts)), key=lambda span: span[1][0] != factor.start)
    was_one = factor.start == factor.end or any(freed.old.get(each) == 1 for each in symbols_of(factor.size))
    return (
        [axis for axis, (start, end) in spans if was_one and factor.start <= start == end <= factor.end]
        or [axis for axis, (start, end) in spans if start < end and factor.start % start == 0 == end % factor.end]
        or [axis for axis, (start, end) in spans if start < min(end, factor.end) and end > factor.start]
    )
