"""Lite's tensors: what is declared about them, where their contents are, and how they are quantised."""

from __future__ import annotations

import math
import struct
from pathlib import Path
from typing import NamedTuple

from shapelens.formats.beside import DataFiles
from shapelens.formats.lite.buffer import Buffer, Damaged, opened
from shapelens.formats.lite.dtypes import TENSOR_LIST, dtype_of
from shapelens.formats.lite.schema import enum_name
from shapelens.ir.data import INLINE_BYTES, MAX_RANK, FileRange, Quantisation, TensorData, is_possible
from shapelens.ir.graph import Declared, Node
from shapelens.types import STRING, DType

_COMPUTED = 2
"""The `nodeType` of a node's result."""


class StoredTensor(NamedTuple):
    """A Tensor table, with positions in place of its strings and vectors."""

    node_type: int
    data_type: int
    dims: int
    format: int
    ref_count: int
    offset: int
    data: int
    quant_params: int
    quant_clusters: int
    name: int
    huffman: bool
    compression: int
    external_data: int


def tensors_at(buffer: Buffer) -> int:
    """Where the vector of all tensors is."""
    _, _, _, _, _, _, _, at, *_ = buffer.fields("MetaGraph", buffer.root)
    return int(at)


def dims_of(buffer: Buffer, tensor: StoredTensor) -> tuple[int, ...]:
    dims = buffer.numbers(tensor.dims, "i")
    if len(dims) > MAX_RANK:
        raise Damaged(f"a tensor has {len(dims)} dimensions")
    return dims


def layout_of(tensor: StoredTensor, rank: int) -> str | None:
    return enum_name("Format", tensor.format) if rank == 4 else None


def declared_input(buffer: Buffer, tensor: StoredTensor) -> Declared:
    """In an input, 0 is a free dimension just as -1 is."""
    if tensor.data_type == TENSOR_LIST:
        return declared_list(buffer.blob(tensor.data))
    shape = tuple(size if size > 0 else None for size in dims_of(buffer, tensor))
    return Declared("tensor", dtype_of(tensor.data_type), shape, layout=layout_of(tensor, len(shape)))


def declared_result(data_type: int, dims: tuple[int, ...]) -> Declared:
    """No dims and [-1] both mean that the converter did not infer the shape, so neither is read as a rank."""
    shape = None if dims in ((), (-1,)) else _with_free(dims)
    return Declared("tensor", dtype_of(data_type), shape)


def _with_free(dims: tuple[int, ...]) -> tuple[int | None, ...]:
    return tuple(size if size >= 0 else None for size in dims)


def declared_list(data: bytes) -> Declared:
    """The data holds the element type, the element shape, a count, and the shape of each element."""
    if not data:
        return Declared("list")
    words = struct.unpack_from(f"<{len(data) // 4}i", data)

    def shape_at(at: int) -> tuple[Declared, int]:
        if at >= len(words) or not 0 <= words[at] <= min(MAX_RANK, len(words) - at - 1):
            raise Damaged("a tensor list's shapes run past its data")
        end = at + 1 + words[at]
        return declared_result(words[0], words[at + 1 : end]), end

    element, at = shape_at(1)
    if at >= len(words):
        raise Damaged("a tensor list has no length")
    count, at = words[at], at + 1
    items = []
    for _ in range(count):
        item, at = shape_at(at)
        items.append(item)
    return Declared("list", items=tuple(items)) if items else Declared("list", element=element)


def string_offsets(data: bytes) -> tuple[int, ...]:
    """Where each string starts, and where the last one ends."""
    count = int.from_bytes(data[:4], "little", signed=True)
    if count < 0 or 4 * (count + 2) > len(data):
        raise Damaged("a string tensor's offsets run past its data")
    offsets = struct.unpack_from(f"<{count + 1}i", data, 4)
    if offsets[0] < 4 * (count + 2) or offsets[-1] > len(data) or list(offsets) != sorted(offsets):
        raise Damaged("a string tensor's offsets point outside its data")
    return offsets


def constant_data(buffer: Buffer, tensor: StoredTensor, path: Path, data_files: DataFiles) -> TensorData:
    dtype, dims = dtype_of(tensor.data_type), dims_of(buffer, tensor)
    if min(dims, default=0) < 0:
        raise Damaged("a tensor of unknown shape is read, but nothing computes it")
    if not is_possible(dims):
        raise Damaged(f"a constant has the impossible shape {list(dims[:8])}")
    encoding = _encoding(buffer, tensor, dtype)
    content: bytes | FileRange | None = None
    if length := buffer.length(tensor.data):
        content = buffer.blob(tensor.data) if length <= INLINE_BYTES else FileRange(path, tensor.data + 4, length)
    elif externals := buffer.tables(tensor.external_data):
        _, location, offset, length = buffer.fields("ExternalData", externals[0])
        content = data_files.content(buffer.text(location), offset, None if length < 0 else length)
    elif 0 in dims:
        return TensorData(dtype, dims, b"")
    elif tensor.node_type == _COMPUTED:
        raise Damaged("a node's result is read, but nothing computes it")
    data = TensorData(dtype, dims, content, encoding)
    if content is None or dtype is None:
        return data
    if dtype is STRING and isinstance(content, bytes):
        string_offsets(content)
    if encoding != "raw":
        return data
    needed = dtype.bytes_for(math.prod(dims))
    if data.stored_bytes < needed:
        raise Damaged(f"a constant of shape {list(dims)} has only {data.stored_bytes} bytes")
    if data.stored_bytes == needed:
        return data
    # The runtime ignores what follows the last element.
    return TensorData(dtype, dims, content[:needed] if isinstance(content, bytes) else content._replace(length=needed))


def _encoding(buffer: Buffer, tensor: StoredTensor, dtype: DType | None) -> str:
    """The scheme's name, then the width of a value where the scheme needs one."""
    if dtype is STRING:
        return "strings"
    if tensor.huffman:
        return "huffman"
    bits = 8
    if buffer.length(tensor.quant_params, 4):
        bits = buffer.fields("QuantParam", buffer.item(tensor.quant_params, 0))[5]
    scheme = enum_name("Compression", tensor.compression).lower()
    if scheme in ("none", "bitpacking"):
        is_packed = dtype is not None and dtype.is_integer and 0 < bits < 16 and bits != 8
        return f"bitpacking {bits}" if is_packed else "raw"
    return f"{scheme} {bits}" if scheme in ("indexing", "sparse") else scheme


def is_quantised(buffer: Buffer, tensor: StoredTensor) -> bool:
    """Converters leave parameters on float tensors too, where they mean nothing."""
    dtype = dtype_of(tensor.data_type)
    return dtype is not None and dtype.is_integer and buffer.length(tensor.quant_params, 4) > 0


def channel_axis(reader: Node, position: int, shape: tuple[int, ...]) -> int:
    """The axis of a weight that its quantisation parameters run along, going by a node that reads it."""
    name, last = reader.op.name, max(len(shape) - 1, 0)
    if name == "Conv2dTransposeFusion" and shape[-1:] != (1,):
        return last
    if name == "MatMulFusion" and position < 2 and len(shape) > 1:
        if position == 0:
            return last if reader.op.attributes["transpose_a"] else last - 1
        return last - 1 if reader.op.attributes["transpose_b"] else last
    return 0


def read_quantisation(source: tuple[Path, int, int]) -> Quantisation:
    """Opens the file again, since a large table has tens of thousands of parameters that no shape needs."""
    path, at, axis = source
    with opened(path) as buffer:
        rows = [buffer.fields("QuantParam", each) for each in buffer.tables(at)]
        if not rows:
            raise Damaged("it changed while it was being read")
    scales, zero_points, _, _, _, bits, _, corrections, *_ = zip(*rows, strict=True)
    if len(rows) == 1:
        return Quantisation(scales, zero_points, bits[0] or 8)
    corrected = tuple(scale * correction for scale, correction in zip(scales, corrections, strict=True))
    return Quantisation(corrected, zero_points, bits[0] or 8, axis)
