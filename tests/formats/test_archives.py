import bz2
import errno
import gzip
import lzma
import shutil
import tarfile
import zipfile
from pathlib import Path
from unittest.mock import Mock

import pytest

from shapelens import formats
from shapelens.errors import ModelFileError
from shapelens.formats import archive
from shapelens.formats.mindir import writer
from tests.damage.extremes import tar_of
from tests.models import model_path

MODEL = model_path("mindir/net_baked")


def zip_of(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)
    return path


@pytest.fixture
def split(tmp_path, monkeypatch):
    """The contents of a split model, by path."""
    monkeypatch.setattr(writer, "SPLIT_BYTES", 100)
    files = formats.write(formats.read(MODEL), tmp_path / "source/模型_graph.mindir")
    return {path.relative_to(tmp_path / "source").as_posix(): path.read_bytes() for path in files}


def assert_whole(model):
    assert not model.missing_files
    assert [b"".join(w.data.chunks()) for w in model.weights.values()] == [
        b"".join(w.data.chunks()) for w in formats.read(MODEL).weights.values()
    ]


@pytest.mark.parametrize(
    ("slash", "encoding"), [("/", "utf-8"), ("\\", "utf-8"), ("\\", "gbk")], ids=["macOS", "Windows", "Chinese Windows"]
)
def test_zips_from_other_systems_open(split, slash, encoding, tmp_path):
    # Both write names in their own encoding without a flag, which zipfile cannot be asked to do.
    stand_in = "Q" * len("模型".encode(encoding))
    members = {f"top/{name}".replace("模型", stand_in).replace("/", slash): data for name, data in split.items()}
    litter = {f"top{slash}": b"", "__MACOSX/top/._m.mindir": MODEL.read_bytes(), "top/.DS_Store": b"x"}
    path = zip_of(tmp_path / "m.zip", litter | members)
    path.write_bytes(path.read_bytes().replace(stand_in.encode(), "模型".encode(encoding)))
    assert_whole(formats.read(path))


@pytest.mark.parametrize("kind", [None, "tar", "gztar"])
def test_folders_and_tars_open(split, kind, tmp_path):
    folder = tmp_path / "source"
    (folder / "README.md").write_text("About the model")
    assert_whole(formats.read(shutil.make_archive(tmp_path / "packed", kind, folder) if kind else folder))


@pytest.mark.parametrize("packer", [gzip, lzma, bz2])
def test_compressed_files_open_unless_cut_short(packer, tmp_path):
    packed = packer.compress(MODEL.read_bytes())
    (path := tmp_path / "m:1.mindir.z").write_bytes(packed)
    assert_whole(formats.read(path))
    path.write_bytes(packed[:-30])
    with pytest.raises(ModelFileError, match="cut-short archive"):
        formats.read(path)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a": b"a", "../outside": b"x"}, "leads outside"),
        ({"..\\outside": b"x"}, "leads outside"),
        ({"/outside": b"x"}, "leads outside"),
        ({"a": b"x", "a/b": b"x"}, "two files of one name"),
        ({"a" * 300: b"x"}, "name is too long"),
        ({"zeros": bytes(3 << 20)}, "expands past its limit"),
        ({str(number): b"" for number in range(12)}, "more than 10 files"),
    ],
)
def test_a_refused_archive_leaves_nothing(members, message, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "ALWAYS_ALLOWED_BYTES", 1 << 20)
    monkeypatch.setattr(archive, "MAX_FILES", 10)
    path = zip_of(tmp_path / "m.zip", members)
    with pytest.raises(ModelFileError, match=message):
        archive.unpack(path, tmp_path / "inner")
    assert list(filter(Path.is_file, tmp_path.rglob("*"))) == [path]


def test_damage_that_tarfile_passes_over_is_refused(split, tmp_path):
    path = Path(shutil.make_archive(tmp_path / "packed", "tar", tmp_path / "source"))
    whole = path.read_bytes()
    last_header = whole.rindex(b"ustar") - 257
    flipped = bytearray(gzip.compress(whole, compresslevel=0))
    flipped[flipped.rindex(b"ustar") + 400] ^= 1
    for data in (flipped, whole[: last_header + 100], whole[:last_header] + b"?" + whole[last_header + 1 :]):
        path.write_bytes(data)
        with pytest.raises(ModelFileError, match="damaged or cut-short archive"):
            formats.read(path)


def test_a_sparse_file_is_filled_in(tmp_path):
    records = {"GNU.sparse.major": "1", "GNU.sparse.minor": "0", "GNU.sparse.realsize": "9"}
    path = tar_of(tmp_path / "m.tgz", tarfile.REGTYPE, b"2\n0\n2\n5\n1\n".ljust(512, b"\0") + b"abc", records=records)
    assert [file.read_bytes() for file in archive.unpack(path, tmp_path / "inner")] == [b"ab\0\0\0c\0\0\0"]


def test_a_full_temporary_folder_is_named(tmp_path, monkeypatch):
    path = zip_of(tmp_path / "m.zip", {"m": b"x"})
    monkeypatch.setattr(Path, "mkdir", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
    with pytest.raises(ModelFileError, match="set TMPDIR"):
        formats.read(path)


def test_a_stream_is_stopped_at_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "ALWAYS_ALLOWED_BYTES", 1 << 20)
    (path := tmp_path / "m.gz").write_bytes(gzip.compress(bytes(3 << 20)))
    with pytest.raises(ModelFileError, match="expands past its limit of 1 MiB"):
        formats.read(path)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({}, "holds no files"),
        ({"a.mindir": MODEL.read_bytes(), "b/c": MODEL.read_bytes()}, r"m.zip holds 2 models \(a.mindir, b/c\)"),
        ({"notes.txt": b"x" * 900, "m.onnx": b"version https://git-lfs"}, "m.onnx is a Git LFS pointer"),
        ({"inner.gz": gzip.compress(b"x")}, "archive inside an archive"),
    ],
)
def test_an_archive_without_one_model_says_why(members, message, tmp_path):
    with pytest.raises(ModelFileError, match=message):
        formats.read(zip_of(tmp_path / "m.zip", members))
