"""Inference through functions, branches and loops, on graphs that show what recorded runs cannot."""

import itertools

import pytest

from shapelens import load
from shapelens.analysis.explain import dimension_chain
from shapelens.ir.values import NEVER
from shapelens.symbolic import bounds, congruence, evaluate
from tests.flow_graphs import COUNTED, GROW, branch, chain, double, from_data, is_long, keep, loop
from tests.graphs import analysed, constant, function, model, node, spell
from tests.models import model_path


def shapes(analysis, *names):
    return [spell(analysis.values[name]) for name in names]


def test_shapes_inside_a_function_body():
    analysis = analysed(model("mindir", function("main(a) -> b", "b = Call double a"), double, a="n,3"))
    assert shapes(analysis, "x", "y", "b") == ["n,3", "2*n,3", "2*n,3"]


def test_each_caller_gets_its_own_result_and_the_body_shows_their_join():
    main = function("main(a, b) -> q", "p = Call double a", "q = Call double b")
    analysis = analysed(model("mindir", main, double, a="2,3", b="5,3"))
    assert shapes(analysis, "p", "q") == ["4,3", "10,3"]
    assert analysis.tensors["y"].shape == (None, 3)


def test_a_condition_on_shapes_is_a_conditional_dimension_until_it_is_decided():
    made = model(
        "mindir",
        function("main(a) -> out", *is_long("a", 4, "c"), *branch("c", "double a", "keep a")),
        double,
        keep,
        a="n",
    )
    assert shapes(analysed(made), "out") == ["2*n if n >= 5 else n"]
    assert [shapes(analysed(made, [n]), "out") for n in (4, 5)] == [["4"], ["10"]]
    assert "y" not in analysed(made, [4]).values


def test_two_sizes_from_data_stay_unrelated():
    main = function("main(a, b) -> s", "p = NonZero a", "q = NonZero b", "s = Sub p q")
    analysis = analysed(model("mindir", main, a="9", b="9"))
    assert analysis.values["p"].shape[0] is not analysis.values["q"].shape[0]
    assert bounds(analysis.values["p"].shape[0]) == (0, 9)


def test_two_calls_with_equal_shapes_do_not_share_a_size_from_data():
    main = function("main(a, b) -> q", "p = Call find a", "q = Call find b")
    analysis = analysed(model("mindir", main, function("find(x) -> y", "y = NonZero x"), a="9", b="9"))
    assert analysis.values["p"].shape[0] is not analysis.values["q"].shape[0]


def test_a_size_from_data_can_be_named_and_set():
    made = model("mindir", function("main(a) -> p", "p = NonZero a"), a="9")
    name = str(analysed(made).values["p"].shape[0])
    assert str(analysed(made, dims={name: "hits"}).tensors["p"].shape[0]) == "hits"
    assert analysed(made, dims={name: 4}).tensors["p"].shape == (4, 1)
    assert analysed(made, dims={name: 10}).problems[0].message.startswith(f"{name} is at most 9")
    assert not analysed(made, assume=[f"{name} >= 10"]).ok
    assert not analysed(made, {"a": "n"}, dims={name: "n + 1"}).ok
    assert list(map(str, analysed(made, {"a": "n"}, dims={name: 4}).constraints)) == ["n >= 4"]


def test_a_setting_for_one_call_says_nothing_of_the_next():
    main = function("main(a, b) -> q", "p = Call find a", "q = Call find b")
    made = model("mindir", main, function("find(x) -> y", "y = NonZero x"), a="9", b="9")
    first, second = (analysed(made).values[name].shape[0] for name in "pq")
    assert analysed(made, dims={first.name: 4}).values["q"].shape[0] is second
    assert analysed(made, assume=[f"{first} >= 3", f"{first} % 2 == 0"]).values["q"].shape[0] is second
    both = analysed(made, dims={first.name: 4, second.name: 5})
    assert [both.values[name].shape[0] for name in "pq"] == [4, 5]
    assert not analysed(made, dims={second.name: 10}).ok


def test_the_trips_of_a_loop_on_data_can_be_set():
    made = model("mindir", *loop(from_data("v", "go"), GROW), a="6", b="4")
    (trips,) = analysed(made).values["out"].shape[0].symbols
    assert analysed(made, dims={trips.name: 7}).outputs["out"].shape == (34,)
    assert bounds(analysed(made, assume=[f"{trips} <= 7"]).outputs["out"].shape[0]) == (6, 34)


@pytest.mark.parametrize("sizes", list(itertools.product(range(3), repeat=2)))
@pytest.mark.parametrize(
    "lines",
    [
        pytest.param(("u = Unique a", "i = TupleGetItem u 0", "y = Gather b i 0"), id="never empty"),
        pytest.param(("i = NonZero a", "y = Argmax i 0"), id="sure to be empty"),
    ],
)
def test_a_verdict_on_a_size_from_data_is_the_same_for_formulas_and_numbers(lines, sizes):
    made, sizes = (
        model("mindir", function("main(a, b) -> y", *lines), a="int32[n]", b="m"),
        dict(zip("nm", sizes, strict=True)),
    )
    assert analysed(made).evaluate(**sizes).ok == analysed(made, dims=sizes).ok


def test_gradients_have_the_shapes_of_the_arguments():
    main = function(
        "main(a, b) -> db",
        "j = J f",
        "pair = Call j a b",
        "out = TupleGetItem pair 0",
        "back = TupleGetItem pair 1",
        "grads = Call back out",
        "da = TupleGetItem grads 1",
        "db = TupleGetItem grads 2",
    )
    analysis = analysed(model("mindir", main, function("f(p, q) -> r", "r = MatMul p q"), a="n,3", b="3,5"))
    assert shapes(analysis, "out", "da", "db") == ["n,5", "n,3", "3,5"]


def test_free_variables_belong_to_the_call_that_made_the_closure():
    maker = function("maker(outer) -> inner")
    inner = function("inner(x) -> y", "t = MakeTuple x outer", "y = Concat t 0")
    main = function("main(a, b) -> q", "f = Call maker a", "g = Call maker b", "p = Call f a", "q = Call g a")
    assert shapes(analysed(model("mindir", main, maker, inner, a="2", b="7")), "p", "q") == ["4", "9"]


def test_a_function_as_a_parameter():
    twice = function("twice(f, v) -> w", "u = Call f v", "w = Call f u")
    main = function("main(a) -> q", "p = Call twice double a", "q = Call twice keep a")
    assert shapes(analysed(model("mindir", main, twice, double, keep, a="n")), "p", "q") == ["4*n", "n"]


def test_a_function_in_nested_tuples():
    main = function(
        "main(a) -> out",
        "bound = Partial double a",
        "inner = MakeTuple keep bound",
        "outer = MakeTuple a inner",
        "second = TupleGetItem outer 1",
        "f = TupleGetItem second 1",
        "out = Call f",
    )
    assert shapes(analysed(model("mindir", main, double, keep, a="n")), "out") == ["2*n"]


def test_switch_layer_follows_an_inputs_value():
    main = function("main(a, i) -> out", "fs = MakeTuple keep double", "f = switch_layer i fs", "out = Call f a")
    made = model("mindir", main, keep, double, a="3", i="int32[]")
    assert [shapes(analysed(made, values={"i": i}), "out") for i in (0, 1, -1)] == [["3"], ["6"], ["6"]]
    assert not analysed(made, values={"i": 2}).ok
    assert [evaluate(analysed(made).values["out"].shape[0], {"i": i}) for i in (0, 1)] == [3, 6]


@pytest.mark.parametrize(("b", "shape"), [("0", "n"), ("3", "n + 9"), ("100000", "n + 10000000000"), ("m", "m**2 + n")])
def test_a_counted_loop_is_run_or_solved(b, shape):
    analysis = analysed(model("mindir", *loop(COUNTED, GROW), a="n", b=b))
    assert shapes(analysis, "out", "k") == [shape, shape]


def test_a_loop_on_data_keeps_its_lower_bound_and_remainder():
    (size,) = analysed(model("mindir", *loop(from_data("v", "go"), GROW), a="6", b="4")).values["out"].shape
    assert (bounds(size), congruence(size)) == ((6, None), (4, 2))


def test_a_size_that_doubles_is_generalised_past_any_number_of_visits():
    step = ("parts = MakeTuple s s", "next = Concat parts 0")
    analysis = analysed(model("mindir", *loop(from_data("v", "go"), step), a="6,5", b="1"))
    size, kept = analysis.values["out"].shape
    assert (bounds(size), congruence(size), kept) == ((6, None), (6, 0), 5)


def test_a_change_that_takes_many_trips_to_spread_reaches_its_fixed_point():
    names = [f"s{index}" for index in range(8)]
    made = model(
        "mindir",
        function("main(a) -> out", f"out = Call head {' a' * 8}"),
        function(
            f"head({', '.join('h' + n for n in names)}) -> r",
            *from_data("hs0", "go"),
            *branch("go", "body " + " ".join("h" + n for n in names), "keep hs7", "r"),
        ),
        function(
            f"body({', '.join(names)}) -> again",
            "more = Call double s0",
            f"again = Call head more {' '.join(names[:-1])}",
        ),
        keep,
        double,
        a="3",
    )
    assert shapes(analysed(made), "out") == ["?"]


def test_a_loop_that_changes_the_rank_gives_an_unknown_rank_and_not_a_scalar():
    analysis = analysed(model("mindir", *loop(from_data("v", "go"), ["next = ExpandDims s 0"]), a="3", b="1"))
    assert analysis.tensors["out"].shape is None


@pytest.mark.parametrize("trips", range(6))
def test_the_formula_for_a_doubling_loop_agrees_with_running_it(trips):
    made = model("mindir", *loop(COUNTED, ("parts = MakeTuple s s", "next = Concat parts 0")), a="3", b="m")
    assert analysed(made).evaluate(m=trips).tensors["out"].shape == (3 * 2**trips,)


def test_a_requirement_of_the_last_trip_is_in_the_contract():
    step = ("sizes = MakeTuple s s s", "next = TupleGetItem sizes j")
    made = model("mindir", *loop(COUNTED, step), a="3", b="m")
    assert [analysed(made).evaluate(m=m).ok for m in (0, 3, 4, 900)] == [True, True, False, False]
    assert [analysed(made, dims={"m": m}).ok for m in (0, 3, 4, 900)] == [True, True, False, False]


def test_mutual_recursion():
    even = function("even(e) -> r", *from_data("e", "c"), *branch("c", "odd e", "keep e", "r"))
    odd = function("odd(o) -> s", "twice = Call double o", "s = Call even twice")
    analysis = analysed(
        model("mindir", function("main(a) -> out", "out = Call even a"), even, odd, keep, double, a="2,7")
    )
    assert shapes(analysis, "out") == ["?,7"]


def test_recursion_that_computes_with_its_own_result():
    tree = function("tree(e) -> r", *from_data("e", "c"), *branch("c", "fork e", "keep e", "r"))
    fork = function("fork(o) -> s", "l = Call tree o", "m = Call tree o", "lm = MakeTuple l m", "s = Concat lm 0")
    analysis = analysed(model("mindir", function("main(a) -> out", "out = Call tree a"), tree, fork, keep, a="2,7"))
    assert shapes(analysis, "out") == ["?,7"]
    assert analysis.values["l"].shape[0] is not analysis.values["m"].shape[0]


def test_a_function_that_only_calls_itself_never_returns():
    made = model("mindir", function("main(a) -> out", "out = Call f a"), function("f(x) -> y", "y = Call f x"), a="2")
    assert analysed(made).values["out"] is NEVER


def data_branch(if_true, if_false, after=()):
    main = function("main(a, b) -> out", *from_data("a", "c"), *branch("c", if_true, if_false), *after)
    adders = [function(f"add{k}(p{k}, q{k}) -> r{k}", f"r{k} = MatMul p{k} q{k}") for k in (1, 2)]
    return model("mindir", main, *adders, keep, double, a="n,m", b="3,3")


def test_a_failure_in_one_branch_on_data_is_a_warning():
    analysis = analysed(data_branch("add1 a b", "keep a"), {"a": "2,4"})
    assert analysis.ok
    assert [(each.severity, each.node.key) for each in analysis.problems] == [("warning", "r1")]
    assert analysed(data_branch("add1 a b", "keep a")).constraints == []


def test_sizes_at_which_every_branch_fails_are_illegal():
    made = data_branch("add1 a b", "add2 b a")
    sizes = [(2, 3), (3, 4), (2, 4)]
    assert [analysed(made, {"a": each}).ok for each in sizes] == [True, True, False]
    assert [analysed(made).evaluate(n=n, m=m).ok for n, m in sizes] == [True, True, False]


def test_sizes_at_which_a_later_node_fails_after_either_branch_are_illegal():
    made = data_branch("double a", "keep a", ["z = MatMul b out"])
    assert [analysed(made, {"a": (n, 1)}).ok for n in (3, 4)] == [True, False]


def test_a_failure_inside_a_function_is_an_error_and_what_follows_is_unknown():
    main = function("main(a) -> z", "out = Call square a", "z = Neg out", "other = Neg a")
    analysis = analysed(model("mindir", main, function("square(x) -> y", "y = MatMul x x"), a="2,3"))
    assert [(each.severity, each.node.key) for each in analysis.problems] == [("error", "y")]
    assert "z" not in analysis.tensors
    assert analysis.tensors["other"].shape == (2, 3)


def test_a_long_chain_of_branches_needs_no_recursion_and_one_context_each():
    analysis = analysed(chain(1100, ["z{k} = Neg y{k}"]))
    assert shapes(analysis, "out") == ["n,3"]
    assert len(analysis.paths.of) == 2 + 3 * 1100
    assert all(path.certain for path in analysis.paths.of[next(reversed(analysis.paths.of))])


def test_exponentially_many_contexts_are_joined_and_the_report_says_so():
    analysis = analysed(chain(24, ["p{k} = MakeTuple 1{k} 1", "z{k} = Tile y{k} p{k}"]))
    assert shapes(analysis, "out") == ["?,3"]
    assert [each.message for each in analysis.problems] == [
        "the model branches too often to follow every path, so some sizes are open"
    ]


def onnx_loop(*body, limit="steps"):
    main = function(
        "main(a) -> last",
        constant("yes", "bool[]=true"),
        "size = Shape a",
        "steps = Gather size 0",
        f"last, stacked = Loop body {limit} yes a",
        format="onnx",
    )
    grow = node("grown = Concat state a", "onnx", axis=0)
    return model("onnx", main, function("body(i, c, state) -> more, grown, a", *body, grow, format="onnx"), a="n")


def test_an_onnx_loop_is_solved_and_stacks_its_scan_outputs():
    assert shapes(analysed(onnx_loop("more = Identity c")), "last", "stacked") == ["n*(n + 1)", "n,n"]


def test_an_onnx_loop_that_computes_its_own_condition_is_solved():
    analysis = analysed(onnx_loop("following = Add i 1", "more = Less following steps", limit="_"))
    assert [analysis.evaluate(n=n).tensors["stacked"].shape for n in (0, 1, 50)] == [(1, 0), (1, 1), (50, 50)]


def test_a_size_that_only_a_failing_trip_could_give_is_not_legal():
    made = load(model_path("mindir/flow_while_data"))
    analysis = made.symbolic({"x": "1,b", "matrix": "c,d"})
    for b, c, d in itertools.product((2, 3), repeat=3):
        assert analysis.evaluate(b=b, c=c, d=d).ok == made.infer({"x": (1, b), "matrix": (c, d)}).ok == (b == c)


def test_a_main_function_that_calls_itself_is_analysed_and_explained():
    main = function("main(a) -> out", *from_data("a", "c"), *branch("c", "main a", "double a"))
    analysis = analysed(model("mindir", main, double, a="n,3"))
    assert (analysis.root.target, shapes(analysis, "out")) == (main, ["2*n,3"])
    assert dimension_chain(analysis, "out", 0)
