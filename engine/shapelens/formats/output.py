"""Files that appear whole or not at all, with their weights streamed."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from io import BufferedWriter
from pathlib import Path
from types import TracebackType

from shapelens.errors import ShapelensError
from shapelens.formats.wire import Piece
from shapelens.ir.data import FileRange


class WriteError(ShapelensError):
    """The model cannot be written as asked."""


class Output:
    """The files of one export. They get their names when the block ends without an error, `path` last."""

    def __init__(self, path: Path, sources: Iterable[Path] = ()) -> None:
        self.path = path
        self._sources = [source for source in sources if source.exists()]
        self._parts: dict[Path, Path] = {}
        self._made_folders: list[Path] = []

    @property
    def files(self) -> tuple[Path, ...]:
        """`path`, then the data files."""
        return tuple(sorted(self._parts, key=lambda target: target != self.path))

    def write(self, pieces: Iterable[Piece], beside: str | None = None) -> None:
        """Write the file at `path`, or the data file whose path from that file's folder is `beside`."""
        target = self.path.parent / beside if beside else self.path
        if target.exists():
            if any(target.samefile(source) for source in self._sources):
                raise WriteError(f"{target.name} is a file of the source model; choose another output name.")
            if not target.is_file():
                raise WriteError(f"{target} is not a regular file; give the name of a file to write.")
        self._made_folders[:0] = [folder for folder in target.parents if not folder.exists()]
        target.parent.mkdir(parents=True, exist_ok=True)
        part = self._parts[target] = target.with_name(f".{os.urandom(8).hex()}.part")
        with part.open("xb") as file:
            for piece in pieces:
                if isinstance(piece, bytes):
                    file.write(piece)
                else:
                    _copy(piece, file)

    def __enter__(self) -> Output:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is None:
            try:
                for target in reversed(self.files):
                    self._parts[target].replace(target)
                return
            except OSError as failure:
                error = failure
        for remove in [part.unlink for part in self._parts.values()] + [made.rmdir for made in self._made_folders]:
            with suppress(OSError):
                remove()
        if isinstance(error, OSError):
            raise WriteError(f"{self.path} cannot be written ({error.strerror}); choose another place.") from error


def _copy(source: FileRange, file: BufferedWriter) -> None:
    path, offset, left = source
    if hasattr(os, "copy_file_range"):
        file.flush()
        # The kernel copies without passing the bytes through us, but not between all file systems.
        with path.open("rb", buffering=0) as origin, suppress(OSError):
            while left and (copied := os.copy_file_range(origin.fileno(), file.fileno(), left, offset)):
                offset += copied
                left -= copied
    if left:
        file.writelines(FileRange(path, offset, left).chunks())
