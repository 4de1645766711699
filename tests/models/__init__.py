"""Small models for tests, kept xz-packed as `<format>/<name>.<extension>.xz`."""

import atexit
import lzma
import shutil
import tempfile
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


def model_names(pattern="*/*"):
    """Names such as `mindir/net_unet`, for parametrised tests."""
    return sorted(f"{path.parent.name}/{path.name.partition('.')[0]}" for path in FOLDER.glob(f"{pattern}.*.xz"))


@cache
def model_path(name):
    """The unpacked file, which tests share and so must not change."""
    (packed,) = FOLDER.glob(f"{name}.*.xz")
    path = Path(tempfile.mkdtemp(dir=_scratch())) / packed.stem
    path.write_bytes(lzma.decompress(packed.read_bytes()))
    return path


@cache
def _scratch():
    folder = tempfile.mkdtemp(prefix="shapelens-models-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
