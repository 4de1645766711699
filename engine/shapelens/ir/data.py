"""Tensor contents, which stay on disk unless they are small."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from shapelens.errors import ModelFileError
from shapelens.types import DType

INLINE_BYTES = 1024
"""Readers keep contents up to this size in memory, and only note where larger ones are."""

CHUNK_BYTES = 1 << 20

MAX_RANK = 64
MAX_COUNT = 2**63 - 1
"""Every runtime counts a tensor's elements, and each of its sizes, in 64 bits."""


def is_possible(shape: Sequence[object]) -> bool:
    """Whether a tensor can have this shape, as far as its sizes are numbers."""
    count = 1
    for size in shape:
        if type(size) is int and not 0 <= size <= MAX_COUNT:
            return False
        count *= size if type(size) is int else 0
    return count <= MAX_COUNT


class FileRange(NamedTuple):
    path: Path
    offset: int
    length: int

    def chunks(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            left = self.length
            while left:
                chunk = file.read(min(left, CHUNK_BYTES))
                if not chunk:
                    raise ModelFileError(f"{self.path.name} ends {left} bytes early; copy the file again.")
                left -= len(chunk)
                yield chunk


@dataclass(slots=True, frozen=True)
class Quantisation:
    """An integer `q` stands for `(q - zero_point) * scale`; several pairs run along `axis`."""

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    bits: int = 8
    axis: int | None = None


@dataclass(slots=True, frozen=True)
class TensorData:
    """A constant tensor. `content` is None where the file has no data for it."""

    dtype: DType | None
    shape: tuple[int, ...]
    content: bytes | FileRange | None = None
    encoding: str = "raw"
    """`raw` is row-major and little-endian. Any other is the format's own, and only its package decodes it."""

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def stored_bytes(self) -> int:
        if self.content is None:
            return 0
        return len(self.content) if isinstance(self.content, bytes) else self.content.length

    def chunks(self) -> Iterator[bytes]:
        if isinstance(self.content, bytes):
            yield self.content
        elif self.content is not None:
            yield from self.content.chunks()


@dataclass(slots=True)
class Weight:
    """A named constant that every function can read."""

    name: str
    data: TensorData
    mutable: bool = False
    """The model or its caller may change the contents, so no shape may rest on them."""
    layout: str | None = None
    source: object = field(default=None, compare=False, repr=False)
    loaded_as: DType | None = None
    """The dtype that nodes get it in, where the runtime widens what is stored."""
