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


def place(builder: Builder, kind: str, value: Any) -> int:
    """Gives the distance of what was placed from the end of the buffer."""
    if kind == "str":
        return int(builder.CreateString(value))
    if kind == "[u8]":
        return int(builder.CreateByteVector(value))
    if kind.startswith("["):
        return _vector(builder, kind[1:-1], value)
    present = {field: value[name] for name, field in fields_of(kind).items() if name in value}
    children = {
        field: place(builder, OPERATORS[value["tag"]] if field.kind == "union" else field.kind, child)
        for field, child in present.items()
        if field.kind not in SCALARS
    }
    builder.StartObject(len(fields_of(kind)))
    for field, scalar in present.items():
        if field in children:
            builder.PrependUOffsetTRelativeSlot(field.slot, children[field], 0)
        else:
            builder.PrependSlot(_FLAGS[field.kind], field.slot, scalar, field.default)
    return int(builder.EndObject())


def _vector(builder: Builder, item: str, values: Any) -> int:
    if item in SCALARS:
        builder.StartVector(SCALARS[item].size, len(values), SCALARS[item].size)
        for value in reversed(values):
            builder.Place(value, _FLAGS[item])
    else:
        tables = [place(builder, item, value) for value in values]
        builder.StartVector(4, len(tables), 4)
        for table in reversed(tables):
            builder.PrependUOffsetTRelative(table)
    return int(builder.EndVector())
