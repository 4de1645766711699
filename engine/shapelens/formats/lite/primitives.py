"""Reads the nodes' Primitive tables as operators, one for each distinct name and attributes."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from shapelens.formats.lite.buffer import Buffer, Tables
from shapelens.formats.lite.schema import OPERATORS, SCALARS, Field, enum_name, fields_of
from shapelens.ir.graph import Operator


def operators_at(buffer: Buffer, positions: list[int]) -> list[Operator]:
    primitives = Tables(buffer, "Primitive", positions)
    tags, by_tag = primitives.column("tag"), defaultdict(list)
    for tag, at in zip(tags, primitives.column("value"), strict=True):
        by_tag[tag].append(at)
    operators = {tag: iter(_of_one_tag(buffer, tag, tables)) for tag, tables in by_tag.items()}
    return [next(operators[tag]) for tag in tags]


def _of_one_tag(buffer: Buffer, tag: int, positions: list[int]) -> list[Operator]:
    name = OPERATORS.get(tag)
    if name is None or not fields_of(name):
        return [Operator(name or f"Operator{tag}")] * len(positions)
    tables = Tables(buffer, name, positions)
    columns = [_attribute(buffer, field, tables.column(key)) for key, field in fields_of(name).items()]
    rows = list(zip(*columns, strict=True))
    distinct = {row: _operator(name, row) for row in set(rows)}
    return list(map(distinct.__getitem__, rows))


def _attribute(buffer: Buffer, field: Field, column: list[Any]) -> list[Any]:
    """Hashable values, and None where a string or vector is absent."""
    if field.kind in SCALARS:
        return column
    values = buffer.values(field.kind, column)
    if field.kind == "Vec2D":
        values = [tuple(row.get("data", ()) for row in value.get("data", ())) for value in values]
    elif field.kind == "[Attribute]":
        values = [tuple((entry.get("name", ""), entry.get("data", b"")) for entry in value) for value in values]
    return [value if at else None for value, at in zip(values, column, strict=True)]


def _operator(name: str, row: tuple[Any, ...]) -> Operator:
    attributes: dict[str, Any] = {
        key: enum_name(field.enum, value) if field.enum else value
        for (key, field), value in zip(fields_of(name).items(), row, strict=True)
        if value is not None
    }
    if "attr" in attributes:
        attributes["attr"] = dict(attributes["attr"])
    return Operator(name, attributes)
