"""ONNX's types, to and from what the IR declares."""

from __future__ import annotations

from shapelens.formats.onnx.dtypes import dtype_of, id_of
from shapelens.formats.onnx.schema import SCHEMA
from shapelens.formats.protobuf import Message
from shapelens.ir.graph import Declared

_NO_NAME = {"", "?", "*", "-1", "none", "null", "unk", "unknown", "dynamic"}
"""What exporters write for any free size, as in PaddleOCR's `?,3,?,?`. As names, these would tie unrelated sizes."""


def declared_of(encoded: bytes) -> Declared:
    return _read(SCHEMA.parse("Type", encoded))


def _read(proto: Message) -> Declared:
    if proto.HasField("tensor_type"):
        tensor = proto.tensor_type
        shape = tuple(map(_dimension, tensor.shape.dim[:])) if tensor.HasField("shape") else None
        return Declared("tensor", dtype_of(tensor.elem_type), shape)
    if proto.HasField("sequence_type"):
        return Declared("list", element=_read(proto.sequence_type.elem_type))
    if proto.HasField("optional_type"):
        return Declared("optional", element=_read(proto.optional_type.elem_type))
    return Declared("other")


def _dimension(proto: Message) -> int | str | None:
    if proto.HasField("dim_value"):
        return proto.dim_value if proto.dim_value >= 0 else None
    return None if proto.dim_param.strip().lower() in _NO_NAME else str(proto.dim_param)


def encode_type(declared: Declared, stored: bytes = b"") -> bytes:
    """`stored` is the type that the source gave the value; what we do not model of it is kept."""
    proto = SCHEMA.parse("Type", stored)
    if _read(proto) == declared:
        return stored
    _write(declared, proto)
    encoded: bytes = proto.SerializeToString()
    return encoded


def _write(declared: Declared, proto: Message) -> None:
    # An optional that is known to hold a value is still an optional to the runtime.
    if declared.kind != "optional" and proto.HasField("optional_type"):
        proto = proto.optional_type.elem_type
    if proto.WhichOneof("value") and _read(proto).kind == "other":
        return
    if declared.kind in ("list", "tuple"):
        _write(declared.element or _common(declared.items or ()), proto.sequence_type.elem_type)
    elif declared.kind == "optional":
        _write(declared.element or Declared("other"), proto.optional_type.elem_type)
    elif declared.kind in ("tensor", "scalar"):
        element = (declared.dtype and id_of(declared.dtype)) or proto.tensor_type.elem_type
        if element:
            proto.tensor_type.elem_type = element
            _write_shape(declared.shape, proto.tensor_type)


def _common(items: tuple[Declared, ...]) -> Declared:
    """ONNX gives all the items of a sequence one type."""
    if len(set(items)) == 1:
        return items[0]
    return Declared("tensor", items[0].dtype) if items else Declared("other")


def _write_shape(shape: tuple[int | str | None, ...] | None, tensor: Message) -> None:
    if shape is None or len(shape) != len(tensor.shape.dim):
        tensor.ClearField("shape")
    if shape is None:
        return
    tensor.shape.SetInParent()
    for axis, size in enumerate(shape):
        dimension = tensor.shape.dim[axis] if axis < len(tensor.shape.dim) else tensor.shape.dim.add()
        dimension.ClearField("value")
        if isinstance(size, int):
            dimension.dim_value = size
        elif size:
            dimension.dim_param = size
