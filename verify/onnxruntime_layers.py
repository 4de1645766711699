"""Checks the rules for ONNX's layers against onnxruntime: shapes and verdicts, at numbers and as formulas.

    python verify/onnxruntime_layers.py [PATTERN] [--trials N]

Each recipe is one node. Its lower-case letters are random sizes, small enough that windows often do not fit, and in
half of the trials one size of one input is then changed, so that many trials are illegal.
"""

from __future__ import annotations

import argparse
import random
import re
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from shapelens.analysis import Analysis, analyse
from shapelens.formats import read
from shapelens.ir.traversal import substitute_in
from shapelens.ir.values import Tensor, Value
from shapelens.request import Request
from shapelens.symbolic import bounds, substitute

RECIPES = Path(__file__).with_suffix(".txt")
SIZES = {"n": (1, 3), "hwt": (1, 9), "k": (2, 3), "sabcgmo": (1, 3), "r": (1, 2), "p": (0, 1)}


class Input(NamedTuple):
    dtype: str
    shape: list[int]


class Trial(NamedTuple):
    op: str
    operands: list[Input | np.ndarray | None]
    outputs: int
    opset: int
    attributes: dict[str, Any]


def trial_of(recipe: str, chance: random.Random) -> Trial:
    """`f(n, 3)`, `u8(...)`, `i32(...)` and `i64(...)` are inputs; `W(...)`, `F([...])` and `L([...])` are constants."""
    names: dict[str, Any] = {letter: chance.randint(*span) for letters, span in SIZES.items() for letter in letters}
    for name, dtype in {"f": "float32", "u8": "uint8", "i32": "int32", "i64": "int64", "bools": "bool"}.items():
        names[name] = lambda *shape, dtype=dtype: Input(dtype, list(shape))
    for name, dtype in {"F": "float32", "I": "int32", "L": "int64", "U": "uint8"}.items():
        names[name] = partial(np.array, dtype=dtype)
    names["W"] = lambda *shape, dtype="float32": np.ones(shape, dtype)
    names["pick"] = lambda *options: chance.choice(options)
    op, _, arguments = recipe.partition("(")
    names["node"] = lambda *operands, outputs=1, opset=23, **given: Trial(op, list(operands), outputs, opset, given)
    trial = eval(f"node({arguments}", names)
    if chance.random() < 0.5 and (shapes := [x.shape for x in trial.operands if isinstance(x, Input) and x.shape]):
        shape = chance.choice(shapes)
        axis = chance.randrange(len(shape))
        shape[axis] = chance.choice([1, shape[axis] + 1, 2 * shape[axis]])
    return trial


def model_of(trial: Trial) -> onnx.ModelProto:
    domain, _, op = trial.op.rpartition(":")
    names = ["" if operand is None else f"x{index}" for index, operand in enumerate(trial.operands)]
    outputs = [f"y{index}" for index in range(trial.outputs)]
    node = helper.make_node(op, names, outputs, domain=domain and "com.microsoft", **trial.attributes)
    graph = helper.make_graph([node], "trial", [], [onnx.ValueInfoProto(name=name) for name in outputs])
    for name, operand in zip(names, trial.operands, strict=True):
        if isinstance(operand, Input):
            dtype = helper.np_dtype_to_tensor_dtype(np.dtype(operand.dtype))
            graph.input.append(helper.make_tensor_value_info(name, dtype, [None] * len(operand.shape)))
        elif operand is not None:
            graph.initializer.append(numpy_helper.from_array(operand, name))
    opsets = [helper.make_opsetid("", trial.opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def run(model: onnx.ModelProto, inputs: dict[str, Input]) -> list[np.ndarray] | str:
    """The outputs, or the reason for refusing."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    feeds = {name: np.zeros(shape, dtype) for name, (dtype, shape) in inputs.items()}
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        return session.run(None, feeds)
    except Exception as error:
        return " ".join(str(error).split())[-170:]


@cache
def worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1)


def run_apart(model: onnx.ModelProto, inputs: dict[str, Input]) -> list[np.ndarray] | str:
    """Some kernels crash at sizes that they should refuse."""
    try:
        return worker().submit(run, model, inputs).result()
    except BrokenProcessPool:
        worker.cache_clear()
        return "it crashed"


def agrees(ours: Value, truth: np.ndarray) -> bool:
    if not isinstance(ours, Tensor) or ours.dtype is None or ours.dims is None:
        return False
    spans = zip(map(bounds, ours.dims), truth.shape, strict=False)
    within = all((low or 0) <= size and (high is None or size <= high) for (low, high), size in spans)
    return ours.dtype.name == truth.dtype.name and ours.rank == truth.ndim and within


def fault_in(analysis: Analysis, numbers: dict[str, int], truth: list[np.ndarray] | str) -> str | None:
    sizes = {symbol: numbers[name] for name, symbol in analysis.symbols.items()}
    legal = analysis.ok and all(substitute(each, sizes) is not False for each in analysis.constraints)
    if isinstance(truth, str):
        return f"only onnxruntime refuses: {truth}" if legal else None
    if not legal:
        return f"only shapelens refuses: {[each.message for each in analysis.problems] or analysis.constraints}"
    ours = [substitute_in(value, sizes) for value in analysis.outputs.values()]
    if all(map(agrees, ours, truth)):
        return None
    return f"{[(each.dtype.name, each.shape) for each in truth]}, but shapelens has {ours}"


def faults_of(recipe: str, trials: int, path: Path) -> Iterator[str]:
    ran = False
    for seed in range(trials):
        trial = trial_of(recipe, random.Random(seed))
        inputs = {f"x{index}": each for index, each in enumerate(trial.operands) if isinstance(each, Input)}
        model = model_of(trial)
        onnx.save(model, path)
        truth, loaded = run_apart(model, inputs), read(path)
        ran |= not isinstance(truth, str)
        numbers = {f"{name}_{axis}": size for name, x in inputs.items() for axis, size in enumerate(x.shape)}
        fixed = {name: tuple(x.shape) for name, x in inputs.items()}
        free = {name: tuple(f"{name}_{axis}" for axis in range(len(shape))) for name, shape in fixed.items()}
        for how, shapes in (("at numbers", fixed), ("as formulas", free)):
            if fault := fault_in(analyse(loaded, Request.of(shapes)), numbers, truth):
                yield f"{list(fixed.values())} {trial.attributes} {how}: {fault}"
                break
    if not ran:
        yield f"onnxruntime ran no trial: {truth}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pattern", nargs="?", default="", help="only the recipes that match")
    parser.add_argument("--trials", type=int, default=40, help="for each recipe")
    options = parser.parse_args()
    recipes = [
        line for line in RECIPES.read_text().splitlines() if line[:1].isalpha() and re.search(options.pattern, line)
    ]
    wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        for recipe in recipes:
            if faults := list(faults_of(recipe, options.trials, Path(folder, "model.onnx"))):
                wrong += 1
                print(f"{len(faults)} faults in {recipe}", *faults[:3], sep="\n    ", flush=True)
    print(f"{len(recipes)} recipes, {options.trials} trials each: {wrong} disagree with onnxruntime")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
