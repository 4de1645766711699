"""Reads a FlatBuffer by our schema. The flatbuffers package has no verifier, so every offset is checked here."""

from __future__ import annotations

import mmap
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import add, itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from shapelens.errors import ModelFileError
from shapelens.formats.lite.schema import OPERATORS, SCALARS, fields_of

_unsigned = SCALARS["u32"].unpack_from
_signed = SCALARS["i32"].unpack_from
_short = struct.Struct("<H").unpack_from

_SHORT_VECTORS = {code: [struct.Struct(f"<{count}{code}").unpack_from for count in range(8)] for code in "Iiqf"}
_SHORT_BYTES = 64

# Vectors may be shared, so a small file could make us decode one long vector over and over.
_DECODED_BYTES_PER_FILE_BYTE = 16


class Damaged(Exception):
    """Says what is wrong with the file; `opened` words it for the user."""


class Plan(NamedTuple):
    """How to read the tables that share one vtable."""

    unpack: Callable[[Any, int], tuple[Any, ...]]
    arrange: Callable[[tuple[Any, ...]], tuple[Any, ...]]
    """Takes the values that are present, followed by `defaults`, to slot order."""
    pointers: tuple[tuple[int, int], ...]
    defaults: tuple[Any, ...]
    has_unknown_fields: bool


@contextmanager
def opened(path: Path) -> Iterator[Buffer]:
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield Buffer(data)
    except (Damaged, struct.error, ValueError) as error:
        reason = error if isinstance(error, Damaged) else "an offset points outside the file"
        raise ModelFileError(
            f"{path.name} is a damaged or truncated MindSpore Lite model ({reason}); copy or convert it again."
        ) from error
    except OSError as error:
        raise ModelFileError(f"{path.name} cannot be read ({error.strerror}); check the path.") from error


class Buffer:
    """Positions count from the start of the file, and 0 stands for an absent string, vector or table."""

    def __init__(self, data: mmap.mmap) -> None:
        self.data = data
        self.size = len(data)
        self.root: int = _unsigned(data, 0)[0]
        self._plans: dict[tuple[str, int], Plan] = {}
        self._budget = _DECODED_BYTES_PER_FILE_BYTE * self.size

    def fields(self, table: str, at: int) -> list[Any]:
        """A table's fields in slot order: scalars as values, the rest as positions."""
        data = self.data
        plan = self._plans.get((table, at - _signed(data, at)[0])) or self.plan(table, at)
        unpack, arrange, pointers, defaults, _ = plan
        values = [*arrange(unpack(data, at) + defaults)]
        for slot, offset in pointers:
            values[slot] += at + offset
        return values

    def plan(self, table: str, at: int) -> Plan:
        key = table, at - _signed(self.data, at)[0]
        plan = self._plans.get(key)
        if plan is None:
            plan = self._plans[key] = self._make_plan(*key)
        return plan

    def pointer(self, table: str, at: int, field: str) -> int:
        """Where the offset of a string, vector or table field stands."""
        fields = fields_of(table)
        return next((at + offset for slot, offset in self.plan(table, at).pointers if fields[slot].name == field), 0)

    def _make_plan(self, table: str, vtable: int) -> Plan:
        if vtable < 0:
            raise Damaged("an offset points outside the file")
        count = max(_short(self.data, vtable)[0] // 2 - 2, 0)
        self._spend(2 * count)
        offsets = struct.unpack_from(f"<{count}H", self.data, vtable + 4)
        fields = fields_of(table)
        present = sorted((offset, slot) for slot, offset in enumerate(offsets[: len(fields)]) if offset)
        layout, end = "<4x", 4
        for offset, slot in present:
            if offset < end:
                raise Damaged(f"the fields of a {table} overlap")
            scalar = SCALARS.get(fields[slot].kind, SCALARS["u32"])
            layout += f"{offset - end}x{scalar.format[-1]}"
            end = offset + scalar.size
        found = {slot: index for index, (_, slot) in enumerate(present)}
        order = [found.get(slot, len(present) + slot) for slot in range(len(fields))]
        return Plan(
            struct.Struct(layout).unpack_from,
            itemgetter(*order) if len(order) > 1 else lambda values: values[: len(order)],
            tuple((slot, offset) for offset, slot in present if fields[slot].kind not in SCALARS),
            tuple(field.default for field in fields),
            any(offsets[len(fields) :]),
        )

    def _spend(self, size: int) -> None:
        self._budget -= size
        if self._budget < 0:
            raise Damaged("it refers to far more data than it holds")

    def length(self, at: int, item_size: int = 1) -> int:
        """A vector's length, once it is known to lie within the file."""
        if not at:
            return 0
        count: int = _unsigned(self.data, at)[0]
        if at + 4 + count * item_size > self.size:
            raise Damaged("a vector runs past the end of the file")
        return count

    def numbers(self, at: int, code: str = "I", item_size: int = 4) -> tuple[Any, ...]:
        if not at:
            return ()
        count: int = _unsigned(self.data, at)[0]
        if count < len(_SHORT_VECTORS[code]):
            return _SHORT_VECTORS[code][count](self.data, at + 4)
        self._spend(self.length(at, item_size) * item_size)
        return struct.unpack_from(f"<{count}{code}", self.data, at + 4)

    def blob(self, at: int) -> bytes:
        if not at:
            return b""
        count = _unsigned(self.data, at)[0]
        if at + 4 + count > self.size or count > _SHORT_BYTES:
            self._spend(self.length(at))
        return self.data[at + 4 : at + 4 + count]

    def text(self, at: int) -> str:
        return self.blob(at).decode(errors="replace")

    def tables(self, at: int) -> list[int]:
        offsets = self.numbers(at)
        return list(map(add, offsets, range(at + 4, at + 4 + 4 * len(offsets), 4)))

    def item(self, at: int, index: int) -> int:
        """One table of a vector."""
        if index >= self.length(at, 4):
            raise Damaged("a vector is too short")
        offset: int = _unsigned(self.data, at + 4 + 4 * index)[0]
        return at + 4 + 4 * index + offset

    def value(self, kind: str, at: int) -> Any:
        """All that lies at a position: tables as dicts without their absent pointers, and vectors as tuples."""
        if kind == "str":
            return self.text(at)
        if kind == "[u8]":
            return self.blob(at)
        if kind.startswith("["):
            item = kind[1:-1]
            if item in SCALARS:
                return self.numbers(at, SCALARS[item].format[-1], SCALARS[item].size)
            return tuple(self.value(item, each) for each in self.tables(at))
        table: dict[str, Any] = {}
        for field, value in zip(fields_of(kind), self.fields(kind, at), strict=True):
            if field.kind in SCALARS:
                table[field.name] = value
            elif value and field.kind != "union":
                table[field.name] = self.value(field.kind, value)
            elif value and table["tag"] in OPERATORS:
                table[field.name] = self.value(OPERATORS[table["tag"]], value)
        return table
