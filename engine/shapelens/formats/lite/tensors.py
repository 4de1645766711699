"""Lite's tensors: what is declared about them and where their contents are."""

from __future__ import annotations

import math
import struct
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from shapelens.formats.beside import DataFiles
from shapelens.formats.lite.buffer import Buffer, Damaged, Tables
from shapelens.formats.lite.dtypes import TENSOR_LIST, dtype_of
from shapelens.formats.lite.schema import enum_name
from shapelens.ir.data import INLINE_BYTES, MAX_RANK, FileRange, TensorData, is_possible
from shapelens.ir.graph import Declared
from shapelens.types import STRING, DType

_COMPUTED = 2
"""The `nodeType` of a node's result."""


@dataclass(slots=True)
class StoredTensor:
    node_type: int
    data_type: int
    format: int
    huffman: bool
    compression: int
    data_at: int
    external_data_at: int
    dims: tuple[int, ...]
    bits: int
    quant_params_at: int
    """0 unless there is a parameter."""

    @property
    def layout(self) -> str | None:
        return enum_name("Format", self.format) if len(self.dims) == 4 else None


def all_tensors(buffer: Buffer) -> Tables:
    return Tables(buffer, "Tensor", buffer.items(buffer.graph["allTensors"]))


def stored_tensors(buffer: Buffer, tables: Tables) -> list[StoredTensor]:
    plain = "nodeType", "dataType", "format", "enableHuffmanCode", "weightQuantCompressType", "data", "externalData"
    dims = tables.values("dims")
    if (rank := max(map(len, dims), default=0)) > MAX_RANK:
        raise Damaged(f"a tensor has {rank} dimensions")
    vectors = tables.column("quantParams")
    firsts = buffer.first_items(vectors)
    bits = Tables(buffer, "QuantParam", firsts).column("numBits")
    filled = [first and at for first, at in zip(firsts, vectors, strict=True)]
    return list(map(StoredTensor, *map(tables.column, plain), dims, bits, filled))


def declared_input(buffer: Buffer, tensor: StoredTensor) -> Declared:
    """In an input, 0 is a free dimension just as -1 is."""
    if tensor.data_type == TENSOR_LIST:
        return declared_list(buffer.blob(tensor.data_at))
    shape = tuple(size if size > 0 else None for size in tensor.dims)
    return Declared("tensor", dtype_of(tensor.data_type), shape, layout=tensor.layout)


def declared_result(data_type: int, dims: tuple[int, ...]) -> Declared:
    """No dims and [-1] both mean that the converter did not infer the shape, so neither is read as a rank."""
    shape = None if dims in ((), (-1,)) else tuple(size if size >= 0 else None for size in dims)
    return Declared("tensor", dtype_of(data_type), shape)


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
    dims, at = tensor.dims, tensor.data_at
    dtype, encoding, needed = _form(tensor.data_type, dims, tensor.huffman, tensor.compression, tensor.bits)
    content: bytes | FileRange | None = None
    if length := buffer.length(at):
        content = buffer.blob(at) if length <= INLINE_BYTES else FileRange(path, at + 4, length)
    elif externals := buffer.value("[ExternalData]", tensor.external_data_at):
        if len(externals) > 1:
            raise Damaged("a tensor is spread over several data files")
        location, offset, length = externals[0].get("location", ""), externals[0]["offset"], externals[0]["length"]
        content = data_files.content(location, offset, None if length < 0 else length)
        length = TensorData(dtype, dims, content).stored_bytes
    elif 0 in dims:
        return TensorData(dtype, dims, b"")
    elif tensor.node_type == _COMPUTED:
        raise Damaged("a node's result is read, but nothing computes it")
    if dtype is STRING and isinstance(content, bytes):
        string_offsets(content)
    if content is not None and needed is not None and length != needed:
        if length < needed:
            raise Damaged(f"a constant of shape {list(dims)} has only {length} bytes")
        # The runtime ignores what follows the last element.
        content = content[:needed] if isinstance(content, bytes) else content._replace(length=needed)
    return TensorData(dtype, dims, content, encoding)


@lru_cache(maxsize=1024)
def _form(
    data_type: int, dims: tuple[int, ...], huffman: bool, compression: int, bits: int
) -> tuple[DType | None, str, int | None]:
    """A constant's dtype and encoding, and its size in bytes where the shape decides that."""
    if min(dims, default=0) < 0:
        raise Damaged("a tensor of unknown shape is read, but nothing computes it")
    if not is_possible(dims):
        raise Damaged(f"a constant has the impossible shape {list(dims[:8])}")
    dtype = dtype_of(data_type)
    encoding = _encoding(dtype, "huffman" if huffman else enum_name("Compression", compression).lower(), bits)
    return dtype, encoding, dtype.bytes_for(math.prod(dims)) if dtype and encoding == "raw" else None


def _encoding(dtype: DType | None, scheme: str, bits: int) -> str:
    """The scheme's name, then the width of a value where the scheme needs one."""
    if dtype is STRING:
        return "strings"
    if scheme in ("none", "bitpacking"):
        is_packed = dtype is not None and dtype.is_integer and 0 < bits < 16 and bits != 8
        return f"bitpacking {bits}" if is_packed else "raw"
    return f"{scheme} {bits}" if scheme in ("indexing", "sparse") else scheme
