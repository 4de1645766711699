"""What an operator's card says: its family, which gives its colour, and a line of key attributes."""

from __future__ import annotations

import math
from collections.abc import Mapping

from shapelens.ir.graph import CALL
from shapelens.ir.values import Tensor
from shapelens.outline.rows import DERIVED, OPERATOR, Row
from shapelens.reports.viewer.attributes import attributes_of
from shapelens.reports.viewer.texts import contents_text

_COLOURS = {
    "convolution": "convolution",
    "matrix": "matrix",
    "attention": "matrix",
    "recurrent": "matrix",
    "normalisation": "normalisation",
    "activation": "activation",
    "pooling": "reduction",
    "reduction": "reduction",
    "elementwise": "elementwise",
    "quantisation": "elementwise",
    "layout": "layout",
    "indexing": "layout",
    "control": "control",
}
_KEY_ATTRIBUTES = ("activation_type", "perm", "order", "axis", "axes", "mode", "equation", "num_heads", "hidden_size")
_LONGEST_CAPTION = 28


class Kinds:
    """Numbers the distinct cards. Nodes with one operator and equal operands share the work."""

    def __init__(self) -> None:
        self.table: dict[tuple[str, str, str], int] = {}
        self._known: dict[object, int] = {}

    def number(self, row: Row) -> int:
        node = row.node
        if row.role == OPERATOR and node is not None:
            key: object = (node.op, *[id(port.value) for port in row.operands])
        else:
            key = row.op, row.role
        number = self._known.get(key)
        if number is None:
            number = self._known[key] = self.table.setdefault(self._describe(row), len(self.table))
        return number

    def _describe(self, row: Row) -> tuple[str, str, str]:
        if row.node is None or row.role != OPERATOR:
            return row.op, "control" if row.op == CALL else "other", ""
        family = row.analysis.model.operators.family(row.node.op) or ""
        return row.op, _COLOURS.get(family, "other"), _caption(row, family, attributes_of(row, with_inputs=True))


def _caption(row: Row, family: str, attributes: Mapping[str, str]) -> str:
    weights = [each.value for port in row.operands for each in port.weights[:1]]
    largest = max((each.dims or () for each in weights if isinstance(each, Tensor)), key=_count, default=None)
    if family == "convolution" and (text := _convolution(row, attributes)):
        return text
    if family == "pooling" and (kernel := _window(attributes, "kernel_size", "kernel_shape", "kernel")):
        return _strided("×".join(kernel), attributes)
    if family == "matrix" and largest and len(largest) > 1 and (text := _widths(row, -1)):
        return text
    if largest is not None and len(largest) > 1:
        return f"weight {'×'.join(map(str, largest))}"
    if row.op == "Cast" and row.outputs and isinstance(result := row.outputs[0].value, Tensor) and result.dtype:
        return f"to {result.dtype.name}"
    if family == "elementwise" and "Grad" not in row.op:
        constants = (contents_text(port.value) for port in row.operands[:2] if port.maker.role >= DERIVED)
        text = next(filter(None, constants), "")
        return text if len(text) <= _LONGEST_CAPTION and "Cast" not in row.op else ""
    for name in _KEY_ATTRIBUTES:
        if 0 < len(text := attributes.get(name, "")) <= _LONGEST_CAPTION and text != "NO_ACTIVATION":
            return text.lower() if name in ("activation_type", "mode") else f"{name} {text.strip('[]')}"
    return ""


def _count(dims: tuple[object, ...]) -> int:
    return math.prod(size for size in dims if isinstance(size, int))


def _convolution(row: Row, attributes: Mapping[str, str]) -> str:
    """`3×3 /2 · 64→128`"""
    last = row.analysis.model.format == "lite" or "NHWC" in attributes.values()
    kernel = _window(attributes, "kernel_size", "kernel_shape")
    filters = [each.value.dims for each in row.operands[1:] if isinstance(each.value, Tensor) and each.value.dims]
    if shape := next((each for each in filters if len(each) > 2 and all(type(size) is int for size in each)), None):
        kernel = list(map(str, shape[1:-1] if last else shape[2:]))
    groups = attributes.get("group", attributes.get("groups", "1"))
    fused = attributes.get("activation_type", "NO_ACTIVATION")
    parts = [
        _strided("×".join(kernel), attributes),
        _widths(row, -1 if last else 1),
        "" if groups == "1" else f"{groups} groups",
        "" if fused == "NO_ACTIVATION" else fused.lower(),
    ]
    return " · ".join(filter(None, parts))


def _window(attributes: Mapping[str, str], *names: str) -> list[str]:
    sizes = next((attributes[name] for name in names if name in attributes), "").strip("[]").split(", ")
    # MindSpore pads a window with ones for the batch and the channels.
    return [size for size in (sizes[2:] if len(sizes) > 3 and sizes[:2] == ["1", "1"] else sizes) if size]


def _strided(kernel: str, attributes: Mapping[str, str]) -> str:
    strides = _window(attributes, "strides", "stride")
    if set(strides) <= {"1"}:
        return kernel
    return f"{kernel} /{strides[0] if len(set(strides)) == 1 else '×'.join(strides)}"


def _widths(row: Row, axis: int) -> str:
    sizes = []
    for port in (*row.flow()[:1], *row.outputs[:1]):
        dims = port.value.dims if isinstance(port.value, Tensor) else None
        if dims is not None and len(dims) > 1 and isinstance(dims[axis], int):
            sizes.append(str(dims[axis]))
    return "→".join(sizes) if len(sizes) == 2 else ""
