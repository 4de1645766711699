"""Attributes and constant tensors as abstract values, and back."""

from __future__ import annotations

import struct

from shapelens import types
from shapelens.ir.data import TensorData
from shapelens.ir.graph import Attribute
from shapelens.ir.values import MAX_ELEMENTS, UNKNOWN, Constant, Element, Items, Scalar, Tensor, Undecided, Value
from shapelens.symbolic import Condition, Expr

MAX_FLOAT_ELEMENTS = 16
"""Scales and ranges are this short. Longer float tensors are weights, and reading them would only tell layers apart."""

_STRUCT_CODES = {
    types.BOOL: "?",
    types.INT8: "b",
    types.INT16: "h",
    types.INT32: "i",
    types.INT64: "q",
    types.UINT8: "B",
    types.UINT16: "H",
    types.UINT32: "I",
    types.UINT64: "Q",
    types.FLOAT16: "e",
    types.FLOAT32: "f",
    types.FLOAT64: "d",
}
_SCALAR_TYPES: dict[type[int | float | Expr | Condition], types.DType] = {
    bool: types.BOOL,
    int: types.INT64,
    float: types.FLOAT32,
    Expr: types.INT64,
    Condition: types.BOOL,
}


def elements_of(data: TensorData) -> tuple[Element, ...] | None:
    """The contents of a tensor that is small enough to decide a shape."""
    dtype, content = data.dtype, data.content
    if not isinstance(content, bytes) or dtype not in _STRUCT_CODES or data.encoding != "raw":
        return None
    count, most = data.count, MAX_FLOAT_ELEMENTS if dtype.is_float else MAX_ELEMENTS
    if count > most or len(content) * 8 != count * max(dtype.bits, 8):
        return None
    return struct.unpack(f"<{count}{_STRUCT_CODES[dtype]}", content)


def data_of(dtype: types.DType, shape: tuple[int, ...], elements: tuple[Element, ...]) -> TensorData:
    """The constant tensor that holds these numbers."""
    return TensorData(dtype, shape, struct.pack(f"<{len(elements)}{_STRUCT_CODES[dtype]}", *elements))


def lift(constant: Attribute) -> Value:
    """The abstract value of an attribute or of a plain Python value."""
    if (dtype := _SCALAR_TYPES.get(type(constant))) is not None:
        return Scalar(dtype, constant)
    if isinstance(constant, TensorData):
        return Tensor(constant.dtype, constant.shape, elements_of(constant))
    if isinstance(constant, tuple | list):
        return Items(tuple(map(lift, constant)), isinstance(constant, list))
    if isinstance(constant, Value):
        return constant
    for kind, dtype in _SCALAR_TYPES.items():
        if isinstance(constant, kind):
            return Scalar(dtype, constant)
    return UNKNOWN if isinstance(constant, dict) else Constant(constant)


def plain(value: Value) -> Attribute:
    """The Python value of a constant: a tensor of rank 0 is a number, and any other a flat tuple."""
    if isinstance(value, Constant):
        return value.value
    if isinstance(value, Items):
        return tuple(map(plain, value.items))
    if isinstance(value, Scalar) and value.value is not None:
        return value.value
    if isinstance(value, Tensor) and value.elements is not None:
        return value.elements if value.dims else value.elements[0]
    raise Undecided("an argument is not a constant")
