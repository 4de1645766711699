import struct

import pytest

from shapelens.errors import ModelFileError
from shapelens.formats import wire
from shapelens.formats.protobuf import Schema
from shapelens.ir.data import FileRange
from tests.damage.extremes import field

SCHEMA = Schema(
    "test", {"Box": "1 boxes Box*, 2 raw bytes bulk, 3 floats float* packed bulk, 4 note bytes, 5 n int64*, 6 lid Box"}
)
Box = SCHEMA["Box"]
LARGE = b"a" * 2000


def read_bytes(encoded, tmp_path):
    (path := tmp_path / "box").write_bytes(encoded)
    return wire.read_message(path, SCHEMA, "Box")


def read(message, tmp_path):
    return read_bytes(message.SerializeToString(), tmp_path)


def written(message):
    pieces = wire.pieces_of(message.SerializeToString())
    return Box.FromString(b"".join(each if isinstance(each, bytes) else b"".join(each.chunks()) for each in pieces))


def test_bulk_fields_stay_on_disk_at_any_depth_and_are_written_back(tmp_path):
    inner = [{"raw": b"a" * 70_000}, {"raw": b"small"}, {"floats": [0.5] * 300}]
    whole = Box(boxes=[{"boxes": inner, "note": b"n" * 50_000}], n=range(-9, 20_000))
    found = read(whole, tmp_path)
    large, small, floats = found.boxes[0].boxes
    assert isinstance(wire.content_of(large.raw), FileRange)
    assert wire.content_of(small.raw) == b"small"
    assert b"".join(wire.content_of(floats.floats_on_disk[0]).chunks()) == struct.pack("<f", 0.5) * 300
    assert written(found) == whole


@pytest.mark.parametrize(
    "encoded",
    [
        pytest.param(b"\x4b\x08\x01" + field(9, LARGE) + b"\x4c" + field(2, LARGE), id="an unknown group"),
        pytest.param(b"\x28\x01" + field(5, b"\x02" * 2000) + b"\x28\x03", id="packed and unpacked"),
        pytest.param(field(6, field(2, LARGE)) + field(6, field(4, LARGE)), id="a message in two parts"),
        pytest.param(field(2, LARGE) + field(2, b"last"), id="a short value wins"),
        pytest.param(field(2, b"first") + field(2, LARGE), id="a long value wins"),
        pytest.param(b"\x28" + b"\xff" * 9 + b"\x01" + field(2, LARGE), id="a varint of ten bytes"),
        pytest.param(b"\x92\x00\x81\x80\x80\x00a\x22\x81\x80\x00b", id="padded tags and lengths"),
        pytest.param(b"\x0d1234\x1112345678" + field(2, LARGE), id="the wrong wire type"),
    ],
)
def test_every_encoding_reads_as_protobuf_reads_it(encoded, tmp_path):
    assert written(read_bytes(encoded, tmp_path)) == Box.FromString(encoded)


@pytest.mark.parametrize("encoded", [b"\x4b", b"\x4c", b"\x02\x00", b"\x0e", b"\x28" + b"\xff" * 10 + b"\x01"])
def test_what_protobuf_refuses_is_refused(encoded, tmp_path):
    with pytest.raises(ModelFileError, match="damaged"):
        read_bytes(field(2, LARGE) + encoded, tmp_path)


@pytest.mark.parametrize(("content", "depth"), [(LARGE, 2000), (b"", 101)], ids=["walked", "parsed"])
def test_nesting_has_a_limit(content, depth, tmp_path):
    encoded = field(2, content)
    for _ in range(depth):
        encoded = field(1, encoded)
    with pytest.raises(ModelFileError, match="nests deeper"):
        read_bytes(encoded, tmp_path)


def test_too_many_items_are_refused_before_they_are_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(wire, "MAX_ITEMS", 200)
    assert len(read(Box(boxes=[{}] * 200, n=range(999)), tmp_path).boxes) == 200
    with pytest.raises(ModelFileError, match=r"more than the limit of .* nodes"):
        read(Box(boxes=[{}] * 201), tmp_path)


@pytest.mark.parametrize("lazy", ["", "lazy"])
def test_messages_are_counted_exactly_at_every_depth(lazy, tmp_path, monkeypatch):
    schema = Schema("counted", {"Box": f"1 boxes Box* {lazy}, 2 raw bytes bulk, 4 note bytes, 6 lid Box {lazy}"})
    small = {"boxes": [{"lid": {"note": b"\n\0" * 9}}] * 4}
    (path := tmp_path / "box").write_bytes(Box(boxes=[small] * 999, lid={"raw": LARGE, **small}).SerializeToString())
    monkeypatch.setattr(wire, "MAX_MESSAGES", 9000)
    assert len(wire.read_message(path, schema, "Box").boxes) == 999
    monkeypatch.setattr(wire, "MAX_MESSAGES", 8999)
    with pytest.raises(ModelFileError, match="8,999 protobuf messages"):
        wire.read_message(path, schema, "Box")


def test_what_is_not_a_weight_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(wire, "MAX_GRAPH_BYTES", 5000)
    assert read(Box(raw=bytes(9000)), tmp_path).raw
    with pytest.raises(ModelFileError, match="besides its weights"):
        read(Box(note=bytes(9000)), tmp_path)
