"""Single positions of a range whose length is open."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapelens.symbolic import evaluate
from shapelens.types import FLOAT32
from tests.graphs import apply, result


def run(op, *operands, format="onnx", **options):
    return apply(format, op, *operands, **options).results[0]


POSITIONS = run("Range", "int64[]=past", "int64[]=past + seq", 1)
ROW = run("Unsqueeze", POSITIONS, (0,))


@pytest.mark.parametrize(
    ("op", "operands", "options", "expected"),
    [
        ("Gather", [POSITIONS, -1], {}, "int64[]=past + seq - 1"),
        ("Gather", [ROW, (0, 2)], {"axis": 1}, "int64[1,2]=past,past + 2"),
        ("Gather", [ROW, 0], {"axis": 0}, "int64[seq]"),
        ("Gather", [run("Mul", POSITIONS, 2), 1], {}, "int64[]=2*past + 2"),
        ("Gather", [run("Add", POSITIONS, "int64[seq]"), 1], {}, "int64[]"),
        ("Gather", [run("Tile", POSITIONS, (2,)), -1], {}, "int64[]"),
        ("Gather", [run("Range", 0, 1000, 3), -1], {}, "int64[]=999"),
    ],
)
def test_result(op, operands, options, expected):
    assert result("onnx", op, *operands, **options) == expected


def test_a_cast_to_float_keeps_the_positions_but_arithmetic_after_it_does_not():
    floats = run("Cast", run("Range", 0, 1000, 1), to=1)
    assert floats.dtype is FLOAT32
    assert run("Gather", floats, 7).elements == (7.0,)
    assert run("Gather", run("Mul", floats, "float32[]=0.5"), 7).elements is None


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, 9), st.integers(-12, 12), st.integers(-12, 12), st.integers(1, 3), st.data())
def test_slices_and_joins_agree_with_numpy(seq, start, stop, step, data):
    real = np.concatenate([[-7], np.arange(5, 5 + seq)[start:stop:step] + 1, np.arange(5, 5 + seq)])
    index = data.draw(st.integers(-len(real), len(real) - 1))
    part = run("Slice", run("Add", POSITIONS, 1), (start,), (stop,), (0,), (step,))
    (found,) = run("Gather", run("Concat", "int64[1]=-7", part, POSITIONS, axis=0), index).elements
    assert evaluate(found, {"past": 5, "seq": seq}) == real[index]
