import math

import numpy as np
import pytest
from onnx import numpy_helper

import shapelens
from tests.comparison.pairs import compared, lines
from tests.formats.onnx.files import external, floats
from tests.models import model_path


def graph(body, inputs="float[n, 4] x", outputs="float[] y"):
    return f"g ({inputs}) => ({outputs}) {{ {body} }}"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param("y = Relu (x)", "a = Identity (x)  y = Relu (a)", [], id="plumbing is no change"),
        pytest.param("y = LeakyRelu (x)", "y = LeakyRelu <alpha = 0.01> (x)", [], id="a default that is spelled out"),
        pytest.param(
            "y = LeakyRelu <alpha = 0.01> (x)",
            "y = LeakyRelu <alpha = 0.1> (x)",
            ["LeakyRelu: alpha 0.01 → 0.1"],
            id="attribute",
        ),
        pytest.param(
            "k = Constant <value_float = 2.0> ()  a = Add (k, x)  y = Mul (a, x)",
            "k = Constant <value_float = 2.0> ()  a = Add (x, k)  y = Mul (x, a)",
            [],
            id="terms and factors change places",
        ),
        pytest.param(
            "a = Abs (x)  y = Sub (a, x)",
            "a = Abs (x)  y = Sub (x, a)",
            ["Sub: input 0 is connected elsewhere, input 1 is connected elsewhere"],
            id="the sides of a difference change places",
        ),
        pytest.param(
            "s = Shape (x)  a = Expand (x, s)  t = Shape (a)  y = Expand (a, t)",
            "s = Constant <value_ints = [1, 4]> ()  a = Expand (x, s)  y = Expand (a, s)",
            ["- 2 Shape", "2 Expand: input 1 computed by Shape → [1,4]"],
            id="the same fold twice is one line",
        ),
        pytest.param("y = Relu (x)", "y = Tanh (x)", ["Tanh: replaces Relu"], id="operator"),
        pytest.param(
            "k = Constant <value_float = 2.0> ()  y = Mul (x, k)",
            "k = Constant <value = float {0.3}> ()  y = Mul (x, k)",
            ["Mul: input 1 2 → 0.3"],
            id="constant",
        ),
        pytest.param(
            "a = Abs (x)  b = Neg (a)  y = Add (b, x)",
            "a = Abs (x)  b = Neg (a)  y = Add (b, a)",
            ["Add: input 1 is connected elsewhere"],
            id="a skip connection moves",
        ),
        pytest.param(
            "a, b = Split <num_outputs = 2, axis = 1> (x)  y = Abs (a)",
            "a, b = Split <num_outputs = 2, axis = 1> (x)  y = Abs (b)",
            ["Abs: input 0 is connected elsewhere"],
            id="another output is read",
        ),
        pytest.param(
            "a = Abs (x)  y = Sum (x, a)",
            "a = Abs (x)  b = Neg (x)  y = Sum (b, x, a)",
            ["+ Neg"],
            id="another operand",
        ),
        pytest.param(
            "a = Abs (x)  b = Neg (a)  c = Sin (b)  y = Cos (c)",
            "a = Abs (x)  b = Sin (a)  c = Neg (b)  y = Cos (c)",
            ["+ Sin", "- Sin"],
            id="two nodes swap",
        ),
        pytest.param(
            "a = Relu (x)  b = Neg (a)  c = Relu (b)  y = Neg (c)",
            "a = Elu (x)  b = Neg (a)  c = Elu (b)  y = Neg (c)",
            ["2 Elu: replaces Relu"],
            id="repeated changes are one line",
        ),
    ],
)
def test_changes(tmp_path, before, after, expected):
    found = compared(tmp_path, graph(before), graph(after))
    assert lines(found) in (expected, [line.replace("Sin", "Neg") for line in expected])
    assert found.differs == bool(expected)


def test_an_opset_that_changes_a_default_changes_the_node(tmp_path):
    text = graph("y = Softmax (x)", "float[2, 3, 4] x")
    found = compared(tmp_path, text, text, opsets=(11, 13))
    assert lines(found) == ["Softmax: axis 1 → -1"]
    assert [(each.name, each.before, each.after) for each in found.metadata] == [("opset ai.onnx", "11", "13")]


def test_outputs_that_swap_their_contents_are_changes(tmp_path):
    outputs = "float[] y, float[] z"
    texts = (
        graph("a = Abs (x)  y = Identity (a)  z = Neg (a)", outputs=outputs),
        graph("a = Abs (x)  z = Identity (a)  y = Neg (a)", outputs=outputs),
    )
    assert compared(tmp_path, *texts).differs


def test_a_change_inside_a_body(tmp_path):
    text = graph(
        "y = If <then_branch = t () => (float[] a) { a = Abs (x) }, "
        "else_branch = e () => (float[] b) { b = Neg (x) }> (c)",
        "bool c, float[n, 4] x",
    )
    assert lines(compared(tmp_path, text, text.replace("Neg", "Sin"))) == ["Sin: replaces Neg"]
    swapped = text.replace("then_", "x_").replace("else_", "then_").replace("x_", "else_")
    assert compared(tmp_path, text, swapped).differs


LAYERS = graph("a = MatMul (x, first)  b = Relu (a)  c = MatMul (b, second)  y = Tanh (c)")


def test_a_cause_is_told_from_its_effects(tmp_path):
    weights = [[floats("first", 4, 4), floats("second", 4, width)] for width in (4, 6)]
    found = compared(tmp_path, LAYERS, LAYERS, weights)
    (cause,), (effect,) = found.changed, found.effects
    assert (cause.after, cause.effects) == ("c", 1)
    assert (effect.after, effect.cause, effect.type_after) == ("y", cause, "float32[n, 6]")
    costs = {cost.name: cost for cost in found.costs}
    assert (costs["parameters"].numbers, costs["macs"].before, costs["macs"].after) == ((32, 40), "32*n", "40*n")


def test_one_value_far_into_a_large_weight_is_found_with_its_size(tmp_path):
    old = np.ones((4, 100_000), np.float32)
    new = old.copy()
    new[-1, -1] = 3
    text = graph("y = MatMul (x, w)")
    found = compared(tmp_path, text, text, [[numpy_helper.from_array(each, "w")] for each in (old, new)])
    (detail,) = found.changed[0].details
    assert (detail.aspect, detail.name) == ("weight", "w")
    assert detail.distance == pytest.approx((2 / math.sqrt(old.size), 2, 1 / old.size))


@pytest.mark.parametrize(
    ("old", "new", "relative"),
    [
        ([math.nan, math.inf, 1, 0], [math.nan, math.inf, 2, 0], 1),
        ([1, 1, 1, 1], [math.nan, 1, 1, 1], math.inf),
        ([0] * 4, [1] * 4, math.inf),
    ],
)
def test_values_that_are_not_finite(tmp_path, old, new, relative):
    text = graph("y = Add (x, w)")
    weights = [[numpy_helper.from_array(np.array(each, np.float32), "w")] for each in (old, new)]
    assert compared(tmp_path, text, text, weights).changed[0].details[0].distance.relative == relative


def test_two_layers_that_swap_weights_are_two_changes(tmp_path):
    weights = [[floats("first", 4, 4, seed=seed), floats("second", 4, 4, seed=1 - seed)] for seed in (0, 1)]
    found = compared(tmp_path, LAYERS, LAYERS, weights)
    assert (found.added, found.removed, [change.after for change in found.changed]) == ([], [], ["a", "c"])


def test_missing_weights_are_not_called_equal_or_different(tmp_path):
    text = graph("y = Add (x, w)")
    found = compared(tmp_path, text, text, [[floats("w", 4)], [external("w", 4, location="absent")]])
    assert not found.changed
    assert "missing" in found.notes[0]


def test_another_release_is_noted_and_the_names_of_ports_are_no_change():
    found = shapelens.diff(*(shapelens.load(model_path(f"mindir/net_unet{end}")) for end in ("", "_ms20")))
    assert {each.op for each in found.changed} == {"BatchNorm", "Concat", "BiasAdd"}
    assert found.notes[0].startswith("Releases of MindSpore differ")


def test_sizes_that_the_old_model_rejects_are_noted():
    unet = shapelens.load(model_path("mindir/net_unet"))
    assert shapelens.diff(unet, unet, "1,3,250,250").notes[0].startswith("The old model rejects these sizes")
