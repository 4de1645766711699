"""A one-layer ONNX model whose every property a test can choose."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def save_conv(path, *, filters=8, shape=("batch", 3, "h", "w"), then="Relu", domain="", weight=0.5, data_file=None):
    """A 3x3 convolution without padding, so with h = w = 10 it makes `filters` * 64 results of 54 FLOPs each."""
    nodes = [
        helper.make_node("Conv", ["x", "kernel"], ["features"], name="/stem/Conv"),
        helper.make_node(then, ["features"], ["y"], name=f"/stem/{then}", domain=domain),
    ]
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.full((filters, 3, 3, 3), weight, np.float32), "kernel")],
    )
    opsets = [helper.make_opsetid("", 17), *([helper.make_opsetid(domain, 1)] if domain else [])]
    path.parent.mkdir(parents=True, exist_ok=True)
    external = {"save_as_external_data": True, "location": data_file, "size_threshold": 0} if data_file else {}
    onnx.save(helper.make_model(graph, opset_imports=opsets), str(path), **external)
    return path
