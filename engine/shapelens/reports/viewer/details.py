"""The parts that the inspector and the search load on demand: names, attributes and what the file stores."""

from __future__ import annotations

from os.path import commonprefix
from typing import Any

import orjson

from shapelens.analysis.wording import quantisation_text
from shapelens.outline.rows import CONSTANT, OUTPUT, PLUMBING, Port, Row
from shapelens.reports.viewer.attributes import attributes_of
from shapelens.reports.viewer.texts import contents_text, contradicts, declared_text

NODES_PER_PART = 2048


def details_part(rows: list[Row]) -> dict[str, Any]:
    """Nodes share their attributes and values their notes and the start of their keys, so a part has each once."""
    attributes: list[list[tuple[str, str]]] = [[]]
    attributes_at: dict[object, int] = {}
    notes: list[dict[str, Any]] = []
    notes_at: dict[object, int] = {}
    nodes = []
    prefix = commonprefix([port.name for row in rows for port in row.outputs])  # noqa: RUF071 (they are no paths)
    for row in rows:
        node, model = row.node, row.analysis.model
        shared = 0
        if node is not None and row.role != CONSTANT:
            attributes_are_inputs = model.format == "mindir" and row.role != PLUMBING
            key = (node.op, *[id(port and port.value) for port in row.inputs]) if attributes_are_inputs else node.op
            shared = attributes_at.get(key, 0)
            if not shared:
                shared = attributes_at[key] = len(attributes)
                attributes.append(list(attributes_of(row, with_inputs=attributes_are_inputs).items()))
        outputs = []
        for port in row.outputs:
            name = port.name
            alike = name if name in model.quantisation else (id(port.value), id(model.declared.get(name)))
            note = notes_at.get(alike)
            if note is None:
                note = notes_at[alike] = len(notes)
                notes.append(_notes(port))
            label = row.hint if row.role == OUTPUT else model.label(name)
            rest = name[len(prefix) :]
            outputs.append((rest, note) if label == name else (rest, note, label))
        name = "" if node is None or (outputs and node.name == row.outputs[0].name) else node.name
        packed = name, node.scope if node else "", shared, [port.index for port in row.operands], outputs
        nodes.append(orjson.dumps(packed))
    return {"attributes": attributes, "notes": notes, "prefix": prefix, "nodes": b"\n".join(nodes).decode()}


def _notes(port: Port) -> dict[str, Any]:
    model = port.row.analysis.model
    declared, quantisation = model.declared.get(port.name), model.quantisation.get(port.name)
    notes = {
        "contents": contents_text(port.value),
        "stored": declared and declared_text(declared),
        "differs": declared and contradicts(declared, port.value),
        "quantisation": quantisation and quantisation_text(quantisation),
    }
    return {name: note for name, note in notes.items() if note}
