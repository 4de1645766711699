"""Tensors and costs as CSV, for spreadsheets."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence

from shapelens.analysis import Analysis
from shapelens.analysis.cost import Amount
from shapelens.analysis.wording import node_name, shape_text
from shapelens.ir.graph import producers_of
from shapelens.ir.traversal import tensors_in

_STARTS_A_FORMULA = tuple("=+-@\t\r\n＝＋－＠")


def tensors_csv(analysis: Analysis) -> str:
    model = analysis.model
    producers = producers_of(model.nodes())
    rows: list[Sequence[object]] = []
    for name in dict.fromkeys([*model.main.inputs, *model.weights, *producers, *analysis.values]):
        node = producers.get(name)
        origin = node.op.name if node else "weight" if name in model.weights else "input"
        for key, _ in tensors_in(name, analysis.values[name]) if name in analysis.values else ():
            info = analysis.tensors[key]
            label = model.label(name) + key.removeprefix(name)
            dtype = info.dtype and info.dtype.name
            where = node and node_name(model, node)
            rows.append((key, label, origin, where, dtype, shape_text(info.shape), info.layout, info.source))
    return _csv(("key", "name", "op", "node", "dtype", "shape", "layout", "source"), rows)


def cost_csv(analysis: Analysis) -> str:
    """A row for each node and none for the total, so that a column can be summed."""
    model, amounts = analysis.model, analysis.cost.nodes
    rows = (
        (node.key, node_name(model, node), node.op.name, node.enclosing_scope, *amounts[node])
        for node in model.nodes()
        if node in amounts
    )
    return _csv(("key", "node", "op", "scope", *Amount._fields), rows)


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([header, *(map(_cell, row) for row in rows)])
    return text.getvalue()


def _cell(value: object) -> object:
    if value is None or isinstance(value, int):
        return value
    text = str(value)
    return f"'{text}" if text.lstrip(" ").startswith(_STARTS_A_FORMULA) else text
