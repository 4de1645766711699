import random

import pytest

from shapelens import formats, types
from shapelens.errors import ModelFileError
from shapelens.formats.mindir.dtypes import dtype_of_type_id
from shapelens.formats.mindir.schema import SCHEMA, Kind
from shapelens.ir.data import INLINE_BYTES, FileRange
from shapelens.ir.graph import Declared
from tests.formats.mindir.building import node, single
from tests.models import model_path


def attr(**fields):
    return SCHEMA["Attr"](**fields).SerializeToString()


def constant(name, value=1):
    return {"output": [name], "op_type": "Constant", "attribute": [attr(name="value", type=Kind.INT64, i=value)]}


def add(output, *inputs, **fields):
    return {"output": [output], "input": inputs, "op_type": "Add", **fields}


def graph(name, *nodes, **fields):
    inputs = [{"name": f"{name}:x", "tensor": [{"dims": [-1, 3], "data_type": 1}]}]
    return {"name": name, "node": nodes, "input": inputs, "output": [{"name": nodes[-1]["output"][0]}], **fields}


@pytest.fixture
def read(tmp_path):
    def read(main, *functions, **fields):
        message = SCHEMA["Model"](ir_version="0.1.0", model_version="1.6.1", graph=main, functions=functions, **fields)
        (path := tmp_path / "m.mindir").write_bytes(message.SerializeToString())
        return formats.read(path)

    return read


@pytest.mark.parametrize(
    "later",
    [
        attr(name="axis", type=Kind.TUPLE, values=[{"type": Kind.INT64, "ints": [2]}]),
        attr(name="axis", type=Kind.INT64, ints=[2], ref_attr_name="scalar:Tuple[value1,],"),
    ],
    ids=["typed", "string"],
)
def test_the_last_attribute_on_a_node_holds_for_all_that_share_its_primitive(read, later, tmp_path):
    axes = [attr(name="axis", type=Kind.INT64, i=axis) for axis in (0, 1)]
    shape = attr(name="shape", type=Kind.TENSORS, tensors=[{"dims": [7], "data_type": 1}])
    uses = {"a": ("p", []), "b": ("p", [axes[1]]), "c": ("p", [shape, later]), "d": ("q", [shape])}
    nodes = [add(name, "main:x", op_type=f"REF::{to}", attribute=own) for name, (to, own) in uses.items()]
    primitives = [{"name": name, "op_type": "Squeeze", "attribute": axes[:1]} for name in "pq"]
    model = read(graph("main", *nodes), primitives=primitives)
    for each in (model, formats.read(*formats.write(model, tmp_path / "out.mindir"))):
        assert [node.op.attributes for node in each.main.nodes] == [{"axis": (2,)}] * 3 + [{"axis": 0}]
        assert each.declared["c"].shape == (7,)


def test_a_network_is_read_without_its_weights():
    model = formats.read(model_path("mindir/net_unet"))
    (image,) = model.main.inputs
    assert (model.label(image), model.declared[image].shape) == ("image", (None, 3, None, None))
    assert model.metadata["producer"] == "MindSpore 2.10.0"
    large = [weight.data for weight in model.weights.values() if weight.data.stored_bytes > INLINE_BYTES]
    assert large
    assert all(isinstance(data.content, FileRange) for data in large)
    whole = {each.name: each.raw_data for each in SCHEMA.parse("Model", model.files[0].read_bytes()).graph.parameter}
    assert {name: formats.decode(model, weight).tobytes() for name, weight in model.weights.items()} == whole
    convolution = next(each.op for each in model.nodes() if each.op.name == "Conv2D")
    assert (convolution.version, convolution.attributes["kernel_size"]) == (210, (3, 3))


def test_calls_name_their_callee_first_and_functions_have_short_labels():
    model = formats.read(model_path("mindir/flow_while_data_ms20"))
    assert [model.label(name) for name in model.functions] == ["construct", "↵settle", "↓settle", "↻settle"]
    call = next(each for each in model.main.nodes if each.op.name == "Call")
    assert [model.label(name) for name in call.inputs[:3]] == ["↵settle", "matrix", "x"]


def test_old_nodes_keep_arguments_apart_from_stored_shapes(read):
    argument = attr(name="shape", type=Kind.INT64, ints=[2, 3], ref_attr_name="scalar:Tuple[value1,value2,],")

    def stored(*dims):
        return attr(ref_attr_name="shape:shape1,", tensors=[{"name": "shape1", "dims": dims, "data_type": 1}])

    first = add("a", "g:x", attribute=[stored(2, 3), argument], name="not the output")
    model = read(graph("g", first, add("b", "a", attribute=[stored(4), argument])))
    one, two = model.main.nodes
    assert one.op is two.op
    assert (one.outputs, one.op.attributes, one.op.version) == (("a",), {"shape": (2, 3)}, 106)
    assert model.declared["b"] == Declared("tensor", types.FLOAT32, (4,))


def test_a_constant_that_was_written_twice_is_read_once(read):
    model = read(graph("g", constant("c"), add("a", "g:x", "c"), constant("c"), add("b", "a", "c")))
    assert [each.key for each in model.main.nodes] == ["c", "a", "b"]


def test_a_constant_of_a_sibling_function_moves_to_main(read):
    model = read(graph("g", add("a", "f", "h")), graph("f", constant("c"), add("b", "c")), graph("h", add("d", "c")))
    assert [[each.key for each in f.nodes] for f in model.functions.values()] == [["c", "a"], ["b"], ["d"]]


def test_nodes_are_put_in_dependency_order(read):
    model = read(graph("g", add("b", "a"), add("a", "g:x"), add("c", "b")))
    assert [each.key for each in model.main.nodes] == ["a", "b", "c"]


def weight(**fields):
    return graph("g", add("a", "w"), parameter=[{"name": "w", "data_type": 1, **fields}])


@pytest.mark.parametrize(
    ("main", "message"),
    [
        (graph("g", add("a", "nowhere")), 'uses "nowhere"'),
        (graph("g", add("a", op_type="REF::Lost:1")), 'uses "Lost:1"'),
        (graph("g", add("a", "b"), add("b", "a")), "cycle"),
        (graph("g", add("a", "a")), "cycle"),
        (graph("g", add("a", "g:x"), add("a", "g:x")), 'defines "a" 2 times'),
        (graph("g", constant("c", 1), constant("c", 2)), 'defines "c" 2 times'),
        (graph("g", add("g:x")), 'defines "g:x" 2 times'),
        (graph("g", add("a", "g:x"), output=[]), "without an output"),
        (weight(dims=[-3]), "impossible shape"),
        (weight(dims=[1 << 62, 1 << 62]), "impossible shape"),
        (weight(external_data={"location": "../secret", "length": 4}), "not inside the model's folder"),
        (weight(external_data={"location": "C:\\secret", "length": 4}), "not inside the model's folder"),
    ],
)
def test_a_graph_that_does_not_hold_together_is_refused(read, main, message):
    with pytest.raises(ModelFileError, match=message):
        read(main)


def test_contents_of_the_wrong_length_are_unknown(read):
    assert read(weight(dims=[2], raw_data=bytes(4))).weights["w"].data.content is None


def test_a_name_that_is_not_utf8_is_refused(tmp_path):
    formats.write(single(node("marker", "Abs", "x")), path := tmp_path / "m.mindir")
    path.write_bytes(path.read_bytes().replace(b"marker", b"mar\xff\xfer"))
    with pytest.raises(ModelFileError, match="not UTF-8"):
        formats.read(path)


@pytest.mark.parametrize("name", ["flow_nested", "flow_side_effects_ms20"])
def test_damage_never_gives_a_traceback(name, tmp_path):
    whole = model_path(f"mindir/{name}").read_bytes()
    chance = random.Random(1)
    refused = 0
    for _ in range(250):
        damaged = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(len(whole))] = chance.choice([0, 1, 0x7F, 0xFF, chance.randrange(256)])
        (path := tmp_path / "m.mindir").write_bytes(damaged)
        try:
            model = formats.read(path)
            assert all(isinstance(each.op.attributes, dict) and model.label(each.key) for each in model.nodes())
            assert all(isinstance(each, Declared) for each in model.declared.values())
            formats.write(model, tmp_path / "again.mindir")
        except ModelFileError:
            refused += 1
    assert 0 < refused < 250


def test_type_ids_depend_on_the_release():
    assert (dtype_of_type_id(48, 204), dtype_of_type_id(48, 210)) == (types.COMPLEX64, types.HIFLOAT8)
