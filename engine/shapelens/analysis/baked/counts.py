"""How a number may have been worked out from the count of what was summed."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from shapelens.analysis.baked.marks import Number, Total
from shapelens.analysis.baked.sizes import Freed
from shapelens.ir.values import Shape
from shapelens.symbolic import Dim, product, symbols_of

EVERYDAY = (0.5, 1, 2)
"""Models are full of these, so one that fits a count may well do so by chance."""

_MAX_AXES = 6


class Meaning(NamedTuple):
    """A factor as a fraction of sizes."""

    top: Dim
    bottom: Dim
    counted: Shape


def meanings(freed: Freed, total: Total, number: Number) -> list[Meaning]:
    """With n the count along some of the axes, freed or not: 1/n and 1/(n - 1), or for a mean n and n/(n - 1)."""
    found = {}
    for n, axes in _counts(total):
        for top, bottom in ((n, 1), (n, n - 1)) if total.kind == "mean" else ((1, n), (1, n - 1)):
            if (divisor := freed.at(bottom)) and number.fits((freed.at(top) or 0) / divisor):
                found[top, bottom] = Meaning(top, bottom, axes)
    return list(found.values())


def is_count(freed: Freed, total: Total, number: Number) -> bool:
    return any(any(map(freed.moves, each.counted)) for each in meanings(freed, total, number))


def may_follow(freed: Freed, total: Total, number: Number) -> bool:
    """Whether the number fits a freed size in any of the ways that are in use."""
    return is_count(freed, total, number) or any(map(number.fits, _rarer_factors(freed, total)))


def may_precede(freed: Freed, total: Total, number: Number) -> bool:
    """The same for a factor of what is then summed. A half is too common there, unless the count was 2."""
    if any(map(number.fits, EVERYDAY)):
        return any(freed.moves(n) and number.fits(1 / (freed.at(n) or 1)) for n, _ in _counts(total))
    return number.factor < 1 and may_follow(freed, total, number)


def sole_meaning(freed: Freed, totals: list[Total], number: Number) -> Meaning | None:
    """None unless the number is a freed count in just one way, and could hardly be so by chance."""
    if any(map(number.fits, EVERYDAY)):
        return None
    if any(not each.is_plain or each.kind == "other" or any(map(number.fits, _rivals(freed, each))) for each in totals):
        return None
    first, *others = (meanings(freed, each, number) for each in totals)
    is_sole = len(first) == 1 and all(each == first for each in others)
    return first[0] if is_sole and is_count(freed, totals[0], number) else None


def _counts(total: Total) -> Iterator[tuple[Dim, Shape]]:
    summed = total.summed[-_MAX_AXES:]
    for length in range(1, len(summed) + 1):
        for axes in itertools.combinations(summed, length):
            yield product(axes), axes


def _rivals(freed: Freed, total: Total) -> Iterator[float]:
    """The sizes that were not summed, and the root of any, as attention is scaled by."""
    for sizes, powers in ((total.beside, (1, -1, -0.5)), (total.summed, (-0.5,))):
        yield from ((freed.at(size) or 1) ** power for size in sizes for power in powers)


def _rarer_factors(freed: Freed, total: Total) -> Iterator[float]:
    """Small counts are left out where they would give everyday numbers, such as the half of a squared error."""
    counts = [freed.at(n) or 0 for n, _ in _counts(total) if freed.moves(n)]
    yield from (n**power for n in counts if n > 4 for power in (0.5, -0.5))
    if total.kind == "mean":
        return
    for n in (n for n in counts if n > 2):
        yield from (n, n / (n - 1), (n - 1) / n, n**-0.5, n**-0.25, 1 / (2 * n), 1 / n**2, 1 / (n * (n - 1)))
    yield from (2 / n for n in counts if n > 4)
    # One of the sizes that a reshape merged into an axis.
    yield from (1 / was for each, was in freed.old.items() if any(each in symbols_of(size) for size in total.summed))
    # All the elements, or all of one item, as a Gram matrix is divided by.
    for count in (product((*total.summed, *total.beside[first:])) for first in (0, 1)):
        if any(freed.old.get(each, 1) > 1 for each in symbols_of(count)):
            yield 1 / (freed.at(count) or 1)
