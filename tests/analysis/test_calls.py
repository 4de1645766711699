import json

from shapelens import load
from shapelens.analysis.calls import Calls
from shapelens.reports.calls import calls_json, calls_text
from tests.flow_graphs import branch, chain, double, keep
from tests.graphs import function, model
from tests.models import model_path


def calls_of(main, *others):
    return Calls(model("mindir", main, *others))


def targets(calls, key):
    site = next(site for node, site in calls.sites.items() if node.key == key)
    return [(each.function.name, *each.bound) for each in site.targets]


def test_a_branch_has_both_targets_with_their_bound_arguments():
    calls = calls_of(function("main(a, b, c) -> out", *branch("c", "double a", "keep b")), double, keep)
    assert targets(calls, "out") == [("double", "a"), ("keep", "b")]
    assert [site.node.key for site in calls.callers[keep]] == ["out"]
    assert (calls.has_indirect_calls, calls.escaping, calls.cycles) == (False, set(), [])


def test_the_arguments_behind_a_parameter_come_from_partials_and_calls():
    pair = function("pair(p, q) -> p")
    calls = calls_of(function("main(a, b) -> z", "f = Partial pair a", "y = Call f b", "z = Call pair b a"), pair)
    found = {name: [(site.node.key, value) for site, value in each] for name, each in calls.arguments(pair).items()}
    assert found == {"p": [("y", "a"), ("z", "b")], "q": [("y", "b"), ("z", "a")]}


def test_a_function_is_followed_through_nested_tuples_and_depend():
    main = function(
        "main(a) -> out",
        "inner = MakeTuple keep double",
        "outer = MakeTuple a inner",
        "ordered = Depend outer a",
        "second = TupleGetItem ordered 1",
        "f = TupleGetItem second 1",
        "out = Call f a",
    )
    calls = calls_of(main, keep, double)
    assert targets(calls, "out") == [("double",)]
    assert not calls.has_indirect_calls


def test_switch_layer_may_pick_any_item():
    main = function("main(a, i) -> out", "fs = MakeTuple keep double", "f = switch_layer i fs", "out = Call f a")
    assert targets(calls_of(main, keep, double), "out") == [("double",), ("keep",)]


def test_a_call_of_a_parameter_is_indirect_but_a_plain_function_is_no_closure():
    main = function("main(a) -> q", "p = Call apply double a", "q = Call apply keep a")
    calls = calls_of(main, function("apply(f, v) -> w", "w = Call f v"), double, keep)
    assert targets(calls, "w") == [("double",), ("keep",)]
    assert (calls.has_indirect_calls, calls.escaping) == (True, set())


def test_a_returned_partial_escapes():
    main = function("main(a) -> out", "f = Call maker a", "out = Call f")
    calls = calls_of(main, function("maker(m) -> g", "g = Partial double m"), double)
    assert targets(calls, "out") == [("double", "m")]
    assert calls.escaping == {double}


def test_a_returned_function_with_a_free_variable_escapes():
    inner = function("inner() -> y", "y = Neg outer")
    calls = calls_of(
        function("main(a) -> out", "f = Call maker a", "out = Call f"), function("maker(outer) -> inner"), inner
    )
    assert (calls.escaping, calls.free_variables[inner]) == ({inner}, ("outer",))


def test_a_function_that_returns_its_own_recursive_call_ends():
    again = function("again(x) -> y", "y = Call again x")
    calls = calls_of(function("main(a) -> out", "f = Call again a", "out = Call f"), again)
    assert (targets(calls, "out"), calls.cycles) == ([], [[again]])


def test_mutual_recursion_is_one_cycle():
    even, odd = (
        function("even(e) -> r", "r = Call odd e"),
        function("odd(o) -> s", "k = Call keep o", "s = Call even k"),
    )
    calls = calls_of(function("main(a) -> out", "out = Call even a"), even, odd, function("keep(v) -> v"))
    assert [set(group) for group in calls.cycles] == [{even, odd}]


def test_a_function_from_another_operator_is_an_open_call_and_not_fatal():
    main = function("main(a, c) -> out", "odd = Mystery a", "f = Switch c odd keep", "out = Call f a")
    calls = calls_of(main, keep)
    (site,) = calls.sites.values()
    assert (targets(calls, "out"), site.open, site.indirect) == ([("keep",)], True, True)
    assert "an unknown function" in calls_text(calls)


def test_a_closure_that_a_loop_keeps_binding_ends():
    grow = function("grow(f, v) -> r", "g = Partial f v", "r = Call grow g v", "s = Call f")
    calls = calls_of(function("main(a) -> out", "out = Call grow keep a"), grow, keep)
    assert targets(calls, "s") == [("keep",), ("keep", "v")]


def test_instances_of_one_function_are_told_apart():
    read = load(model_path("onnx/flow_functions")).ir
    assert len({read.label(name) for name in read.functions}) == len(read.functions) == 6


def test_a_long_chain_of_branches():
    calls = Calls(chain(1100, ["z{k} = Neg y{k}"]))
    assert len(calls.sites) == 1 + 3 * 1100
    assert calls.cycles == []


def test_loops_of_every_format_are_reported():
    for name, recursive in (("mindir/flow_while_data", 2), ("lite/flow_while", 2), ("onnx/flow_loop_counted", 0)):
        report = json.loads(json.dumps(calls_json(load(model_path(name)).calls())))
        assert sum(each["recursive"] for each in report["functions"]) == recursive
        assert all(each["callers"] for each in report["functions"] if each["name"] != report["main"])
