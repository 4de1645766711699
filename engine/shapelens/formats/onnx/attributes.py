"""Makes an Operator from a node's type and encoded attributes."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from shapelens.errors import ModelFileError
from shapelens.formats.beside import DataFiles
from shapelens.formats.onnx.declared import declared_of
from shapelens.formats.onnx.schema import ATTRIBUTE_FIELDS, SCHEMA
from shapelens.formats.onnx.tensors import sparse_data, strings_data, tensor_data
from shapelens.formats.protobuf import Message
from shapelens.ir.data import TensorData
from shapelens.ir.graph import CONSTANT, Attribute, Operator
from shapelens.types import FLOAT32, INT64

BODY_ATTRIBUTES = {"If": ("then_branch", "else_branch"), "Loop": ("body",), "Scan": ("body",), "SequenceMap": ("body",)}


class StoredOperator(NamedTuple):
    """An Operator's `source`."""

    attributes: Mapping[str, tuple[Attribute, Message]]
    """Each attribute's value with the message that it came from."""
    bodies: tuple[Message, ...]
    """The attributes that hold graphs, in the order in which a node's inputs name them."""


def domain_of(stored: str) -> str:
    return "" if stored == "ai.onnx" else stored


def graphs_of(attribute: Message) -> list[Message]:
    return [attribute.g] if attribute.HasField("g") else list(attribute.graphs)


def make_operator(name: str, domain: str, version: int, encoded: Iterable[bytes], files: DataFiles) -> Operator:
    stored, bodies = {}, []
    for each in encoded:
        proto = SCHEMA.parse("Attribute", each)
        field = ATTRIBUTE_FIELDS.get(proto.type) or _field_in_use(proto)
        if field == "g" and not proto.HasField("g"):
            raise ModelFileError(f'The attribute "{proto.name}" of a {name} lacks its graph; export the model again.')
        if field in ("g", "graphs"):
            bodies.append(proto)
        elif name == CONSTANT and not domain:
            stored["value"] = _constant(proto, field, files), proto
        else:
            stored[proto.name] = _value(proto, field, files), proto
    bodies.sort(key=lambda body: (body.name != "then_branch", body.name))
    attributes = {key: value for key, (value, _) in stored.items()}
    return Operator(name, attributes, domain=domain, version=version, source=StoredOperator(stored, tuple(bodies)))


def with_arguments(encoded: Iterable[bytes], arguments: Mapping[str, bytes]) -> list[bytes]:
    """Inside a function, an attribute may stand for one of the caller's. It is left out if the caller gave none."""
    resolved = []
    for each in encoded:
        proto = SCHEMA.parse("Attribute", each)
        if not proto.ref_attr_name:
            resolved.append(each)
        elif proto.ref_attr_name in arguments:
            argument = SCHEMA.parse("Attribute", arguments[proto.ref_attr_name])
            argument.name = proto.name
            resolved.append(argument.SerializeToString())
    return resolved


def _field_in_use(proto: Message) -> str:
    """The first IR version had no `type`."""
    return next((field.name for field, _ in proto.ListFields() if field.name in ATTRIBUTE_FIELDS.values()), "ints")


def _value(proto: Message, field: str, files: DataFiles) -> Attribute:
    value = getattr(proto, field)
    match field:
        case "i" | "f":
            return value
        case "ints" | "floats":
            return tuple(value[:])
        case "s":
            return _text(value)
        case "strings":
            return tuple(map(_text, value))
        case "t":
            return tensor_data(value, files)
        case "tensors":
            return tuple(tensor_data(each, files) for each in value)
        case "sparse_tensor":
            return sparse_data(value, files)
        case "sparse_tensors":
            return tuple(sparse_data(each, files) for each in value)
        case "tp":
            return declared_of(b"".join(value))
        case _:
            return tuple(map(declared_of, value))


def _text(value: bytes) -> str | bytes:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value


def _constant(proto: Message, field: str, files: DataFiles) -> TensorData:
    if field in ("t", "sparse_tensor"):
        data: TensorData = _value(proto, field, files)
        return data
    is_list = field in ("ints", "floats", "strings")
    items = getattr(proto, field)[:] if is_list else [getattr(proto, field)]
    shape = (len(items),) if is_list else ()
    if field in ("s", "strings"):
        return strings_data(items, shape)
    if field in ("i", "ints"):
        return TensorData(INT64, shape, struct.pack(f"<{len(items)}q", *items))
    if field in ("f", "floats"):
        return TensorData(FLOAT32, shape, struct.pack(f"<{len(items)}f", *items))
    raise ModelFileError(f'A Constant\'s attribute "{proto.name}" is not a tensor; export the model again.')
