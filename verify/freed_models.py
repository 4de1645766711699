"""Frees the sizes of networks that PyTorch traced at fixed sizes, and runs them in onnxruntime. Needs ../shared.

    python verify/freed_models.py [GLOB]

Each is traced at batches of 1 and 2, freed, and run at 3 beside the same network traced at 3. Then its lengths, heights
and widths are freed too, and doubled. A refusal is counted; a freed model that fails or computes something else is a
fault. The traces are made once, into the cache folder.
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

ROOT = CACHE / "traces"
TRIALS = (("batch", "1", "3"), ("batch", "2", "3"), ("all sizes", "2", "larger"))
"""What is freed, in which trace, and the trace that it must then equal."""


def outputs(path, shapes=None):
    """Gives the input shapes too, which default to those that the file declares."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session, feeds = onnxruntime.InferenceSession(path, options), {}
    shapes = shapes or {each.name: each.shape for each in session.get_inputs()}
    for seed, each in enumerate(session.get_inputs()):
        random, shape = np.random.default_rng(seed), shapes[each.name]
        if each.name.endswith("_mask"):
            # Each item is padded by another amount, so a mask that goes to the wrong item shows.
            feeds[each.name] = (np.arange(shape[1]) < shape[1] - np.arange(3)[:, None]).astype(np.int64)
        elif each.name.endswith("_ids"):
            feeds[each.name] = random.integers(2, 6, shape)
        else:
            feeds[each.name] = random.random(shape, np.float32)
    return session.run(None, feeds), shapes


def trial(folder, source, target, scratch):
    shapes = json.loads((folder / f"{target}.json").read_text())
    try:
        wanted, sizes = outputs(folder / f"{target}.onnx")
    except Exception as error:
        return "no reference", str(error)
    model = formats.read(folder / f"{source}.onnx")
    request = Request.of({name: shape for name, shape in shapes.items() if name in model.main.inputs})
    result = export(model, request, ExportOptions(), scratch / "freed.onnx")
    if not result.ok:
        return "refused", result.refusal
    try:
        for found, reference in zip(outputs(result.files[0], sizes)[0], wanted, strict=True):
            np.testing.assert_allclose(found, reference, rtol=1e-3, atol=1e-4 * np.abs(reference).max(), strict=True)
    except Exception as error:
        return "WRONG", " ".join(str(error).split())
    return ("freed" if result.rewrites else "needed no rewrite"), ""


def main(pattern="*"):
    if not ROOT.exists():
        script = Path(__file__).resolve().with_name("unseen") / "static_exports.py"
        subprocess.run([python("optimum"), script, ROOT], env=os.environ | {"OMP_NUM_THREADS": "1"})
    counts = Counter()
    for freed, source, target in TRIALS:
        for path in sorted(ROOT.glob(f"{pattern}/{target}.json")):
            if '"batch"' not in path.read_text():
                continue
            with tempfile.TemporaryDirectory() as scratch:
                verdict, why = trial(path.parent, source, target, Path(scratch))
            counts[freed, verdict] += 1
            if why:
                print(f"{path.parent.name}, {freed} from {source}: {verdict}: {why[:300]}", flush=True)
    for (freed, verdict), count in sorted(counts.items()):
        print(f"{freed}, {verdict}: {count}")
    verdicts = {verdict for _, verdict in counts}
    return "WRONG" in verdicts or "freed" not in verdicts


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
