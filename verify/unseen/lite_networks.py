"""Converts what lite_sources.py exported into FOLDER/../../sources, and records it with MindSpore Lite."""

import json
import sys
from pathlib import Path

from recipes import record_all

# isort: split
import lite

SOURCES = Path(sys.argv[1]).parents[1] / "sources"
_DYNAMIC = "[common_quant_param]\nquant_type=DYNAMIC_QUANT\nmin_quant_weight_size=0\nmin_quant_weight_channel=1\n"
# name: (source, the converter's options)
COMPRESSED = {
    "albert_dynamic": ("albert", {"config": _DYNAMIC}),
    "text_cnn_float16": ("text_cnn", {"weight_fp16": True}),
}


def at(shapes, dims):
    return [[dims.get(dim, dim) for dim in shape] for shape in shapes]


def runs(data, shapes, dims):
    try:
        lite.run(data, at(shapes, dims))
    except lite.Refused:
        return False
    return True


def record_one(folder, conversion):
    source, options = SOURCES / conversion[0], conversion[1]
    recipe, data = json.loads((source / "sizes.json").read_text()), lite.convert(source / "source.onnx", **options)
    graph, shapes = lite.read(data), recipe["shapes"]
    for place, index in enumerate(graph["inputIndex"]):
        if len(shapes[place]) == 4 and graph["allTensors"][index]["dims"][3] == shapes[place][1]:
            shapes[place] = [shapes[place][axis] for axis in (0, 2, 3, 1)]  # The converter made it NHWC.
    legal = [dims for dims in recipe["sizes"] if runs(data, shapes, dims)]
    if not legal:
        lite.run(data, at(shapes, recipe["sizes"][0]))  # Raises the runtime's reason.
    lite.record(folder, folder.name, data, shapes, legal, [dims for dims in recipe["sizes"] if dims not in legal])


if __name__ == "__main__":
    record_all({**{path.name: (path.name, {}) for path in sorted(SOURCES.glob("*"))}, **COMPRESSED}, record_one)
