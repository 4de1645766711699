import logging

import numpy as np
import onnx
import pytest
from onnxruntime import quantization
from onnxruntime.transformers.float16 import convert_float_to_float16

from tests.comparison.pairs import compared_files, lines
from tests.formats.lite import files as lite
from tests.formats.onnx.files import floats, parsed, save

NETWORK = """g (float[1, 3, 8, 8] x, int64[1] ids) => (float[1, 32] y) {
    a = Conv <kernel_shape = [3, 3]> (x, filters, offsets)
    b = Sigmoid (a)
    up = ConvTranspose (b, grown)
    c = Flatten (up)
    d = Gemm <transB = 1> (c, dense, bias)
    e = Gather (table, ids)
    f = Add (d, e)
    y = MatMul (f, head)
}"""
SHAPES = {
    "filters": (4, 3, 3, 3),
    "offsets": (4,),
    "grown": (4, 2, 1, 1),
    "dense": (32, 72),
    "bias": (32,),
    "table": (9, 32),
    "head": (32, 32),
}


@pytest.fixture
def source(tmp_path):
    proto = parsed(NETWORK)
    proto.graph.initializer.extend(floats(name, *shape, seed=len(name)) for name, shape in SHAPES.items())
    for node in proto.graph.node:
        node.name = node.output[0]
    logging.disable(logging.WARNING)
    yield save(tmp_path / "float.onnx", proto)
    logging.disable(logging.NOTSET)


def errors(found):
    return [each.distance.relative for change in found.changed for each in change.details if each.distance]


@pytest.mark.parametrize("per_channel", [False, True])
def test_a_dynamically_quantised_layer_is_one_change(source, tmp_path, per_channel):
    quantization.quantize_dynamic(source, tmp_path / "int8.onnx", per_channel=per_channel)
    found = compared_files(source, tmp_path / "int8.onnx")
    assert [line.partition(" (")[0] for line in lines(found)] == [
        "2 MatMul: float32 → int8",
        "Conv: float32 → int8",
        "Gather: float32 → uint8",
    ]
    assert 0.001 < min(errors(found)) <= max(errors(found)) < 0.02
    assert [(layer.op, layer.parameters) for layer in found.precision.left] == [("ConvTranspose", 8)]
    assert (found.effects, found.breaking) == ([], False)


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self.inputs = iter([{"x": np.ones((1, 3, 8, 8), np.float32), "ids": np.zeros(1, np.int64)}])

    def get_next(self):
        return next(self.inputs, None)


@pytest.mark.parametrize("style", [quantization.QuantFormat.QDQ, quantization.QuantFormat.QOperator])
def test_static_quantisation_adds_and_removes_no_layer(source, tmp_path, style):
    kinds = {"activation_type": quantization.QuantType.QUInt8}
    quantization.quantize_static(source, tmp_path / "int8.onnx", Calibration(), style, per_channel=True, **kinds)
    found = compared_files(source, tmp_path / "int8.onnx")
    assert (found.added, found.removed) == ([], [])
    assert {each.aspect for change in found.changed for each in change.details} == {"precision"}
    assert len(errors(found)) >= 5
    assert max(errors(found)) < 0.02


def test_four_bit_blocks(source, tmp_path):
    proto = onnx.load(source)
    values = np.random.default_rng(0).integers(0, 16, (32, 2, 16), np.uint8)
    scales = np.random.default_rng(1).random((32, 2), np.float32)
    head = ((values.astype(np.float32) - 8) * scales[..., None]).reshape(32, 32).T
    proto.graph.initializer[-1].CopyFrom(onnx.numpy_helper.from_array(head, "head"))
    save(source, proto)
    proto.graph.initializer[-1].CopyFrom(
        onnx.numpy_helper.from_array(values[..., ::2] | values[..., 1::2] << 4, "head")
    )
    proto.graph.initializer.append(onnx.numpy_helper.from_array(scales, "scales"))
    packed = onnx.helper.make_node(
        "MatMulNBits", ["f", "head", "scales"], ["y"], domain="com.microsoft", K=32, N=32, bits=4, block_size=16
    )
    proto.graph.node[-1].CopyFrom(packed)
    proto.opset_import.add(domain="com.microsoft", version=1)
    found = compared_files(source, save(tmp_path / "int4.onnx", proto))
    assert (lines(found), errors(found)) == (["MatMul: float32 → int4"], [0])


def test_casts_to_float16_are_no_changes_of_their_own(source, tmp_path):
    converted = convert_float_to_float16(onnx.load(source), keep_io_types=True)
    found = compared_files(source, save(tmp_path / "half.onnx", converted))
    assert (found.added, found.removed, found.precision.conversions) == ([], [], (0, 2))
    assert all("float32 → float16" in line for line in lines(found))
    assert max(errors(found)) < 0.001


def test_lite_weights_are_dequantised_before_they_are_compared(tmp_path):
    def saved(name, weight):
        nodes = [lite.node("MatMulFusion", [0, 1], [2])]
        return lite.save(tmp_path / name, lite.graph([lite.tensor(1, 2), weight, lite.tensor()], nodes))

    plain = saved("float.ms", lite.constant([[1, 2], [2, 4]]))
    exact, off = (
        saved(f"{n}.ms", lite.constant([[2, 4], [4, 8]], "int8", quantParams=[{"scale": n}])) for n in (0.5, 1.0)
    )
    assert lines(compared_files(plain, exact)) == ["MatMulFusion: float32 → int8"]
    assert lines(compared_files(exact, off)) == ["MatMulFusion: other weights (values off by 100%)"]


def test_rotary_tables_are_no_layer_that_was_left_in_float(tmp_path):
    text = """g (float[1, 2, 8] x, int64[1, 2] at) => (float[1, 2, 8] y) {
        a = MatMul (x, dense)  y = com.microsoft.RotaryEmbedding (a, at, cos, sin) }"""
    proto = parsed(text, domains=["com.microsoft"])
    proto.graph.initializer.extend([floats("dense", 8, 8), floats("cos", 16, 4), floats("sin", 16, 4)])
    source = save(tmp_path / "float.onnx", proto)
    quantization.quantize_dynamic(source, tmp_path / "int8.onnx")
    assert compared_files(source, tmp_path / "int8.onnx").precision.left == ()
