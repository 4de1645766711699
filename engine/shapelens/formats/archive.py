"""Unpacks zip and tar archives and compressed files, within limits and never outside the given folder."""

from __future__ import annotations

import atexit
import bz2
import errno
import gzip
import io
import lzma
import shutil
import tarfile
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from shapelens.errors import ModelFileError
from shapelens.formats import foreign, tar
from shapelens.formats.detect import kind_of
from shapelens.formats.folders import MAX_FILES, MODEL_SUFFIXES, is_litter
from shapelens.ir.data import CHUNK_BYTES

ALWAYS_ALLOWED_BYTES = 1 << 30
MAX_EXPANSION = 20
"""An archive may expand to this many times its size, or to `ALWAYS_ALLOWED_BYTES` if that is more."""
MAX_PATH_STEPS = 64
MAX_ZIP_INDEX_BYTES = 8 << 20

_OPENERS: dict[str | None, Callable[..., Any]] = {"gzip": gzip.open, "xz": lzma.open, "bzip2": bz2.open, "tar": open}
_ZIPPED_FORMATS = {"data.pkl": foreign.PYTORCH, "model.weights.h5": foreign.KERAS}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800

_DAMAGE = zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError, zlib.error, EOFError, ValueError, RecursionError
_DAMAGED = "is a damaged or cut-short archive; download it again"
_SYSTEM_CAUSES: dict[int | None, str] = {
    # gzip and bz2 report damage without a number, and zipfile seeks to whatever offset the file gives.
    **dict.fromkeys((None, errno.EINVAL), _DAMAGED),
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "does not fit in the temporary folder; set TMPDIR to a larger disk"),
    errno.ENAMETOOLONG: "holds a file whose name is too long for this system; rename it and pack it again",
}


def unpacked(archive: Path) -> Path:
    """A temporary folder with the archive's files, removed when the process ends."""
    folder = Path(tempfile.mkdtemp(prefix="shapelens-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    unpack(archive, folder)
    return folder


def unpack(archive: Path, folder: Path) -> list[Path]:
    """Write the archive's regular files into `folder` and list them. If it is refused, none of them stays."""
    limit = max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * archive.stat().st_size)
    written: list[Path] = []
    try:
        _extract(archive, folder, limit, written)
    except BaseException as error:
        for path in written:
            path.unlink()
        if cause := _cause_of(error):
            raise ModelFileError(f"{archive.name} {cause}.") from None
        raise
    return written


def _cause_of(error: BaseException) -> str | None:
    if isinstance(error, FileExistsError | NotADirectoryError):
        return "holds two files of one name; pack it again"
    if isinstance(error, NotImplementedError):
        return "uses an unusual compression; unpack it yourself, or pack it again with Deflate"
    if isinstance(error, tar.LargeHeaders):
        return "has headers or sparse files past the limit; pack only the model, without --sparse"
    if isinstance(error, OSError):
        return _SYSTEM_CAUSES.get(error.errno)
    return _DAMAGED if isinstance(error, _DAMAGE) else None


def _extract(archive: Path, folder: Path, limit: int, written: list[Path]) -> None:
    members = _zip_members if kind_of(archive) == "zip" else _stream_members
    left = limit
    for count, (name, content) in enumerate(members(archive, limit), start=1):
        if count > MAX_FILES:
            raise ModelFileError(f"{archive.name} holds more than {MAX_FILES:,} files; pack only the model.")
        inner = PureWindowsPath(unicodedata.normalize("NFC", name))
        if inner.anchor or ".." in inner.parts:
            raise ModelFileError(f"{archive.name} has the path {name!r}, which leads outside it; pack it again.")
        if len(inner.parts) > MAX_PATH_STEPS:
            raise ModelFileError(f"{archive.name} nests folders more than {MAX_PATH_STEPS} deep; pack only the model.")
        if content is None or any(map(is_litter, inner.parts)):
            continue
        target = folder.joinpath(*inner.parts)
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            written.append(target)
            while chunk := content.read(CHUNK_BYTES):
                left -= len(chunk)
                _require_room(archive, limit, left)
                file.write(chunk)


def _require_room(archive: Path, limit: int, left: int) -> None:
    if left < 0:
        raise ModelFileError(f"{archive.name} expands past its limit of {limit >> 20:,} MiB; unpack it yourself first.")


class _ZipStream(io.BufferedReader):
    def read(self, size: int | None = -1) -> bytes:
        """zipfile reads the index in one piece, and makes an object of each entry before we can count them."""
        if size and size > MAX_ZIP_INDEX_BYTES:
            raise ModelFileError(
                f"{Path(self.name).name} has an index past the limit of {MAX_ZIP_INDEX_BYTES >> 20} MiB; "
                "pack only the model."
            )
        return super().read(size)


def _zip_members(archive: Path, limit: int) -> Iterator[tuple[str, IO[bytes] | None]]:
    with _ZipStream(io.FileIO(archive)) as stream, zipfile.ZipFile(stream) as zipped:
        members = [member for member in zipped.infolist() if not member.filename.endswith(("/", "\\"))]
        names = [member.filename.rpartition("/")[2] for member in members]
        if not any(name.lower().endswith(MODEL_SUFFIXES) for name in names):
            for cause in filter(None, map(_ZIPPED_FORMATS.get, names)):
                raise ModelFileError(f"{archive.name} {cause}.")
        if any(member.flag_bits & _ENCRYPTED for member in members):
            raise ModelFileError(f"{archive.name} is protected by a password; pack it again without one.")
        # zipfile unpacks the other methods with no bound on what one step gives.
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise NotImplementedError
        # Members that overlap would have the same bytes read again and again.
        if sum(member.compress_size for member in members) > archive.stat().st_size:
            raise zipfile.BadZipFile
        _require_room(archive, limit, limit - sum(member.file_size for member in members))
        for member in members:
            with zipped.open(member) as content:
                yield _zip_name(member), content


def _zip_name(member: zipfile.ZipInfo) -> str:
    """A model names its data files in UTF-8. macOS writes that without saying so, and Chinese Windows writes GBK."""
    if not member.flag_bits & _UTF8_NAME:
        for encoding in ("utf-8", "gbk"):
            with suppress(UnicodeError):
                return member.filename.encode("cp437").decode(encoding)
    return member.filename


def _stream_members(archive: Path, limit: int) -> Iterator[tuple[str, IO[bytes] | None]]:
    with _OPENERS[kind_of(archive)](archive, "rb") as stream:
        is_tar = stream.read(tarfile.BLOCKSIZE).startswith(b"ustar", 257)
        stream.seek(0)
        if not is_tar:
            yield PureWindowsPath(archive.stem).name or "model", stream
            return
        for name, end, content in tar.members(stream):
            _require_room(archive, limit, limit - end)
            yield name, content
        # tarfile stops before the checksum of the compressed stream.
        while stream.read(CHUNK_BYTES):
            _require_room(archive, limit, limit - stream.tell())
