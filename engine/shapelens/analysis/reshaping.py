"""Which numbers of a reshape's target stand for which free sizes of its operand."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from shapelens.symbolic import Dim, Expr, product


class Followed(NamedTuple):
    at: int
    size: Dim
    ambiguous: bool


def _groups(before: Sequence[int], after: Sequence[int]) -> list[tuple[list[int], list[int]]]:
    """The shortest runs of axes, in the operand and in the result, that hold as many elements as each other."""
    groups: list[tuple[list[int], list[int]]] = []
    left = right = 0
    while left < len(before) and right < len(after):
        group = [left], [right]
        held, wanted = before[left], after[right]
        left, right = left + 1, right + 1
        while held != wanted:
            if held < wanted:
                group[0].append(left)
                held, left = held * before[left], left + 1
            else:
                group[1].append(right)
                wanted, right = wanted * after[right], right + 1
        groups.append(group)
    groups[-1][0].extend(range(left, len(before)))
    groups[-1][1].extend(range(right, len(after)))
    return groups


def _factors(size: Dim) -> list[Expr]:
    """The formulas whose product with a number is `size`."""
    if isinstance(size, int):
        return []
    return list(size.args) if size.kind == "sum" and size % product(size.args) == 0 else [size]


def followed_sizes(
    sizes: Sequence[Dim],
    before: Sequence[int],
    targets: Sequence[Dim],
    after: Sequence[int],
    at_export: Callable[[Dim], int | None],
) -> Iterator[Followed]:
    """`before` and `after` are the operand's `sizes` and the result's as they were at export."""
    for axes, places in _groups(before, after):
        factors = [factor for axis in axes for factor in _factors(sizes[axis])]
        for factor in (factor for at in places for factor in _factors(targets[at])):
            if factor in factors:
                factors.remove(factor)
        fixed = [at for at in places if isinstance(targets[at], int) and targets[at] != -1]
        takes_rest = any(targets[at] == -1 for at in places)
        rest = {at: after[at] for at in fixed}
        taken: dict[int, list[Expr]] = {}
        doubtful = set()
        for factor in factors:
            number = at_export(factor) or 1
            equal = [at for at in fixed if after[at] == number and at not in taken]
            multiples = [] if takes_rest else [at for at in fixed if rest[at] % number == 0]
            if options := equal or multiples:
                taken.setdefault(options[0], []).append(factor)
                rest[options[0]] //= number
                rivals = sum(at_export(other) == number for other in factors) - len(taken) + 1 if equal else 1
                if len(options) > max(rivals, 1):
                    doubtful.add(options[0])
        for at, held in taken.items():
            yield Followed(at, rest[at] * product(held), at in doubtful)
