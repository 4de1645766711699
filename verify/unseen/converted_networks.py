"""Converts what lite_sources.py exported to MindIR: as it is, and at its first sizes, where every shape is stored."""

import json
import sys
from pathlib import Path

from recipes import record_all

# isort: split
import lite
import mindspore_lite as mslite


def convert(source, target, shapes=None):
    def work(_):
        converter = mslite.Converter()
        converter.save_type = mslite.ModelType.MINDIR
        converter.input_shape = shapes or {}
        converter.convert(mslite.FmkType.ONNX, str(source), str(target))

    lite.isolated(work, 60)


def record_one(folder, source):
    recipe = json.loads((source / "sizes.json").read_text())
    shapes = [[recipe["sizes"][0].get(dim, dim) for dim in shape] for shape in recipe["shapes"]]
    graph = lite.read(lite.convert(source / "source.onnx"))
    names = [graph["allTensors"][index]["name"] for index in graph["inputIndex"]]
    folder.mkdir(parents=True, exist_ok=True)
    convert(source / "source.onnx", folder / "free")
    convert(source / "source.onnx", folder / "fixed", {name: shapes[place] for place, name in enumerate(names)})


if __name__ == "__main__":
    record_all({path.name: path for path in sorted(Path(sys.argv[1]).parent.glob("sources/*"))}, record_one)
