"""Tells formats and archives apart by their content."""

from __future__ import annotations

from itertools import islice
from pathlib import Path
from typing import BinaryIO

from shapelens.errors import ModelFileError
from shapelens.formats.wire import DELIMITED, VARINT, outer_fields

FORMATS = ("mindir", "lite", "onnx")
ARCHIVES = ("zip", "tar", "gzip", "xz", "bzip2")
HEAD_BYTES = 4096

_MAGIC = (
    (4, (b"MSL2", b"MSL1"), "lite"),
    (0, (b"PK\x03\x04", b"PK\x05\x06"), "zip"),
    (0, (b"\x1f\x8b\x08",), "gzip"),
    (0, (b"\xfd7zXZ\0",), "xz"),
    (4, (b"1AY&SY",), "bzip2"),
    (257, (b"ustar\0", b"ustar  \0"), "tar"),
)
_IR_VERSION, _MODEL_VERSION, _GRAPH = 1, 5, 7
_LAST_MODEL_FIELD = 32
_FIELDS_TRIED = 10_000


def kind_of(path: Path) -> str | None:
    """One of `FORMATS` or `ARCHIVES`, or None."""
    if path.exists() and not path.is_file():
        raise ModelFileError(f"{path.name} is a pipe or device; save the model to a file first.")
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
        for offset, magics, kind in _MAGIC:
            if head.startswith(magics, offset):
                return kind
        if head[1:4] == bytes(3):
            # The first Lite releases wrote no identifier, only their name near one end.
            file.seek(max(0, path.stat().st_size - HEAD_BYTES))
            if b"MindSpore Lite" in head + file.read():
                return "lite"
        return None if head.lstrip(b"\r\n\t ")[:1] in b"<{" and b"\x12" not in head else _protobuf_format(file)


def _protobuf_format(file: BinaryIO) -> str | None:
    """Both keep the graph in field 7. Their versions are text in MindIR and numbers in ONNX."""
    wire_types: dict[int, int] = {}
    for number, wire_type in islice(outer_fields(file), _FIELDS_TRIED):
        if number > _LAST_MODEL_FIELD or wire_type not in (VARINT, DELIMITED):
            break
        wire_types.setdefault(number, wire_type)
    if wire_types.get(_GRAPH) != DELIMITED:
        return None
    version = wire_types.get(_IR_VERSION, wire_types.get(_MODEL_VERSION, VARINT))
    return {DELIMITED: "mindir", VARINT: "onnx"}.get(version)
