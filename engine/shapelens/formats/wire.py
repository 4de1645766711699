"""Protobuf files without their weights in memory.

Reading steps over each large bulk field and leaves a placeholder in it, which says where the bytes are. Writing turns
placeholders back into ranges of files. In between, messages are small and the `protobuf` package handles them.
"""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeAlias

from shapelens.errors import ModelFileError
from shapelens.formats.limits import MAX_NODES
from shapelens.ir.data import INLINE_BYTES, FileRange

if TYPE_CHECKING:
    from shapelens.formats.protobuf import Message, Schema

Piece: TypeAlias = bytes | FileRange

MAX_GRAPH_BYTES = 1 << 30
"""The most that a file may hold besides its weights."""
MAX_MESSAGES = 10_000_000
"""An empty one takes two bytes in a file and hundreds in memory."""
ALWAYS_ALLOWED_MESSAGES = 1_000_000
LEAST_MESSAGE_BYTES = 4
"""On average, in a file of more messages than that."""
MAX_ITEMS = 2 * MAX_NODES
"""In the lists of one message. A graph may list a stored shape beside each node."""
MAX_DEPTH = 100
"""The protobuf package's own limit."""

VARINT, DELIMITED = 0, 2
_PAYLOAD_BYTES = {1: 8, 3: 0, 4: 0, 5: 4}
"""By wire type. 3 and 4 open and close a group, whose fields are stepped over like any others."""
ON_DISK = 1 << 28
"""A bulk list of numbers cannot hold a placeholder, so it has a twin `<name>_on_disk`, numbered this much higher."""

_WINDOW_BYTES = 1 << 15
_HEADER_BYTES = 20
_NUMBERS = re.compile(
    rb"(?s)(?:[%b][\x80-\xff]*[\0-\x7f]|[%b]....)+" % tuple(re.escape(bytes(range(8 + at, 128, 8))) for at in (0, 5))
)
"""Varints and floats with tags of one byte. A tree ensemble lists millions, each as a field of its own."""
# Random, so that no file can hold a placeholder of its own and have an export copy from a path that it chose.
_MARK = os.urandom(16)
_RANGE = struct.Struct("<16sQQ")


def placeholder(content: Piece) -> bytes:
    """What to put in a bulk field so that `pieces_of` gives this content there."""
    if isinstance(content, bytes):
        return content
    return _RANGE.pack(_MARK, content.offset, content.length) + os.fsencode(content.path)


def content_of(field: bytes) -> Piece:
    """The contents that a bulk field holds or stands for."""
    if not field.startswith(_MARK):
        return field
    _, offset, length = _RANGE.unpack_from(field)
    return FileRange(_path_of(field[_RANGE.size :]), offset, length)


@lru_cache(maxsize=16)
def _path_of(encoded: bytes) -> Path:
    return Path(os.fsdecode(encoded))


def too_deep() -> ModelFileError:
    return ModelFileError(f"The model nests deeper than the limit of {MAX_DEPTH} messages; flatten it.")


def read_message(path: Path, schema: Schema, name: str) -> Message:
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        try:
            encoded = _Walk(path, file, size, schema).message(name, 0, size, 0)
        except (IndexError, ValueError):
            raise ModelFileError(f"{path.name} is damaged; copy or export it again.") from None
    return schema.parse(name, encoded)


def outer_fields(file: BinaryIO) -> Iterator[tuple[int, int]]:
    """The number and wire type of each top-level field, for as long as the bytes read as protobuf."""
    position = 0
    while True:
        file.seek(position)
        try:
            number, wire_type, _, end = _header(file.read(_HEADER_BYTES), 0)
        except (IndexError, ValueError):
            return
        yield number, wire_type
        position += min(end, 1 << 40)


def pieces_of(encoded: bytes) -> list[Piece]:
    """A serialised message with each placeholder replaced by its range, and the lengths around it corrected."""
    pieces: list[Piece] = []
    copied = at = 0
    while (mark := encoded.find(_MARK, at)) >= 0:
        end = at
        while end <= mark:
            at = end
            number, _, start, end = _header(encoded, at)
        inner = [content_of(encoded[start:end])] if mark == start else pieces_of(encoded[start:end])
        pieces += [encoded[copied:at], field_header(number % ON_DISK, size_of(inner)), *inner]
        copied = at = end
    return [*pieces, encoded[copied:]]


def size_of(pieces: list[Piece]) -> int:
    return sum(len(piece) if isinstance(piece, bytes) else piece.length for piece in pieces)


def field_header(number: int, length: int) -> bytes:
    return _varint_bytes(number << 3 | DELIMITED) + _varint_bytes(length)


class _Walk:
    def __init__(self, path: Path, file: BinaryIO, size: int, schema: Schema) -> None:
        self.path = path
        self.absolute = path.absolute()
        self.file = file
        self.schema = schema
        self.kept = 0
        self.allowed_messages = min(MAX_MESSAGES, max(ALWAYS_ALLOWED_MESSAGES, size // LEAST_MESSAGE_BYTES))
        self.most_messages = 0
        """What is still `uncounted` is taken to hold as many as its length allows."""
        self.uncounted: list[tuple[str, bytes]] = []

    def message(self, name: str, position: int, stop: int, depth: int) -> bytes:
        if depth > MAX_DEPTH:
            raise too_deep()
        parts, items = [], 0
        while position < stop:
            self.file.seek(position)
            window = self.file.read(min(_WINDOW_BYTES, stop - position))
            run, count = _small_fields(window)
            items += count
            if items > MAX_ITEMS:
                raise self._past_limit(f"{MAX_ITEMS:,} nodes and other items in one place")
            if run:
                self._keep(run)
                parts.append(window[:run])
                self.uncounted.append((name, parts[-1]))
                self._add_messages(run // 2)
                position += run
                continue
            try:
                number, wire_type, start, end = _header(window, 0)
            except IndexError:
                end = stop + 1
            if position + end > stop:
                if depth:
                    raise ValueError
                raise ModelFileError(f"{self.path.name} is cut short after {stop:,} bytes; download or copy it again.")
            if wire_type != DELIMITED:
                raise ValueError
            parts.append(self._large_field(name, number, position + start, end - start, depth))
            position += end
        return b"".join(parts)

    def _large_field(self, name: str, number: int, start: int, length: int, depth: int) -> bytes:
        if number in self.schema.nested[name]:
            self._add_messages(1)
            body = self.message(self.schema.nested[name][number], start, start + length, depth + 1)
        elif number in self.schema.bulk[name] and length > INLINE_BYTES:
            number, body = self.schema.bulk[name][number], placeholder(FileRange(self.absolute, start, length))
        else:
            self._keep(length)
            self.file.seek(start)
            body = self.file.read(length)
        return field_header(number, len(body)) + body

    def _keep(self, length: int) -> None:
        self.kept += length
        if self.kept > MAX_GRAPH_BYTES:
            raise self._past_limit(f"{MAX_GRAPH_BYTES >> 30} GiB besides its weights")

    def _add_messages(self, most: int) -> None:
        """Counts only as much as it takes to stay within the limit, which for most files is nothing."""
        self.most_messages += most
        while self.most_messages > self.allowed_messages:
            if not self.uncounted:
                raise self._past_limit(f"{self.allowed_messages:,} protobuf messages for a file of its size")
            name, encoded = self.uncounted.pop()
            if (count := self.schema.count_messages(name, encoded)) is not None:
                self.most_messages -= len(encoded) // 2 - count

    def _past_limit(self, limit: str) -> ModelFileError:
        return ModelFileError(f"{self.path.name} holds more than the limit of {limit}; export it in parts.")


def _small_fields(window: bytes) -> tuple[int, int]:
    """How many leading bytes are whole fields too small to hold a weight, and how many of those may be nodes."""
    at, count, size = 0, 0, len(window)
    try:
        while at < size:
            if window[at] & 0x87 == DELIMITED:
                count += 1
                length = window[at + 1]
                if length < 0x80:
                    end = at + 2 + length
                else:
                    length += (window[at + 2] << 7) - 0x80
                    end = at + 3 + length
            elif numbers := _NUMBERS.match(window, at):
                length, end = 0, numbers.end()
            else:
                _, _, start, end = _header(window, at)
                length = end - start
            if length > INLINE_BYTES or end > size:
                break
            at = end
    except IndexError:
        pass
    return at, count


def _header(buffer: bytes, at: int) -> tuple[int, int, int, int]:
    """A field's number and wire type, and where its payload starts and ends."""
    tag, start = _varint(buffer, at)
    number, wire_type = tag >> 3, tag & 7
    if wire_type == DELIMITED:
        length, start = _varint(buffer, start)
        end = start + length
    elif wire_type == VARINT:
        end = _varint(buffer, start)[1]
    elif wire_type in _PAYLOAD_BYTES:
        end = start + _PAYLOAD_BYTES[wire_type]
    else:
        raise ValueError
    if not number:
        raise ValueError
    return number, wire_type, start, end


def _varint(buffer: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = buffer[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, at
    raise ValueError


def _varint_bytes(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)
