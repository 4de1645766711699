"""How Lite's integer and float16 tensors stand for real numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from operator import mul
from pathlib import Path

from shapelens.formats.lazy import LazyMapping
from shapelens.formats.lite.buffer import Damaged, Tables, opened
from shapelens.formats.lite.dtypes import dtype_of
from shapelens.formats.lite.tensors import StoredTensor
from shapelens.ir.data import Quantisation
from shapelens.ir.graph import Model, Node, Operator
from shapelens.types import FLOAT16, FLOAT32, INT8, INT16, UINT8, DType

_DYNAMIC = 6


def quantisations(model: Model, tensors: Mapping[str, StoredTensor]) -> Mapping[str, Quantisation]:
    """Converters leave parameters on float tensors too, where they mean nothing."""
    quantised = {
        name: tensor.quant_params_at
        for name, tensor in tensors.items()
        if tensor.quant_params_at and (dtype := dtype_of(tensor.data_type)) and dtype.is_integer
    }
    axes = {
        name: _channel_axis(node, position, model.weights[name].data.shape)
        for node in (model.nodes() if quantised else ())
        for position, name in enumerate(node.inputs)
        if name in quantised and name in model.weights
    }
    return LazyMapping({name: (model.files[0], at, axes.get(name, 0)) for name, at in quantised.items()}, _read)


def mark_widened(model: Model, tensors: Mapping[str, StoredTensor]) -> None:
    """Float16 and quantised weights become float32 on loading, unless the nodes that read them compute as narrowly."""
    # Converters leave parameters on int32 axes and orders too.
    narrow = {
        name
        for name, weight in model.weights.items()
        if weight.data.dtype is FLOAT16 or (weight.data.dtype in (INT8, INT16, UINT8) and name in model.quantisation)
    }
    results: dict[str, set[DType | None]] = {}
    for node in model.nodes() if narrow else ():
        for name in narrow.intersection(node.inputs):
            results.setdefault(name, set()).update(dtype_of(tensors[each].data_type) for each in node.outputs[:1])
    for name, dtypes in results.items():
        if FLOAT32 in dtypes or (model.weights[name].data.dtype is FLOAT16 and FLOAT16 not in dtypes):
            model.weights[name].loaded_as = FLOAT32


def mark_dynamic(nodes: Sequence[Node], quant_types: Sequence[int]) -> None:
    """A product that is quantised dynamically takes int8 and gives float32, which its operator alone does not say."""
    marked: dict[Operator, Operator] = {}
    for node, quant_type in zip(nodes, quant_types, strict=True) if _DYNAMIC in quant_types else ():
        if quant_type == _DYNAMIC and node.op.name == "MatMulFusion":
            attributes = {**node.op.attributes, "quant_type": "DYNAMIC"}
            node.op = marked.setdefault(node.op, Operator(node.op.name, attributes))


def _channel_axis(reader: Node, position: int, shape: tuple[int, ...]) -> int:
    """The axis of a weight that its quantisation parameters run along, going by a node that reads it."""
    name, last = reader.op.name, max(len(shape) - 1, 0)
    if name == "Conv2dTransposeFusion" and shape[-1:] != (1,):
        return last
    if name == "MatMulFusion" and position < 2 and len(shape) > 1:
        if position == 0:
            return last if reader.op.attributes["transpose_a"] else last - 1
        return last - 1 if reader.op.attributes["transpose_b"] else last
    return 0


def _read(source: tuple[Path, int, int]) -> Quantisation:
    """Opens the file again, since a large table has tens of thousands of parameters that no shape needs."""
    path, at, axis = source
    with opened(path) as buffer:
        parameters = Tables(buffer, "QuantParam", buffer.items(at))
        scales, zero_points, bits, corrections = map(parameters.column, ("scale", "zeroPoint", "numBits", "varCorr"))
        if not scales:
            raise Damaged("it changed while it was being read")
    if len(scales) == 1:
        return Quantisation(tuple(scales), tuple(zero_points), bits[0] or 8)
    return Quantisation(tuple(map(mul, scales, corrections)), tuple(zero_points), bits[0] or 8, axis)
