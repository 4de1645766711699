"""Which values' shapes, and which values' contents, the shapes of the outputs rest on."""

from __future__ import annotations

from typing import NamedTuple

from shapelens.analysis.markers import numbers_in
from shapelens.analysis.provenance import Provenance, Slot


class Needed(NamedTuple):
    shapes: set[str]
    values: set[str]


def needed_marks(provenance: Provenance) -> Needed:
    root = provenance.root
    waiting = [
        Slot(root, name, place)
        for name in provenance.model.main.outputs
        for place, _ in numbers_in(provenance.value(root, name))
        if not place.is_element
    ]
    seen = set(waiting)
    while waiting:
        slot = waiting.pop()
        for source in (*provenance.sources(slot), *provenance.deciders(slot)):
            if source not in seen:
                seen.add(source)
                waiting.append(source)
    return Needed(
        {slot.name for slot in seen if not slot.place.is_element}, {slot.name for slot in seen if slot.place.is_element}
    )
