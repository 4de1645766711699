"""Operators without a rule, rules that users add, and what a file stores."""

import pytest

import shapelens
from shapelens.ir.graph import Declared
from shapelens.ir.values import UNKNOWN, Tensor
from shapelens.rules.sources import Attr
from shapelens.types import FLOAT16, FLOAT32
from tests.graphs import analysed, function, model, node, table_of


def with_mystery(format="mindir"):
    main = function("main(x) -> z", "y = Mystery x", "z = Neg y", "other = Neg x", format=format)
    return model(format, main, x="n,3")


def test_an_operator_without_a_rule_is_named_and_stops_only_what_depends_on_it():
    analysis = analysed(with_mystery())
    assert (analysis.ok, analysis.operators_without_rule) == (True, ["Mystery"])
    assert analysis.tensors["z"].shape is None
    assert analysis.evaluate(n=2).tensors["other"].shape == (2, 3)


def test_legal_sizes_say_so_when_they_may_lack_a_condition():
    whole = model("mindir", function("main(x) -> y", "y = Neg x", format="mindir"), x="n,3")
    assert analysed(whole).legal_sizes == []
    assert analysed(with_mystery()).legal_sizes == ["some shapes are unknown, so the model may refuse more sizes"]


def test_a_stored_shape_is_used_only_without_a_rule_and_at_the_declared_sizes():
    made = with_mystery()
    made.declared["y"] = made.declared["other"] = Declared(dtype=FLOAT32, shape=(7, 7))
    tensors = analysed(made).tensors
    assert (tensors["y"].shape, tensors["y"].source) == ((7, 7), "stored")
    assert (tensors["other"].shape[1], tensors["other"].source) == (3, "inferred")
    assert "y" not in analysed(made, dims={"n": 2}).tensors
    assert "y" not in analysed(made, "n,4").tensors


@pytest.mark.parametrize(("format", "ok"), [("onnx", False), ("mindir", True)])
def test_a_stored_dtype_that_contradicts_ours_is_an_error_where_the_runtime_checks(format, ok):
    made = with_mystery(format)
    made.declared["other"] = Declared(dtype=FLOAT16)
    assert analysed(made).ok is ok


@pytest.fixture
def own_table(monkeypatch):
    table = table_of("mindir")
    table.load()
    monkeypatch.setattr(table, "_rows", dict(table._rows))


@pytest.mark.usefixtures("own_table")
def test_users_register_a_rule():
    @shapelens.rule("mindir", "Stretch", times=Attr("times"))
    def stretch(ctx, x: Tensor, times: int):
        return x.with_size(0, x.shape[0] * times)

    made = model("mindir", function("main(x) -> y", node("y = Stretch x", times=3)), x="n,3")
    assert str(analysed(made).tensors["y"].shape[0]) == "3*n"


@pytest.mark.usefixtures("own_table")
def test_a_rule_that_crashes_is_reported_and_not_swallowed():
    @shapelens.rule("mindir", "Mystery")
    def broken(ctx, x: Tensor):
        return x.shape[9]

    (problem,) = analysed(with_mystery()).problems
    assert (problem.severity, problem.node.key) == ("warning", "y")
    assert "IndexError" in problem.message


@pytest.mark.parametrize(
    "line", ["t{next} = MakeTuple t{at} t{at}", "t{next} = MakeTuple t{at}", "t{next} = Partial main t{at}"]
)
def test_values_that_nest_without_end_become_unknown(line):
    lines = [line.format(at=at, next=at + 1) for at in range(1200)]
    analysis = analysed(model("mindir", function("main(t0) -> t1200", *lines), t0="n"))
    assert UNKNOWN in analysis.values.values()
    assert len(analysis.tensors) < 50_000
