"""ONNX's numbers for element types."""

from __future__ import annotations

from shapelens import types
from shapelens.types import DType

_DTYPES = {
    1: types.FLOAT32,
    2: types.UINT8,
    3: types.INT8,
    4: types.UINT16,
    5: types.INT16,
    6: types.INT32,
    7: types.INT64,
    8: types.STRING,
    9: types.BOOL,
    10: types.FLOAT16,
    11: types.FLOAT64,
    12: types.UINT32,
    13: types.UINT64,
    14: types.COMPLEX64,
    15: types.COMPLEX128,
    16: types.BFLOAT16,
    17: types.FLOAT8_E4M3FN,
    18: types.FLOAT8_E4M3FNUZ,
    19: types.FLOAT8_E5M2,
    20: types.FLOAT8_E5M2FNUZ,
    21: types.UINT4,
    22: types.INT4,
    23: types.FLOAT4_E2M1,
    24: types.FLOAT8_E8M0,
    25: types.UINT2,
    26: types.INT2,
    27: types.FLOAT6_E2M3,
    28: types.FLOAT6_E3M2,
}
_IDS = {dtype: number for number, dtype in _DTYPES.items()}


def dtype_of(number: int) -> DType | None:
    return _DTYPES.get(number)


def id_of(dtype: DType) -> int | None:
    return _IDS.get(dtype)
