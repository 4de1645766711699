"""A model as the layers that its author wrote, however they were quantised or cast afterwards."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from shapelens.ir.graph import Model, Node, Operator
from shapelens.transform.graphs import with_nodes

if TYPE_CHECKING:
    from numpy.typing import NDArray

_CONVERSIONS = ("Cast", "QuantDTypeCast")


class Restored(NamedTuple):
    """A weight whose stored numbers stand for others."""

    precision: str
    values: Callable[[], NDArray[Any]]


@dataclass(slots=True)
class View:
    model: Model
    restored: dict[str, Restored] = field(default_factory=dict)
    computes_in: dict[Node | None, str] = field(default_factory=dict)
    """The integer type of each node that stands for a quantised operator."""
    keys: dict[str, str] = field(default_factory=dict)
    """The real node's key, for a node that only the view has."""
    conversions: int = 0


def plain_view(model: Model) -> View:
    """Every node as it is."""
    if model.format != "lite":
        return View(model)
    from shapelens.formats.lite.encodings import dequantised, precision_of

    restored = {
        name: Restored(precision, partial(dequantised, model, weight))
        for name, weight in model.weights.items()
        if (precision := precision_of(model, weight))
    }
    return View(model, restored)


def float_view(model: Model) -> View:
    """Quantised operators become the plain ones, and nodes that only convert become plumbing."""
    if model.format == "onnx":
        from shapelens.comparison.onnx_view import onnx_float_view

        return onnx_float_view(model)
    passing = Operator("Depend")
    replaced = {node: [replace(node, op=passing)] for node in model.nodes() if node.op.name in _CONVERSIONS}
    changed = with_nodes(model, lambda node: replaced.get(node, [node]))
    return replace(plain_view(model), model=changed, conversions=len(replaced))


def may_differ_in_precision(before: Model, after: Model) -> bool:
    """Whether weight matrices of one type gave way to matrices of another."""
    old, new = (
        Counter(weight.data.dtype for weight in model.weights.values() if len(weight.data.shape) > 1)
        for model in (before, after)
    )
    return old.keys() != new.keys() or bool(old - new and new - old)
