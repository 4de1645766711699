"""Analyses two models under one request, although their inputs may have other names or another layout."""

from __future__ import annotations

from shapelens.analysis import Analysis, analyse
from shapelens.analysis.inputs import inputs_of
from shapelens.comparison.ports import axis_order, have_one_rank, paired_inputs
from shapelens.ir.graph import Model
from shapelens.ir.values import Scalar, Tensor, Value
from shapelens.request import Request
from shapelens.symbolic import Dim


def analyse_alike(before: Model, after: Model, request: Request) -> tuple[Analysis, Analysis]:
    """The request is in the old model's words. The new model gets the same inputs, except where its file differs."""
    old = analyse(before, request)
    if request == Request():
        return old, analyse(after, request)
    old_inputs, new_inputs = (inputs_of(model, Request()).values for model in (before, after))
    asked = inputs_of(before, request)
    declared = {port.position: port.value for port, _ in paired_inputs(before, old_inputs, before, old_inputs) if port}
    shapes: dict[str, list[str]] = {}
    values: dict[str, object] = {}
    for one, other in paired_inputs(before, asked.values, after, new_inputs):
        if one and other:
            if (sizes := _sizes(before, after, declared[one.position], one.value, other.value)) is not None:
                shapes[other.label] = list(map(str, sizes))
            if (contents := _contents(one.value)) is not None:
                values[other.label] = contents
    from_data = {name: size for name, size in request.dims.items() if name in asked.settings.pending}
    return old, analyse(after, Request.of(shapes, from_data, values))


def _sizes(before: Model, after: Model, declared: Value, given: Value, own: Value) -> list[Dim] | None:
    if not isinstance(given, Tensor) or given.dims is None:
        return None
    if not isinstance(own, Tensor | Scalar) or (isinstance(own, Tensor) and own.dims is None):
        return list(given.dims)
    if not isinstance(own, Tensor) or not have_one_rank(given, own):
        return None
    was = declared if isinstance(declared, Tensor) and have_one_rank(declared, given) else given
    sizes = list(own.shape)
    for axis, size, old_size in zip(axis_order(before, after, was, own), given.dims, was.shape, strict=True):
        if not isinstance(sizes[axis], int) or sizes[axis] == old_size:
            sizes[axis] = size
    return sizes


def _contents(value: Value) -> object:
    elements = value.elements if isinstance(value, Tensor) else (value.value,) if isinstance(value, Scalar) else None
    return elements if elements and all(isinstance(element, int | float) for element in elements) else None
