"""Lite files written by hand, as nested dicts."""

import struct

import numpy as np
from flatbuffers import Builder

from shapelens.formats.lite.buffer import opened
from shapelens.formats.lite.builder import place
from shapelens.formats.lite.dtypes import DTYPES
from shapelens.formats.lite.schema import IDENTIFIER, OPERATORS

TAGS = {name: tag for tag, name in OPERATORS.items()}
TYPE_IDS = {dtype.name: number for number, dtype in DTYPES.items()}


def tensor(*dims, dtype="float32", **fields):
    return {"dataType": TYPE_IDS[dtype], **({"dims": dims} if dims else {}), **fields}


def constant(values, dtype="float32", **fields):
    array = np.asarray(values, dtype)
    return tensor(*array.shape, dtype=dtype, data=array.tobytes(), **fields)


def words(*numbers):
    return struct.pack(f"<{len(numbers)}i", *numbers)


def node(op, inputs, outputs, name="", **attributes):
    primitive = {"tag": TAGS[op], "value": attributes}
    return {"name": name, "primitive": primitive, "inputIndex": inputs, "outputIndex": outputs}


def graph(tensors, nodes, inputs=(0,), outputs=None, **fields):
    outputs = nodes[-1]["outputIndex"] if outputs is None else outputs
    return {"allTensors": tensors, "nodes": nodes, "inputIndex": inputs, "outputIndex": outputs, **fields}


def save(path, meta_graph, identifier=IDENTIFIER):
    builder = Builder()
    builder.Finish(place(builder, "MetaGraph", meta_graph), identifier)
    path.write_bytes(builder.Output())
    return path


def unpack(path):
    with opened(path) as buffer:
        return buffer.value("MetaGraph", buffer.words[0])
