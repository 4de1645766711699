"""What a file is when it is not a model that can be read, and what to do about it."""

from __future__ import annotations

import re
from pathlib import Path

from shapelens.formats.detect import ARCHIVES, HEAD_BYTES, kind_of

PYTORCH = "is a PyTorch or pickle file, which holds no portable graph; export the model with torch.onnx.export"
KERAS = "is a Keras or HDF5 file; convert the model to ONNX with tf2onnx"

_TEXT_START = rb"(\xef\xbb\xbf)?\s*"
_CAUSES = (
    (rb"\Z", "is empty; download or export it again"),
    (rb"\0{64}", "starts with zeros, as an unfinished download does; download it again"),
    (rb"[\xd8-\xda]\x5e\x3a\x7f", "is an encrypted MindIR model; export it again without enc_key"),
    (
        _TEXT_START + rb"version https://git-lfs",
        "is a Git LFS pointer, not the model itself; run `git lfs pull` to fetch the real file",
    ),
    (
        _TEXT_START + rb"(?i:<!doctype html|<html|<head|<body|<!--)",
        "is an HTML page, not a model; download the file itself by its raw or download link",
    ),
    (rb".{4}TFL3", "is a TensorFlow Lite model; convert it with converter_lite or tf2onnx"),
    (rb".{4}ORTM", "is in onnxruntime's own .ort format; open the ONNX model that it was made from"),
    (rb".{4}ET\d\d", "is an ExecuTorch program; export the model with torch.onnx.export"),
    (rb"GGUF|lmgg|tjgg", "is a GGUF file, which holds weights and no graph; export the model to ONNX with optimum"),
    (rb".{4}\0{4}\{\s*\"", "is a safetensors checkpoint, which holds weights and no graph; export the model to ONNX"),
    (rb"\x80[\x02-\x05]", PYTORCH),
    (rb"\x89HDF", KERAS),
    (rb"\x93NUMPY", "holds NumPy arrays and no graph; open the model that they belong to"),
    (rb"ftrt|ptrt", "is a TensorRT engine; open the ONNX model that it was built from"),
    (rb"IMOD", "is an Ascend offline model; open the MindIR or ONNX model that it was built from"),
    (rb"7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd", "is a 7z, RAR or Zstandard archive; unpack it, or pack it as a zip"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8|%PDF", "is a picture or document; choose a MindIR, MindSpore Lite or ONNX model"),
    (
        rb"\x0a.{1,5}\x0a.{1,600}?\x12.(B?Float\d|U?Int\d|Bool|str)",
        "is a MindSpore checkpoint, which holds weights and no graph; "
        'export the model with mindspore.export(..., file_format="MINDIR")',
    ),
    (rb"\x01\0{63}", "holds the weights of a split MindIR model; open the _graph.mindir file beside its folder"),
    (
        rb"(\x0a|\x08\x01\x12).*(Placeholder|VarHandleOp|\x12\x05Const|serve)",
        "is a TensorFlow graph; convert it with tf2onnx or converter_lite",
    ),
    (
        rb"\x0a[\x01-\x09][\d.]*(\Z|\x12.{0,40}\Z)|\x08.(\Z|\x12.{0,40}\Z)",
        "is cut short before its graph; download or copy it again",
    ),
    (_TEXT_START + rb"<", "is XML, not a model; choose a MindIR, MindSpore Lite or ONNX model"),
    (_TEXT_START + rb"[{\[]\s*[\"{\]}]", "is JSON, not a model; choose a MindIR, MindSpore Lite or ONNX model"),
    (rb"[^\0-\x08\x0e-\x1f]+\Z", "is text, not a model; choose a binary MindIR, MindSpore Lite or ONNX model"),
)
_UNRECOGNISED = (
    "is not a MindIR, MindSpore Lite or ONNX model, or is encrypted; export the model unencrypted in one of these"
)


def why_unreadable(path: Path) -> str:
    if kind_of(path) in ARCHIVES:
        return f"{path.name} is an archive inside an archive; unpack the outer one first."
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    cause = next((cause for pattern, cause in _CAUSES if re.match(pattern, head, re.DOTALL)), _UNRECOGNISED)
    return f"{path.name} {cause}."
