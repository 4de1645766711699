"""Broadcasting, dtypes, and the contents of the small tensors that compute shapes."""

import random

import numpy as np
import pytest

from shapelens.ir.values import Tensor
from shapelens.symbolic import evaluate, symbol
from shapelens.types import INT64
from tests.graphs import apply, needs, result, tensor


@pytest.mark.parametrize(
    ("a", "b", "shape", "contract"),
    [
        ("2,1,4", "3,1", "2,3,4", []),
        ("n,4", "", "n,4", []),
        ("0", "1", "0", []),
        ("n", "4", "4", ["n == 1 or n == 4"]),
        ("a", "b", "broadcast(a, b)", ["a == 1 or b == 1 or a == b"]),
        ("broadcast(a, b)", "b", "broadcast(a, b)", []),
        ("float32[*]", "3", "float32[*]", []),
    ],
)
def test_broadcast(a, b, shape, contract):
    assert result("onnx", "Add", a, b) == shape
    assert [sorted(each.split(" or ")) for each in needs("onnx", "Add", a, b)] == [
        sorted(each.split(" or ")) for each in contract
    ]


def test_broadcast_says_which_sizes_differ():
    assert result("onnx", "Mul", "2,3", "4") == (
        "error: cannot broadcast [2,3] with [4]: sizes 3 and 4 differ, and neither is 1"
    )


@pytest.mark.parametrize(
    ("op", "operands", "wanted"),
    [
        ("Add", ["int64[2]=n,3", "int64[]=1"], "int64[2]=n + 1,4"),
        ("Mul", ["int64[2,1]=a,b", "int64[2]=1,2"], "int64[2,2]=a,2*a,b,2*b"),
        ("Div", ["int64[2]=-7,n", "int64[]=2"], "int64[2]=-3,n//2"),
        ("Mod", ["int64[2]=-7,n", "int64[]=4"], "int64[2]=1,n % 4"),
        ("Add", ["int8[1]=127", "int8[1]=1"], "int8[1]=-128"),
        ("Sub", ["uint32[1]=n", "uint32[1]=1"], "uint32[1]"),
        ("Equal", ["int64[2]=n,-1", "int64[]=-1"], "bool[2]=false,true"),
        ("Where", ["bool[2]=true,false", "int64[2]=1,1", "int64[2]=-1,n"], "int64[2]=1,n"),
        ("Where", ["bool[1]=true", "int64[1]=n", "int64[1]"], "int64[1]=n"),
        ("Max", ["int64[]=n", "int64[]=2", "int64[]=5"], "int64[]=max(n, 5)"),
        ("Clip", ["int64[1]=n", None, "int64[]=8"], "int64[1]=min(n, 8)"),
        ("Pow", ["int64[1]=n", "int64[]=2"], "int64[1]=n**2"),
        ("Pow", ["int64[1]=16", "float32[]=0.5"], "int64[1]=4"),
        ("Mul", ["float32[]=10", "float32[]=0.7"], "float32[]=7.0"),
        ("Round", ["float32[2]=2.5,3.5"], "float32[2]=2.0,4.0"),
        ("Div", ["float32[]=1", "float32[]=0"], "float32[]"),
        ("Div", ["int64[]=1", "int64[]=0"], "error: the divisor is 0"),
        ("ReduceProd", ["int64[3]=n,2,m"], "int64[1]=2*m*n"),
        ("ReduceSum", ["int64[2,2]=a,1,b,2", "int64[1]=0"], "int64[1,2]=a + b,3"),
        ("ReduceProd", ["int64[0]="], "int64[1]=1"),
        ("CumSum", ["int64[3]=n,1,2", "int64[]=0"], "int64[3]=n,n + 1,n + 3"),
        ("Sin", ["float32[1]=1"], "1"),
    ],
)
def test_contents(op, operands, wanted):
    assert result("onnx", op, *operands) == wanted


@pytest.mark.parametrize(
    ("x", "to", "wanted"),
    [
        ("int64[1]=n", 6, "int32[1]=n"),
        ("int64[1]=n", 3, "int8[1]"),
        ("int64[1]=n", 10, "float16[1]"),
        ("int64[1]=2049", 10, "float16[1]=2048.0"),
        ("float32[2]=-1.5,nan", 7, "int64[2]=-1,?"),
        ("int64[2]=0,n", 9, "bool[2]=false,n != 0"),
    ],
)
def test_cast(x, to, wanted):
    assert result("onnx", "Cast", x, to=to) == wanted


@pytest.mark.parametrize(
    ("op", "function"),
    [
        ("Add", np.add),
        ("Sub", np.subtract),
        ("Mul", np.multiply),
        ("Div", lambda a, b: np.trunc(a / b)),
        ("Mod", np.mod),
        ("Min", np.minimum),
        ("Less", np.less),
    ],
)
def test_contents_agree_with_numpy(op, function):
    chance, n = random.Random(op), symbol("n")
    for _ in range(25):
        sizes = [chance.randint(1, 3) for _ in range(3)]
        shapes = [tuple(chance.choice([size, 1]) for size in sizes[chance.randint(0, 3) :]) for _ in range(2)]
        formulas = [[chance.choice([n, n - 9, 3, -2, 2 * n + 1]) for _ in range(np.prod(s, dtype=int))] for s in shapes]
        operands = [Tensor(INT64, shape, tuple(each)) for shape, each in zip(shapes, formulas, strict=True)]
        found = apply("onnx", op, *operands).results[0]
        real = function(*(np.reshape([evaluate(e, {"n": 4}) for e in x.elements], x.dims) for x in operands))
        assert found.dims == real.shape
        assert [evaluate(each, {"n": 4}) for each in found.elements] == real.ravel().tolist()


def positions(*shape):
    return Tensor(INT64, shape, extremes=(0, symbol("n") - 1))


@pytest.mark.parametrize(
    ("op", "operands", "extremes"),
    [
        ("Add", [positions(symbol("n")), "int64[]=past"], [3, 7]),
        ("Sub", [positions(symbol("n"), 1), positions(symbol("n"))], [-4, 4]),
        ("Sub", [positions(symbol("n")), positions(symbol("n"))], []),
        ("Mod", [positions(symbol("n")), "int64[]=4"], []),
        ("Min", [positions(symbol("n")), "int64[]=2"], [0, 2]),
    ],
)
def test_extremes_are_kept_only_where_they_are_reached(op, operands, extremes):
    found = apply("onnx", op, *operands).results[0].extremes
    assert [evaluate(end, {"n": 5, "past": 3}) for end in found or ()] == extremes


def test_layout_follows_the_operand_of_full_rank():
    image = Tensor(tensor("1").dtype, (1, 8, 8, 3), layout="NHWC")
    assert apply("lite", "Maximum", "3", image).results[0].layout == "NHWC"
