"""Compares constants: by a sample while nodes are matched, and in full once they are."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Iterator
from itertools import zip_longest

from shapelens.errors import ModelFileError
from shapelens.formats.onnx.defaults import telling_attributes
from shapelens.ir.data import CHUNK_BYTES, INLINE_BYTES, TensorData
from shapelens.ir.graph import Attribute, Functor, Model, Operator

_SAMPLE_BYTES = 256
_PORT_NAMES = ("input_names", "output_names")
"""Some releases of MindSpore store what an operator calls its ports, which changes nothing."""


def sampled(data: TensorData) -> Hashable:
    """Equal for equal tensors. It reads the middle of a large one, since the first rows of a table are often zero."""
    content, size = data.content, data.stored_bytes
    if content is None or (size <= INLINE_BYTES and isinstance(content, bytes)):
        return data.dtype, data.shape, content
    middle = size // 2
    if isinstance(content, bytes):
        sample = content[middle : middle + _SAMPLE_BYTES]
    else:
        length = min(_SAMPLE_BYTES, size - middle)
        sample = b"".join(
            _chunks(TensorData(None, (), content._replace(offset=content.offset + middle, length=length)))
        )
    return data.dtype, data.shape, size, sample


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
        for chunk in _chunks(value):
            digest.update(chunk)
        return value.dtype, value.shape, digest.digest()
    hashable: Hashable = "nan" if value != value else value
    return hashable


def same_bytes(before: TensorData, after: TensorData) -> bool:
    if (before.dtype, before.shape, before.stored_bytes) != (after.dtype, after.shape, after.stored_bytes):
        return False
    if before.encoding != after.encoding or before.encoding == "sparse":
        return before == after
    return before.content == after.content or all(a == b for a, b in zip_longest(_chunks(before), _chunks(after)))


def _chunks(data: TensorData) -> Iterator[bytes]:
    """Cut at the same places whether the contents are in memory or on disk."""
    if isinstance(data.content, bytes):
        yield from (data.content[at : at + CHUNK_BYTES] for at in range(0, len(data.content), CHUNK_BYTES))
        return
    try:
        yield from data.chunks()
    except OSError as error:
        raise ModelFileError(f"{error.filename} can no longer be read ({error.strerror}); load it again.") from error
