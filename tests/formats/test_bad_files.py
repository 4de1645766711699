import io
import json
import pickle
import random
import struct
import zipfile

import numpy as np
import pytest

from shapelens import formats
from shapelens.errors import ModelFileError
from shapelens.formats.wire import field_header
from tests.models import model_path


def field(number, *parts):
    return field_header(number, len(body := b"".join(parts))) + body


def saved(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def torch_zip(buffer):
    with zipfile.ZipFile(buffer, "w") as zipped:
        zipped.writestr("model/data.pkl", b"\x80\x02}")


HEADER = json.dumps({"w": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}}).encode()
CHECKPOINT = field(1, field(1, b"conv.weight"), field(2, b"\x08\x02", field(2, b"Float32"), field(3, bytes(8))))
BAD_FILES = {
    "is empty": b"",
    "unfinished download": bytes(5000),
    "encrypted MindIR": b"\xd8\x5e\x3a\x7f" + bytes(range(200)),
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
    "HTML page": b"\n\n<!DOCTYPE html><html><head><title>Sign in: 1</title>",
    "is JSON": b'{"error": "not found"}',
    "is text": b"Entry not found",
    "MindSpore checkpoint": CHECKPOINT * 3,
    "safetensors": struct.pack("<Q", len(HEADER)) + HEADER + bytes(4),
    "pickle": pickle.dumps({"weight": 1}),
    "PyTorch": saved(torch_zip),
    "NumPy": saved(lambda buffer: np.savez(buffer, w=np.zeros(3))),
    "TensorFlow Lite": b"\x1c\0\0\0TFL3" + bytes(40),
    "TensorFlow graph": field(1, field(1, b"input"), field(2, b"Placeholder")),
    "GGUF": b"GGUF\x03\0\0\0",
    "Keras": b"\x89HDF\r\n\x1a\n",
    "weights of a split": b"\x01" + bytes(200),
    "is not a MindIR": random.Random(0).randbytes(500),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_each_foreign_file_gets_one_sentence_with_its_cause(cause, tmp_path):
    (path := tmp_path / "model.mindir").write_bytes(BAD_FILES[cause])
    with pytest.raises(ModelFileError, match=cause) as refusal:
        formats.read(path)
    sentence = str(refusal.value)
    assert "; " in sentence
    assert ". " not in sentence.replace("...", "")
    assert str(tmp_path) not in sentence


@pytest.mark.parametrize("name", ["mindir/net_unet", "onnx/net_unet_script"])
@pytest.mark.parametrize("length", [2, 9, 60, 5000, 60_000])
def test_a_truncated_file_is_called_cut_short(name, length, tmp_path):
    (path := tmp_path / "model").write_bytes(model_path(name).read_bytes()[:length])
    with pytest.raises(ModelFileError, match="cut short"):
        formats.read(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ModelFileError, match=r"absent\.onnx does not exist"):
        formats.read(tmp_path / "absent.onnx")


@pytest.mark.parametrize("name", ["mindir/net_unet", "onnx/net_unet_script", "lite/net_unet"])
@pytest.mark.parametrize("file_name", ["模型 1.ONNX", "model", "model.zip"])
def test_content_alone_decides_the_format(name, file_name, tmp_path):
    (path := tmp_path / file_name).write_bytes(model_path(name).read_bytes())
    assert formats.read(path).format == name.partition("/")[0]
