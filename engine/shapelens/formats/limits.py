"""What no reader or writer goes past."""

from __future__ import annotations

from pathlib import Path

from shapelens.errors import ModelFileError

MAX_NODES = 2_000_000
MAX_FILE_BYTES = (1 << 31) - 1
"""Protobuf and FlatBuffers both count a file's bytes in a signed 32-bit number."""


def too_many_nodes(path: Path) -> ModelFileError:
    return ModelFileError(f"{path.name} has more than the limit of {MAX_NODES:,} nodes; export it in parts.")
