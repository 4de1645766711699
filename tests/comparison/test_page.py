"""Runs the transcripts of docs/diff.md."""

import shlex

import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from onnx import helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

from shapelens_cli.main import main
from tests.manual import blocks


def classifier(path, blocks, classes):
    nodes, weights, x = [], {"head": (classes, 8), "stem": (8, 3, 3, 3)}, "/net/stem/Conv"

    def add(op, scope, *inputs, output=None, **attributes):
        name = f"/net/{scope}/{op}"
        nodes.append(helper.make_node(op, inputs, [output or name], name, **attributes))
        return name

    add("Conv", "stem", "image", "stem")
    for scope in (f"blocks.{index}" for index in range(blocks)):
        weights[scope] = (8, 8, 1, 1)
        x = add("Add", scope, x, add("Relu", scope, add("Conv", scope, x, scope)))
    add("Gemm", "head", add("Flatten", "head", add("GlobalAveragePool", "head", x)), "head", output="logits", transB=1)
    values = {name: np.random.default_rng(list(name.encode())).random(shape) for name, shape in weights.items()}
    image = helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, ["batch", 3, 224, 224])
    logits = helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, ["batch", classes])
    stored = [numpy_helper.from_array(each.astype(np.float32), name) for name, each in values.items()]
    onnx.save(helper.make_model(helper.make_graph(nodes, "net", [image], [logits], stored)), path)


@pytest.mark.parametrize("transcript", blocks("docs/diff.md", "console"), ids=["edited", "quantised"])
def test_a_transcript_shows_what_diff_prints(transcript, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    classifier("before.onnx", blocks=1, classes=10)
    classifier("after.onnx", blocks=2, classes=12)
    quantize_dynamic("after.onnx", "int8.onnx")
    line, *shown = transcript.splitlines()
    printed = CliRunner().invoke(main, shlex.split(line)[2:], catch_exceptions=False).output.splitlines()
    assert [each for each in shown if each not in printed] == []
