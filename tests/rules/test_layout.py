"""The layout rules against NumPy, and their formulas against the same rules at numbers."""

import itertools
import random

import numpy as np
import pytest

from shapelens.ir.traversal import substitute_in
from shapelens.ir.values import Tensor
from shapelens.symbolic import evaluate, symbol
from shapelens.types import INT64
from tests.graphs import analysed, apply, function, model, node, tensor

END = 2**63 - 1


def known(array):
    return Tensor(INT64, array.shape, tuple(array.flatten().tolist()))


def is_legal(outcome, sizes=None):
    return all(evaluate(need.condition, sizes or {}) for need in outcome.needs)


@pytest.mark.parametrize(
    ("op", "arguments", "attributes", "reference"),
    [
        ("Transpose", [], {"perm": (2, 0, 1)}, lambda x: x.transpose(2, 0, 1)),
        ("Slice", [(-1, 1), (-END, END), (2, 1), (-2, 1)], {}, lambda x: x[:, 1:, ::-2]),
        ("Gather", [((2, 0), (-1, 1))], {"axis": 1}, lambda x: x[:, [[2, 0], [-1, 1]]]),
        ("Pad", [(0, 1, -1, 1, 0, 2)], {}, lambda x: np.pad(x[..., 1:], ((0, 1), (1, 0), (0, 2)))),
        ("Tile", [(2, 1, 3)], {}, lambda x: np.tile(x, (2, 1, 3))),
        ("Expand", [(2, 1, 1, 1)], {}, lambda x: np.broadcast_to(x, (2, 2, 3, 4))),
        ("Concat", [known(np.ones((2, 1, 4), int))], {"axis": 1}, lambda x: np.hstack([x, np.ones((2, 1, 4), int)])),
    ],
)
def test_contents_move_as_in_numpy(op, arguments, attributes, reference):
    array = np.arange(24).reshape(2, 3, 4)
    (found,) = apply("onnx", op, known(array), *arguments, **attributes).results
    assert (found.dims, found.elements) == (reference(array).shape, known(reference(array)).elements)


@pytest.mark.parametrize("step", [1, 3, -1, -2])
def test_one_slice_formula_holds_for_every_start_stop_and_size(step):
    start, stop = symbol("start", low=None), symbol("stop", low=None)
    (found,) = apply("mindir", "StridedSlice", "n", (start,), (stop,), (step,)).results
    for n, first, last in itertools.product(range(5), range(-6, 7), range(-6, 7)):
        assert evaluate(found.dims[0], {"n": n, "start": first, "stop": last}) == len(range(n)[first:last:step])


@pytest.mark.parametrize(
    ("format", "op", "operands", "attributes"),
    [
        ("onnx", "Reshape", ["a,b,c", "int64[2]=b,-1"], {}),
        ("onnx", "Reshape", ["a,b", "int64[2]=c,2"], {"allowzero": 1}),
        ("onnx", "Slice", ["a", "int64[1]=-b", "int64[1]=c - 2"], {}),
        ("onnx", "Slice", ["a", "int64[1]=b - 3", "int64[1]=c - 4", (0,), (-2,)], {}),
        ("onnx", "Split", ["a"], {"outputs": 3, "num_outputs": 3}),
        ("onnx", "Pad", ["a", "int64[2]=b - 1,c"], {"mode": "reflect"}),
        ("onnx", "Expand", ["a,1", "int64[2]=b,c"], {}),
        ("onnx", "Range", ["int64[]=a", "int64[]=b", "int64[]=c - 2"], {}),
        ("lite", "SliceFusion", ["a,b", "int32[2]=c,1", (-1, 2)], {}),
        ("mindir", "NarrowView", ["a", 0, "int64[]=b - 2", "int64[]=c"], {}),
        ("mindir", "Diagonal", ["a,b", "int64[]=c - 2", 0, 1], {}),
        ("mindir", "BatchToSpaceND", ["a,1,b,c"], {"block_shape": (2, 1), "crops": ((1, 2), (0, 0))}),
    ],
)
def test_formulas_agree_with_numbers(format, op, operands, attributes):
    operands = [tensor(each) if isinstance(each, str) else each for each in operands]
    general = apply(format, op, *operands, **attributes)
    chance, legal = random.Random(0), 0
    for _ in range(150):
        sizes = {name: chance.randint(1, 6) for name in "abc"}
        numbers = {symbol(name): size for name, size in sizes.items()}
        fixed = [substitute_in(each, numbers) if isinstance(each, Tensor) else each for each in operands]
        special = apply(format, op, *fixed, **attributes)
        assert is_legal(general, sizes) == is_legal(special), sizes
        if is_legal(special):
            legal += 1
            assert [substitute_in(x, numbers).dims for x in general.results] == [x.dims for x in special.results]
    assert legal


def test_transpose_permutes_the_layout():
    (found,) = apply("onnx", "Transpose", Tensor(INT64, (1, 2, 3, 4), layout="NHWC"), perm=(0, 3, 1, 2)).results
    assert found.layout == "NCHW"


def test_a_slice_forgets_the_extremes_that_it_may_have_cut():
    positions = Tensor(INT64, (500,), extremes=(0, 499))
    assert apply("onnx", "Unsqueeze", positions, (0,)).results[0].extremes == (0, 499)
    assert apply("onnx", "Slice", positions, (0,), (400,)).results[0].extremes is None


def test_a_swallowed_broadcast_does_not_grow_with_the_layers():
    lines = ["sizes = Shape x0", "n = TupleGetItem sizes 0", "target = MakeTuple n -1 8"]
    for at in range(24):
        lines += [f"masked{at} = Add x{at} mask", node(f"back{at} = Reshape masked{at} target")]
        lines += [f"x{at + 1} = Add x{at} back{at}"]
    main = function("main(x0, mask) -> x24", *lines)
    analysis = analysed(model("mindir", main, x0="n,s,8", mask="m,1,1"))
    assert not analysis.gaps
    assert analysis.evaluate(n=2, s=5, m=1).tensors["x24"].shape == (2, 5, 8)
    assert not analysis.evaluate(n=1, s=5, m=2).ok


def test_a_slice_of_stored_positions_limits_the_length():
    (positions,) = apply("onnx", "Slice", known(np.arange(2, 66)), (0,), "int64[1]=n").results
    lookup = apply("onnx", "Gather", "10,4", positions)
    assert [is_legal(lookup, {"n": n}) for n in (0, 8, 9)] == [True, True, False]
