"""verdicts.py MODEL RESULT: runs a model in its real runtime on each list of (dtype, shape) in the JSON on stdin.

RESULT gets, for each, the runtime's complaint, or null where it ran.
"""

import json
import sys
from pathlib import Path

import recipes  # noqa: F401  It puts the oracles on the path.


def complaint(refusal, run, *arguments):
    try:
        run(*arguments)
    except refusal as error:
        return str(error)
    return None


def in_mindspore(path, trials):
    import mindir

    model = mindir.read_model(path)
    return [mindir.error_of(model, mindir.random_inputs(inputs, {}, 0)) for inputs in trials]


def in_lite(path, trials):
    import lite

    return [complaint(lite.Refused, lite.run, lite.load(path), [shape for _, shape in inputs]) for inputs in trials]


def in_onnxruntime(path, trials):
    import onnx
    import onnx_runtime as oracle

    session, values = oracle.session(path), oracle.real_inputs(onnx.load(path))
    feeds = (oracle.seeded_inputs(values, [shape for _, shape in inputs], 0) for inputs in trials)
    return [complaint(RuntimeError, oracle.isolated, session.run, None, each) for each in feeds]


if __name__ == "__main__":
    model, result = map(Path, sys.argv[1:])
    runtime = {".mindir": in_mindspore, ".ms": in_lite, ".onnx": in_onnxruntime}[model.suffix]
    result.write_text(json.dumps(runtime(model, json.load(sys.stdin))))
