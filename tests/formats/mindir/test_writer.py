import struct
import tracemalloc
from dataclasses import replace

import pytest

from shapelens import formats, types
from shapelens.errors import ModelFileError
from shapelens.formats.mindir import writer
from shapelens.formats.mindir.schema import SCHEMA
from shapelens.formats.output import WriteError
from shapelens.ir.data import FileRange, TensorData, Weight
from shapelens.ir.graph import Declared, Function, Functor
from shapelens.ir.values import IO_MONAD, U_MONAD, Scalar
from tests.formats.mindir.building import contents, model_of, node, single, tensor, without_sources
from tests.models import model_names, model_path

both_encodings = pytest.mark.parametrize("release", [106, 210], ids=["strings", "typed"])
PAIR = TensorData(types.INT32, (2,), struct.pack("<2i", 1, -2))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.mindir"


def rewritten(model, path, **options):
    formats.write(model, path, **options)
    return formats.read(path)


def parsed(path):
    return SCHEMA.parse("Model", path.read_bytes())


@pytest.mark.parametrize("name", model_names("mindir/*"))
def test_reading_what_was_written_gives_an_equal_ir(name, path):
    model = formats.read(model_path(name))
    assert contents(rewritten(model, path)) == contents(model)
    encoded_afresh = rewritten(without_sources(model), path)
    assert contents(encoded_afresh, closures=False) == contents(model, closures=False)


@both_encodings
@pytest.mark.parametrize(
    "value",
    [
        *[None, True, -7, 0.5, "名字", b"\xff\x00", U_MONAD, IO_MONAD, types.NULL, PAIR, (), [], (1, 2), ("a", "")],
        *[Scalar(dtype, 100) for dtype in (types.INT8, types.INT16, types.INT32, types.UINT8, types.UINT32)],
        *[types.BOOL, types.UINT16, types.COMPLEX64, types.BFLOAT16, (types.INT8, types.FLOAT16), (PAIR, PAIR)],
        pytest.param(Scalar(types.FLOAT64, 0.1), id="double"),
        pytest.param((Scalar(types.UINT64, 2**64 - 1),), id="uint64 in a sequence is not narrowed"),
        pytest.param(((1, 2), [3, [4]], ()), id="a list inside a tuple"),
        pytest.param((1, 0.5, "a", None), id="mixed"),
        pytest.param(TensorData(types.COMPLEX128, (), bytes(16)), id="complex tensor"),
        pytest.param(TensorData(types.BFLOAT16, (0, 2), b""), id="empty bfloat16 tensor"),
        {"key": (1, 2), "other": 3},
        Functor("ShapeCalc_BroadcastGradientArgs", 2),
    ],
    ids=repr,
)
def test_every_kind_of_attribute_survives(value, release, path):
    model = single(
        node("c", "Constant", value=value, release=release), node("y", "Custom", "x", "c", held=value, release=release)
    )
    assert contents(rewritten(model, path)) == contents(model)


@both_encodings
@pytest.mark.parametrize("dtype", [types.BOOL, types.UINT32])
def test_a_tensor_type_is_written_as_its_element_type(dtype, release, path):
    model = single(node("y", "Cast", "x", to=types.TENSOR[dtype], release=release))
    assert rewritten(model, path).main.nodes[0].op.attributes == {"to": dtype}


@pytest.mark.parametrize(("value", "message"), [(types.FLOAT8_E5M2, "no element type"), ((1, None), "cannot hold")])
def test_a_value_that_mindir_lacks_is_refused(value, message, path):
    with pytest.raises(WriteError, match=message):
        formats.write(single(node("y", "Custom", "x", shape=value, release=106)), path)
    assert not list(path.parent.iterdir())


@both_encodings
def test_functions_closures_and_stored_shapes_survive(release, path):
    def at(*arguments, **attributes):
        return node(*arguments, release=release, **attributes)

    main = Function(
        "main",
        ("x", "n"),
        [
            at("two", "Constant", value=2),
            at("u", "Constant", value=U_MONAD),
            at("f", "Partial", "inner", "two", scope="Default/a-Block/Partial-op0"),
            at("y", "Call", "f", "u"),
            at("size", "ScalarMul", "n", "two"),
            at("all", "MakeTuple", "y", "size"),
        ],
        ("all",),
    )
    inner = Function("inner", ("k", "state"), [at("z", "Mul", "x", "w"), at("again", "Call", "inner", "k")], ("z",))
    number = Declared("scalar", types.INT64)
    declared = {
        "x": tensor(None, 3),
        "n": number,
        "state": Declared("monad"),
        "z": Declared("tensor", types.FLOAT32),
        "size": number,
        "all": Declared("tuple", items=(Declared("list", items=(tensor(2, 3), tensor())), number)),
    }
    model = model_of(main, inner, weights=[Weight("w", PAIR, mutable=True)], declared=declared)
    assert contents(rewritten(model, path)) == contents(model)
    message = parsed(path)
    assert [each.output[0] for each in message.graph.node].count("two") == 1
    spellings = [SCHEMA.parse("Attr", raw).ref_attr_name for each in message.graph.node for raw in each.attribute]
    assert (all(spellings), bool(message.primitives)) == ((True, False) if release == 106 else (False, True))


def test_fields_that_are_not_modelled_are_kept(path, tmp_path):
    message = parsed(model_path("mindir/flow_nested"))
    unknown = b"\xfa\x07\x05hello"
    parts = [message, message.graph, message.graph.node[-1], message.graph.parameter[0], message.primitives[0]]
    for part in parts:
        part.MergeFromString(unknown)
    message.user_info.add(key=b"owner", value=b"vision")
    (source := tmp_path / "source.mindir").write_bytes(message.SerializeToString())
    assert rewritten(formats.read(source), path).metadata["owner"] == "vision"
    assert path.read_bytes().count(unknown) == len(parts)


def test_large_weights_are_split_as_mindspore_does(monkeypatch, tmp_path):
    monkeypatch.setattr(writer, "SPLIT_BYTES", 20_000)
    model = formats.read(model_path("mindir/net_unet"))
    split = rewritten(model, tmp_path / "unet_graph.mindir")
    assert contents(split) == contents(model)
    assert len(split.files) > 2
    assert split.files[1] == tmp_path / "unet_variables/data_0"
    assert split.files[1].read_bytes()[:64] == b"\x01" + bytes(63)
    assert all(each.external_data.offset % 64 == 0 for each in split.source.graph.parameter)

    split.files[1].unlink()
    weightless = formats.read(split.files[0])
    assert weightless.missing_files == ("unet_variables/data_0",)
    assert [w.data.shape for w in weightless.weights.values()] == [w.data.shape for w in model.weights.values()]
    with pytest.raises(ModelFileError, match="unet_variables/data_0 are missing"):
        formats.write(weightless, tmp_path / "again.mindir")


def test_weights_are_dropped_on_request_also_from_constants(path, tmp_path):
    (blob := tmp_path / "blob").write_bytes(b"\x07" * 4000)
    large = TensorData(types.UINT8, (4000,), FileRange(blob, 0, 4000))
    nodes = [node("c", "Constant", value=large), node("small", "Constant", value=PAIR), node("y", "Add", "c", "w")]
    model = rewritten(single(*nodes, weights=[Weight("w", large)]), tmp_path / "whole.mindir")
    assert isinstance(model.main.nodes[0].op.attributes["value"].content, FileRange)
    bare = rewritten(model, path, weights=False)
    assert bare.weights["w"].data == bare.main.nodes[0].op.attributes["value"] == replace(large, content=None)
    assert bare.main.nodes[1].op.attributes["value"] == PAIR


def test_weights_are_streamed_and_never_held_whole(path, tmp_path):
    size = 32 << 20
    with (blob := tmp_path / "blob").open("wb") as file:
        file.truncate(size)
    weight = Weight("w", TensorData(types.UINT8, (size,), FileRange(blob, 0, size)))
    tracemalloc.start()
    formats.write(single(node("y", "Add", "x", "w"), weights=[weight]), path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < size // 4
    assert path.stat().st_size > size
