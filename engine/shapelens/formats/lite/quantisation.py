"""How Lite's integer tensors stand for real numbers."""

from __future__ import annotations

from collections.abc import Mapping
from operator import mul
from pathlib import Path

from shapelens.formats.lazy import LazyMapping
from shapelens.formats.lite.buffer import Damaged, Tables, opened
from shapelens.formats.lite.dtypes import dtype_of
from shapelens.formats.lite.tensors import StoredTensor
from shapelens.ir.data import Quantisation
from shapelens.ir.graph import Model, Node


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
