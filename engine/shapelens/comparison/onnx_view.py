"""Undoes what onnxruntime's quantisers and the float16 converter do to a graph, as far as a comparison needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapelens.comparison.view import Restored, View
from shapelens.errors import ModelFileError
from shapelens.formats import decode
from shapelens.formats.onnx.dtypes import dtype_of
from shapelens.ir.data import TensorData, Weight
from shapelens.ir.graph import CONSTANT, OMITTED, Model, Node, Operator, producers_of
from shapelens.transform.graphs import with_nodes

_IDENTITY, _ADD, _MATMUL = Operator("Identity"), Operator("Add"), Operator("MatMul")
_BLOCK_ATTRIBUTES = ("K", "N", "bits", "block_size", "accuracy_level", "gather_axis", "quantize_axis")


class _Layer(NamedTuple):
    """Where a quantised operator has the operands of the plain one."""

    plain: str
    inputs: tuple[int, ...]
    weights: tuple[tuple[int, int, int, int], ...] = ()
    """The positions of a weight, its scale and its zero point, and the axis that these run along."""
    bias: int | None = None
    """An operand that the plain operator does not have, and that is added to its result."""


_LAYERS = {
    "QLinearConv": _Layer("Conv", (0, 3, 8), ((3, 4, 5, 0),)),
    "QLinearMatMul": _Layer("MatMul", (0, 3), ((0, 1, 2, 0), (3, 4, 5, -1))),
    "QGemm": _Layer("Gemm", (0, 3, 6), ((0, 1, 2, 0), (3, 4, 5, -1))),
    "DynamicQuantizeMatMul": _Layer("MatMul", (0, 1), ((1, 2, 3, -1),), bias=4),
    "MatMulIntegerToFloat": _Layer("MatMul", (0, 1), ((1, 3, 5, -1),), bias=6),
    "QAttention": _Layer("Attention", (0, 1, 2, 5, 8), ((1, 4, 7, -1),)),
    "DynamicQuantizeLSTM": _Layer("LSTM", tuple(range(8)), ((1, 8, 9, 0), (2, 10, 11, 0))),
    "MatMulNBits": _Layer("MatMul", (0, 1), bias=5),
    "GatherBlockQuantized": _Layer("Gather", (0, 1)),
    "QLinearAdd": _Layer("Add", (0, 3), ((0, 1, 2, 0), (3, 4, 5, 0))),
    "QLinearMul": _Layer("Mul", (0, 3), ((0, 1, 2, 0), (3, 4, 5, 0))),
    "QLinearConcat": _Layer("Concat", tuple(range(2, 200, 3))),
    "QLinearSigmoid": _Layer("Sigmoid", (0,)),
    "QLinearLeakyRelu": _Layer("LeakyRelu", (0,)),
    "QLinearSoftmax": _Layer("Softmax", (0,)),
    "QLinearAveragePool": _Layer("AveragePool", (0,)),
    "QLinearGlobalAveragePool": _Layer("GlobalAveragePool", (0,)),
}


def onnx_float_view(model: Model) -> View:
    return _Undoing(model).run()


def _input(node: Node, position: int) -> str:
    return node.inputs[position] if position < len(node.inputs) else OMITTED


class _Undoing:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.view = View(model)
        self.weights = dict(model.weights)
        self.replaced: dict[Node, list[Node]] = {}
        self.producers = producers_of(model.nodes())
        self.readers = defaultdict(list)
        for node in model.nodes():
            for name in node.inputs:
                self.readers[name].append(node)

    def run(self) -> View:
        for node in self.model.nodes():
            name = node.op.name
            if node in self.replaced or not node.inputs:
                continue
            if name in ("QuantizeLinear", "DynamicQuantizeLinear", "DequantizeLinear"):
                self.conversion(node)
            elif name == "Cast" and (dtype := dtype_of(node.op.attributes.get("to", 0))) and dtype.is_float:
                self.bypass(node, node.inputs[0])
            elif name in ("MatMulInteger", "ConvInteger"):
                self.integer_layer(node)
            elif name in _LAYERS:
                self.layer(node, _LAYERS[name])
            elif name == "Gemm":
                self.replaced[node] = self.split_gemm(node)
        changed = with_nodes(self.model, lambda node: self.replaced.get(node, [node]))
        self.view.model = replace(changed, weights=self.weights)
        return self.view

    def bypass(self, node: Node, source: str | None) -> None:
        self.view.conversions += node not in self.replaced
        self.replaced[node] = [Node("", _IDENTITY, (source,), node.outputs[:1])] if source else []

    def conversion(self, node: Node) -> None:
        if node.op.name == "DequantizeLinear":
            self.restore(node.inputs[0], _input(node, 1), _input(node, 2), node.op.attributes.get("axis", 1))
        self.bypass(node, node.inputs[0])

    def layer(self, node: Node, layer: _Layer) -> None:
        attributes = node.op.attributes
        for weight, scale, zero, axis in layer.weights:
            axis = 0 if attributes.get("transB") else axis
            self.restore(_input(node, weight), _input(node, scale), _input(node, zero), axis)
            if layer.plain == "LSTM":
                self.transpose(_input(node, weight))
        inputs = [_input(node, position) for position in layer.inputs]
        if node.op.name in ("QLinearConv", "QGemm"):
            self.restore(inputs[2], _input(node, 4), OMITTED, 0, factor=_input(node, 1))
        elif node.op.name == "MatMulNBits":
            self.restore_blocks(inputs[1], _input(node, 2), _input(node, 3), attributes, attributes.get("K", 0))
            self.transpose(inputs[1])
        elif node.op.name == "GatherBlockQuantized":
            if (producer := self.producers.get(inputs[0])) and producer.op.name == "Reshape":
                self.bypass(producer, None)
                inputs[0] = self.alias(_input(producer, 0))
            self.restore_blocks(inputs[0], _input(node, 2), _input(node, 3), attributes, None)
        kept = {name: value for name, value in attributes.items() if name not in _BLOCK_ATTRIBUTES}
        plain = replace(node, op=Operator(layer.plain, kept), inputs=tuple(inputs))
        if layer.plain == "Gemm":
            self.replaced[node] = self.split_gemm(plain)
        else:
            self.replaced[node] = self.with_bias(plain, OMITTED if layer.bias is None else _input(node, layer.bias))
        bits = attributes.get("bits", 4) if "block_size" in attributes else 8
        self.view.computes_in[self.replaced[node][0]] = f"int{bits}"

    def integer_layer(self, node: Node) -> None:
        """The sums are cast and multiplied by the product of two scales; a bias is added before or after that."""
        is_convolution, bias, chain = node.op.name == "ConvInteger", OMITTED, [node]
        while len(chain) < 5 and len(readers := self.readers[chain[-1].key]) == 1:
            chain.append(readers[0])
        names = [each.op.name for each in chain]
        if "Mul" not in names or names[1 : (end := names.index("Mul"))] not in (["Cast"], ["Add", "Cast"]):
            return
        scales = self.producers.get(_input(chain[end], 1))
        if scales is None or scales.op.name != "Mul":
            return
        self.restore(_input(node, 1), _input(scales, 1), _input(node, 3), 0 if is_convolution else -1)
        absorbed = chain[1 : end + 1]
        if is_convolution and names[end + 1 :][:1] == ["Add"] and self.reshaped_weight(_input(chain[end + 1], 1)):
            absorbed.append(chain[end + 1])
        for step in absorbed:
            self.bypass(step, node.key)
            if step.op.name == "Add":
                bias = _input(step, 1)
                while (producer := self.producers.get(bias)) and producer.op.name in (
                    "Reshape",
                    "Cast",
                    "Floor",
                    "Div",
                ):
                    self.bypass(producer, None)
                    bias = _input(producer, 0)
        self.bypass(scales, None)
        op = Operator("Conv", node.op.attributes) if is_convolution else _MATMUL
        self.replaced[node] = [replace(node, op=op, inputs=(*node.inputs[:2], bias))]
        self.view.computes_in[self.replaced[node][0]] = "int8"

    def reshaped_weight(self, name: str) -> bool:
        producer = self.producers.get(name)
        return producer is not None and producer.op.name == "Reshape" and _input(producer, 0) in self.weights

    def split_gemm(self, node: Node) -> list[Node]:
        """The dynamic quantiser makes a Gemm a MatMul and an Add, so both models are read that way."""
        attributes, weight = node.op.attributes, self.stored_behind(_input(node, 1))
        if attributes.get("transA") or attributes.get("alpha", 1) != 1 or attributes.get("beta", 1) != 1:
            return [node]
        if attributes.get("transB"):
            if weight not in self.weights:
                return [node]
            self.transpose(weight := self.alias(weight))
        return self.with_bias(replace(node, op=_MATMUL, inputs=(node.inputs[0], weight)), _input(node, 2))

    def with_bias(self, node: Node, bias: str) -> list[Node]:
        if bias == OMITTED:
            return [node]
        product = f"{node.key}\0product"
        self.view.keys[product] = node.key
        return [replace(node, outputs=(product,)), replace(node, op=_ADD, inputs=(product, bias))]

    def stored_behind(self, name: str) -> str:
        producer = self.producers.get(name)
        return producer.inputs[0] if producer in self.replaced and _input(producer, 0) in self.weights else name

    def alias(self, name: str) -> str:
        """A second view of a weight, so that its other readers still see it as it is stored."""
        if name not in self.weights:
            return name
        alias = f"{name}\0{len(self.weights)}"
        self.weights[alias] = replace(self.weights[name], name=alias)
        self.view.keys[alias] = name
        if name in self.view.restored:
            self.view.restored[alias] = self.view.restored[name]
        return alias

    def constant(self, name: str) -> TensorData | None:
        if name in self.model.weights:
            return self.model.weights[name].data
        producer = self.producers.get(name)
        return producer.op.attributes.get("value") if producer and producer.op.name == CONSTANT else None

    def numbers(self, name: str, default: float) -> NDArray[Any]:
        data = self.constant(name)
        if data is None and name != OMITTED:
            raise ModelFileError("A scale is computed, so the weight cannot be restored without running the model.")
        return np.array(default, np.float32) if data is None else decode(self.model, data).astype(np.float32)

    def restore(self, name: str, scale: str, zero: str, axis: int, factor: str = OMITTED) -> None:
        """An embedding is dequantised after its rows were picked."""
        if (producer := self.producers.get(name)) and producer.op.name == "Gather":
            name = _input(producer, 0)
        if (weight := self.weights.get(name)) is None or weight.data.dtype is None:
            return

        def values() -> NDArray[Any]:
            stored = decode(self.model, weight).astype(np.float32)
            scales, zeros = (_spread(self.numbers(each, 0), stored.shape, axis) for each in (scale, zero))
            return np.asarray((stored - zeros) * scales * self.numbers(factor, 1))

        self.view.restored[name] = Restored(weight.data.dtype.name, values)

    def restore_blocks(self, name: str, scale: str, zero: str, attributes: Any, columns: int | None) -> None:
        """Each row is packed into bytes, with a scale and a zero point for each block of it."""
        weight, bits = self.weights.get(name), attributes.get("bits", 4)
        if weight is None or weight.data.dtype is None or not weight.data.count or bits not in (2, 4, 8):
            return
        dtype, rows = weight.data.dtype, weight.data.shape[0] if weight.data.shape else 1
        is_packed, block = dtype.bits == 8, attributes.get("block_size", 128)
        columns = columns or weight.data.count // rows * (8 // bits if is_packed else 1)

        def unpacked(data: TensorData) -> NDArray[Any]:
            stored = decode(self.model, data).reshape(rows, -1)
            if is_packed and stored.dtype == np.uint8:
                stored = (stored[..., None] >> np.arange(0, 8, bits, dtype=np.uint8)) & (2**bits - 1)
            return stored.reshape(rows, -1).astype(np.float32)

        def values() -> NDArray[Any]:
            middle = np.full((rows, columns), 2 ** (bits - 1) if is_packed else 0, np.float32)
            zeros = unpacked(data).repeat(block, 1) if (data := self.constant(zero)) else middle
            scales = self.numbers(scale, 1).reshape(rows, -1).repeat(block, 1)
            return np.asarray((unpacked(weight.data)[:, :columns] - zeros[:, :columns]) * scales[:, :columns])

        if name not in self.view.restored:
            self.set_shape(weight, (rows, columns), Restored(f"int{bits}", values))

    def transpose(self, name: str) -> None:
        weight = self.weights.get(name)
        if weight is None or weight.data.dtype is None or len(shape := weight.data.shape) < 2:
            return
        values: Callable[[], NDArray[Any]]
        precision, values = self.view.restored.get(name, (weight.data.dtype.name, lambda: decode(self.model, weight)))
        self.set_shape(
            weight, (*shape[:-2], shape[-1], shape[-2]), Restored(precision, lambda: values().swapaxes(-1, -2))
        )

    def set_shape(self, weight: Weight, shape: tuple[int, ...], restored: Restored) -> None:
        self.weights[weight.name] = replace(weight, data=replace(weight.data, shape=shape))
        self.view.restored[weight.name] = restored


def _spread(numbers: NDArray[Any], shape: tuple[int, ...], axis: int) -> NDArray[Any]:
    """Scales or zero points, shaped to broadcast: one for all, one for each channel, or one for each block."""
    if numbers.size == 1:
        return numbers.reshape(())
    if numbers.ndim == len(shape) > 1:
        return numbers.repeat(-(-shape[axis] // numbers.shape[axis]), axis).take(range(shape[axis]), axis)
    if numbers.ndim == 2:
        return numbers[:, None]
    return numbers.reshape([-1 if at == axis % len(shape) else 1 for at in range(len(shape))])
