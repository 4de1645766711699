import random

import pytest

import shapelens
from shapelens.analysis.general import pinned
from shapelens.errors import RequestError
from shapelens.symbolic import evaluate
from tests.graphs import analysed, function, model
from tests.models import model_path

NETWORKS = {
    "mindir/net_unet": None,
    "mindir/net_bert": None,
    "mindir/net_llama": {"tokens": "b,s", "past_*": "2,b,2,p,4", "mask": "b,1,s,p + s"},
    "mindir/net_densenet": None,
    "mindir/net_detector": None,
    "mindir/flow_if_shape": None,
    "mindir/flow_while_shape": None,
    "lite/net_detection": None,
    "onnx/net_gpt2_cache_script": None,
    "onnx/net_swin_script": None,
    "onnx/flow_if_on_sizes": None,
    "onnx/report_pool_ceil_mode": None,
}


@pytest.mark.parametrize("name", NETWORKS)
def test_evaluating_equals_inferring_again(name):
    loaded, rng = shapelens.load(model_path(name)), random.Random(name)
    analysis = loaded.symbolic(NETWORKS[name])
    compared = 0
    for _ in range(5):
        sizes = {symbol: rng.choice((1, 2, rng.randint(1, 80))) for symbol in analysis.symbols}
        for tried in filter(None, (sizes, analysis.evaluate(**sizes).nearest)):
            evaluation, again = analysis.evaluate(**tried), loaded.analyse(pinned(analysis, tried))
            assert evaluation.ok == again.ok == all(evaluate(each, tried) for each in analysis.constraints), tried
            if not again.ok:
                assert evaluation.problems[0].node is again.problems[0].node, tried
            for key in again.tensors.keys() & evaluation.tensors.keys() if again.ok else ():
                for size, inferred in zip(evaluation.tensors[key].shape, again.tensors[key].shape, strict=True):
                    assert size in (None, inferred) or inferred is None, (key, tried)
                    compared += size is not None
    assert compared > 20


@pytest.fixture(scope="module")
def unet():
    return shapelens.load(model_path("mindir/net_unet")).symbolic()


def test_an_illegal_size_gives_the_failing_node_and_the_nearest_legal_size(unet):
    evaluation = unet.evaluate(batch=2, h=250, w=62)
    (problem,) = evaluation.problems
    assert (evaluation.ok, problem.node.op.name) == (False, "Concat")
    assert problem.message == "input 1 has size 15 on axis 3, but input 0 has 14"
    assert [part.dims for part in problem.operands[0].items] == [(2, 16, 62, 14), (2, 16, 62, 15)]
    assert evaluation.nearest == {"batch": 2, "h": 248, "w": 64}


def test_results_that_cannot_be_evaluated_say_why():
    lines = ("a = Relu x", "b = Relu y", "c = NonZero x", "d = Mystery x", "e = Relu d")
    analysis = analysed(model("onnx", function("main(x, y) -> a, b, c, e", *lines, format="onnx"), x="n", y="m"))
    evaluation = analysis.evaluate(n=3)
    assert (evaluation.tensors["a"].shape, evaluation.tensors["c"].shape) == ((3,), (1, None))
    reasons = evaluation.unevaluated
    assert (reasons["b"], reasons["c"]) == ("m is not set", "nonzero_2 depends on the data")
    assert "no rule for Mystery" in reasons["e"]
    assert analysis.evaluate(n=3, nonzero_2=2).tensors["c"].shape == (1, 2)


@pytest.mark.parametrize(
    ("sizes", "reason"),
    [({"height": 8}, "the dimensions are batch, h, w"), ({"h": -8}, "no size is negative"), ({"h": 1.5}, "whole")],
)
def test_bad_sizes_are_refused(unet, sizes, reason):
    with pytest.raises(RequestError, match=reason):
        unet.evaluate(**sizes)
