"""Compares what a file stores about its values with what is inferred."""

from __future__ import annotations

from collections.abc import Mapping

from shapelens.analysis.requirements import Problem
from shapelens.ir.graph import Model
from shapelens.ir.values import Tensor, Value


def dtype_conflicts(model: Model, values: Mapping[str, Value]) -> list[Problem]:
    """Stored dtypes that contradict ours, where the runtime refuses the model for that."""
    if not model.operators.checks_declared:
        return []
    wrong = {}
    for name in model.declared:
        value = values.get(name)
        if type(value) is Tensor and value.dtype is not None:
            stored = model.declared[name]
            if stored.kind == "tensor" and stored.dtype is not None and stored.dtype is not value.dtype:
                declared = f'the file declares "{model.label(name)}" as {stored.dtype.name}'
                wrong[name] = f"it gives {value.dtype.name}, but {declared}, so the runtime refuses to load the model"
    nodes = model.main.nodes if wrong else ()
    return [Problem("error", wrong[name], node) for node in nodes for name in node.outputs if name in wrong]
