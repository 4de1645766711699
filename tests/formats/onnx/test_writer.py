from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper

from shapelens import formats
from shapelens.comparison.contents import frozen
from shapelens.formats.onnx import writer
from shapelens.ir.constants import data_of
from shapelens.ir.data import Weight
from shapelens.ir.graph import Declared, Node, Operator
from shapelens.types import FLOAT32, INT64
from tests.formats.onnx.files import external, floats, holding, parsed, save
from tests.formats.onnx.test_reader import FUNCTIONS
from tests.models import model_names, model_path

X = np.arange(-3, 3, dtype=np.float32).reshape(2, 3)


def described(model):
    def node(each):
        op = each.op
        return each.name, op.name, op.domain, op.version, frozen(dict(op.attributes)), each.inputs, each.outputs

    functions = [(f.name, f.inputs, list(map(node, f.nodes)), f.outputs) for f in model.functions.values()]
    weights = {name: frozen(weight.data) for name, weight in model.weights.items()}
    return functions, weights, dict(model.declared), model.metadata, model.opsets


def rewritten(model, tmp_path, **options):
    formats.write(model, tmp_path / "out.onnx", **options)
    return formats.read(tmp_path / "out.onnx")


def run(path, **inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return [each.tolist() for each in onnxruntime.InferenceSession(path, options).run(None, inputs)]


@pytest.mark.parametrize("name", [name for name in model_names("onnx/*") if "bert_optimised" not in name])
def test_reading_what_was_written_gives_an_equal_model(tmp_path, name):
    model = formats.read(model_path(name))
    assert described(rewritten(model, tmp_path)) == described(model)


@pytest.mark.parametrize(
    ("stored", "declared", "written"),
    [
        (
            "optional(seq(float[2]))",
            Declared("list", element=Declared("tensor", FLOAT32, (3,))),
            "optional(seq(float[3]))",
        ),
        ("sparse_tensor(float[2])", Declared("tensor", FLOAT32, (3,)), "sparse_tensor(float[2])"),
    ],
)
def test_a_new_shape_keeps_the_kind_of_a_type(tmp_path, stored, declared, written):
    source, expected = (parsed(f"g ({each} x) => (float[] y) {{ y = Foo(x) }}") for each in (stored, written))
    model = formats.read(save(tmp_path / "in.onnx", source))
    formats.write(replace(model, declared={"x": declared}), tmp_path / "out.onnx")
    assert onnx.load(tmp_path / "out.onnx").graph.input == expected.graph.input


def test_fields_that_we_do_not_model_survive(tmp_path):
    proto = parsed(FUNCTIONS, domains=["mine"])
    proto.graph.initializer.append(floats("w", 400))
    proto.graph.node.append(helper.make_node("Constant", [], ["k"], value=floats("inner", 400)))
    proto.graph.node.append(helper.make_node("Constant", [], ["n"], value_ints=[1]))
    graph = proto.graph
    for message in (proto, graph, graph.node[0], graph.node[4].attribute[0], graph.input[0], graph.initializer[0]):
        message.doc_string = "kept"
        message.MergeFromString(b"\xf8\x7f\x01")
    graph.input[0].type.denotation = graph.input[0].type.tensor_type.shape.dim[0].denotation = "kept"
    model = formats.read(save(tmp_path / "in.onnx", proto))
    rewritten(replace(model, declared={**model.declared, "x": Declared("tensor", FLOAT32, ("n + 1", None))}), tmp_path)
    rows, columns = graph.input[0].type.tensor_type.shape.dim
    rows.dim_param = "n + 1"
    columns.Clear()
    assert onnx.load(tmp_path / "out.onnx") == proto


@pytest.mark.parametrize("ir_version", [3, 10])
def test_an_edited_model_runs(tmp_path, ir_version):
    proto = parsed("g (float[2, 3] x) => (float[2, 3] y) <float old = {1}> { a = Add (x, old)  y = Abs (a) }", 9)
    proto.ir_version = ir_version
    model = formats.read(save(tmp_path / "in.onnx", proto))
    add, absolute = model.main.nodes
    nodes = [
        replace(add, inputs=("x", "other")),
        absolute,
        Node("", Operator("Reshape"), ("y", "shape"), ("flat",)),
        Node("", Operator("Constant", {"value": data_of(FLOAT32, (), (-2.0,))}), (), ("two",)),
        Node("", Operator("Mul"), ("flat", "two"), ("product",)),
        Node("", Operator("LeakyRelu", {"alpha": 0.5}), ("product",), ("leaked",)),
        Node("", Operator("Unsqueeze", {"axes": (0,)}), ("leaked",), ("z",)),
    ]
    main = replace(model.main, inputs=("x", "other"), nodes=nodes, outputs=("z",))
    declared = {
        name: Declared("tensor", FLOAT32, shape) for name, shape in (("x", ("n", 3)), ("other", ()), ("z", None))
    }
    weights = {"shape": Weight("shape", data_of(INT64, (1,), (-1,)))}
    rewritten(replace(model, main=main, functions={main.name: main}, weights=weights, declared=declared), tmp_path)
    assert run(tmp_path / "out.onnx", x=X[:1], other=np.array(1, np.float32)) == [[[-2, -1, 0]]]


def test_a_branch_moves_into_its_parent_with_its_initializer(tmp_path):
    text = """g (bool c, float[2, 3] x) => (float[2, 3] y) {
        y = If <then_branch = t () => (float[] y) <float k = {2}> { y = Mul (x, k) },
                else_branch = e () => (float[] y) { y = Abs (x) }> (c)
    }"""
    model = formats.read(save(tmp_path / "in.onnx", parsed(text)))
    then = model.functions[model.main.nodes[0].inputs[0]]
    main = replace(model.main, nodes=[*then.nodes, Node("", Operator("Identity"), then.outputs, ("y",))])
    rewritten(replace(model, main=main, functions={main.name: main}), tmp_path)
    assert run(tmp_path / "out.onnx", x=X, c=np.array(False)) == [(2 * X).tolist()]


def test_one_instance_of_a_function_can_be_edited(tmp_path):
    source = save(tmp_path / "in.onnx", parsed(FUNCTIONS.replace('"" : 13', '"" : 18'), domains=["mine"]))
    model = formats.read(source)
    (concat,) = model.functions["Twice~2"].nodes
    concat.inputs *= 2
    rewritten(model, tmp_path)
    a, b, c, d = run(source, x=X)
    assert run(tmp_path / "out.onnx", x=X) == [a, b, c * 2, d]


def with_constants(tmp_path):
    typed = helper.make_tensor("typed", onnx.TensorProto.INT32, [600], range(600))
    proto = holding(
        floats("inline", 400), external("far", 400, location="w.bin"), external("tiny", 1, location="w.bin"), typed
    )
    proto.graph.node.append(helper.make_node("Constant", [], ["k"], value=external("", 400, location="w.bin")))
    proto.graph.output.append(helper.make_tensor_value_info("k", onnx.TensorProto.FLOAT, None))
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "w.bin").write_bytes(floats("", 400, seed=1).raw_data)
    return save(tmp_path / "source" / "in.onnx", proto)


@pytest.mark.parametrize(("limit", "files"), [(2**31 - 1, ["out.onnx"]), (4000, ["out.onnx", "out.onnx.data"])])
def test_data_goes_to_its_own_file_only_when_it_must(tmp_path, monkeypatch, limit, files):
    monkeypatch.setattr(writer, "MAX_MESSAGE_BYTES", limit)
    source = with_constants(tmp_path)
    assert [path.name for path in rewritten(formats.read(source), tmp_path).files] == files
    assert run(tmp_path / "out.onnx") == run(source)


def test_without_weights_the_model_says_that_its_data_is_missing(tmp_path):
    model = rewritten(formats.read(with_constants(tmp_path)), tmp_path, weights=False)
    assert model.missing_files == ("out.onnx.data",)
    assert [name for name, weight in model.weights.items() if weight.data.content] == ["tiny"]
