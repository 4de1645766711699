"""MindSpore's two numberings of element types: a tensor's `data_type`, and the TypeId that operators take."""

from __future__ import annotations

from shapelens import types
from shapelens.types import DType, dtype_named


def _numbered(first: int, names: str) -> dict[int, DType]:
    return dict(enumerate(map(dtype_named, names.split()), start=first))


_DATA_TYPES = _numbered(
    1,
    "float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64 complex64 complex128 "
    "bfloat16 float64 int4",
)
DATA_TYPE_OF = {dtype: number for number, dtype in reversed(_DATA_TYPES.items())}

# 31, 36 and 41 are Python's own int and float, which have no width.
_TYPE_IDS = {
    12: types.STRING,
    30: types.BOOL,
    **_numbered(32, "int8 int16 int32 int64"),
    **_numbered(37, "uint8 uint16 uint32 uint64"),
    **_numbered(42, "float16 float32 float64 bfloat16"),
}
TYPE_ID_OF = {dtype: number for number, dtype in _TYPE_IDS.items()}
"""For the dtypes that every release numbers alike."""
_BEFORE_FLOAT8 = _TYPE_IDS | _numbered(48, "complex64 complex128 int4")
_WITH_FLOAT8 = (
    _TYPE_IDS | _numbered(46, "float8_e4m3fn float8_e5m2 hifloat8") | _numbered(51, "complex64 complex128 int4")
)


def dtype_of(data_type: int) -> DType | None:
    return _DATA_TYPES.get(data_type)


def dtype_of_type_id(type_id: int, version: int) -> DType | None:
    """`version` is the release, as in `Operator.version`."""
    return (_BEFORE_FLOAT8 if version < 207 else _WITH_FLOAT8).get(type_id)
