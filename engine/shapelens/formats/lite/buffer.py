"""Reads a FlatBuffer by our schema. The flatbuffers package has no verifier, so every offset is checked here.

One field of many tables is read at a time, since a call for each table would cost more than the reading.
"""

from __future__ import annotations

import mmap
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, reduce
from operator import add, or_
from pathlib import Path
from typing import Any

from shapelens.errors import ModelFileError
from shapelens.formats.lite.schema import OPERATORS, SCALARS, Field, fields_of

# Vectors may be shared, so a small file could make us decode one long vector over and over.
_DECODED_BYTES_PER_FILE_BYTE = 16
_PAST_THE_END = "a vector runs past the end of the file"


class Damaged(Exception):
    """Says what is wrong with the file; `opened` words it for the user."""


@contextmanager
def opened(path: Path) -> Iterator[Buffer]:
    try:
        with (
            path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
            memoryview(data)[: len(data) & ~3].cast("I") as words,
        ):
            yield Buffer(data, words)
    except (Damaged, struct.error, IndexError, ValueError) as error:
        reason = error if isinstance(error, Damaged) else "an offset points outside the file"
        raise ModelFileError(
            f"{path.name} is a damaged or truncated MindSpore Lite model ({reason}); copy or convert it again."
        ) from error
    except OSError as error:
        raise ModelFileError(f"{path.name} cannot be read ({error.strerror}); check the path.") from error


class Buffer:
    """Positions count from the start of the file, and 0 stands for an absent string, vector or table."""

    def __init__(self, data: mmap.mmap, words: memoryview) -> None:
        self.data = data
        self.words = words
        self.size = len(data)
        self._budget = _DECODED_BYTES_PER_FILE_BYTE * self.size

    @cached_property
    def graph(self) -> dict[str, Any]:
        """The root's scalars as values, and its other fields as positions."""
        root = Tables(self, "MetaGraph", _aligned([self.words[0]]))
        return {name: root.column(name)[0] for name in fields_of("MetaGraph")}

    def spend(self, size: int) -> None:
        self._budget -= size
        if self._budget < 0:
            raise Damaged("it refers to far more data than it holds")

    def length(self, at: int, item_size: int = 1) -> int:
        """A vector's length, once it is known to lie within the file."""
        count = self.words[at >> 2] if at else 0
        if at + 4 + count * item_size > self.size:
            raise Damaged(_PAST_THE_END)
        return count

    def blob(self, at: int) -> bytes:
        self.spend(count := self.length(at))
        return self.data[at + 4 : at + 4 + count]

    def items(self, at: int) -> list[int]:
        """Where the tables of a vector are."""
        offsets = self.value("[u32]", at)
        return _aligned(list(map(add, offsets, range(at + 4, at + 4 + 4 * len(offsets), 4))))

    def item(self, at: int, index: int) -> int:
        return at + 4 + 4 * index + self.words[(at >> 2) + 1 + index]

    def first_items(self, vectors: Sequence[int]) -> list[int]:
        """Where the first table of each vector is. The others count as read, for whoever reads them later."""
        counts = self._counts(vectors, 4)
        return _aligned([count and self.item(at, 0) for at, count in zip(vectors, counts, strict=True)])

    def value(self, kind: str, at: int) -> Any:
        return self.values(kind, [at])[0]

    def values(self, kind: str, positions: Sequence[int]) -> list[Any]:
        """All that lies at each position: tables as dicts without their absent pointers, and vectors as tuples."""
        data, item = self.data, kind[1:-1]
        if kind in ("str", "[u8]"):
            counts = self._counts(positions, 1)
            if max(map(add, positions, counts), default=0) + 4 > self.size:
                raise Damaged(_PAST_THE_END)
            blobs = [data[at + 4 : at + 4 + count] for at, count in zip(positions, counts, strict=True)]
            return [blob.decode("utf-8", "replace") for blob in blobs] if kind == "str" else blobs
        if not kind.startswith("["):
            return Tables(self, kind, positions).dicts()
        if item not in SCALARS:
            return [tuple(self.values(item, self.items(at))) if at else () for at in positions]
        counts, code = self._counts(positions, SCALARS[item].size), SCALARS[item].format[-1]
        unpackers = {count: struct.Struct(f"<4x{count}{code}").unpack_from for count in set(counts)}
        return [unpackers[count](data, at) for at, count in zip(positions, counts, strict=True)]

    def _counts(self, vectors: Sequence[int], item_size: int) -> list[int]:
        words = self.words
        counts = [at and words[at >> 2] for at in vectors]
        self.spend(sum(counts) * item_size)
        return counts


class Tables:
    """Tables of one kind. An absent one has every default."""

    def __init__(self, buffer: Buffer, kind: str, positions: Sequence[int]) -> None:
        words = buffer.words
        self.positions = positions
        self._buffer = buffer
        self._fields = fields_of(kind)
        # The distance to a vtable is signed, which the mask allows for.
        self._vtables = [at and (at - words[at >> 2]) & 0xFFFFFFFF for at in positions]
        self._layouts = {vtable: self._layout(vtable) for vtable in set(self._vtables)}

    def _layout(self, vtable: int) -> tuple[int, ...]:
        """The offset of each slot's field, or 0."""
        size = struct.unpack_from("<H", self._buffer.data, vtable)[0] if vtable else 0
        _require_aligned(vtable | size, 2)
        self._buffer.spend(size)
        offsets = struct.unpack_from(f"<{size // 2}H", self._buffer.data, vtable)[2:]
        return offsets + (0,) * (len(self._fields) - len(offsets))

    def _offsets(self, field: Field) -> Iterator[tuple[int, int]] | None:
        """Each table's position, and the field's offset in it. None if no table has the field."""
        offsets = {vtable: layout[field.slot] for vtable, layout in self._layouts.items()}
        if not (joined := reduce(or_, offsets.values(), 0)):
            return None
        _require_aligned(joined, min(SCALARS.get(field.kind, SCALARS["u32"]).size, 4))
        return zip(self.positions, map(offsets.__getitem__, self._vtables), strict=True)

    def column(self, name: str) -> list[Any]:
        """One field of each table: a scalar's value, or else the position of what it points to."""
        field, data, words = self._fields[name], self._buffer.data, self._buffer.words
        offsets, default = self._offsets(field), field.default
        if offsets is None:
            return [default] * len(self.positions)
        if field.kind in SCALARS:
            unpack = SCALARS[field.kind].unpack_from
            return [unpack(data, at + offset)[0] if offset else default for at, offset in offsets]
        # An offset may not point at itself, so a zero is made to fail as a misaligned one does.
        return _aligned([offset and at + offset + (words[(at + offset) >> 2] or 1) for at, offset in offsets])

    def values(self, name: str) -> list[Any]:
        """What one field of each table points to. An absent string or vector is empty."""
        return self._buffer.values(self._fields[name].kind, self.column(name))

    def places(self, name: str) -> list[int]:
        """Where the field itself stands in each table, or 0."""
        offsets = self._offsets(self._fields[name])
        return [0] * len(self.positions) if offsets is None else [offset and at + offset for at, offset in offsets]

    def has_unknown_fields(self, index: int) -> bool:
        return any(self._layouts[self._vtables[index]][len(self._fields) :])

    def dicts(self) -> list[dict[str, Any]]:
        tables: list[dict[str, Any]] = [{} for _ in self.positions]
        for name, field in self._fields.items():
            column = self.column(name)
            values = column if field.kind in (*SCALARS, "union") else self._buffer.values(field.kind, column)
            for table, at, value in zip(tables, column, values, strict=True):
                if field.kind != "union" and (at or field.kind in SCALARS):
                    table[name] = value
                elif at and table["tag"] in OPERATORS:
                    table[name] = self._buffer.value(OPERATORS[table["tag"]], at)
        return tables


def _aligned(positions: list[int]) -> list[int]:
    _require_aligned(reduce(or_, positions, 0), 4)
    return positions


def _require_aligned(number: int, size: int) -> None:
    if number % size:
        raise Damaged("an offset points where nothing can start")
