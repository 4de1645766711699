import numpy as np
import pytest

from shapelens import formats
from shapelens.analysis import analyse
from shapelens.errors import RequestError
from shapelens.ir.values import U_MONAD
from shapelens.request import Request
from shapelens.transform.fold import fold
from tests import graphs
from tests.formats.onnx.files import parsed, save
from tests.models import model_path
from tests.transform.running import assert_same, attempt, exported, from_text, operators, run, sample

BRANCH = """g (float[n, 4] x, bool doubled) => (float[] y) {
    y = If<then_branch = a () => (float[] r) { r = Concat<axis = 0>(x, x) },
           else_branch = b () => (float[] q) { q = Neg(x) }>(doubled) }"""


def test_a_pinned_transformer_has_no_shape_arithmetic_left(tmp_path):
    model = formats.read(model_path("onnx/net_bert_script"))
    result = attempt(model, tmp_path, dims={"batch": 2, "seq": 5}, fold=True)
    folded = formats.read(result.files[0])
    assert "Shape" in operators(model)
    assert "Shape" not in operators(folded)
    assert (result.folded, result.dynamic) == (len(operators(model)) - len(operators(folded)), [])
    ids = np.arange(10).reshape(2, 5)
    assert_same(run(folded, ids, ids % 2), run(model, ids, ids % 2))


@pytest.mark.parametrize(("doubled", "left"), [(True, "Concat"), (False, "Neg")])
def test_a_given_value_picks_its_branch_and_is_no_longer_an_input(doubled, left, tmp_path):
    model = from_text(BRANCH, tmp_path)
    folded = exported(model, tmp_path, values={"doubled": doubled}, fold=True)
    assert (operators(folded), folded.main.inputs, folded.main.outputs) == ([left, "Identity"], ("x",), ("y",))
    assert_same(run(folded, sample(3, 4)), run(model, sample(3, 4), np.array(doubled)))


def test_an_open_branch_stays(tmp_path):
    assert "If" in operators(exported(from_text(BRANCH, tmp_path), tmp_path, {"x": "3,4"}, fold=True))


@pytest.mark.parametrize("name", ["flow_if_shape", "flow_if_shape_ms20"])
@pytest.mark.parametrize("shape", ["4,6", "6,4", "5,5"])
def test_a_mindir_branch_on_a_size_leaves_one_function(name, shape, tmp_path):
    model = formats.read(model_path(f"mindir/{name}"))
    folded = exported(model, tmp_path, shape, fold=True)
    assert len(folded.functions) == 1
    assert not {"Switch", "Partial", "Call", "Shape"} & set(operators(folded))
    assert list(analyse(folded).outputs.values()) == list(analyse(model, Request.of(shape)).outputs.values())


def test_side_effects_are_kept(tmp_path):
    model = formats.read(model_path("mindir/flow_side_effects"))
    folded = exported(model, tmp_path, fold=True)
    effects = [name for name in operators(model) if name.startswith("Assign")]
    assert effects
    assert sorted(name for name in operators(folded) if name.startswith("Assign")) == sorted(effects)


@pytest.mark.parametrize("written", ["sizes", "view"])
def test_a_tensor_that_is_written_in_place_is_still_made_for_each_run(written):
    lines = "sizes = TensorShape x", "view = ExpandDims sizes 0", f"done = InplaceFillScalar {written} 1 state"
    lines += "after = UpdateState state done", "y = Load sizes after"
    made = graphs.model("mindir", graphs.function("main(x) -> y", graphs.constant("state", U_MONAD), *lines), x="3,5")
    assert "TensorShape" in operators(fold(made, analyse(made).values))


def test_each_dynamic_tensor_is_listed_with_its_reason(tmp_path):
    text = "g (float[n, 4] x, float[3] z) => (float[] y, int64[] found) { y = Abs(x) [where] found = NonZero(z) }"
    dynamic = attempt(from_text(text, tmp_path), tmp_path, fold=True).dynamic
    assert [(each["tensor"], each["why"]) for each in dynamic] == [
        ("x", "n is not pinned"),
        ("y", "n is not pinned"),
        ("found", 'nonzero_1 depends on the data at NonZero "where"'),
    ]


def test_an_optional_keeps_its_type(tmp_path):
    text = """g (float[2] x) => (float[] y) <float[2] c = {1, 2}> {
        maybe = Optional(c) again = Identity(maybe) held = OptionalGetElement(again) y = Add(x, held) }"""
    model = from_text(text, tmp_path)
    for folds in (False, True):
        assert_same(run(exported(model, tmp_path, fold=folds), sample(2)), run(model, sample(2)))


def test_a_lite_model_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(RequestError, match="edit its source model"):
        attempt(formats.read(model_path("lite/net_lenet")), tmp_path, fold=True)


def test_a_local_function_is_folded_for_each_shape_that_it_is_called_with(tmp_path):
    text = """g (float[n, 3] x, float[m, 2] z) => (float[] y, float[] w) { y = local.Flat(x) w = local.Flat(z) }
        <domain: "local", opset_import: ["": 18]> Flat(a) => (b) {
            size = Size(a) zero = Constant<value_ints = [0]>() s = Unsqueeze(size, zero) b = Reshape(a, s) }"""
    source = formats.read(save(tmp_path / "source.onnx", parsed(text, domains=["local"])))
    folded, arrays = exported(source, tmp_path, dims={"n": 2, "m": 5}, fold=True), (sample(2, 3), sample(5, 2))
    assert set(operators(folded)) == {"Reshape", "Identity"}
    assert_same(run(folded, *arrays), run(source, *arrays))


def test_a_size_from_data_that_is_set_holds_for_one_call_only(tmp_path):
    text = """g (float[9] x, float[9] z) => (float[] y) {
        a = local.Hits(x) b = local.Hits(z) y = Concat<axis = 1>(a, b) }
        <domain: "local", opset_import: ["": 18]> Hits(p) => (r) {
        q = NonZero(p) s = Shape(q) r = ConstantOfShape(s) }"""
    source = formats.read(save(tmp_path / "source.onnx", parsed(text, domains=["local"])))
    arrays = sample(9), 0 * sample(9)
    assert_same(run(exported(source, tmp_path, dims={"nonzero_3": 9}, fold=True), *arrays), run(source, *arrays))


@pytest.mark.parametrize(("length", "keeps_branch"), [(1, True), (2, False)])
def test_a_pinned_model_loses_a_side_that_would_keep_it_from_loading(length, keeps_branch, tmp_path):
    text = """g (float[2, n] x) => (float[] y) <int64[1] one = {1}> { n = Shape<start = 1>(x) single = Equal(n, one)
        y = If<then_branch = a () => (float[] s) { s = Squeeze(x, one) },
               else_branch = b () => (float[] i) { i = Identity(x) }>(single) }"""
    model, x = from_text(text, tmp_path), sample(2, length)
    pinned = exported(model, tmp_path, f"2,{length}")
    assert_same(run(pinned, x), run(model, x))
    assert ("If" in operators(pinned)) == keeps_branch
