"""Frees the batch of networks that PyTorch traced at fixed sizes, and runs them in onnxruntime. Needs ../shared.

    python verify/freed_models.py [GLOB]

Each is traced at batches of 1 and 2, freed, and run at 3 beside the same network traced at 3. A refusal is counted;
a freed model that fails or computes something else is a fault. The traces are made once, into the cache folder.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnxruntime

from shapelens import formats
from shapelens.export import ExportOptions, export
from shapelens.request import Request
from verify.hub_models import CACHE, python

ROOT = CACHE / "static"


def outputs(path, shapes):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session, feeds = onnxruntime.InferenceSession(path, options), {}
    for seed, each in enumerate(session.get_inputs()):
        random, shape = np.random.default_rng(seed), [3 if size == "batch" else size for size in shapes[each.name]]
        if each.name.endswith("_mask"):
            # Each item is padded by another amount, so a mask that goes to the wrong item shows.
            feeds[each.name] = (np.arange(shape[1]) < shape[1] - np.arange(3)[:, None]).astype(np.int64)
        elif each.name.endswith("_ids"):
            feeds[each.name] = random.integers(2, 6, shape)
        else:
            feeds[each.name] = random.random(shape, np.float32)
    return session.run(None, feeds)


def trial(folder, batch, scratch):
    shapes = json.loads((folder / "shapes.json").read_text())
    try:
        wanted = outputs(folder / "3.onnx", shapes)
    except Exception as error:
        return "no reference", str(error)
    model = formats.read(folder / f"{batch}.onnx")
    request = Request.of({name: shape for name, shape in shapes.items() if name in model.main.inputs})
    result = export(model, request, ExportOptions(), scratch / "freed.onnx")
    if not result.ok:
        return "refused", result.refusal
    try:
        for found, reference in zip(outputs(result.files[0], shapes), wanted, strict=True):
            np.testing.assert_allclose(found, reference, rtol=1e-3, atol=1e-4 * np.abs(reference).max(), strict=True)
    except Exception as error:
        return "WRONG", " ".join(str(error).split())
    return ("freed" if result.rewrites else "needed no rewrite"), ""


def main(pattern="*"):
    if not ROOT.exists():
        script = Path(__file__).resolve().with_name("unseen") / "static_exports.py"
        subprocess.run([python("optimum"), script, ROOT], env=os.environ | {"OMP_NUM_THREADS": "1"})
    counts = Counter()
    for path in sorted(ROOT.glob(f"{pattern}/shapes.json")):
        for batch in (1, 2) if '"batch"' in path.read_text() else ():
            with tempfile.TemporaryDirectory() as scratch:
                verdict, why = trial(path.parent, batch, Path(scratch))
            counts[verdict] += 1
            if why:
                print(f"{path.parent.name} at {batch}: {verdict}: {why[:300]}", flush=True)
    print(", ".join(f"{verdict}: {count}" for verdict, count in counts.most_common()))
    return bool(counts["WRONG"] or not counts["freed"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
