import errno
import os

import pytest

from shapelens.errors import ModelFileError
from shapelens.formats.output import Output, WriteError
from shapelens.ir.data import FileRange


@pytest.fixture
def source(tmp_path):
    (path := tmp_path / "source").write_bytes(b"0123456789")
    return path


@pytest.mark.parametrize("kernel_copies", [True, False])
def test_ranges_are_streamed_between_bytes(source, kernel_copies, tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EXDEV, "another file system")

    if not kernel_copies:
        monkeypatch.setattr(os, "copy_file_range", refuse, raising=False)
    with Output(tmp_path / "out") as output:
        output.write([b"<", FileRange(source, 2, 3), b"|", FileRange(source, 8, 2), b">"])
        assert not output.path.exists()
    assert output.path.read_bytes() == b"<234|89>"


def test_a_failure_leaves_what_was_there(source, tmp_path):
    (path := tmp_path / "out").write_bytes(b"earlier")
    with pytest.raises(ModelFileError, match="ends 90 bytes early"), Output(path) as output:
        output.write([b"data"], beside="out_variables/data_0")
        output.write([FileRange(source, 0, 100)])
    assert sorted(tmp_path.iterdir()) == [path, source]
    assert path.read_bytes() == b"earlier"


def test_a_full_disk_is_named(tmp_path):
    def pieces():
        yield b"some"
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(WriteError, match="No space left"), Output(tmp_path / "out") as output:
        output.write(pieces())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_the_source_is_never_overwritten(source, link, tmp_path):
    target = tmp_path / "other name" if link else source
    if link:
        link(source, target)
    with pytest.raises(WriteError, match="file of the source model"), Output(target, [source]) as output:
        output.write([b"new"])
    assert source.read_bytes() == b"0123456789"
