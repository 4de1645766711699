"""Ranks that depend on sizes: what all cases share is known, and each case's needs hold only in that case."""

import itertools
import random

import pytest

from shapelens.analysis.explain import dimension_chain
from shapelens.ir.graph import Functor
from shapelens.symbolic import evaluate
from tests.flow_graphs import branch, from_data, is_long, keep
from tests.graphs import analysed, constant, function, model, needs, node, result, spell
from tests.transform.running import from_text

FLAT = constant("flat", (-1,))
lift_up = function("lift_up(low) -> high", "high = ExpandDims low 0")


def run(*lines, **inputs):
    return analysed(model("mindir", function(f"main({', '.join(inputs)}) -> y", *lines), keep, lift_up, **inputs))


def test_a_shape_is_known_again_where_the_cases_agree():
    analysis = run("s = Squeeze x", "r = ReLU s", FLAT, "y = Reshape r flat", x="n,m,4")
    assert [spell(analysis.values[name]) for name in "sry"] == ["float32[*]", "float32[*]", "4*m*n"]
    assert analysis.constraints == []
    assert str(analysis.cost.total.flops) == "4*m*n"


def test_a_case_that_fails_is_ruled_out_by_the_contract():
    analysis = run("s = Squeeze x", "y = MatMul s w", x="n,4,1,1", w="4,5")
    assert list(map(str, analysis.constraints)) == ["n == 0 or n >= 2"]
    assert [list(map(str, analysis.tensors[name].shape)) for name in "sy"] == [["n", "4"], ["n", "5"]]


def test_a_node_that_fails_in_every_case_is_an_error():
    assert not run("s = Squeeze x", "y = Add s w", x="n,4", w="5").ok


@pytest.mark.parametrize(("test", "expected"), [(is_long("x", 4, "c"), "3*n"), (from_data("x", "c"), "?")])
def test_branches_of_different_rank_are_kept_apart_unless_the_data_chooses(test, expected):
    analysis = run(*test, *branch("c", "lift_up x", "keep x"), FLAT, "y = Reshape out flat", x="n,3")
    assert spell(analysis.values["y"]) == expected


def test_evaluation_picks_the_case():
    analysis = run("y = Squeeze x", x="n,m,4")
    shapes = [analysis.evaluate(**sizes).tensors["y"].shape for sizes in ({"n": 1, "m": 3}, {"n": 2, "m": 3}, {"n": 2})]
    assert shapes == [(3, 4), (2, 3, 4), None]


def test_what_a_loop_stacks_does_not_keep_the_cases_of_one_trip(tmp_path):
    text = """g (float[n, 3] x) => (float[] y) <int64 two = {2}, bool yes = {1}, int64[1] flat = {-1}> {
        s = Loop<body = b (int64 i, bool c) => (bool d, float[] q) { d = Identity(c) q = Squeeze(x) }>(two, yes)
        y = Reshape(s, flat) }"""
    (size,) = analysed(from_text(text, tmp_path)).evaluate(n=5).tensors["y"].shape
    assert size in (30, None)


def test_a_size_that_came_through_cases_is_not_put_down_to_an_attribute():
    first, *_ = dimension_chain(run("s = Squeeze x", FLAT, "y = Reshape s flat", x="n,4"), "y", 0)
    assert first.root in ("input", "unknown")


def test_too_many_cases_are_unknown():
    assert spell(run("s = Squeeze x", FLAT, "y = Reshape s flat", x="a,b,c,d,e").values["y"]) == "?"


def test_the_gradient_of_a_product_at_a_free_batch():
    analysis = run(
        node("shapes = ShapeCalc x w g", functor=Functor("ShapeCalc_g_matmul_ext_bprop_shapecalc", None)),
        "rows = TupleGetItem shapes 1",
        "y = Reshape x rows",
        x="n,s,8",
        w="8,5",
        g="n,s,5",
    )
    assert spell(analysis.values["y"]) == "n*s,8"


def test_the_gradient_of_a_product_takes_no_operand_that_is_empty_or_all_ones():
    functor = Functor("ShapeCalc_g_matmul_ext_bprop_shapecalc", None)
    assert needs("mindir", "ShapeCalc", "n,1,1", "1,5", "n,1,5", functor=functor) == ["n >= 1", "n != 1"]
    assert result("mindir", "ShapeCalc", "1,1,1", "1,5", "1,1,5", functor=functor).startswith("error")


def random_lines(rng):
    steps = [
        ["{y} = Squeeze {a}"],
        ["{y} = ExpandDims {a} 1"],
        ["{y} = Add {a} {b}"],
        ["{y} = MatMulExt {a} {b}"],
        ["{y} = Reshape {a} flat"],
        ["{y}s = Shape {b}", "{y} = Reshape {a} {y}s"],
        ["{y}t = MakeTuple {a} {b}", "{y} = Concat {y}t -1"],
        ["{y}s = Shape {a}", "{y}i = TupleGetItem {y}s -2", "{y}t = MakeTuple {y}i -1", "{y} = Reshape {b} {y}t"],
    ]
    names, lines = ["x", "u"], [FLAT, "u = Squeeze x"]
    for name in ("p", "q", "y"):
        operands = {"y": name, "a": names[-1], "b": rng.choice(names)}
        lines += [line.format(**operands) for line in rng.choice(steps)]
        names.append(name)
    return lines


@pytest.mark.parametrize("seed", range(25))
def test_formulas_and_verdicts_agree_with_inference_at_numbers(seed):
    made = model("mindir", function("main(x) -> y", *random_lines(random.Random(seed))), x="a,b,c")
    general = analysed(made)
    for shape in itertools.product((1, 2, 3), (1, 2), (1, 2)):
        sizes, exact = dict(zip("abc", shape, strict=True)), analysed(made, [shape])
        assert exact.ok == (general.ok and all(evaluate(each, sizes) for each in general.constraints)), shape
        for name, info in general.tensors.items() if exact.ok else ():
            if info.shape is not None:
                assert tuple(evaluate(size, sizes) for size in info.shape) == exact.tensors[name].shape, (name, shape)
