"""The tables and enums of a .ms file. The operators' tables are listed in primitives.txt."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from struct import Struct
from typing import NamedTuple

IDENTIFIER = b"MSL2"

# The flatbuffers package has these too, but importing it imports NumPy.
SCALARS = {
    "bool": Struct("<?"),
    "i8": Struct("<b"),
    "u8": Struct("<B"),
    "i32": Struct("<i"),
    "u32": Struct("<I"),
    "i64": Struct("<q"),
    "f32": Struct("<f"),
    "f64": Struct("<d"),
}

_TABLES = {
    "MetaGraph": "name:str version:str fmkType:i32 inputIndex:[u32] outputIndex:[u32] mempoolSize:u32 nodes:[CNode] "
    "allTensors:[Tensor] subGraph:[SubGraph] obfuscate:bool obfMetaData:[u8]",
    "CNode": "name:str nodeType:i32 primitive:Primitive inputIndex:[u32] outputIndex:[u32] quantType:i32 "
    "deviceType:i32=-1",
    "Primitive": "tag:u8 value:union",
    "SubGraph": "name:str inputIndices:[u32] outputIndices:[u32] nodeIndices:[u32] tensorIndices:[u32]",
    "Tensor": "nodeType:i32 dataType:i32 dims:[i32] format:i32 refCount:i32 offset:i32 data:[u8] "
    "quantParams:[QuantParam] quantClusters:[f32] name:str enableHuffmanCode:bool weightQuantCompressType:i32 "
    "externalData:[ExternalData]",
    "QuantParam": "scale:f64=1 zeroPoint:i32 min:f64 max:f64 narrowRange:bool=1 numBits:i32=8 inited:bool "
    "varCorr:f32=1 meanCorr:f32 dstDtype:i32=32 roundType:i32=1 multiplier:i32=1",
    "ExternalData": "checkSum:str location:str offset length=-1",
    "Vec": "data:[i64]",
    "Vec2D": "data:[Vec]",
    "Attribute": "name:str data:[u8]",
}

_ENUMS = {
    "Framework": "TF CAFFE ONNX MINDIR TFLITE PYTORCH",
    "Compression": "NONE INDEXING SPARSE FSE BITPACKING FSE_INT FSE_INFER",
    "Format": "NCHW NHWC NHWC4 HWKC HWCK KCHW CKHW KHWC CHWK HW HW4 NC NC4 NC4HW4 14 NCDHW NWC NCW NC8HW8",
    "ActivationType": "NO_ACTIVATION RELU SIGMOID RELU6 ELU LEAKY_RELU ABS RELU1 SOFTSIGN SOFTPLUS TANH SELU HSWISH "
    "HSIGMOID THRESHOLDRELU LINEAR HARD_TANH SIGN SWISH GELU FAST_GELU UNKNOWN",
    "PadMode": "PAD SAME VALID",
    "RoundMode": "FLOOR CEIL",
    "PaddingMode": "CONSTANT REFLECT SYMMETRIC MODE_RESERVED",
    "ReduceMode": "Mean Max Min Prod Sum SumSquare ASum All L2",
    "EltwiseMode": "PROD SUM MAXIMUM UNKNOWN",
    "ResizeMethod": "LINEAR NEAREST CUBIC",
    "CoordinateTransformMode": "ASYMMETRIC ALIGN_CORNERS HALF_PIXEL",
    "NearestMode": "NORMAL ROUND_HALF_DOWN ROUND_HALF_UP FLOOR CEIL",
    "Reduction": "SUM MEAN NONE",
    "LshProjectionType": "UNKNOWN SPARSE DENSE",
}
ENUMS = {enum: dict(enumerate(names.split())) for enum, names in _ENUMS.items()}
ENUMS["ResizeMethod"][-1] = "UNKNOWN"
ENUMS["ActivationType"] |= {27: "CELU", 40: "UNKNOWN"}

_OPERATOR_LINES = Path(__file__).with_name("primitives.txt").read_text("ascii").replace("\n    ", " ").splitlines()
_OPERATOR_ROWS = [f"{line} ".split(" ", 2) for line in _OPERATOR_LINES if not line.startswith("#")]
OPERATORS = {int(tag): name for tag, name, _ in _OPERATOR_ROWS}
_TABLES.update((name, fields) for _, name, fields in _OPERATOR_ROWS)


class Field(NamedTuple):
    slot: int
    kind: str
    """A key of `SCALARS`, or what the field points to: `str`, `[kind]`, a table's name or `union`."""
    default: float
    enum: str | None


def enum_name(enum: str, value: int) -> str:
    """Later releases append values, which are shown by number."""
    return ENUMS[enum].get(value) or str(value)


@cache
def fields_of(table: str) -> dict[str, Field]:
    return {re.split("[:=]", text)[0]: _field(slot, text) for slot, text in enumerate(_TABLES[table].split())}


def _field(slot: int, text: str) -> Field:
    declaration, _, default = text.partition("=")
    kind = declaration.partition(":")[2]
    enum = kind if kind in ENUMS else None
    if enum:
        kind = "i32" if enum == "Format" else "i8"
    kind = kind or "i64"
    if kind not in SCALARS:
        return Field(slot, kind, 0, None)
    # Going through the bytes makes a default equal to the same value stored in a file.
    number = float(default or 0) if kind.startswith("f") else int(default or 0)
    return Field(slot, kind, SCALARS[kind].unpack(SCALARS[kind].pack(number))[0], enum)
