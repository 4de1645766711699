import struct

import pytest

from shapelens import formats
from shapelens.analysis import analyse
from shapelens.errors import ModelFileError
from shapelens.formats.lite import reader
from shapelens.formats.lite.buffer import opened
from shapelens.formats.lite.reader import read
from shapelens.formats.lite.schema import OPERATORS, fields_of
from shapelens.formats.lite.tensors import all_tensors
from shapelens.ir.data import FileRange, Quantisation
from shapelens.ir.graph import Declared
from shapelens.types import FLOAT32
from tests.formats.damage import damaged_copies, opens
from tests.formats.lite.files import constant, graph, node, save, tensor, unpack, words
from tests.models import model_path


@pytest.fixture
def load(tmp_path):
    return lambda *parts, **fields: read(save(tmp_path / "model.ms", graph(*parts, **fields)))


def test_every_operator_reads_with_its_defaults(load):
    assert sorted(OPERATORS) == list(range(1, 222))
    names = [name for name in OPERATORS.values() if name not in ("PartialFusion", "Call")]
    model = load([tensor(1)] * (len(names) + 1), [node(name, [0], [at + 1]) for at, name in enumerate(names)])
    ops = {each.op.name: each.op.attributes for each in model.nodes()}
    assert list(ops) == names
    assert ops["Flatten"] == {"axis": 1}
    assert ops["FormatTranspose"] == {"src_format": "NHWC", "dst_format": "NHWC"}
    assert list(fields_of("TopKFusion")) == ["sorted", "axis", "largest"]


@pytest.mark.parametrize(
    ("op", "stored", "expected"),
    [
        ("MaxPoolFusion", {"kernel_size": [2, 3], "pad_mode": 1}, {"kernel_size": (2, 3), "pad_mode": "SAME"}),
        ("Resize", {"method": -1, "nearest_mode": 9}, {"method": "UNKNOWN", "nearest_mode": "9"}),
        ("ArgMinFusion", {}, {"top_k": 1}),
        ("Activation", {"activation_type": 27, "beta": 0.5}, {"activation_type": "CELU", "beta": 0.5}),
        ("PadFusion", {"paddings": {"data": [{"data": [1, 2]}, {}]}}, {"paddings": ((1, 2), ())}),
        ("Custom", {"type": "mine", "attr": [{"name": "a", "data": b"\1"}]}, {"type": "mine", "attr": {"a": b"\1"}}),
    ],
)
def test_attributes(load, op, stored, expected):
    (read_node,) = load([tensor(1), tensor()], [node(op, [0], [1], **stored)]).nodes()
    assert expected.items() <= read_node.op.attributes.items()


def test_an_operator_of_a_later_release_is_shown_by_number(load):
    later = {"primitive": {"tag": 250}, "inputIndex": [0], "outputIndex": [1]}
    assert load([tensor(1), tensor()], [later]).main.nodes[0].op.name == "Operator250"


def test_equal_nodes_share_an_operator(load):
    nodes = [node("Softmax", [at], [at + 1], axis=[axis]) for at, axis in enumerate((0, 1, 0))]
    first, second, third = (each.op for each in load([tensor(1, 1)] * 4, nodes).nodes())
    assert first is third is not second


def test_nodes_in_reverse_order_are_sorted_without_recursion(load):
    count = 3000
    nodes = [node("Abs", [at], [at + 1]) for at in reversed(range(count))]
    model = load([tensor()] * (count + 1), nodes, outputs=[count])
    assert [each.key for each in model.nodes()] == [str(at + 1) for at in range(count)]


def test_zero_and_minus_one_are_free_in_an_input(load):
    model = load([tensor(0, -1, 8, 3, format=1), tensor()], [node("Abs", [0], [1])])
    assert model.declared["0"] == Declared("tensor", FLOAT32, (None, None, 8, 3), layout="NHWC")


@pytest.mark.parametrize(("dims", "shape"), [((), None), ((-1,), None), ((-1, 4), (None, 4)), ((0, 4), (0, 4))])
def test_a_shape_that_was_not_inferred_is_not_a_scalar(load, dims, shape):
    assert load([tensor(1), tensor(*dims)], [node("Abs", [0], [1])]).declared["1"].shape == shape


def test_constants_are_told_by_use_and_large_ones_stay_on_disk(load):
    tensors = [tensor(1, nodeType=0), constant([1.0], nodeType=2), constant([2.0] * 300), constant([3.0]), tensor()]
    model = load(tensors, [node("AddN", [0, 1, 2], [4])])
    assert list(model.weights) == ["1", "2"]
    assert model.weights["1"].data.content == struct.pack("<f", 1)
    assert isinstance(model.weights["2"].data.content, FileRange)
    assert formats.decode(model, model.weights["2"]).tolist() == [2.0] * 300


def test_a_constant_that_the_model_overwrites_is_mutable(load):
    model = load([tensor(1), constant([1], "int32"), tensor()], [node("Assign", [1, 0], [2])])
    assert model.weights["1"].mutable


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        pytest.param("flow_if_shapes", ["Add_12_out0", "ReduceSum_14_out0"], id="named where the jumps end"),
        pytest.param("flow_while", ["Default/17_2_↵construct.Default.12-op1"], id="named at the first jump"),
    ],
)
def test_jumps_return_the_models_results(name, labels):
    model = read(model_path(f"lite/{name}"))
    assert list(map(model.label, model.main.outputs)) == labels
    assert model.main.nodes[-1].outputs == model.main.outputs
    assert {len(function.outputs) for function in model.functions.values()} == {len(labels)}


def branches(load, then, otherwise):
    """Two subgraphs that each apply one operator to the input, chosen by a second input."""
    tensors = [tensor(2, 3), tensor(dtype="bool"), *[tensor()] * 8, constant([5], "int32")]
    nodes = [
        node("PartialFusion", [0], [2], sub_graph_index=1),
        node("PartialFusion", [0], [3], sub_graph_index=2),
        node("Switch", [1, 2, 3], [4]),
        node("Call", [4], [5]),
        then,
        otherwise,
    ]
    subgraphs = [([0, 1], [5], [0, 1, 2, 3]), ([6], [7], [4]), ([8], [9], [5])]
    tables = [dict(zip(("inputIndices", "outputIndices", "nodeIndices"), each, strict=True)) for each in subgraphs]
    return load(tensors, nodes, [0, 1], [5], subGraph=tables)


def test_branches_are_joined_and_the_last_does_not_win(load):
    model = branches(load, node("Abs", [6], [7]), node("Concat", [8, 8], [9], axis=1))
    assert analyse(model).evaluate(tensor_1=1).tensors["5"].shape == (2, 3)
    assert analyse(model).evaluate(tensor_1=0).tensors["5"].shape == (2, 6)


def test_a_failure_inside_a_subgraph_is_a_problem(load):
    analysis = analyse(branches(load, node("Reshape", [6, 10], [7]), node("Reshape", [8, 10], [9])))
    assert not analysis.ok
    assert analysis.problems[0].node.op.name == "Reshape"


def test_a_loop_does_not_keep_the_shapes_of_its_first_round():
    model = read(model_path("lite/flow_while_grow"))
    analysis = analyse(model)
    (first,), (last,) = analysis.inputs.values(), analysis.outputs.values()
    assert last.rank == first.rank
    assert last.shape != first.shape


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (words(43, 2, -1, 6, -1), Declared("list", element=Declared("tensor", FLOAT32, (None, 6)))),
        (
            words(43, 1, 6, 2, 1, 6, 1, 7),
            Declared("list", items=tuple(Declared("tensor", FLOAT32, (n,)) for n in (6, 7))),
        ),
        (words(43), "tensor list"),
        (words(43, -1, 0), "tensor list"),
        (words(43, 2, 5, 5), "tensor list"),
        (words(43, 1, 6, 2**31 - 1, 1, 6), "tensor list"),
    ],
)
def test_tensor_lists(load, data, expected):
    parts = [tensor(1), {"dataType": 17, "data": data}], [node("TensorListFromTensor", [0], [1])]
    if isinstance(expected, str):
        with pytest.raises(ModelFileError, match=expected):
            load(*parts)
    else:
        assert load(*parts).declared["1"] == expected


def test_strings(load):
    def strings(data):
        return load([tensor(1), tensor(2, dtype="string", data=data), tensor()], [node("SkipGram", [1], [2])])

    model = strings(words(2, 16, 18, 21) + b"abcde")
    assert formats.decode(model, model.weights["1"]).tolist() == [b"ab", b"cde"]
    for data in (words(9, 16), words(-1), words(2, 16, 18, 99) + b"abcde", words(2, 18, 16, 21) + b"abcde"):
        with pytest.raises(ModelFileError, match="string tensor"):
            strings(data)


def test_quantisation_runs_along_the_output_channel(load):
    parameters = [{"scale": 0.5, "zeroPoint": 1}, {"scale": 2.0, "varCorr": 2.0}]
    weight = constant([[1, 2]] * 3, "int8", quantParams=parameters)
    model = load([tensor(1, 3, quantParams=[{}]), weight, tensor()], [node("MatMulFusion", [0, 1], [2])])
    assert dict(model.quantisation) == {"1": Quantisation((0.5, 4.0), (1, 0), 8, axis=1)}


@pytest.mark.parametrize(
    ("table", "stored", "expected"),
    [
        (constant([[1, 2]] * 3, "float16"), "float32", "float32"),
        (constant([[1, 2]] * 3, "float16"), "float16", "float16"),
        (constant([[1, 2]] * 3, "int8", quantParams=[{}]), "float32", "float32"),
        (constant([[1, 2]] * 3, "int8", quantParams=[{}]), "int8", "int8"),
        (constant([[1, 2]] * 3, "int32", quantParams=[{}]), "float32", "int32"),
    ],
)
def test_a_narrow_table_is_widened_unless_the_graph_is_narrow_too(load, table, stored, expected):
    tensors = [tensor(5, dtype="int32"), table, constant([0], "int32"), tensor(dtype=stored)]
    assert analyse(load(tensors, [node("Gather", [1, 0, 2], [3])])).tensors["3"].dtype.name == expected


def test_float16_weights_join_float32_and_keep_their_contents(load):
    tensors = [
        tensor(1, 4, 4, 2),
        constant([[[[1, 2]] * 4]], "float16"),
        tensor(),
        constant([2, 2], "float16"),
        tensor(),
    ]
    nodes = [node("Concat", [1, 0], [2], axis=1), node("Resize", [2, 3], [4], format=1)]
    assert analyse(load(tensors, nodes)).tensors["4"][:2] == (FLOAT32, (1, 10, 8, 2))


@pytest.mark.parametrize(("quant_type", "expected"), [(5, "int8"), (6, "float32")])
def test_a_dynamically_quantised_product_gives_float32(load, quant_type, expected):
    product = {**node("MatMulFusion", [0, 0], [1]), "quantType": quant_type}
    assert analyse(load([tensor(3, 3, dtype="int8"), tensor()], [product])).tensors["1"].dtype.name == expected


def external(load, location):
    weight = tensor(2, externalData=[{"location": location, "offset": 4096, "length": 8}])
    return load([tensor(2), weight, tensor()], [node("AddFusion", [0, 1], [2])])


def test_external_weights(load, tmp_path):
    assert external(load, "model.msw").missing_files == ("model.msw",)
    (tmp_path / "model.msw").write_bytes(bytes(4096) + struct.pack("<2f", 1, 2))
    model = external(load, "model.msw")
    assert (model.missing_files, [path.name for path in model.files]) == ((), ["model.ms", "model.msw"])
    assert formats.decode(model, model.weights["1"]).tolist() == [1, 2]
    with pytest.raises(ModelFileError, match="not inside the model's folder"):
        external(load, "../model.msw")


@pytest.mark.parametrize(
    ("identifier", "version", "named"), [(None, "MindSpore Lite 0.7.0", "Lite 0.7.0"), (b"MSL1", "", "Lite 1.1")]
)
def test_an_obsolete_layout_is_refused_with_its_version_and_the_remedy(tmp_path, identifier, version, named):
    path = save(tmp_path / "old.ms", graph([tensor(1), tensor()], [node("Abs", [0], [1])], version=version), identifier)
    with pytest.raises(ModelFileError, match=f"{named}.*convert the source model again"):
        formats.read(path)


@pytest.mark.parametrize(
    ("tensors", "nodes", "fields", "message"),
    [
        ([tensor(1), tensor()], [node("Abs", [0], [1])], {"obfuscate": True}, "obfuscated"),
        ([tensor(1), tensor()], [node("Abs", [7], [1])], {}, "does not hold"),
        ([tensor(1), tensor()], [node("PartialFusion", [0], [1], sub_graph_index=-1)], {}, "does not hold"),
        ([tensor(1), tensor(), tensor()], [node("Abs", [2], [1]), node("Abs", [1], [2])], {}, "cycle"),
        ([tensor(1), tensor()], [node("Abs", [0], [1]), node("Neg", [0], [1])], {}, "two places"),
        ([tensor(1), tensor(9, data=bytes(4)), tensor()], [node("Abs", [1], [2])], {}, "only 4 bytes"),
        ([tensor(*[1] * 65), tensor()], [node("Abs", [0], [1])], {}, "65 dimensions"),
        ([tensor(1)], [node("Abs", [0], [])], {"subGraph": [{"nodeIndices": [0, 0]}]}, "listed twice"),
        ([tensor(1), tensor(1, externalData=[{}, {}]), tensor()], [node("Abs", [1], [2])], {}, "several data files"),
    ],
)
def test_refusals(load, tensors, nodes, fields, message):
    with pytest.raises(ModelFileError, match=message):
        load(tensors, nodes, **fields)


def patched(path, change):
    """`change` is given the tensors' tables, and gives the offsets to write by their positions."""
    data = bytearray(path.read_bytes())
    with opened(path) as buffer:
        for at, offset in change(all_tensors(buffer)).items():
            struct.pack_into("<I", data, at, offset)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("offset", [0, 6, 2**31, 2**32 - 4], ids=["to itself", "misaligned", "far", "backwards"])
def test_an_offset_that_flatbuffers_forbids_is_refused(tmp_path, offset):
    path = save(tmp_path / "model.ms", graph([tensor(2, 3), tensor()], [node("Abs", [0], [1])]))
    with pytest.raises(ModelFileError, match="an offset points"):
        read(patched(path, lambda tables: {tables.places("dims")[0]: offset}))


@pytest.mark.parametrize(("field", "long"), [("name", "a" * 9000), ("quantParams", [{}] * 2000)])
def test_a_shared_vector_cannot_multiply_the_work(tmp_path, field, long):
    tensors = [tensor(1, **{field: long}), *[tensor(1, **{field: long[:1]})] * 100]
    path = save(tmp_path / "model.ms", graph(tensors, [node("Abs", [0], [1])]))
    with pytest.raises(ModelFileError, match="far more data than it holds"):
        read(patched(path, lambda tables: {at: tables.column(field)[0] - at for at in tables.places(field)}))


def test_tensors_have_a_limit(load, monkeypatch):
    monkeypatch.setattr(reader, "MAX_TENSORS", 2)
    with pytest.raises(ModelFileError, match="limit of 2 tensors"):
        load([tensor(1)] * 3, [node("Abs", [0], [1])])


@pytest.mark.parametrize("name", ["flow_tensor_list", "flow_nested"])
def test_damage_raises_nothing_but_model_file_error(tmp_path, name):
    path, verdicts = tmp_path / "model.ms", set()
    for data in damaged_copies(model_path(f"lite/{name}").read_bytes(), 300):
        path.write_bytes(data)
        verdicts.add(opens(read, path))
    assert verdicts == {True, False}


def test_a_file_built_from_its_own_tables_has_the_same_tables(tmp_path):
    tables = unpack(model_path("lite/net_lenet"))
    assert unpack(save(tmp_path / "copy.ms", tables)) == tables
