"""Every encoding that the protobuf package reads as one message is one model, and is exported as one message."""

import random

import onnx
import pytest
from onnx import TensorProto, helper

from shapelens import formats
from shapelens.formats.mindir.schema import MESSAGES
from shapelens.formats.protobuf import Schema
from tests.formats.mindir.building import contents
from tests.formats.onnx.files import floats, parsed
from tests.formats.reencoding import reencoded
from tests.models import model_path

MINDIR = Schema("eager", {name: fields.replace(" lazy", "") for name, fields in MESSAGES.items()})["Model"]


def onnx_types():
    proto = parsed("""g (float[n, 3] x, seq(float[2, m]) s, optional(seq(int64[k])) o, map(int64, float[1]) d,
                         sparse_tensor(float[4, 4]) p) => (float[] y) { y = Add(x, w) }""")
    proto.graph.initializer.extend([floats("w", 400, 3), helper.make_tensor("i", TensorProto.INT64, [3], [1, -2, 3])])
    empty = helper.make_node("Optional", [], ["e"], type=proto.graph.input[0].type)
    empty.metadata_props.add(key="pkg.torch.onnx.name_scopes", value="['', 'outer', 'outer.inner', 'e']")
    proto.graph.node.append(empty)
    return proto


def stored(kind, name):
    return lambda: kind.FromString(model_path(name).read_bytes())


MODELS = {
    "onnx types": onnx_types,
    **{name: stored(onnx.ModelProto, name) for name in ("onnx/flow_functions", "onnx/flow_scan")},
    **{name: stored(MINDIR, name) for name in ("mindir/flow_closure", "mindir/flow_if_shape_ms20")},
}


def read_and_written(kind, encoded, folder):
    folder.mkdir()
    (path := folder / "model").write_bytes(encoded)
    model = formats.read(path)
    (written,) = formats.write(model, folder / "written")
    return contents(model), model.metadata, model.opsets, kind.FromString(written.read_bytes())


@pytest.mark.parametrize("name", MODELS)
def test_every_encoding_gives_the_same_model(name, tmp_path):
    proto, rng = MODELS[name](), random.Random(0)
    proto.DiscardUnknownFields()
    expected = read_and_written(type(proto), proto.SerializeToString(), tmp_path / "plain")
    for trial in range(8):
        encoded = reencoded(proto, rng)
        assert type(proto).FromString(encoded) == proto
        assert read_and_written(type(proto), encoded, tmp_path / str(trial)) == expected
