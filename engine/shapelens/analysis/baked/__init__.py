"""Constants that hold an input's size from the day of export. Explanations name them, and export rewrites them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from shapelens.analysis.baked.derived import find_derived
from shapelens.analysis.baked.findings import Rewrite
from shapelens.analysis.baked.search import find_rewrites
from shapelens.analysis.chain import chain_of
from shapelens.analysis.general import declared_values
from shapelens.analysis.markers import Place, numbers_in
from shapelens.analysis.provenance import Slot
from shapelens.analysis.result import Analysis
from shapelens.ir.graph import Node
from shapelens.symbolic import Dim, Symbol, substitute


class Baked(NamedTuple):
    node: Node
    """The node that takes the number as a size."""
    constant: str
    """The name of the value or weight that holds it."""
    number: int
    follows: Dim
    """What it would be had the size been left free."""
    silent: bool
    """The node runs at other sizes too, and gives something else than was meant."""
    is_count: bool = False
    """It scales a sum. Any other is silent since a -1 takes up the difference."""


def baked_sizes(analysis: Analysis) -> list[Baked]:
    """For an analysis with symbols where the file declares numbers."""
    if not (old := {each: was for each, was in declared_values(analysis).items() if was}):
        return []
    first_calls = {each.target: each for each in reversed(analysis.provenance.activations) if each.outcomes}
    found = []
    for function, rewrites in find_rewrites(analysis, old).rewrites.items():
        for (node, at), rewrite in rewrites.items():
            silent = any(place.is_element and number == -1 for place, number in numbers_in(rewrite.before))
            for place, follows in _followed(rewrite):
                constant = node.inputs[at]
                if place and function in first_calls:
                    links = chain_of(analysis.provenance, [Slot(first_calls[function], constant, place)]).values()
                    roots = (link.slot for link in links if link.root == "constant" and link.slot.place.is_element)
                    constant = next((slot.name for slot in roots), constant)
                if isinstance(number := substitute(follows, old), int):
                    found.append(Baked(node, constant, number, follows, silent))
    return [*found, *_counts(analysis, old)]


def _counts(analysis: Analysis, old: Mapping[Symbol, int]) -> Iterator[Baked]:
    for rewrites in find_derived(analysis, old).rewrites.values():
        for (node, at), rewrite in rewrites.items():
            follows = next(size for size in rewrite.sizes if not isinstance(size, int))
            if isinstance(number := substitute(follows, old), int):
                yield Baked(node, node.inputs[at], number, follows, silent=True, is_count=True)


def _followed(rewrite: Rewrite) -> Iterator[tuple[Place | None, Dim]]:
    """The formulas that take the place of numbers, each with where its number is listed, if it is."""
    if rewrite.kind in ("reshape", "tile", "range"):
        return ((None, size) for size in rewrite.sizes if not isinstance(size, int))
    listed = [(place, number) for place, number in numbers_in(rewrite.before) if place.is_element]
    # A 0 or a -1 is no size, but asks the node to work one out.
    return (
        (place, size)
        for (place, number), size in zip(listed, rewrite.sizes, strict=False)
        if isinstance(number, int) and number > 0 and not isinstance(size, int)
    )
