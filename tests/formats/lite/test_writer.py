import struct
from dataclasses import replace

import pytest

from shapelens import formats
from shapelens.formats.lite.buffer import opened
from shapelens.formats.output import WriteError
from shapelens.ir.graph import Declared
from shapelens.types import FLOAT32
from tests.formats.lite.files import graph, node, save, tensor, unpack
from tests.models import model_names, model_path


def written(model, path, **shapes):
    declared = {name.removeprefix("t"): Declared("tensor", FLOAT32, shape) for name, shape in shapes.items()}
    formats.write(replace(model, declared=declared), path)
    return formats.read(path)


@pytest.mark.parametrize("name", model_names("lite/*"))
def test_an_unchanged_model_keeps_its_bytes(tmp_path, name):
    formats.write(formats.read(model_path(name)), tmp_path / "out.ms")
    assert (tmp_path / "out.ms").read_bytes() == model_path(name).read_bytes()


def test_shapes_are_replaced_added_and_removed_and_nothing_else_changes(tmp_path):
    tensors = [tensor(-1, 4, name="x"), tensor(name="y", quantParams=[{"scale": 3.0}]), tensor(1, 4), tensor(1, 4)]
    source = save(tmp_path / "in.ms", graph(tensors, [node("Abs", [at], [at + 1]) for at in range(3)]))
    model = written(formats.read(source), tmp_path / "out.ms", t0=(5, 4), t1=(5, 4), t2=("n", 4))
    assert [model.declared[name].shape for name in "0123"] == [(5, 4), (5, 4), (None, 4), None]
    before, after = unpack(source), unpack(tmp_path / "out.ms")
    for each in (*before["allTensors"], *after["allTensors"]):
        each.pop("dims", None)
    assert after == before


def test_a_table_that_tensors_share_is_copied_before_it_changes(tmp_path):
    source = save(tmp_path / "in.ms", graph([tensor(1, 4)] * 3, [node("Abs", [at], [at + 1]) for at in range(2)]))
    data = bytearray(source.read_bytes())
    with opened(source) as buffer:
        vector = buffer.graph["allTensors"]
        struct.pack_into("<I", data, vector + 12, buffer.item(vector, 1) - (vector + 12))
    source.write_bytes(data)
    model = written(formats.read(source), tmp_path / "out.ms", t0=(1, 4), t1=(5, 4), t2=(1, 4))
    assert [model.declared[name].shape for name in "012"] == [(1, 4), (5, 4), (1, 4)]


def test_external_weights_are_copied_under_the_outputs_name(tmp_path):
    (tmp_path / "in.msw").write_bytes(bytes(4096) + struct.pack("<2f", 1, 2))
    weight = tensor(2, externalData=[{"location": "in.msw", "offset": 4096, "length": 8}])
    source = save(tmp_path / "in.ms", graph([tensor(2), weight, tensor()], [node("AddFusion", [0, 1], [2])]))
    model = written(formats.read(source), tmp_path / "out.ms", t0=(2,))
    assert [path.name for path in model.files] == ["out.ms", "out.msw"]
    assert formats.decode(model, model.weights["1"]).tolist() == [1, 2]


def test_what_the_writer_cannot_express_is_refused_and_leaves_no_file(tmp_path):
    model, path = formats.read(model_path("lite/net_lenet")), tmp_path / "out.ms"
    (name,) = model.main.inputs
    for size in (0, 2**31):
        with pytest.raises(WriteError, match="choose sizes from 1"):
            written(model, path, **{name: (size, 32, 32, 1)})
    with pytest.raises(WriteError, match="without its weights"):
        formats.write(model, path, weights=False)
    model.main.nodes.pop()
    with pytest.raises(WriteError, match="Only the sizes"):
        formats.write(model, path)
    assert not list(tmp_path.iterdir())
