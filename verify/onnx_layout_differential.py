"""Runs random layout, indexing and creation nodes in onnxruntime and compares verdicts, shapes and contents.

    python verify/onnx_layout_differential.py [OPERATOR...] [--trials N]

Many of the nodes are illegal or have empty operands. Each is analysed three times: with its operands as constants,
with fixed sizes, and with a symbol for each size, which is then evaluated.
"""

from __future__ import annotations

import argparse
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from shapelens.analysis import analyse
from shapelens.formats import read
from shapelens.ir.traversal import substitute_in
from shapelens.ir.values import Tensor
from shapelens.symbolic import Dim, Symbol, substitute

END = 2**63 - 1
Recipe = Callable[[], tuple[list[Any], dict[str, Any]]]
"""Gives operands and attributes. An array is an input, and a list or a number an int64 constant."""


def size() -> int:
    return random.choice((0, 1, 1, 2, 2, 3, 3, 4, 6))


def data(*shape: int) -> Any:
    return np.arange(np.prod(shape, dtype=int), dtype=np.int32).reshape(shape)


def some(rank: int) -> Any:
    return data(*[size() for _ in range(rank)])


def ints(count: int, low: int, high: int) -> list[int]:
    return [random.randint(low, high) for _ in range(count)]


def places(*shape: int) -> list[Any]:
    return list(np.reshape(ints(int(np.prod(shape)), -3, 2), shape).tolist())


def axis(rank: int) -> int:
    return random.randrange(-rank, rank)


def bounds() -> list[int]:
    return [random.choice((END, -END, random.randint(-7, 7), random.randint(-3, 3))) for _ in range(2)]


def mode() -> str:
    return random.choice(("constant", "constant", "reflect", "edge", "wrap"))


RECIPES: dict[str, Recipe] = {
    "Reshape": lambda: ([some(2), ints(random.randint(1, 3), -1, 3)], {"allowzero": random.randint(0, 1)}),
    "Flatten": lambda: ([some(3)], {"axis": random.randint(-3, 3)}),
    "Squeeze": lambda: ([some(3), ints(random.randint(1, 2), -3, 2)], {}),
    "Unsqueeze": lambda: ([some(2), ints(2, -5, 4)], {}),
    "Transpose": lambda: ([some(3)], {"perm": random.sample(range(3), 3)}),
    "Concat": lambda: ([some(2), some(2), some(2)][: random.randint(2, 3)], {"axis": axis(2)}),
    "Split": lambda: random.choice((([some(2)], {"num_outputs": 3}), ([some(1), ints(3, 0, 2)], {}))),
    "Slice": lambda: ([some(2), bounds(), bounds(), random.sample((-1, 0), 2), ints(2, -3, 3)], {}),
    "Pad": lambda: ([some(2), ints(4, -1, 2)], {"mode": mode()}),
    "Expand": lambda: ([some(2), ints(random.randint(1, 3), 0, 3)], {}),
    "Tile": lambda: ([some(2), ints(random.choice((1, 2, 2, 2)), 0, 3)], {}),
    "DepthToSpace": lambda: ([data(size(), 2 * size(), size(), 2).astype("f")], {"blocksize": 2}),
    "SpaceToDepth": lambda: ([some(4).astype("f")], {"blocksize": 2}),
    "Trilu": lambda: ([some(random.randint(1, 3))], {}),
    "Gather": lambda: ([some(2), random.choice((axis(3), places(2), places(1, 2)))], {"axis": axis(2)}),
    "GatherElements": lambda: ([some(2), places(*ints(2, 1, 2))], {"axis": axis(2)}),
    "GatherND": lambda: ([some(3), places(2, random.randint(1, 3))], {"batch_dims": random.randint(0, 1)}),
    "ScatterElements": lambda: ([some(1), places(2), data(random.randint(1, 2))], {}),
    "ScatterND": lambda: ([some(2), places(2, 1), data(2, size())], {}),
    "OneHot": lambda: ([some(2).astype(np.int64), size(), [0, 1]], {"axis": axis(3)}),
    "Range": lambda: ([*ints(2, -6, 6), random.randint(-3, 3)], {}),
    "ConstantOfShape": lambda: ([ints(2, -1, 3)], {}),
    "EyeLike": lambda: ([some(random.randint(1, 3))], {}),
    "Shape": lambda: ([some(3)], {"start": random.randint(-5, 5), "end": random.randint(-5, 5)}),
}


def build(name: str, operands: list[Any], attributes: dict[str, Any], form: str) -> tuple[bytes, dict[str, int]]:
    """The model, and the size behind each of its symbols."""
    inputs, constants, sizes = [], [], {}
    for index, operand in enumerate(operands):
        if isinstance(operand, np.ndarray) and form != "constant":
            named = {f"size{index}_{at}": each for at, each in enumerate(operand.shape)}
            sizes.update(named)
            dtype = onnx.helper.np_dtype_to_tensor_dtype(operand.dtype)
            shape = list(named if form == "symbolic" else operand.shape)
            inputs.append(onnx.helper.make_tensor_value_info(f"x{index}", dtype, shape))
        else:
            constants.append(onnx.numpy_helper.from_array(np.asarray(operand), f"x{index}"))
    results = [f"y{index}" for index in range(3 if name == "Split" else 1)]
    node = onnx.helper.make_node(name, [f"x{index}" for index in range(len(operands))], results, **attributes)
    graph = onnx.helper.make_graph([node], name, inputs, [onnx.ValueInfoProto(name=y) for y in results], constants)
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 21)], ir_version=10)
    return model.SerializeToString(), sizes


def run(model: bytes, operands: list[Any]) -> list[Any] | None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    feed = {f"x{index}": each for index, each in enumerate(operands) if isinstance(each, np.ndarray)}
    try:
        return list(onnxruntime.InferenceSession(model, options).run(None, feed))
    except Exception:  # onnxruntime's errors share no other base class.
        return None


def judge(path: Path, sizes: dict[str, int], expected: list[Any] | None) -> str:
    analysis = analyse(read(path))
    given: dict[Symbol, Dim] = {each: sizes[name] for name, each in analysis.symbols.items() if name in sizes}
    is_legal = analysis.ok and all(substitute(each, given) is not False for each in analysis.constraints)
    if is_legal != (expected is not None):
        return "accepted" if is_legal else "rejected"
    for value, real in zip(analysis.outputs.values(), expected or (), strict=False):
        found = substitute_in(value, given)
        if not isinstance(found, Tensor) or found.dims is None or not all(isinstance(n, int) for n in found.dims):
            return "unknown"
        pairs = zip(found.elements or (), real.flat, strict=False)
        if found.dims != real.shape or any(isinstance(ours, int) and ours != theirs for ours, theirs in pairs):
            return "wrong"
    return "exact"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("operators", nargs="*", default=list(RECIPES))
    parser.add_argument("--trials", type=int, default=200)
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        for name in options.operators:
            random.seed(name)
            shown: Counter[str] = Counter()
            for _ in range(options.trials):
                operands, attributes = RECIPES[name]()
                expected = run(build(name, operands, attributes, "symbolic")[0], operands)
                # Kernels skip their checks when an operand is empty, and then run on sizes that mean nothing.
                is_excused = any(np.size(each) == 0 for each in [*operands, *(expected or ())])
                for form in ("constant", "fixed", "symbolic"):
                    model, sizes = build(name, operands, attributes, form)
                    path.write_bytes(model)
                    verdict = judge(path, sizes, expected)
                    verdict = "stricter on empty operands" if verdict == "rejected" and is_excused else verdict
                    counts[verdict] += 1
                    shown[verdict] += 1
                    if verdict != "exact" and shown[verdict] in (1, 4, 7, 10):
                        said = [getattr(each, "shape", each) for each in operands]
                        print(verdict, name, form, said, attributes, expected and [each.shape for each in expected])
    print(dict(counts))
    return int(any(counts[verdict] for verdict in ("wrong", "accepted", "rejected")))


if __name__ == "__main__":
    sys.exit(main())
