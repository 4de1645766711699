import struct

import pytest

from shapelens.errors import ModelFileError
from shapelens.formats import wire
from shapelens.formats.protobuf import Schema
from shapelens.ir.data import FileRange

SCHEMA = Schema(
    "test", {"Box": "1 boxes Box*, 2 raw bytes bulk, 3 floats float* packed bulk, 4 note bytes, 5 n int64*"}
)
Box = SCHEMA["Box"]


def read(message, tmp_path):
    (path := tmp_path / "box").write_bytes(message.SerializeToString())
    return wire.read_message(path, SCHEMA, "Box")


def test_bulk_fields_stay_on_disk_at_any_depth_and_are_written_back(tmp_path):
    inner = [{"raw": b"a" * 70_000}, {"raw": b"small"}, {"floats": [0.5] * 300}]
    whole = Box(boxes=[{"boxes": inner, "note": b"n" * 50_000}], n=range(-9, 20_000))
    found = read(whole, tmp_path)
    large, small, floats = found.boxes[0].boxes
    assert isinstance(wire.content_of(large.raw), FileRange)
    assert wire.content_of(small.raw) == b"small"
    assert b"".join(wire.content_of(floats.floats_on_disk[0]).chunks()) == struct.pack("<f", 0.5) * 300
    pieces = wire.pieces_of(found.SerializeToString())
    written = b"".join(piece if isinstance(piece, bytes) else b"".join(piece.chunks()) for piece in pieces)
    assert Box.FromString(written) == whole


def test_nesting_has_a_limit(tmp_path):
    encoded = Box(raw=bytes(2000)).SerializeToString()
    for _ in range(2000):
        encoded = wire.field_header(1, len(encoded)) + encoded
    (path := tmp_path / "box").write_bytes(encoded)
    with pytest.raises(ModelFileError, match="nests deeper"):
        wire.read_message(path, SCHEMA, "Box")


def test_too_many_items_are_refused_before_they_are_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(wire, "MAX_NODES", 100)
    assert len(read(Box(boxes=[{}] * 200, n=range(999)), tmp_path).boxes) == 200
    with pytest.raises(ModelFileError, match="limit of 100 nodes"):
        read(Box(boxes=[{}] * 201), tmp_path)


def test_what_is_not_a_weight_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(wire, "MAX_GRAPH_BYTES", 5000)
    assert read(Box(raw=bytes(9000)), tmp_path).raw
    with pytest.raises(ModelFileError, match="besides its weights"):
        read(Box(note=bytes(9000)), tmp_path)
