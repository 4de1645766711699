"""Finds a tensor's contents, wherever and however the file keeps them."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from shapelens.errors import ModelFileError
from shapelens.formats.beside import DataFiles
from shapelens.formats.onnx.dtypes import dtype_of
from shapelens.formats.onnx.schema import EXTERNAL, SCHEMA
from shapelens.formats.protobuf import Message
from shapelens.formats.wire import Piece, content_of, field_header
from shapelens.ir.data import INLINE_BYTES, MAX_RANK, FileRange, TensorData, is_possible
from shapelens.types import COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, INT64, STRING, UINT32, UINT64, DType

_TYPED_FIELDS = {
    FLOAT32: "float_data",
    COMPLEX64: "float_data",
    FLOAT64: "double_data",
    COMPLEX128: "double_data",
    INT64: "int64_data",
    UINT32: "uint64_data",
    UINT64: "uint64_data",
}
_FLOAT_CODES = {"float_data": "f", "double_data": "d"}
_UNSIGNED_CODES = {8: "B", 16: "H", 32: "I", 64: "Q"}


@dataclass(slots=True, frozen=True, kw_only=True)
class SparseData(TensorData):
    """Zeros except for `values` at `indices`, which are flat positions or rows of coordinates."""

    values: TensorData
    indices: TensorData


def typed_field(dtype: DType) -> str:
    return _TYPED_FIELDS.get(dtype, "int32_data")


def tensor_data(proto: Message, files: DataFiles) -> TensorData:
    dtype, shape = dtype_of(proto.data_type), _shape(proto.dims, proto.name)
    if dtype is STRING:
        return strings_data(proto.string_data, shape)
    needed = None if dtype is None else dtype.bytes_for(math.prod(shape))
    content: Piece | None
    if proto.data_location == EXTERNAL:
        content = _external(proto, needed, files)
    elif raw := proto.raw_data:
        content = content_of(raw)
    elif dtype is None:
        content = None
    else:
        content = _typed(proto, dtype)
        if isinstance(content, FileRange) and typed_field(dtype) not in _FLOAT_CODES:
            if (needed or 0) > INLINE_BYTES:
                return TensorData(dtype, shape, content, "varints")
            content = raw_of_varints(content, dtype)
        if needed and not content:
            content = None
    data = TensorData(dtype, shape, content)
    if content is not None and needed is not None and data.stored_bytes != needed:
        raise _damaged(proto.name, f"has {data.stored_bytes:,} bytes where its shape {list(shape)} needs {needed:,}")
    return data


def strings_data(strings: Sequence[bytes], shape: tuple[int, ...]) -> TensorData:
    """The contents are a tensor's `string_data` fields, as they stand in a file."""
    return TensorData(STRING, shape, SCHEMA["Tensor"](string_data=strings).SerializeToString(), "strings")


def sparse_data(proto: Message, files: DataFiles) -> TensorData:
    values, indices = tensor_data(proto.values, files), tensor_data(proto.indices, files)
    shape = _shape(proto.dims, proto.values.name)
    if indices.dtype is not INT64 or indices.shape not in ((values.count,), (values.count, len(shape))):
        raise _damaged(proto.values.name, "has indices that do not fit its values")
    sparse = SparseData(values.dtype, shape, values.content, "sparse", values=values, indices=indices)
    width = values.dtype.bits // 8 if values.dtype and values.encoding == indices.encoding == "raw" else 0
    if not width or values.content is None or indices.content is None or sparse.count * width > INLINE_BYTES:
        return sparse
    stored, dense = b"".join(values.chunks()), bytearray(sparse.count * width)
    coordinates = iter(struct.unpack(f"<{indices.count}q", b"".join(indices.chunks())))
    for index in range(values.count):
        at = 0
        for size in shape if len(indices.shape) == 2 else (sparse.count,):
            if not 0 <= (coordinate := next(coordinates)) < size:
                raise _damaged(proto.values.name, "has an index outside its shape")
            at = at * size + coordinate
        dense[at * width : (at + 1) * width] = stored[index * width : (index + 1) * width]
    return TensorData(values.dtype, shape, bytes(dense))


def raw_of_varints(content: Piece, dtype: DType) -> bytes:
    field = typed_field(dtype)
    encoded = content if isinstance(content, bytes) else b"".join(content.chunks())
    number = SCHEMA["Tensor"].DESCRIPTOR.fields_by_name[field].number
    return _packed(getattr(SCHEMA.parse("Tensor", field_header(number, len(encoded)) + encoded), field)[:], dtype)


def _shape(dims: Message, name: str) -> tuple[int, ...]:
    if len(dims) > MAX_RANK:
        raise _damaged(name, f"has {len(dims)} dimensions, and the limit is {MAX_RANK}")
    shape = tuple(dims[:])
    if shape and min(shape) < 0:
        raise _damaged(name, "has a negative dimension")
    if not is_possible(shape):
        raise _damaged(name, f"has the impossible shape {list(shape[:8])}")
    return shape


def _external(proto: Message, needed: int | None, files: DataFiles) -> Piece | None:
    entries = {entry.key: entry.value for entry in proto.external_data}
    try:
        offset, length = int(entries.get(b"offset") or 0), int(entries.get(b"length") or 0)
        location = entries[b"location"].decode(errors="replace")
    except (KeyError, ValueError):
        raise _damaged(proto.name, "does not say where its external data is") from None
    return b"" if needed == 0 else files.content(location, offset, length or needed)


def _typed(proto: Message, dtype: DType) -> Piece:
    """Raw bytes, or the range of one long packed list."""
    field = typed_field(dtype)
    numbers, ranges = getattr(proto, field)[:], [content_of(each) for each in getattr(proto, f"{field}_on_disk")[:]]
    if not ranges:
        return _packed(numbers, dtype)
    if numbers:
        raise _damaged(proto.name, "has its numbers scattered over long and short fields")
    if len(ranges) == 1:
        return ranges[0]
    joined = b"".join(chunk for each in ranges for chunk in TensorData(dtype, (), each).chunks())
    return joined if field in _FLOAT_CODES else raw_of_varints(joined, dtype)


def _packed(numbers: list[int], dtype: DType) -> bytes:
    """Integer fields hold the bits of narrow floats too, and whole bytes of the 4- and 2-bit types."""
    if code := _FLOAT_CODES.get(typed_field(dtype)):
        return struct.pack(f"<{len(numbers)}{code}", *numbers)
    if dtype.bits == 6:
        quads = (numbers[at : at + 4] for at in range(0, len(numbers), 4))
        words = (sum((bits & 63) << 6 * place for place, bits in enumerate(quad)) for quad in quads)
        return b"".join(word.to_bytes(3, "little") for word in words)[: dtype.bytes_for(len(numbers))]
    bits = max(dtype.bits, 8)
    mask = (1 << bits) - 1
    return struct.pack(f"<{len(numbers)}{_UNSIGNED_CODES[bits]}", *[number & mask for number in numbers])


def _damaged(name: str, fault: str) -> ModelFileError:
    tensor = f'Tensor "{name}"' if name else "A constant"
    return ModelFileError(f"{tensor} {fault}, so the model is damaged; export it again.")
