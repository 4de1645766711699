"""Small models on which other tools went wrong, checked against onnxruntime at every small size."""

import itertools

import numpy as np
import onnx
import onnxruntime
import pytest

import shapelens
from tests.models import model_names, model_path

SIZES = (1, 2, 4, 5, 12)


def session_for_every_tensor(path):
    proto = onnx.load(path)
    shown = {output.name for output in proto.graph.output}
    names = [name for node in proto.graph.node for name in node.output if name and name not in shown]
    proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(proto.SerializeToString(), options)


def real_shapes(session, inputs):
    """None where the runtime refuses the sizes."""
    try:
        results = session.run(None, {name: np.zeros(info.shape, info.dtype.name) for name, info in inputs.items()})
    except (
        onnxruntime.capi.onnxruntime_pybind11_state.Fail,
        onnxruntime.capi.onnxruntime_pybind11_state.InvalidArgument,
    ):
        return None
    return {output.name: result.shape for output, result in zip(session.get_outputs(), results, strict=True)}


@pytest.mark.parametrize("name", model_names("onnx/report_*"))
def test_numbers_and_formulas_agree_with_the_runtime(name):
    model, session = shapelens.load(model_path(name)), session_for_every_tensor(model_path(name))
    general, legal = model.symbolic(), 0
    for numbers in itertools.product(SIZES, repeat=len(general.symbols)):
        sizes = dict(zip(general.symbols, numbers, strict=True))
        concrete, evaluated = model.infer(dims=sizes), general.evaluate(**sizes)
        real = real_shapes(session, {each: concrete.tensors[each] for each in model.ir.main.inputs})
        assert concrete.ok == evaluated.ok == (real is not None), sizes
        legal += concrete.ok
        for key, shape in (real or {}).items():
            assert concrete.tensors[key].shape == shape, (key, sizes)
            assert evaluated.tensors[key].shape in (shape, None), (key, sizes)
    assert legal
