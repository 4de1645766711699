"""MindIR from MindSpore Lite's converter: Lite's operators in MindIR's plumbing, mostly with the channels first."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from shapelens.formats.lite.operators import TABLE as LITE
from shapelens.formats.lite.schema import OPERATORS, SCALARS, enum_name, fields_of
from shapelens.formats.mindir.operators import TABLE as MINDIR
from shapelens.ir.graph import Attribute, Operator
from shapelens.ir.traversal import tensors_in
from shapelens.ir.values import Items, Scalar, Tensor, Undecided, Unknown, Value
from shapelens.rules.arguments import elements_in
from shapelens.rules.cases import in_case
from shapelens.rules.context import Context
from shapelens.rules.nn.windows import image_of
from shapelens.rules.table import CONTROL, PLUMBING, OperatorTable, Row
from shapelens.types import INT32, INT64

_LITE_NAMES = frozenset(OPERATORS.values())
_IMAGE_INPUTS = {
    **dict.fromkeys(("Conv2DFusion", "Conv2dTransposeFusion"), 2),
    **dict.fromkeys(("MaxPoolFusion", "AvgPoolFusion", "Resize", "DepthToSpace", "SpaceToDepth"), 1),
    **dict.fromkeys(("BatchNorm", "FusedBatchNorm", "BiasAdd"), 1),
}
"""The operators that Lite computes with the channels last, and how many of their inputs are laid out like an image."""
_UNCHECKED = {
    *("AdderFusion", "Conv2DBackpropFilterFusion", "Conv2DBackpropInputFusion", "DeConv2DGradFilter", "ResizeGrad"),
    *("BatchToSpace", "BatchToSpaceND", "SpaceToBatch", "SpaceToBatchND", "CropAndResize", "PriorBox", "ROIPooling"),
}
"""These depend on the layout too, but no converted file has shown which one they get."""
_RESULTS = {"FusedBatchNorm": 5, "LayerNormFusion": 3, "TopKFusion": 2}
"""As MindSpore's own operators gave them, for a graph that the converter has only renamed."""


def _is_mindspores(op: Operator) -> bool:
    """A primitive from a MindIR source keeps its meaning for as long as it keeps its name."""
    return "is_load" in op.attributes and MINDIR.find(op) is not None


def as_in_lite(op: Operator) -> Mapping[str, Attribute]:
    """The attributes with Lite's defaults, and its names for enums."""
    if op.name not in _LITE_NAMES or _is_mindspores(op):
        return op.attributes
    found = {key: value.value if isinstance(value, Scalar) else value for key, value in op.attributes.items()}
    for key, field in fields_of(op.name).items():
        # Where these two are absent, the schema's 0 is not what the runtime takes.
        if field.kind in SCALARS and key not in ("format", "axis"):
            value = found.setdefault(key, field.default)
            if field.enum and isinstance(value, int):
                found[key] = enum_name(field.enum, value)
    if isinstance(layout := found.get("format"), int):
        found["format"] = enum_name("Format", layout)
    return found


def _with_channels(ctx: Context, x: Any, *, last: bool) -> Any:
    """An image that has its channels at the other place. Below rank 3 the two places are the same."""
    if not isinstance(x, Tensor) or len(x.dims or ()) < 3:
        return x
    image = image_of(ctx, x, channels_last=not last)
    return image._replace(channels_last=last).tensor(image.sizes)


def _result_count(op: Operator) -> int:
    """A node has one output, which holds all of its results."""
    if isinstance(layouts := op.attributes.get("outputs_format"), tuple | list):
        return len(layouts)
    return 2 if op.attributes.get("out_max_value") else _RESULTS.get(op.name, 1)


class _LiteRow(Row):
    def apply(self, ctx: Context, op: Operator, inputs: Sequence[Value]) -> Any:
        layout, count, outputs = op.attributes.get("format"), _result_count(op), ctx.outputs
        if op.name in _UNCHECKED or (op.name in _IMAGE_INPUTS and layout not in ("NCHW", "NHWC")):
            raise Undecided("the layout of its input is unknown")
        images = _IMAGE_INPUTS.get(op.name, 0) if layout == "NCHW" else 0
        if images and op.name == "Resize" and any(len(elements_in(target)) == 4 for target in inputs[1:2]):
            raise Undecided("the order of its four sizes is unknown")
        if images and not all(isinstance(each, Tensor | Unknown) for each in inputs[2:]):
            raise Undecided("it still has the inputs of MindSpore's operator")
        moved = [_with_channels(ctx, in_case(ctx, each), last=True) for each in inputs[:images]]
        ctx.outputs = count
        try:
            result = super().apply(ctx, op, [*moved, *inputs[images:]])
        finally:
            ctx.outputs = outputs
        first, *others = result if isinstance(result, tuple) else (result,)
        first = _with_channels(ctx, first, last=False) if images else first
        return (first, *others)[:count] if count > 1 else first


def _untyped(value: Value) -> Value:
    if isinstance(value, Items):
        return Items(tuple(map(_untyped, value.items)), value.is_list)
    return replace(value, dtype=None) if isinstance(value, Tensor) and value.dtype in (INT32, INT64) else value


class _MindSporeRow(Row):
    def apply(self, ctx: Context, op: Operator, inputs: Sequence[Value]) -> Any:
        """The converter narrows constants to int32, and leaves the rest of a graph's int64 to the runtime."""
        mixed = {INT32, INT64} <= {tensor.dtype for each in inputs for _, tensor in tensors_in("", each)}
        return super().apply(ctx, op, [_untyped(in_case(ctx, each)) for each in inputs] if mixed else inputs)


class _ConvertedTable(OperatorTable):
    def find(self, op: Operator) -> Row | None:
        own, lite = MINDIR.find(op), LITE.find(op)
        if lite is None or lite.family in (PLUMBING, CONTROL):
            return own or lite
        return _MindSporeRow(*own) if own and _is_mindspores(op) else _LiteRow(*lite)


TABLE = _ConvertedTable("shapelens.formats.mindir.operators", packs_outputs=True, for_device=True)
