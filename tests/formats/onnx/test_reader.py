import struct

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from shapelens import formats
from shapelens.analysis import analyse
from shapelens.errors import ModelFileError
from shapelens.formats.onnx import reader
from shapelens.formats.wire import field_header
from shapelens.ir.constants import elements_of
from shapelens.ir.data import FileRange
from shapelens.ir.graph import Declared
from shapelens.types import FLOAT32
from tests.formats.damage import damaged_copies, opens
from tests.formats.onnx.files import external, floats, holding, parsed, save
from tests.models import model_path


@pytest.fixture
def load(tmp_path):
    return lambda proto: formats.read(save(tmp_path / "model.onnx", parsed(proto) if isinstance(proto, str) else proto))


def field(number, payload):
    return field_header(number, len(payload)) + payload


def test_repeated_numbers_may_be_packed_or_not_or_both(load, tmp_path):
    minus_one = b"\xff" * 9 + b"\x01"
    tensor = field(1, b"\x01") + b"\x08\x03\x10\x07" + b"\x38\x05" + field(7, minus_one + b"\x06") + field(8, b"w")
    proto = holding(TensorProto(name="w", data_type=7))
    proto.graph.ClearField("initializer")
    (tmp_path / "m.onnx").write_bytes(proto.SerializeToString() + field(7, field(5, tensor)))
    data = formats.read(tmp_path / "m.onnx").weights["w"].data
    assert (data.shape, elements_of(data)) == ((1, 3), (5, -1, 6))


def test_an_attribute_that_omits_its_zero_or_its_type(load):
    proto = parsed("g (float[2] x) => (float[2] y) { y = Mine <a = 0, b = [1, 2], c = 1.5> (x) }")
    first, second, _ = proto.graph.node[0].attribute
    first.ClearField("i")
    second.ClearField("type")
    assert load(proto).main.nodes[0].op.attributes == {"a": 0, "b": (1, 2), "c": 1.5}


@pytest.mark.parametrize("count", [5, 3001])
@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("data_type", [each for each in helper.get_all_tensor_dtypes() if each != TensorProto.STRING])
def test_contents_of_every_type_in_either_field(load, data_type, raw, count):
    values = (np.arange(count) % 7 - 2).astype(helper.tensor_dtype_to_np_dtype(data_type))
    tensor = numpy_helper.from_array(values, "w") if raw else helper.make_tensor("w", data_type, [count], values)
    model = load(holding(tensor))
    data = model.weights["w"].data
    np.testing.assert_array_equal(formats.decode(model, data), numpy_helper.to_array(tensor).astype(np.complex128))
    assert count > 5 or (data.encoding == "raw" and isinstance(data.content, bytes))
    assert data.stored_bytes <= 1024 or isinstance(data.content, FileRange)


def test_strings(load):
    model = load(holding(helper.make_tensor("w", TensorProto.STRING, [2], [b"a", b"bc"])))
    assert formats.decode(model, model.weights["w"]).tolist() == [b"a", b"bc"]


@pytest.mark.parametrize("rows", [2, 900])
@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializers(load, rows, indices):
    proto = holding(helper.make_tensor("w", TensorProto.INT64, [2], [7, 8]))
    positions = numpy_helper.from_array(np.array(indices))
    proto.graph.sparse_initializer.append(
        helper.make_sparse_tensor(proto.graph.initializer.pop(), positions, [rows, 3])
    )
    model = load(proto)
    assert formats.decode(model, model.weights["w"]).tolist() == [[0, 7, 0], [0, 0, 8]] + [[0, 0, 0]] * (rows - 2)
    assert (model.weights["w"].data.encoding == "raw") == (rows == 2)


@pytest.mark.parametrize(
    ("attribute", "dtype", "shape", "elements"),
    [
        ("value_int = -3", "int64", (), (-3,)),
        ("value_ints = [1, 2]", "int64", (2,), (1, 2)),
        ("value_float = 0.5", "float32", (), (0.5,)),
        ("value_floats = [0.5]", "float32", (1,), (0.5,)),
        ("value = int32[1] {4}", "int32", (1,), (4,)),
        ('value_strings = ["a", "b"]', "string", (2,), None),
    ],
)
def test_every_constant_is_a_tensor(load, attribute, dtype, shape, elements):
    data = load(f"g () => (float y) {{ y = Constant <{attribute}> () }}").main.nodes[0].op.attributes["value"]
    assert (data.dtype.name, data.shape, elements_of(data)) == (dtype, shape, elements)


def test_a_large_constant_in_a_body_stays_on_disk(load):
    branch = "b () => (float z) { z = Constant <value = float {1}> () }"
    proto = parsed(f"g (bool c) => (float y) {{ y = If <then_branch = {branch}, else_branch = {branch}> (c) }}")
    proto.graph.node[0].attribute[0].g.node[0].attribute[0].t.CopyFrom(floats("", 500))
    model = load(proto)
    then = model.functions[model.main.nodes[0].inputs[0]]
    assert isinstance(then.nodes[0].op.attributes["value"].content, FileRange)


def test_external_data(load, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "w.bin").write_bytes(struct.pack("<402f", *range(402)))
    small, large = external("a", 2, location="data\\w.bin"), external("b", 400, location="./data/w.bin", offset=8)
    model = load(holding(small, large))
    assert (model.missing_files, model.files[1:]) == ((), (tmp_path / "data" / "w.bin",))
    assert model.weights["a"].data.content == struct.pack("<2f", 0, 1)
    assert formats.decode(model, model.weights["b"]).tolist() == list(range(2, 402))


def test_missing_or_short_data_does_not_stop_inference(load, tmp_path):
    (tmp_path / "short.bin").write_bytes(bytes(7))
    model = load(holding(external("a", 2, location="short.bin"), external("b", 5, location="absent.bin", length=20)))
    assert model.missing_files == ("short.bin", "absent.bin")
    assert analyse(model).tensors["b"].shape == (5,)


def test_weights_of_over_two_gigabytes_are_not_read(load, tmp_path):
    with (tmp_path / "w.bin").open("wb") as file:
        file.truncate(5 << 30)
    model = load(holding(external("w", 1 << 30, location="w.bin", offset=1 << 30)))
    assert model.weights["w"].data.content == FileRange(tmp_path / "w.bin", 1 << 30, 4 << 30)


@pytest.mark.parametrize("location", ["../w.bin", "{folder}/w.bin", "a/../../w.bin", "C:\\w.bin", "..\\w.bin", ""])
def test_a_location_may_not_leave_the_folder(load, tmp_path, location):
    with pytest.raises(ModelFileError, match="not inside the model's folder"):
        load(holding(external("w", 2, location=location.format(folder=tmp_path))))


def test_links_are_followed_only_to_where_the_models_own_leads(tmp_path):
    for folder in ("blobs", "snapshot", "other"):
        (tmp_path / folder).mkdir()
    save(tmp_path / "blobs" / "1", holding(external("a", 1, location="a.bin"), external("b", 1, location="b.bin")))
    for name, target in (("m.onnx", "blobs/1"), ("a.bin", "blobs/2"), ("b.bin", "other/3")):
        (tmp_path / "snapshot" / name).symlink_to(tmp_path / target)
    for target in ("blobs/2", "other/3"):
        (tmp_path / target).write_bytes(bytes(4))
    assert formats.read(tmp_path / "snapshot" / "m.onnx").missing_files == ("b.bin",)


def test_an_initializer_that_is_an_input_is_a_default(load):
    model = load("g (float[6] x, int64[2] s) => (float[] y) <int64[2] s = {2, 3}> { y = Reshape (x, s) }")
    assert model.main.inputs == ("x",)
    assert analyse(model).tensors["y"].shape == (2, 3)


def test_declared_shapes(load):
    proto = parsed("g (float[] a, float b, float[?, 5, n, 0] c, seq(float[2]) d) => (float y) { y = Abs (b) }")
    proto.graph.input[2].type.tensor_type.shape.dim[1].dim_value = -1
    declared = load(proto).declared
    assert [declared[name].shape for name in "abc"] == [None, (), (None, None, "n", 0)]
    assert declared["d"] == Declared("list", element=Declared("tensor", FLOAT32, (2,)))


def test_nodes_are_sorted_by_what_their_bodies_read_too(load):
    model = load("""g (bool c, float[2] x) => (float[2] y) {
        y = If <then_branch = t () => (float[2] y) { y = Abs (late) }, else_branch = e () => (float[2] late) {}> (c)
        late = Neg (early)
        early = Neg (x)
    }""")
    assert [node.key for node in model.main.nodes] == ["early", "late", "y"]


def test_bodies_get_unique_names_and_the_top_graph_keeps_its_own(load):
    model = load("""g (bool c, float[2] main) => (float[] y) {
        y = If <else_branch = e () => (float[] v) { v = Concat <axis = 0> (main, main) },
                then_branch = t () => (float[] v) { v = Abs (main) }> (c)
        v = Neg (y)
    }""")
    then, otherwise = (model.functions[name] for name in model.main.nodes[0].inputs[:2])
    assert (then.nodes[0].op.name, then.outputs, otherwise.outputs) == ("Abs", ("v~2",), ("v~3",))
    assert (model.main.inputs, model.main.nodes[1].key, model.label("v~3")) == (("c", "main"), "v", "v")
    assert model.main.name != "main"


FUNCTIONS = """g (float[2, 3] x) => (float[] a, float[] b, float[] c, float[] d) {
    a = mine.Twice <along = 1> (x)
    b = mine.Twice <along = 1> (a)
    c = mine.Twice (x)
    d, e = mine.Limit (x)
}
<domain: "mine", opset_import: ["" : 13]>
Twice <along: int = 0> (x) => (y) { y = Concat <axis: int = @along> (x, x) }
<domain: "mine", opset_import: ["" : 18]>
Limit (x, low) => (y, spare) { y = Clip (x, low)  spare = Abs (x) }
"""


def test_a_function_is_read_once_for_each_set_of_attributes(load):
    model = load(parsed(FUNCTIONS, domains=["mine"]))
    assert [node.inputs[0] for node in model.main.nodes] == ["Twice", "Twice", "Twice~2", "Limit"]
    assert model.functions["Twice"].nodes[0].op.version == 13
    assert model.functions["Limit"].nodes[0].inputs[1] == ""
    assert [analyse(model).tensors[name].shape for name in "abcd"] == [(2, 6), (2, 12), (4, 3), (2, 3)]


def test_functions_may_not_expand_without_limit(load, monkeypatch):
    monkeypatch.setattr(reader, "MAX_FUNCTION_NODES", 3)
    with pytest.raises(ModelFileError, match="limit of 3 nodes"):
        load(parsed(FUNCTIONS, domains=["mine"]))


def test_both_names_of_the_default_domain_are_one(load):
    proto = parsed("g (float x) => (float y) { y = ai.onnx.Abs (x) }")
    proto.opset_import[0].domain = "ai.onnx"
    model = load(proto)
    assert (model.opsets, model.main.nodes[0].op.domain, model.main.nodes[0].op.version) == ({"": 18}, "", 18)


def test_scopes(load):
    proto = parsed("g (float x) => (float y) { a = Abs (x)  b = Abs (a)  y = Abs (b) }")
    first, second, _ = proto.graph.node
    first.name, second.name = "/net/layers.0/Abs", "node_abs"
    second.metadata_props.add(key="pkg.torch.onnx.stack_trace", value="x" * 2000)
    second.metadata_props.add(key="pkg.torch.onnx.name_scopes", value="['', 'layers.1', 'layers.1.mlp', 'abs_1']")
    assert [node.scope for node in load(proto).nodes()] == ["net/layers.0", "layers.1/mlp", ""]


@pytest.mark.parametrize(
    ("proto", "message"),
    [
        ("g (float x) => (float y) { y = Abs (z) }", 'reads "z"'),
        ("g (float x) => (float y) { z = Abs (x) }", 'reads "y"'),
        ("g (float x) => (float y) { y = Abs (x)  y = Neg (x) }", '"y" more than once'),
        ("g (float x) => (float y) { y = Abs (z)  z = Abs (y) }", "cycle"),
        (holding(TensorProto(name="w", data_type=1, dims=[3], raw_data=bytes(8))), "8 bytes where its shape"),
        (holding(TensorProto(name="w", data_type=1, dims=[-3])), "negative dimension"),
        (holding(external("w", 2, location="w.bin", offset="soon")), "where its external data is"),
        (parsed(FUNCTIONS.replace("Abs (x)", "Abs (a)"), domains=["mine"]), 'reads "a"'),
    ],
)
def test_refusals(load, proto, message):
    with pytest.raises(ModelFileError, match=message):
        load(proto)


def test_deep_nesting_is_refused(tmp_path):
    graph = field(12, field(1, b"x"))
    for _ in range(reader.MAX_NESTING + 1):
        graph = field(1, field(4, b"If") + field(5, field(1, b"b") + field(6, graph))) + field(12, field(1, b"x"))
    (tmp_path / "m.onnx").write_bytes(holding(floats("x", 1)).SerializeToString() + field(7, graph))
    with pytest.raises(ModelFileError, match="deeper than the limit"):
        formats.read(tmp_path / "m.onnx")


@pytest.mark.parametrize("name", ["flow_functions", "flow_if_on_sizes", "flow_sequences"])
def test_damage_raises_nothing_but_model_file_error(tmp_path, name):
    path, verdicts = tmp_path / "model.onnx", set()
    for data in damaged_copies(model_path(f"onnx/{name}").read_bytes(), 300):
        path.write_bytes(data)
        verdicts.add(opens(reader.read, path))
    assert verdicts == {True, False}
