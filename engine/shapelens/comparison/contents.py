"""Compares constants: by a sample while nodes are matched, and in full once they are."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from shapelens.errors import ModelFileError
from shapelens.formats.onnx.defaults import telling_attributes
from shapelens.ir.data import CHUNK_BYTES, INLINE_BYTES, FileRange, TensorData
from shapelens.ir.graph import Attribute, Functor, Model, Operator

_SAMPLE_BYTES = 256
_MAX_OPEN_FILES = 16
_PORT_NAMES = ("input_names", "output_names")
"""Some releases of MindSpore store what an operator calls its ports, which changes nothing."""


class Files(ExitStack):
    """Keeps the files of weights open, since opening one for each small weight takes longer than reading it."""

    def __init__(self) -> None:
        super().__init__()
        self._open: dict[Path, BinaryIO] = {}

    def sampled(self, data: TensorData) -> Hashable:
        """Equal for equal tensors. It reads the middle of a large one, since a table's first rows are often zero."""
        size = data.stored_bytes
        if data.content is None or (size <= INLINE_BYTES and isinstance(data.content, bytes)):
            return data.dtype, data.shape, data.content
        return data.dtype, data.shape, size, self._read(data, size // 2, _SAMPLE_BYTES)

    def same_bytes(self, before: TensorData, after: TensorData) -> bool:
        if (before.dtype, before.shape, before.stored_bytes) != (after.dtype, after.shape, after.stored_bytes):
            return False
        if before.encoding != after.encoding or before.encoding == "sparse":
            return before == after
        return before.content == after.content or all(
            self._read(before, start, CHUNK_BYTES) == self._read(after, start, CHUNK_BYTES)
            for start in range(0, before.stored_bytes, CHUNK_BYTES)
        )

    def _read(self, data: TensorData, start: int, most: int) -> bytes:
        if not isinstance(content := data.content, FileRange):
            return (content or b"")[start : start + most]
        length = min(most, content.length - start)
        try:
            if (file := self._open.get(content.path)) is None:
                if len(self._open) >= _MAX_OPEN_FILES:
                    self.close()
                    self._open.clear()
                file = self._open[content.path] = self.enter_context(content.path.open("rb", buffering=0))
            file.seek(content.offset + start)
            found = file.read(length)
        except OSError as error:
            raise _unreadable(error) from error
        if len(found) < length:
            raise ModelFileError(f"{content.path.name} ends {length - len(found)} bytes early; copy the file again.")
        return found


def attributes_of(model: Model, op: Operator) -> dict[str, Attribute]:
    if model.format == "onnx":
        return telling_attributes(op)
    return {name: value for name, value in op.attributes.items() if name not in _PORT_NAMES}


def frozen(value: Attribute) -> Hashable:
    """Equal exactly for equal attributes."""
    if isinstance(value, tuple | list):
        return tuple(map(frozen, value))
    if isinstance(value, dict):
        return frozenset((key, frozen(item)) for key, item in value.items())
    if isinstance(value, Functor):
        return value.name, frozen(value.state)
    if isinstance(value, TensorData):
        digest = hashlib.blake2b()
        try:
            for chunk in value.chunks():
                digest.update(chunk)
        except OSError as error:
            raise _unreadable(error) from error
        return value.dtype, value.shape, digest.digest()
    hashable: Hashable = "nan" if value != value else value
    return hashable


def _unreadable(error: OSError) -> ModelFileError:
    return ModelFileError(f"{error.filename} can no longer be read ({error.strerror}); load it again.")
