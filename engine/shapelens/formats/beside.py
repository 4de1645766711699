"""Data files that lie beside a model. Their names come from the model, so they are not trusted."""

from __future__ import annotations

from pathlib import Path, PureWindowsPath

from shapelens.errors import ModelFileError
from shapelens.ir.data import INLINE_BYTES, FileRange


class DataFiles:
    """Finds one model's external contents, and remembers which files were there and which were absent or short."""

    def __init__(self, model: Path) -> None:
        self._model = model.absolute()
        self._files: dict[str, tuple[str, Path, int | None]] = {}
        self.found: dict[Path, None] = {}
        self.missing: dict[str, None] = {}

    def content(self, location: str, offset: int, length: int | None) -> bytes | FileRange | None:
        """Small contents, or where large ones are. A length of None means the rest of the file."""
        if location not in self._files:
            self._files[location] = self._find(location)
        relative, path, size = self._files[location]
        if offset < 0 or (length or 0) < 0:
            raise ModelFileError(f"{self._model.name} has a negative offset or length in {relative}; export it again.")
        if size is None or offset + (length or 0) > size:
            self.missing[relative] = None
            return None
        content = FileRange(path, offset, size - offset if length is None else length)
        if content.length > INLINE_BYTES:
            return content
        try:
            return b"".join(content.chunks())
        except OSError as error:
            raise ModelFileError(f"{relative} cannot be read ({error.strerror}); check its permissions.") from error

    def _find(self, location: str) -> tuple[str, Path, int | None]:
        parsed = PureWindowsPath(location)
        if parsed.anchor or ".." in parsed.parts or not parsed.parts or "\0" in location:
            raise ModelFileError(
                f"{self._model.name} keeps its weights in {location!r}, which is not inside the model's folder; "
                "save the model again with its data beside it."
            )
        relative = parsed.as_posix()
        path = self._model.parent / relative
        try:
            real = path.resolve()
            # A link may lead out of the folder only to where the model's own does, as in Hugging Face's cache.
            inside = real.is_relative_to(self._model.parent.resolve()) or real.parent == self._model.resolve().parent
            if inside and real.is_file():
                self.found[path] = None
                return relative, path, real.stat().st_size
        except (OSError, RuntimeError):
            pass
        return relative, path, None
