"""A tar's members, read with bounds on what `tarfile` takes on trust."""

from __future__ import annotations

import math
import re
import tarfile
from collections.abc import Iterator
from typing import IO, Any, Self

MAX_HEADER_BYTES = 1 << 20
"""Of one member: its long names, extended headers and sparse map, which tarfile keeps in memory."""
MAX_ALL_HEADER_BYTES = 32 << 20
MAX_SPARSE_PIECES = 20_000
"""In the whole archive. tarfile copies what it has read once for each."""

_EXTENDED = tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.SOLARIS_XHDTYPE
_RECORD = re.compile(rb"(\d+) [^=]+=")
_LONG_NUMBER = re.compile(rb"(?<!\d)\d{100}")


class LargeHeaders(Exception):
    """An archive is past one of this module's limits."""


def members(stream: IO[bytes]) -> Iterator[tuple[str, int, IO[bytes] | None]]:
    """Each one's name, where it ends, and its contents if it is a regular file."""
    guarded: Any = _Stream(stream)
    header_bytes = pieces = start = 0
    with tarfile.open(fileobj=guarded, mode="r:", tarinfo=_Member) as tar:
        while member := tar.next():
            # A global header is copied to every member that follows it.
            header_bytes += member.offset_data - start + sum(map(len, (*tar.pax_headers, *tar.pax_headers.values())))
            pieces += len(member.sparse or ())
            if header_bytes > MAX_ALL_HEADER_BYTES or pieces > MAX_SPARSE_PIECES:
                raise LargeHeaders
            guarded.stop = math.inf
            start, member.pax_headers = tar.offset, {}
            yield member.name, start, tar.extractfile(member) if member.isreg() else None
            guarded.stop = start + MAX_HEADER_BYTES


class _Stream:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.tell, self.seekable = stream.tell, stream.seekable
        self.stop: float = MAX_HEADER_BYTES
        self.at_records = False

    def seek(self, position: int) -> None:
        """Only damage leads backwards, and a compressed stream would start again each time."""
        if position < self.tell():
            raise tarfile.ReadError
        self._stream.seek(position)

    def read(self, size: int) -> bytes:
        if self.tell() + size > self.stop:
            raise LargeHeaders
        data = self._stream.read(size)
        if self.at_records:
            self.at_records = False
            _check_records(data)
        return data


class _Member(tarfile.TarInfo):
    @classmethod
    def fromtarfile(cls, tar: tarfile.TarFile) -> Self:
        """tarfile takes a damaged header for the end of the archive, and reads past the end of a sparse map."""
        try:
            return super().fromtarfile(tar)
        except (tarfile.InvalidHeaderError, tarfile.TruncatedHeaderError, IndexError):  # type: ignore[attr-defined]
            raise tarfile.ReadError from None

    def _proc_member(self, tar: Any) -> Any:
        if self.size < 0:
            raise tarfile.ReadError
        tar.fileobj.at_records = self.type in _EXTENDED
        return super()._proc_member(tar)  # type: ignore[misc]


def _check_records(header: bytes) -> None:
    """Records that overlap, and long runs of digits, take some releases of tarfile quadratic time and memory."""
    at = 0
    while record := _RECORD.match(header, at):
        at += int(record[1])
        if at <= record.end() or header[at - 1 : at] != b"\n":
            raise tarfile.ReadError
    if header[at:].strip(b"\0") or _LONG_NUMBER.search(header):
        raise tarfile.ReadError
