"""Small archives of each kind, and random changes to them."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
from functools import cache

NAMES = ("模型/m.onnx", "a/" * 60 + "data")
_SPARSE = (
    {"GNU.sparse.map": "0,4,8,4", "GNU.sparse.size": "12"},
    {"GNU.sparse.major": "1", "GNU.sparse.minor": "0", "GNU.sparse.realsize": "12"},
)
_CONTENT = b"1\n0\n4\n".ljust(520, b"\0")
"""It starts as the map of a sparse file does."""
_CHECKSUM = slice(148, 156)


def _zip(method, **options):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name in NAMES:
            with archive.open(name, "w", **options) as file:
                file.write(_CONTENT[:40])
    return packed.getvalue()


def _tar(format, headers):
    members = [tarfile.TarInfo(name) for name in NAMES]
    for member in members:
        member.size, member.pax_headers = len(_CONTENT), headers
    return b"".join(member.tobuf(format) + _CONTENT.ljust(2 * tarfile.BLOCKSIZE, b"\0") for member in members)


@cache
def samples():
    tars = [_tar(tarfile.GNU_FORMAT, {}), *(_tar(tarfile.PAX_FORMAT, headers) for headers in _SPARSE)]
    zips = [_zip(zipfile.ZIP_STORED), _zip(zipfile.ZIP_DEFLATED, force_zip64=True)]
    return [*zips, *tars, *(packer.compress(tars[0]) for packer in (gzip, lzma, bz2))]


@cache
def _places(sample):
    """All but the long runs of padding."""
    return [at for at in range(len(sample)) if any(sample[max(at - 4, 0) : at + 1])]


def mutant_archive(rng):
    """A tar's headers keep true checksums, or else no change would get past them."""
    data = bytearray(sample := rng.choice(samples()))
    for at in rng.choices(_places(sample), k=rng.choice((1, 2, 4))):
        data[at] = rng.choice((0, 255, 128, rng.randrange(256), *b"-179SxgL"))
    for at in range(0, len(data), tarfile.BLOCKSIZE):
        header = memoryview(data)[at : at + tarfile.BLOCKSIZE]
        if header[257:262] == b"ustar":
            header[_CHECKSUM] = b" " * 8
            header[_CHECKSUM] = b"%06o\0 " % sum(header)
    return bytes(data)
