"""Lite's dataType is MindSpore's TypeId."""

from __future__ import annotations

from shapelens import types
from shapelens.types import DType

TENSOR_LIST = 17

# Ids above 44 moved between releases, and a file need not say which release wrote it.
DTYPES = {
    12: types.STRING,
    30: types.BOOL,
    31: types.INT32,
    32: types.INT8,
    33: types.INT16,
    34: types.INT32,
    35: types.INT64,
    36: types.UINT32,
    37: types.UINT8,
    38: types.UINT16,
    39: types.UINT32,
    40: types.UINT64,
    41: types.FLOAT32,
    42: types.FLOAT16,
    43: types.FLOAT32,
    44: types.FLOAT64,
}


def dtype_of(number: int) -> DType | None:
    return DTYPES.get(number)
