"""Raw tensor contents as NumPy arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapelens import types
from shapelens.errors import ModelFileError
from shapelens.ir.data import TensorData
from shapelens.types import DType

_SMALL_FLOATS: dict[DType, tuple[int, int, tuple[int, ...]]] = {
    # The mantissa's bits, the exponent's bias, and the codes that are not a number.
    types.FLOAT8_E4M3FN: (3, 7, (0x7F, 0xFF)),
    types.FLOAT8_E4M3FNUZ: (3, 8, (0x80,)),
    types.FLOAT8_E5M2FNUZ: (2, 16, (0x80,)),
    types.FLOAT6_E2M3: (3, 1, ()),
    types.FLOAT6_E3M2: (2, 3, ()),
    types.FLOAT4_E2M1: (1, 1, ()),
}


def raw_array(data: TensorData) -> NDArray[Any]:
    dtype = data.dtype
    if data.content is None and data.count:
        raise ModelFileError("The file holds no values for this tensor; open the model with its weights.")
    if dtype is None or dtype in (types.STRING, types.HIFLOAT8):
        raise ModelFileError(f"Values of type {dtype.name if dtype else 'unknown'} cannot be read as numbers.")
    size = dtype.bytes_for(data.count)
    if data.stored_bytes != size:
        raise ModelFileError(f"A tensor has {data.stored_bytes:,} bytes where {size:,} are due; export it again.")
    if data.content is None or isinstance(data.content, bytes):
        raw = np.frombuffer(data.content or b"", np.uint8)
    else:
        raw = np.fromfile(data.content.path, np.uint8, size, offset=data.content.offset)
    return _numbers(raw, dtype, data.count).reshape(data.shape)


def _numbers(raw: NDArray[np.uint8], dtype: DType, count: int) -> NDArray[Any]:
    if dtype.bits < 8:
        bits = np.unpackbits(raw, count=count * dtype.bits, bitorder="little").reshape(count, dtype.bits)
        raw = np.packbits(bits, axis=1, bitorder="little").ravel()
        if dtype.is_integer:
            spare = 8 - dtype.bits
            return (raw << spare).view(np.int8) >> spare if dtype.is_signed else raw
    if dtype in _SMALL_FLOATS:
        return _float_table(dtype)[raw]
    if dtype is types.BFLOAT16:
        return (raw.view("<u2").astype(np.uint32) << 16).view(np.float32)
    if dtype is types.FLOAT8_E5M2:
        return (raw.astype(np.uint16) << 8).view(np.float16).astype(np.float32)
    if dtype is types.FLOAT8_E8M0:
        return np.where(raw == 0xFF, np.nan, np.exp2(raw - 127.0)).astype(np.float32)
    return raw.view(np.dtype(dtype.name).newbyteorder("<"))


def _float_table(dtype: DType) -> NDArray[np.float32]:
    mantissa_bits, bias, not_numbers = _SMALL_FLOATS[dtype]
    exponent, mantissa = np.divmod(np.arange(1 << (dtype.bits - 1)), 1 << mantissa_bits)
    sizes = ((exponent > 0) + mantissa / (1 << mantissa_bits)) * np.exp2(np.maximum(exponent, 1) - bias)
    table: NDArray[np.float32] = np.concatenate([sizes, -sizes]).astype(np.float32)
    table[list(not_numbers)] = np.nan
    return table
