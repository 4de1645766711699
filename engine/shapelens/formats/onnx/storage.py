"""Puts tensors and attributes into ONNX's messages, with large contents left on disk until they are streamed."""

from __future__ import annotations

import os
from collections.abc import Iterator

from shapelens.formats.onnx.attributes import StoredOperator
from shapelens.formats.onnx.declared import encode_type
from shapelens.formats.onnx.dtypes import id_of
from shapelens.formats.onnx.schema import ATTRIBUTE_FIELDS, EXTERNAL, SCHEMA
from shapelens.formats.onnx.tensors import SparseData, raw_of_varints, typed_field
from shapelens.formats.output import WriteError
from shapelens.formats.protobuf import Message
from shapelens.formats.wire import Piece, placeholder
from shapelens.ir.data import INLINE_BYTES, TensorData
from shapelens.ir.graph import CONSTANT, Attribute, Declared, Operator

_PAGE_BYTES = 4096
_CONTENT_FIELDS = [
    field.name for field in SCHEMA["Tensor"].DESCRIPTOR.fields if field.name not in ("name", "data_type")
]
_ATTRIBUTE_TYPES = {field: number for number, field in ATTRIBUTE_FIELDS.items()}


class Storage:
    """With a `location`, large contents go to that data file, whose pieces collect in `pieces`."""

    def __init__(self, location: str | None) -> None:
        self.location = location
        self.pieces: list[Piece] = []
        self._size = 0
        self._attributes: dict[Operator, list[bytes]] = {}

    def put(self, data: TensorData, proto: Message) -> None:
        """Fill a Tensor, or a Sparse for sparse data. Its other fields are kept."""
        if isinstance(data, SparseData):
            proto.dims[:] = data.shape
            self.put(data.values, proto.values)
            self.put(data.indices, proto.indices)
            return
        was_external = proto.data_location == EXTERNAL
        for field in _CONTENT_FIELDS:
            proto.ClearField(field)
        proto.dims.extend(data.shape)
        proto.data_type = (data.dtype and id_of(data.dtype)) or proto.data_type
        content = data.content
        if content is None:
            if was_external and data.dtype:
                self._refer(proto, data.dtype.bytes_for(data.count))
        elif data.encoding == "strings":
            proto.MergeFromString(b"".join(data.chunks()))
        elif data.encoding == "varints" and data.dtype:
            if self.location:
                self.put(TensorData(data.dtype, data.shape, raw_of_varints(content, data.dtype)), proto)
            else:
                getattr(proto, f"{typed_field(data.dtype)}_on_disk").append(placeholder(content))
        elif self.location and data.stored_bytes > INLINE_BYTES:
            self._refer(proto, data.stored_bytes)
            self.pieces.append(content)
        else:
            proto.raw_data = placeholder(content)

    def _refer(self, proto: Message, length: int) -> None:
        # Runtimes map a tensor into memory only if it starts on a page.
        padding = -self._size % _PAGE_BYTES
        self.pieces.append(bytes(padding))
        offset = self._size + padding
        self._size = offset + length
        proto.data_location = EXTERNAL
        proto.external_data.add(key=b"location", value=os.fsencode(self.location or ""))
        proto.external_data.add(key=b"offset", value=b"%d" % offset)
        proto.external_data.add(key=b"length", value=b"%d" % length)

    def attributes(self, op: Operator) -> list[bytes]:
        if op not in self._attributes:
            self._attributes[op] = [proto.SerializeToString() for proto in self._attribute_messages(op)]
        return self._attributes[op]

    def _attribute_messages(self, op: Operator) -> Iterator[Message]:
        stored = op.source.attributes if isinstance(op.source, StoredOperator) else {}
        for name, value in op.attributes.items():
            proto = SCHEMA["Attribute"]()
            if name in stored and stored[name][0] is value:
                proto.CopyFrom(stored[name][1])
                if not _is_on_disk(proto, value):
                    yield proto
                    continue
                if not proto.HasField("t") or isinstance(value, SparseData):
                    proto.Clear()
            proto.name = "sparse_value" if op.name == CONSTANT and isinstance(value, SparseData) else name
            self._put_attribute(value, proto)
            yield proto

    def _put_attribute(self, value: Attribute, proto: Message) -> None:
        is_list = isinstance(value, tuple | list)
        items = list(value) if is_list else [value]
        field = _attribute_fields(items, proto.name)[is_list]
        proto.type = _ATTRIBUTE_TYPES[field]
        for item in items:
            if isinstance(item, TensorData):
                self.put(item, getattr(proto, field).add() if is_list else getattr(proto, field))
                continue
            if isinstance(item, str):
                item = item.encode()
            elif isinstance(item, Declared):
                item = encode_type(item)
            elif isinstance(item, bool):
                item = int(item)
            if is_list or field == "tp":
                getattr(proto, field).append(item)
            else:
                setattr(proto, field, item)


def tensors_of(value: Attribute) -> list[TensorData]:
    return [item for item in (value if isinstance(value, tuple | list) else [value]) if isinstance(item, TensorData)]


def _is_on_disk(proto: Message, value: Attribute) -> bool:
    """Whether an attribute's contents are large or were in a data file, so that their place may change."""
    sparse = [proto.sparse_tensor, *proto.sparse_tensors]
    protos = [proto.t, *proto.tensors, *(each.values for each in sparse), *(each.indices for each in sparse)]
    is_external = any(each.data_location == EXTERNAL for each in protos)
    return is_external or any(data.stored_bytes > INLINE_BYTES for data in tensors_of(value))


def _attribute_fields(items: list[Attribute], name: str) -> tuple[str, str]:
    """The field for one such value, and the field for several."""
    for kinds, fields in (
        (int, ("i", "ints")),
        (int | float, ("f", "floats")),
        (str | bytes, ("s", "strings")),
        (SparseData, ("sparse_tensor", "sparse_tensors")),
        (TensorData, ("t", "tensors")),
        (Declared, ("tp", "type_protos")),
    ):
        if all(isinstance(item, kinds) for item in items):
            return fields
    raise WriteError(f'ONNX has no kind of attribute for the value of "{name}"; leave it out.')
