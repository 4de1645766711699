"""Numbers that a trace worked out from the old size. In a body, `[[...]]` is a Python expression of that size, `n`."""

import math
import re

import pytest

from shapelens import formats
from shapelens.analysis import analyse
from shapelens.request import Request
from tests.graphs import function, model, node
from tests.transform.running import assert_same, attempt, exported, from_text, run, sample

SUM = "s = ReduceSum<keepdims = 0>(x, first)"
REWRITTEN = {
    "a divisor": f"<float c = {{[[n]]}}> {{ {SUM} y = Div(s, c) }}",
    "a reciprocal in front": f"<float[1] c = {{[[1 / n]]}}> {{ {SUM} y = Mul(c, s) }}",
    "a negative one": f"<float c = {{[[-1 / n]]}}> {{ {SUM} y = Mul(s, c) }}",
    "a product of sizes": "<float c = {[[n * 21]]}> { s = ReduceSum(x) y = Div(s, c) }",
    "one axis of several": "<float c = {[[n]]}> { s = ReduceSum(x) y = Div(s, c) }",
    "two sums, then one divisor": f"<float c = {{[[n * 3]]}}> {{ {SUM} t = ReduceSum(s, first) y = Div(t, c) }}",
    "past a reshape, a cast and another factor": f"""<double c = {{[[n]]}}, float k = {{1.5}}, int64[1] all = {{-1}}> {{
        {SUM} f = Reshape(s, all) m = Mul(f, k) d = Cast<to = 11>(m) q = Div(d, c) y = Cast<to = 1>(q) }}""",
    "a cast constant": f"<int64 i = {{[[n]]}}> {{ {SUM} c = Cast<to = 1>(i) y = Div(s, c) }}",
    "whole numbers": """<int64 c = {[[n]]}> { e = Exp(x) i = Cast<to = 7>(e) s = ReduceSum(i, first) q = Div(s, c)
        y = Cast<to = 1>(q) }""",
    "a variance": f"""<float c = {{[[n]]}}, float less = {{[[n - 1]]}}> {{ {SUM} m = Div(s, c) d = Sub(x, m)
        q = Mul(d, d) t = ReduceSum(q, first) y = Div(t, less) }}""",
    "a corrected mean of squares": """<float c = {[[n]]}, float less = {[[n - 1]]}> { q = Mul(x, x)
        m = ReduceMean(q, first) t = Mul(m, c) y = Div(t, less) }""",
    "the same correction folded": "<float c = {[[n / (n - 1)]]}> { m = ReduceMean(x, first) y = Mul(m, c) }",
    "a difference of sums": f"""<float c = {{[[n]]}}> {{ {SUM} e = Exp(x) t = ReduceSum<keepdims = 0>(e, first)
        d = Sub(s, t) y = Div(d, c) }}""",
    "a covariance of reshaped rows": """<int64[2] rows = {[[n * 3]], 7}, float c = {[[n * 3 - 1]]}> {
        r = Reshape(x, rows) g = Gemm<transA = 1>(r, r) y = Div(g, c) }""",
    "an Einsum": '<float c = {[[n]]}> { g = Einsum<equation = "bij,bik->jk">(x, x) y = Div(g, c) }',
}
REFUSED = {
    "a root": f"<float c = {{[[math.sqrt(n)]]}}> {{ {SUM} y = Div(s, c) }}",
    "a root that the model takes": f"""<float c = {{[[n]]}}, float half = {{0.5}}> {{
        {SUM} r = Pow(c, half) y = Div(s, r) }}""",
    "a divisor with another use": f"<float c = {{[[n]]}}> {{ {SUM} m = Div(s, c) d = Div(x, c) y = Add(m, d) }}",
    "twice the size": f"<float c = {{[[2 * n]]}}> {{ {SUM} y = Div(s, c) }}",
    "before the sum": "<float c = {[[n]]}> { d = Div(x, c) t = Neg(d) y = ReduceSum(t, first) }",
    "before a product": """<float c = {[[1 / n]]}> { d = Mul(x, c) y = Einsum<equation = "bij,bik->jk">(d, x) }""",
    "one for each item": "<float[5, 1, 1] c = {0.2, 0.2, 0.2, 0.2, 0.2}> { d = Mul(x, c) y = ReduceSum(d, first) }",
    "after another function": f"<float c = {{[[n]]}}> {{ {SUM} r = Relu(s) e = Exp(r) y = Div(e, c) }}",
    "after a layer": f"""<float c = {{[[n]]}}, float[7] w = {{1, 2, 3, 4, 5, 6, 7}}> {{
        {SUM} p = MatMul(s, w) y = Div(p, c) }}""",
    "a norm": "<float c = {[[n]]}> { s = ReduceL2(x, first) y = Div(s, c) }",
    "a running total": "<float c = {[[n]]}, int64 axis = {0}> { s = CumSum(x, axis) y = Div(s, c) }",
    "a sum that a softmax weights": """<float c = {[[1 / n]]}> { p = Softmax<axis = 0>(x) w = Mul(p, x)
        s = ReduceSum(w, first) y = Mul(s, c) }""",
    "a softmax scaled to a mean of 1": "<float c = {[[n]]}> { p = Softmax<axis = 0>(x) y = Mul(p, c) }",
    "a logarithm": "<float c = {[[math.log(n)]]}> { s = ReduceLogSumExp(x, first) y = Sub(s, c) }",
    "what is left of a count": f"<float c = {{[[n]]}}> {{ {SUM} y = Sub(c, s) }}",
    "a harmonic mean": f"<float c = {{[[n]]}}> {{ {SUM} y = Div(c, s) }}",
    "a mean made a sum, or a percentage": "<float c = {[[n]]}> { m = ReduceMean(x, first) y = Mul(m, c) }",
    "a place as a fraction": "<int64 c = {[[n]]}> { at = ArgMax(x) r = Mod(at, c) y = Cast<to = 1>(r) }",
    "all the elements": "<float c = {[[n * 21]]}, int64[1] last = {2}> { s = ReduceSum(x, last) y = Div(s, c) }",
    "a sum from a branch": f"""<float c = {{[[n]]}}, float zero = {{0}}> {{ top = ReduceMax<keepdims = 0>(x)
        up = Greater(top, zero) z = If<then_branch = a () => (float[] s) {{ {SUM} }},
        else_branch = b () => (float[] m) {{ m = ReduceMax<keepdims = 0>(x, first) }}>(up) y = Div(z, c) }}""",
}
UNRELATED = {
    "a plain sum": f"{{ {SUM} y = Relu(s) }}",
    "another factor": f"<float c = {{0.3}}> {{ {SUM} y = Mul(s, c) }}",
    "a sum along another axis": "<float c = {OLD}, int64[1] last = {2}> { s = ReduceSum(x, last) y = Div(s, c) }",
    "a mean": "<float c = {OLD}> { m = ReduceMean(x, first) t = Mul(m, m) half = Div(t, c) y = Add(half, c) }",
    "an epsilon": f"<float c = {{0.000001}}> {{ {SUM} y = Add(s, c) }}",
    "a sign": f"<float zero = {{0}}> {{ {SUM} up = Greater(s, zero) y = Cast<to = 1>(up) }}",
    "a maximum": "<float c = {OLD}> { m = ReduceMax(x, first) y = Div(m, c) }",
    "attention's scale": """<float c = {OLD}> { k = Transpose<perm = [0, 2, 1]>(x) s = MatMul(x, k) d = Div(s, c)
        p = Softmax(d) y = MatMul(p, x) }""",
    "a divisor that is read from the input": f"""<float half = {{0.5}}> {{ {SUM} i = Shape<end = 1>(x)
        c = Cast<to = 1>(i) m = Div(s, c) y = Mul(m, half) }}""",
}


def traced(body, n, folder):
    body = re.sub(r"\[\[(.*?)]]", lambda found: str(eval(found[1], {"n": n, "math": math})), body)
    body = re.sub(r"(^|> ){", r"\1{ first = Constant<value_ints = [0]>() ", body, count=1)
    return from_text(f"g (float[{n}, 3, 7] x) => (float[] y) {body}", folder)


@pytest.mark.parametrize("name", REWRITTEN)
def test_a_count_follows_the_new_size(name, tmp_path):
    freed, x = exported(traced(REWRITTEN[name], 5, tmp_path), tmp_path, "batch,3,7"), sample(9, 3, 7)
    assert_same(run(freed, x), run(traced(REWRITTEN[name], 9, tmp_path), x))


@pytest.mark.parametrize("name", REFUSED)
def test_a_number_that_may_be_a_count_is_named(name, tmp_path):
    refusal = attempt(traced(REFUSED[name], 5, tmp_path), tmp_path, "batch,3,7").refusal
    assert "may have been worked out from the old size" in refusal
    assert "with the constant" in refusal


@pytest.mark.parametrize("old", [1, 2, 3, 7])
def test_a_divisor_that_could_be_something_else_is_refused(old, tmp_path):
    refusal = attempt(traced(REWRITTEN["a divisor"], old, tmp_path), tmp_path, "batch,3,7").refusal
    assert f'with the constant "c": {old} may have been worked out' in refusal


def test_a_sum_along_a_size_of_one_needs_a_divisor_that_follows_it(tmp_path):
    def at_one(name):
        return attempt(traced(UNRELATED[name], 1, tmp_path), tmp_path, "batch,3,7")

    assert "exporters drop a division by a size of 1" in at_one("a plain sum").refusal
    assert at_one("a sign").ok
    assert at_one("a divisor that is read from the input").ok


def test_a_window_that_covered_the_axis_is_refused(tmp_path):
    source = traced("{ y = AveragePool<kernel_shape = [7]>(x) }", 2, tmp_path)
    assert "its window is as large as that axis was" in attempt(source, tmp_path, "2,3,length").refusal
    assert attempt(source, tmp_path, "batch,3,7").ok


def test_another_number_for_the_size_names_the_count(tmp_path):
    result = attempt(traced(REWRITTEN["a divisor"], 5, tmp_path), tmp_path, "9,3,7")
    assert ["= 5 baked in, and silently scales a sum wrongly" in note for note in result.notes] == [True]


def test_a_factor_in_an_attribute_is_refused(tmp_path):
    source = traced("{ r = Flatten(x) y = Gemm<transA = 1, alpha = 0.2>(r, r) }", 5, tmp_path)
    assert "0.2 may have been worked out" in attempt(source, tmp_path, "batch,3,7").refusal


@pytest.mark.parametrize("old", [2, 5])
@pytest.mark.parametrize("name", UNRELATED)
def test_other_numbers_are_left(name, old, tmp_path):
    body, x = UNRELATED[name].replace("OLD", str(old)), sample(9, 3, 7)
    freed = exported(traced(body, old, tmp_path), tmp_path, "batch,3,7")
    assert_same(run(freed, x), run(traced(body, 9, tmp_path), x))


def test_an_area_in_half_precision_follows_height_and_width(tmp_path):
    def source(h, w):
        text = f"""g (float[2, {h}, {w}] x) => (float[] y) <int64[2] axes = {{1, 2}}, float wide = {{{1 / (h * w)}}}> {{
            a = Abs(x) n = Cast<to = 10>(a) c = Cast<to = 10>(wide) s = ReduceSum(n, axes) m = Mul(s, c)
            y = Cast<to = 1>(m) }}"""
        return from_text(text, tmp_path)

    result, x = attempt(source(6, 6), tmp_path, "2,h,w"), sample(2, 4, 8)
    assert result.rewrites[0].endswith('"c" was 0.027771 and is now 1/(h*w)')
    assert_same(run(formats.read(result.files[0]), x), run(source(4, 8), x))


def test_a_mindspore_divisor_becomes_the_size(tmp_path):
    nodes = node("axes = Constant", value=(0,)), node("n = Constant", value=5), "s = SumExt x axes", "y = Divs s n"
    made = model("mindir", function("main(x) -> y", *nodes), x="5,3")
    freed = exported(formats.read(formats.write(made, tmp_path / "source.mindir")[0]), tmp_path, "batch,3")
    (division,) = (each for each in freed.nodes() if each.op.name == "Divs")
    assert analyse(freed, Request.of("9,3")).values[division.inputs[1]].value == 9
