"""A dimension's chain of nodes back to the inputs, or to the constant that it came from."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from shapelens.analysis.markers import symbols_within
from shapelens.analysis.provenance import Provenance, Slot
from shapelens.ir.graph import CONSTANT, Node
from shapelens.symbolic import Expr, Origin

RootKind = Literal["input", "weight", "constant", "attribute", "data", "unknown"]


class Link(NamedTuple):
    slot: Slot
    number: Any
    node: Node | None
    """None for an input, a weight and a function's parameter."""
    sources: tuple[Slot, ...]
    changes: bool
    """The number is none of its sources'."""
    root: RootKind | None
    """What it is, where it has no sources."""


def chain_of(provenance: Provenance, starts: Iterable[Slot]) -> dict[Slot, Link]:
    """Every number that these rest on, sources first. Where one leads to an input, only such numbers are followed."""
    starts = list(starts)
    links = _walk(provenance, starts)
    from_input: set[Slot] = set()
    for slot, link in links.items():
        if link.root in ("input", "data") or not from_input.isdisjoint(link.sources):
            from_input.add(slot)
    wanted = set(starts)
    kept: list[Link] = []
    for slot, link in reversed(links.items()):
        if slot in wanted:
            sources = tuple(each for each in link.sources if each in from_input or slot not in from_input)
            changes = all(links[each].number != link.number for each in sources)
            kept.append(link._replace(sources=sources, changes=changes))
            wanted.update(sources)
    return {link.slot: link for link in reversed(kept)}


def _walk(provenance: Provenance, starts: list[Slot]) -> dict[Slot, Link]:
    links: dict[Slot, Link] = {}
    opened: dict[Slot, list[Slot]] = {}
    stack = starts[::-1]
    while stack:
        slot = stack[-1]
        if slot not in opened:
            opened[slot] = _relevant_sources(provenance, slot)
            stack += (each for each in reversed(opened[slot]) if each not in opened)
        elif stack.pop() not in links:
            # A source that is still open lies on a loop.
            sources = tuple(each for each in opened[slot] if each in links)
            maker = provenance.maker(slot.activation, slot.name)
            node, number = maker and maker.node, provenance.number(slot)
            root = None if sources else _root_kind(provenance, slot, node, number)
            links[slot] = Link(slot, number, node, sources, True, root)
    return links


def _relevant_sources(provenance: Provenance, slot: Slot) -> list[Slot]:
    number, sources = provenance.number(slot), provenance.sources(slot)
    if len(sources) < 2:
        return sources
    found = provenance.formula(slot)
    picks_one = found is not None and isinstance(found[1], Expr) and found[1].kind in ("broadcast", "min", "max")
    if picks_one and (equal := [each for each in sources if provenance.number(each) == number]):
        return equal[:1]
    # A symbol that is not in the result has cancelled.
    own = symbols_within(number)
    held = ((each, symbols_within(provenance.number(each))) for each in sources)
    return [each for each, symbols in held if not symbols.isdisjoint(own) or not (own or symbols)]


def _root_kind(provenance: Provenance, slot: Slot, node: Node | None, number: Any) -> RootKind:
    if node is None and slot.name in provenance.model.weights:
        return "constant" if slot.place.is_element else "weight"
    if node is None and slot.name in provenance.model.main.inputs:
        return "input"
    if any(each.origin is Origin.DATA for each in symbols_within(number)):
        return "data"
    if node is not None and node.op.name == CONSTANT:
        return "constant"
    if symbols_within(number):  # It came through a value whose rank depends on sizes, which has no numbered axes.
        return "unknown"
    return "attribute" if node is not None and provenance.formula(slot) is not None else "unknown"
