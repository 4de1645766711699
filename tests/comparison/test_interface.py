import numpy as np
import pytest

import shapelens
from tests.comparison.pairs import compared, compared_files, files
from tests.formats.lite import files as lite

PLAIN = "g (float[n, 4] x) => (float[] y) { y = Abs (x) }"
HALVED = (
    "g (float[n] x) => (float[] y) <int64[2] s = {-1, 2}, int64[1] t = {-1}> { a = Reshape (x, s)  y = Reshape (a, t) }"
)
TWO = "g (float[n] a, float[m] b) => (float[] y) { y = Concat <axis = 0> (a, b) }"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        pytest.param(PLAIN, PLAIN.replace("[n,", "[rows,"), [], id="a dimension's name"),
        pytest.param(PLAIN, PLAIN.replace("x", "z"), [("input", 'is now called "z"', True)], id="input renamed"),
        pytest.param(PLAIN, PLAIN.replace("y", "z"), [("output", 'is now called "z"', True)], id="output renamed"),
        pytest.param(
            PLAIN, PLAIN.replace("x)", "x, int64 k)", 1), [("input", "was added: int64[]", True)], id="input added"
        ),
        pytest.param(PLAIN.replace("y)", "y, float[] x)"), PLAIN, [("output", "was removed", True)], id="output lost"),
        pytest.param(
            PLAIN, PLAIN.replace("[n,", "[1,"), [("input", "float32[n, 4] → float32[1, 4]", True)], id="fixed"
        ),
        pytest.param(
            PLAIN.replace("[n,", "[1,"), PLAIN, [("input", "float32[1, 4] → float32[n, 4]", False)], id="freed"
        ),
        pytest.param(
            PLAIN,
            PLAIN.replace("float[] y", "int32[] y").replace("Abs", "Cast <to = 6>"),
            [("output", "float32[n, 4] → int32[n, 4]", True)],
            id="dtype",
        ),
        pytest.param(
            PLAIN, PLAIN.replace("Abs", "Transpose"), [("output", "float32[n, 4] → float32[4, n]", True)], id="shape"
        ),
        pytest.param(PLAIN.replace("Abs", "NonZero").replace("float[] y", "int64[] y"), None, [], id="sizes from data"),
        pytest.param(TWO, TWO.replace("[m]", "[n]"), [], id="a shared name that nothing enforces"),
    ],
)
def test_interface(tmp_path, before, after, expected):
    found = compared(tmp_path, before, after or before)
    assert [(change.subject, change.text, change.breaking) for change in found.interface] == expected
    assert found.breaking == any(breaking for *_, breaking in expected)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(HALVED, HALVED.replace("-1, 2", "-1, 6"), id="a larger multiple"),
        pytest.param(
            "g (float[n] x) => (float[] y) { y = Abs (x) }",
            "g (float[k] x) => (float[] y) <int64[1] i = {4999}> { a = Gather (x, i)  y = Add (x, a) }",
            id="a least size",
        ),
        pytest.param(
            TWO,
            TWO.replace("[m]", "[n]").replace(
                "y = Concat <axis = 0> (a, b)", "c = Add (a, b)  y = Concat <axis = 0> (a, c)"
            ),
            id="a tie that is enforced",
        ),
    ],
)
def test_a_narrower_contract_comes_with_a_size_that_shows_it(tmp_path, before, after):
    old, new = files(tmp_path, before, after)
    (change,) = compared_files(old, new).interface
    assert (change.subject, change.breaking) == ("sizes", True)
    assert shapelens.load(old).infer(change.size).ok
    assert not shapelens.load(new).infer(change.size).ok


def test_a_wider_contract_breaks_nothing(tmp_path):
    (change,) = compared(tmp_path, HALVED.replace("-1, 2", "-1, 6"), HALVED).interface
    assert (change.text.startswith("more are legal"), change.breaking) == (True, False)


def test_an_output_that_differs_only_at_large_sizes(tmp_path):
    before = "g (float[n] x) => (float[] y) <int64[1] s = {0}, int64[1] e = {4096}> { y = Slice (x, s, e) }"
    (change,) = compared(tmp_path, before, before.replace("4096", "2048")).interface
    assert change.breaking
    assert change.size["x"][0] > 2048


@pytest.mark.parametrize(
    ("request_parts", "breaking"),
    [
        ({"shapes": "12"}, False),
        ({"dims": {"n": 8}}, True),
        ({"assume": "n % 6 == 0"}, False),
        ({"assume": "n <= 99"}, True),
    ],
)
def test_a_request_limits_the_sizes_that_count(tmp_path, request_parts, breaking):
    after = HALVED.replace("-1, 2", "-1, 6").replace("[n]", "[other]")
    assert compared(tmp_path, HALVED, after, **request_parts).breaking == breaking


def lite_file(path, *inputs):
    tensors = [*inputs, lite.tensor(name="y")]
    nodes = [lite.node("AddN", list(range(len(inputs))), [len(inputs)])]
    return lite.save(path, lite.graph(tensors, nodes, range(len(inputs))))


def test_names_matter_only_in_onnx_and_positions_only_elsewhere(tmp_path):
    a, b, c = (lite.tensor(2, name=name) for name in "abc")
    before = lite_file(tmp_path / "1.ms", a, b)
    assert not compared_files(before, lite_file(tmp_path / "2.ms", a, c)).differs
    assert compared_files(before, lite_file(tmp_path / "3.ms", b, a)).breaking
    assert not compared(tmp_path, TWO, TWO.replace("float[n] a, float[m] b", "float[m] b, float[n] a")).breaking


@pytest.mark.parametrize("request_parts", [{}, {"shapes": "1,3,8,6"}])
def test_across_formats_only_interface_contract_and_cost_are_compared(tmp_path, request_parts):
    text = "g (float[n, 3, h, w] x) => (float[] y) { y = Abs (x) }"
    tensors = [
        lite.tensor(-1, -1, -1, 3, name="x", format=1),
        lite.tensor(),
        lite.constant([0, 3, 1, 2], "int32"),
        lite.tensor(),
    ]
    converted = lite.graph(tensors, [lite.node("Abs", [0], [1]), lite.node("Transpose", [1, 2], [3])])
    found = compared_files(files(tmp_path, text, text)[0], lite.save(tmp_path / "m.ms", converted), **request_parts)
    assert not found.compares_nodes
    assert "formats differ" in found.notes[0]
    assert [(change.subject, change.name) for change in found.interface] == [("input", "x")]
    flops = next(cost for cost in found.costs if cost.name == "flops")
    assert flops.before == flops.after
    assert flops.numbers[0] == np.prod(found.interface[0].size["x"])


def test_costs_are_numbers_though_the_new_model_has_sizes_of_its_own(tmp_path):
    before = "g (float[n, 4] x) => (float[] y) { y = Relu(x) }"
    after = "g (float[n, 4] x, float[past, 4] kept) => (float[] y) { all = Concat<axis = 0>(kept, x) y = Relu(all) }"
    found = compared(tmp_path, before, after)
    n, past = found.cost_size["n"], found.cost_size["past"]
    assert {cost.name: cost.numbers for cost in found.costs}["flops"] == (4 * n, 4 * (n + past))
