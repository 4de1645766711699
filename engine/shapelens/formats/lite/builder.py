"""The inverse of `Buffer.values`: puts nested dicts and tuples into a FlatBuffer."""

from __future__ import annotations

from typing import Any

from flatbuffers import Builder, number_types

from shapelens.formats.lite.schema import OPERATORS, SCALARS, fields_of

_FLAGS = {
    "bool": number_types.BoolFlags,
    "i8": number_types.Int8Flags,
    "u8": number_types.Uint8Flags,
    "i32": number_types.Int32Flags,
    "u32": number_types.Uint32Flags,
    "i64": number_types.Int64Flags,
    "f32": number_types.Float32Flags,
    "f64": number_types.Float64Flags,
}


class Placed(int):
    """The distance of something from the end of the buffer. As a field's value, it is shared and not placed again."""


def place(builder: Builder, kind: str, value: Any) -> Placed:
    return value if type(value) is Placed else Placed(_place_new(builder, kind, value))


def _place_new(builder: Builder, kind: str, value: Any) -> Any:
    if kind == "str":
        return builder.CreateString(value)
    if kind == "[u8]":
        return builder.CreateByteVector(value)
    if kind.startswith("["):
        return _vector(builder, kind[1:-1], value)
    return _table(builder, kind, value)


def _table(builder: Builder, kind: str, table: dict[str, Any]) -> Any:
    fields, scalars, children = fields_of(kind), [], []
    for name, value in table.items():
        field = fields[name]
        if field.kind not in SCALARS:
            child = OPERATORS[table["tag"]] if field.kind == "union" else field.kind
            children.append((field.slot, place(builder, child, value)))
        elif value != field.default:
            scalars.append((_FLAGS[field.kind], field.slot, value, field.default))
    builder.StartObject(len(fields))
    for slot, distance in children:
        builder.PrependUOffsetTRelativeSlot(slot, int(distance), 0)
    for scalar in scalars:
        builder.PrependSlot(*scalar)
    return builder.EndObject()


def _vector(builder: Builder, item: str, values: Any) -> Any:
    if item in SCALARS:
        builder.StartVector(SCALARS[item].size, len(values), SCALARS[item].size)
        for value in reversed(values):
            builder.Place(value, _FLAGS[item])
    else:
        tables = [place(builder, item, value) for value in values]
        builder.StartVector(4, len(tables), 4)
        for table in reversed(tables):
            builder.PrependUOffsetTRelative(table)
    return builder.EndVector()
