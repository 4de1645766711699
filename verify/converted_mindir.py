"""MindIR from MindSpore Lite's converter, against the shapes that the converter stores and against onnxruntime."""

import json
import subprocess
import sys

import numpy as np
import onnxruntime

import shapelens
from benchmarks.common import oracle_python
from shapelens.ir.traversal import tensors_in
from verify.hub_models import python
from verify.unseen_models import RECIPES, ROOT


def against_stored(path):
    """For each stored shape, ours and the converter's."""
    model = shapelens.load(path)
    tensors = model.infer().tensors
    for name, declared in model.ir.declared.items():
        parts = {f"{name}#{at}": item for at, item in enumerate(declared.items)} if declared.items else {name: declared}
        for key, part in parts.items():
            if part.shape and None not in part.shape:
                yield key, key in tensors and tensors[key][:2], (part.dtype, part.shape)


def against_source(path, source):
    """At each size that the source runs at, the shapes of our outputs and of onnxruntime's."""
    model, recipe = shapelens.load(path), json.loads((source / "sizes.json").read_text())
    session = onnxruntime.InferenceSession(source / "source.onnx")
    for sizes in recipe["sizes"]:
        shapes = [[sizes.get(dim, dim) for dim in shape] for shape in recipe["shapes"]]
        inputs = list(zip(session.get_inputs(), shapes, strict=True))
        feeds = {each.name: np.zeros(shape, "int64" if "int" in each.type else "float32") for each, shape in inputs}
        try:
            wanted = [output.shape for output in session.run(None, feeds)]
        except Exception:  # The runtime has a class for each kind of refusal.
            continue
        outputs = model.infer({each.name: shape for each, shape in inputs}).outputs
        yield sizes, [tensor.dims for name, value in outputs.items() for _, tensor in tensors_in(name, value)], wanted


def main():
    onnxruntime.set_default_logger_severity(4)
    subprocess.run([python("optimum"), RECIPES / "lite_sources.py", ROOT / "sources"], check=True)
    subprocess.run([oracle_python("ms20"), RECIPES / "converted_networks.py", ROOT / "converted"], check=True)
    folders, compared, different = sorted((ROOT / "converted").iterdir()), 0, 0
    for folder in folders:
        for where, ours, theirs in (
            *against_stored(folder / "fixed.mindir"),
            *against_source(folder / "free.mindir", ROOT / "sources" / folder.name),
        ):
            compared += 1
            if ours != theirs:
                different += 1
                print(f"{folder.name} at {where}: {ours}, not {theirs}")
    print(f"{len(folders)} networks: {different} of {compared:,} comparisons differ")
    sys.exit(different or not compared)


if __name__ == "__main__":
    main()
