"""ONNX models written as text, exported, and run in onnxruntime."""

import numpy as np
import onnx
import onnxruntime

from shapelens import formats
from shapelens.export import ExportOptions, export
from shapelens.request import Request


def from_text(text, folder):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 18]> {text}'), folder / "source.onnx")
    return formats.read(folder / "source.onnx")


def attempt(model, folder, shapes=None, *, name="out", dims=None, values=None, **options):
    path = folder / f"{name}{model.files[0].suffix}"
    return export(model, Request.of(shapes, dims, values), ExportOptions(**options), path)


def exported(model, folder, shapes=None, **options):
    result = attempt(model, folder, shapes, **options)
    assert result.ok, result.refusal
    return formats.read(result.files[0])


def sample(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def run(model, *arrays):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.files[0], options)
    return session.run(None, dict(zip(model.main.inputs, arrays, strict=True)))


def assert_same(found, wanted):
    for one, other in zip(found, wanted, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-4, atol=1e-5, strict=True)


def operators(model):
    return [node.op.name for node in model.nodes() if node.op.name != "Constant"]
