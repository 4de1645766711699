"""At every size, a rule's formulas and requirements say what the rule says for those numbers."""

import itertools
import re

import pytest

from shapelens.ir.traversal import tensors_in
from shapelens.ir.values import Constant
from shapelens.symbolic import evaluate
from tests.graphs import apply

SIZE = re.compile(r"\b[a-d]\b")


def at(sizes, operand):
    return SIZE.sub(lambda found: str(sizes[found[0]]), operand) if isinstance(operand, str) else operand


def shapes_of(outcome, sizes):
    """None where the sizes are refused."""
    assert outcome.gap is None
    if not all(evaluate(need.condition, sizes) for need in outcome.needs):
        return None
    tensors = [x for value in outcome.results for _, x in tensors_in("", value)]
    return [[evaluate(size, sizes) for size in x.dims] for x in tensors]


@pytest.mark.parametrize(
    ("format", "op", "operands", "attributes"),
    [
        ("onnx", "Where", ["bool[a]", "b,1", "c,d"], {}),
        ("onnx", "Sum", ["a", "b", "c", "d"], {}),
        ("onnx", "MatMul", ["a,2,b", "c,d,3"], {}),
        ("onnx", "Gemm", ["a,2", "2,b", "c,d"], {}),
        ("onnx", "Einsum", ["a,b", "c,d,d"], {"equation": "ij,jkk->ik"}),
        ("onnx", "ArgMax", ["a,b"], {}),
        ("onnx", "QuantizeLinear", ["a,b", "c"], {}),
        ("onnx", "QuantizeLinear", ["a,b", "c,d"], {"block_size": 2}),
        ("onnx", "STFT", ["1,a,b", "int64[]=c", "d"], {}),
        ("onnx", "DFT", ["1,a,b"], {"onesided": 1, "inverse": 1}),
        ("lite", "FullConnection", ["a,b", "2,c"], {"use_axis": False}),
        ("lite", "ScaleFusion", ["a,b,c", "d"], {"axis": 1}),
        ("lite", "AudioSpectrogram", ["a,b"], {"window_size": 2, "stride": 2}),
        ("mindir", "InplaceMul", ["a,b", "c,d"], {}),
        ("mindir", "PReLU", ["a,b", "c"], {}),
        ("mindir", "Assign", ["a", ""], {}),
        ("mindir", "NLLLoss", ["a,b", "int32[c]", "d", Constant("none")], {}),
        ("mindir", "Cross", ["a,b", "c,d"], {}),
        ("mindir", "Svd", ["a,b"], {}),
        ("mindir", "MatrixSolve", ["a,b", "c,d"], {}),
        ("mindir", "Correlate", ["a", "b", 2], {}),
        ("mindir", "Pdist", ["a,b"], {}),
    ],
)
def test_formulas_agree_with_numbers(format, op, operands, attributes):
    symbolic = apply(format, op, *operands, **attributes)
    names = sorted(set(SIZE.findall(str(operands))))
    legal = 0
    for numbers in itertools.product(range(4), repeat=len(names)):
        sizes = dict(zip(names, numbers, strict=True))
        fixed = [at(sizes, operand) for operand in operands]
        wanted = shapes_of(apply(format, op, *fixed, **attributes), {})
        assert shapes_of(symbolic, sizes) == wanted, sizes
        legal += wanted is not None
    assert legal
