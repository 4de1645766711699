"""Sets of choices that the search carries side by side."""

from __future__ import annotations

from dataclasses import dataclass, field

from shapelens.analysis.baked.findings import Rewrite
from shapelens.analysis.baked.placement import Merged
from shapelens.ir.graph import Node
from shapelens.ir.values import Value


@dataclass(slots=True)
class Reading:
    """One set of choices so far."""

    own: dict[str, Value] = field(default_factory=dict)
    """The values still to be read on which the readings differ."""
    merged: Merged = field(default_factory=dict)
    rewrites: tuple[Rewrite, ...] = ()
    mixings: int = 0
    """The nodes whose result does not grow with a freed size as their operands do."""
    fork: Node | None = None
    """The latest node at which there was a choice."""
    mattered: bool = False
    """An operator that tells axes apart has read one of `own`."""
    doubt: Node | None = None

    @property
    def cost(self) -> tuple[int, int, int, int]:
        kinds = [each.kind for each in self.rewrites]
        return self.mixings, kinds.count("range"), kinds.count("tile"), len(kinds)


def distinct(readings: list[Reading], finished: list[str]) -> list[Reading]:
    """Readings that agree on all that is still to be read have the same future, so only the best goes on."""
    alike: dict[object, list[Reading]] = {}
    for reading in readings:
        for name in finished:
            reading.own.pop(name, None)
        alike.setdefault(frozenset(reading.own.items()), []).append(reading)
    return [best_of(group) for group in alike.values()]


def best_of(readings: list[Reading]) -> Reading:
    best, *others = sorted(readings, key=lambda reading: reading.cost)
    for other in (each for each in others if each.cost == best.cost and not best.doubt):
        if best.merged != other.merged or ((best.mattered or other.mattered) and not _copy_alike(best, other)):
            best.doubt = next((rewrite.node for rewrite in _only_in(best, other)), best.fork)
    return best


def _only_in(one: Reading, other: Reading) -> list[Rewrite]:
    return [rewrite for rewrite in one.rewrites if rewrite not in other.rewrites]


def _copy_alike(one: Reading, other: Reading) -> bool:
    """Both make the same copies along the same axes, one of them a few nodes sooner."""
    mine, theirs = _only_in(one, other), _only_in(other, one)
    return (
        one.own == other.own
        and not one.mixings
        and all(rewrite.kind == "copies" for rewrite in (*mine, *theirs))
        and [rewrite.sizes for rewrite in mine] == [rewrite.sizes for rewrite in theirs]
    )
