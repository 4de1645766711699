"""Scores shapelens on ONNX's own backend node tests, with every output type hidden.

    python verify/onnx_node_tests.py [OPERATOR...] [--symbolic] [-v]

Small inputs, which can define a shape, become constants. Contents that shapelens claims to know are checked too.
With --symbolic, each size of the other inputs is a symbol of its own, and the formulas are evaluated.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests

from shapelens.analysis import analyse
from shapelens.formats import read
from shapelens.formats.onnx.dtypes import dtype_of
from shapelens.ir.graph import Declared
from shapelens.ir.traversal import substitute_in, symbols_in
from shapelens.ir.values import NONE, Items, Repeated, Tensor, Value
from shapelens.symbolic import Dim, Origin, Symbol, substitute
from shapelens.types import DType

MAX_SUPPLIED = 16
TARGET_PERCENT = 99
DEPEND_ON_DATA = {
    "Compress",
    "ImageDecoder",
    "NonMaxSuppression",
    "NonZero",
    "StringNormalizer",
    "StringSplit",
    "Unique",
}
VERDICTS = ("exact", "unknown", "wrong")


def operators_in(graph: onnx.GraphProto) -> set[str]:
    inner = (operators_in(each.g) for node in graph.node for each in node.attribute if each.HasField("g"))
    return {node.op_type for node in graph.node}.union(*inner)


def as_array(data: Any) -> Any:
    return onnx.numpy_helper.to_array(data) if isinstance(data, onnx.TensorProto) else data


def defines_shapes(array: Any) -> bool:
    is_integer = array.dtype.kind in "iub"
    return array.size <= MAX_SUPPLIED and array.ndim <= 1 + is_integer and (is_integer or array.dtype.kind == "f")


def prepare(model: onnx.ModelProto, inputs: list[Any], symbolic: bool) -> dict[str, int]:
    """Hides the outputs' types and supplies the small inputs. Gives the size behind each symbol."""
    graph, sizes = model.graph, {}
    del graph.value_info[:]
    for output in graph.output:
        output.ClearField("type")
    for declared, data in zip(list(graph.input), map(as_array, inputs), strict=False):
        if not declared.type.HasField("tensor_type"):
            continue
        array = np.asarray(data)
        if defines_shapes(array):
            graph.initializer.append(onnx.numpy_helper.from_array(array, declared.name))
            graph.input.remove(declared)
            continue
        named = {f"size{len(sizes) + axis}": size for axis, size in enumerate(array.shape)}
        sizes.update(named)
        shape = list(named if symbolic else array.shape)
        declared.type.CopyFrom(onnx.helper.make_tensor_type_proto(declared.type.tensor_type.elem_type, shape))
    return sizes


def judge(value: Value, expected: Any) -> Iterator[str]:
    """A verdict for each thing that can be compared."""
    if expected is None:
        yield "exact" if value == NONE else "unknown"
    elif isinstance(expected, list):
        if isinstance(value, Items) and len(value.items) == len(expected):
            for item, each in zip(value.items, expected, strict=True):
                yield from judge(item, each)
        elif isinstance(value, Repeated):
            yield compare(value.length, len(expected))
            for each in expected:
                yield from judge(value.element, each)
        else:
            yield "wrong" if isinstance(value, Items | Tensor) else "unknown"
    elif isinstance(value, Tensor):
        yield from judge_tensor(value, np.asarray(as_array(expected)))
    else:
        yield "unknown"


def judge_tensor(value: Tensor, array: Any) -> Iterator[str]:
    yield "unknown" if value.dtype is None else "exact" if value.dtype is dtype_in(array) else "wrong"
    if value.dims is None or value.rank != array.ndim:
        yield "unknown" if value.dims is None else "wrong"
        return
    yield from map(compare, value.dims, array.shape)
    for element, real in zip(value.elements or (), array.flat, strict=False):
        if isinstance(element, int | float) and not np.isclose(element, real, rtol=1e-3, equal_nan=True):
            yield "wrong"


def compare(size: Dim, real: int) -> str:
    return "unknown" if not isinstance(size, int) else "exact" if size == real else "wrong"


def declare(data: Any) -> Declared:
    if data is None or isinstance(data, list):
        return Declared("none") if data is None else Declared("list", items=tuple(map(declare, data)))
    array = np.asarray(as_array(data))
    return Declared(dtype=dtype_in(array), shape=array.shape)


def dtype_in(array: Any) -> DType | None:
    is_text = array.dtype.kind in "OU"
    return dtype_of(onnx.TensorProto.STRING if is_text else onnx.helper.np_dtype_to_tensor_dtype(array.dtype))


def score(
    path: Path, containers: Mapping[str, Declared], expected: list[Any], sizes: Mapping[str, int]
) -> tuple[str, str]:
    """The worst verdict on the model's outputs, and what was inferred."""
    model = read(path)
    analysis = analyse(replace(model, declared={**model.declared, **containers}))
    given: dict[Symbol, Dim] = {each: sizes[name] for name, each in analysis.symbols.items() if name in sizes}
    if not analysis.ok:
        return "wrong", f"rejected: {analysis.problems[0].message}"
    if broken := [each for each in analysis.constraints if substitute(each, given) is False]:
        return "wrong", f"rejected by {broken[0]} at {dict(sizes)}"
    values = [substitute_in(value, given) for value in analysis.outputs.values()]
    verdicts = [verdict for pair in zip(values, expected, strict=True) for verdict in judge(*pair)]
    reasons = [f"{node.op.name}: {gap.reason}" for node, gap in analysis.gaps.items()][:1]
    return max(verdicts, key=VERDICTS.index, default="exact"), " ".join([*reasons, *map(describe, values)])


def describe(value: Value) -> str:
    if not isinstance(value, Tensor):
        return type(value).__name__
    from_data = any(each.origin is Origin.DATA for each in symbols_in(value.like()))
    return f"{value.dtype and value.dtype.name}{value.dims}{' (from data)' * from_data}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("operators", nargs="*", help="only the tests that use one of these")
    parser.add_argument("--symbolic", action="store_true")
    parser.add_argument("-v", "--verbose", action="store_true", help="also list the results that depend on data")
    options = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        tests = load_model_tests(kind="node")
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        for test in tests:
            assert test.model is not None
            assert test.data_sets is not None
            operators = operators_in(test.model.graph)
            if options.operators and operators.isdisjoint(options.operators):
                continue
            inputs, expected = map(list, test.data_sets[0])
            # A file cannot declare a sequence's length, or whether an optional is empty.
            fed = zip(test.model.graph.input, inputs, strict=False)
            containers = {each.name: declare(data) for each, data in fed if not each.type.HasField("tensor_type")}
            sizes = prepare(test.model, inputs, options.symbolic)
            onnx.save(test.model, path)
            verdict, said = score(path, containers, expected, sizes)
            if verdict == "unknown" and operators & DEPEND_ON_DATA:
                verdict = "from data"
            counts[verdict] += 1
            if verdict != "exact" and (verdict != "from data" or options.verbose):
                wanted = [getattr(as_array(each), "shape", type(each).__name__) for each in expected]
                print(f"{verdict:9} {test.name}: {said[:200]}; expected {wanted}")
    share = 100 * counts["exact"] / max(counts.total() - counts["from data"], 1)
    print(f"{counts.total()} tests: {dict(counts)}; {share:.2f}% of those that do not depend on data are exact")
    return int(counts["wrong"] > 0 or share < TARGET_PERCENT)


if __name__ == "__main__":
    sys.exit(main())
