"""ONNX files written by hand, with the onnx package."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, parser


def parsed(text, opset=18, domains=()):
    imports = ", ".join([f'"" : {opset}', *(f'"{domain}" : 1' for domain in domains)])
    return parser.parse_model(f"<ir_version: 10, opset_import: [{imports}]>\n{text}")


def holding(*initializers):
    """A model whose outputs are its initializers."""
    outputs = [helper.make_tensor_value_info(each.name, each.data_type, None) for each in initializers]
    graph = helper.make_graph([], "g", [], outputs, initializers)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])


def floats(name, *shape, seed=0):
    return numpy_helper.from_array(np.random.default_rng(seed).standard_normal(shape, np.float32), name)


def external(name, count, **entries):
    tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=[count], data_location=TensorProto.EXTERNAL)
    for key, value in entries.items():
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def save(path, proto):
    path.write_bytes(proto.SerializeToString())
    return path
