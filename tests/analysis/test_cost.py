import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from shapelens import RequestError, load
from shapelens.ir.data import TensorData, Weight
from shapelens.reports.cost import cost_json, cost_text, parse_bytes
from shapelens.symbolic import evaluate
from shapelens.types import FLOAT32
from tests.flow_graphs import COUNTED, branch, from_data, is_long, keep, loop
from tests.graphs import analysed, constant, function, model
from tests.models import model_names, model_path


def dense():
    main = function("main(x) -> z", "w1 = Load w x", "h = MatMul x w1", "a = ReLU h", "b = Neg a", "z = Add a b")
    main.nodes[1].scope, main.nodes[2].scope = "Default/net/fc/MatMul-op1", "Default/net/ReLU-op2"
    made = model("mindir", main, x="n,8")
    made.weights["w"] = Weight("w", TensorData(FLOAT32, (8, 4)))
    return made


def test_totals_nodes_and_scopes_are_formulas():
    cost = analysed(dense()).cost
    assert list(map(str, cost.total)) == ["32", "32*n", "76*n", "64*n"]
    assert {node.key: amount.parameters for node, amount in cost.nodes.items()} == {"h": 32, "a": 0, "b": 0, "z": 0}
    assert {scope: str(amount.flops) for scope, amount in cost.scopes.items()} == {"net": "68*n", "net/fc": "64*n"}
    assert cost.partial == []


def test_memory_is_split_and_temporaries_die_after_their_last_use():
    memory = analysed(dense()).cost.memory
    assert list(map(str, (memory.weights, memory.inputs, memory.outputs, memory.temporaries))) == [
        "128",
        "32*n",
        "16*n",
        "32*n",
    ]
    assert [evaluate(each, {"n": 1}) for each in memory.live] == [0, 16, 32, 32, 32]
    assert memory.largest(128 + 80 * 10 + 79) == ("n", 10)
    assert memory.largest(100) == ("n", None)


def test_the_largest_size_within_a_budget_is_legal():
    memory = load(model_path("mindir/net_unet")).symbolic(dims={"batch": 1, "w": "h"}).cost.memory
    _, size = memory.largest(10**7)
    assert size % 8 == 0
    assert memory.at(h=size) <= 10**7 < memory.at(h=size + 8)


def test_the_contract_can_end_the_sizes_before_the_budget_does():
    bert = load(model_path("mindir/net_bert"))
    assert bert.symbolic({"*": "1,seq"}).cost.memory.largest(10**12) == ("seq", 64)
    with pytest.raises(RequestError, match="batch, seq are free"):
        bert.symbolic({"*": "batch,seq"}).cost.memory.largest(10**9)


def test_resnet50_has_its_published_size():
    total = load(model_path("mindir/resnet50")).infer([1, 3, 224, 224]).cost.total
    assert (round(total.parameters / 1e6, 1), round(total.macs / 1e9, 1)) == (25.6, 4.1)


square = function("square(s) -> t", "t = MatMul s s")


def test_a_branch_on_sizes_costs_what_its_side_does():
    main = function("main(a) -> out", *is_long("a", 4, "c"), *branch("c", "square a", "keep a"))
    cost = analysed(model("mindir", main, square, keep, a="n,n")).cost
    assert [evaluate(cost.total.macs, {"n": n}) for n in (4, 5)] == [0, 125]
    assert [evaluate(cost.nodes[square.nodes[0]].macs, {"n": n}) for n in (4, 5)] == [0, 125]


def test_a_branch_on_data_costs_its_dearer_side():
    main = function("main(a) -> out", *from_data("a", "c"), *branch("c", "keep a", "square a"))
    assert analysed(model("mindir", main, square, keep, a="3,3")).cost.total.macs == 27


def test_a_loop_costs_its_trips_or_is_partial():
    step = ["next = MatMul s s"]
    assert str(analysed(model("mindir", *loop(COUNTED, step), a="2,2", b="m")).cost.total.macs) == "8*m"
    assert analysed(model("mindir", *loop(COUNTED, step), a="2,2", b="3")).cost.total.macs == 24
    unknown = analysed(model("mindir", *loop(from_data("v", "go"), step), a="2,2", b="3")).cost
    assert (unknown.total.macs, unknown.partial) == (8, ["a loop of unknown length counts once"])


def test_an_operator_without_a_rule_makes_the_total_partial():
    made = model("mindir", function("main(x) -> y", "y = Mystery x"), x="2")
    assert analysed(made).cost.partial == ["shapes are unknown at Mystery"]


@pytest.mark.parametrize(
    ("text", "size"), [("512MB", 512e6), ("1.5 gb", 1.5e9), ("2GiB", 2**31), ("100", 100), ("4k", 4000)]
)
def test_budgets(text, size):
    assert parse_bytes(text) == size


@pytest.mark.parametrize("name", model_names("*/flow_*"))
def test_control_flow_of_every_format_has_a_cost(name):
    report = cost_json(load(model_path(name)).symbolic())
    assert report["total"]["activation_bytes"] != 0
    assert report["memory"]["peaks"]


def test_a_decoders_cache_is_paired_by_name_or_by_structure():
    cache = load(model_path("onnx/net_llama_cache_dynamo")).symbolic().cost.cache
    assert len(cache.pairs) == 4
    grow = function("main(k, new) -> y", "z = Neg new", "t = MakeTuple k z", "y = Concat t 2")
    cache = analysed(model("mindir", grow, k="b,3,past,64", new="b,3,1,64")).cost.cache
    assert (cache.pairs, cache.bytes_per_token, str(cache.unshared)) == ({"k": "y"}, 768, "768*b*(2*past + 1)")
    assert load(model_path("mindir/net_unet")).symbolic().cost.cache is None


@pytest.mark.parametrize("head", ["transposed", "int4", "unrelated"])
def test_a_tied_output_layer_counts_once_however_it_is_stored(tmp_path, head):
    table, other = np.random.default_rng(0).normal(size=(2, 1200, 32)).astype(np.float32)
    if head == "int4":
        nibbles = np.round(table / np.abs(table).max(1, keepdims=True) * 7 + 8).astype(np.uint8)
        weights = {"w": (nibbles[:, 0::2] | nibbles[:, 1::2] << 4)[:, None], "s": np.ones((1200, 1), np.float32)}
        options = {"domain": "com.microsoft", "K": 32, "N": 1200, "bits": 4, "block_size": 32}
        last = helper.make_node("MatMulNBits", ["e", "w", "s"], ["y"], **options)
    else:
        weights, last = (
            {"w": (table if head == "transposed" else other).T},
            helper.make_node("MatMul", ["e", "w"], ["y"]),
        )
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "ids"], ["e"]), last],
        "tied",
        [helper.make_tensor_value_info("ids", onnx.TensorProto.INT64, ["n"])],
        [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(array, name) for name, array in {"table": table, **weights}.items()],
    )
    onnx.save(helper.make_model(graph), tmp_path / "tied.onnx")
    cost = load(tmp_path / "tied.onnx").symbolic().cost
    assert cost.total.parameters == table.size * (2 if head == "unrelated" else 1)
    assert cost.memory.weights == table.nbytes + sum(each.nbytes for each in weights.values())


def test_a_loops_peak_does_not_grow_with_its_trips():
    made = model("mindir", *loop(COUNTED, ["next = ReLU s"]), a="100", b="m")
    few, many = (analysed(made, dims={"m": trips}).cost.memory.temporaries for trips in (3, 50))
    assert many - few < 400 < few


@pytest.mark.parametrize(("fact", "largest"), [("n <= 7", 7), ("n % 4 == 1", 9), ("n*n <= 30", 5), ("n >= 11", None)])
def test_a_budget_keeps_to_what_is_assumed(fact, largest):
    assert analysed(dense(), assume=[fact]).cost.memory.largest(128 + 80 * 10) == ("n", largest)


@pytest.mark.parametrize(("use", "learned"), [("y = Add x c", 40), ("y = Expand c size", 0)])
def test_a_constant_vector_is_learned_unless_it_is_a_table_to_spread(use, learned):
    vector = constant("c", f"float32[40]={','.join(['0.5'] * 40)}")
    main = function("main(x) -> y", vector, "size = Shape x", use, format="onnx")
    assert analysed(model("onnx", main, x="n,40")).cost.total.parameters == learned


def test_quantising_leaves_the_count_of_parameters_as_it_was():
    plain, quantised = (load(model_path(f"onnx/net_resnet_{kind}")).symbolic() for kind in ("script", "quantised"))
    assert quantised.cost.total.parameters == plain.cost.total.parameters


def test_the_text_scales_a_single_term_and_drops_a_peak_that_only_an_empty_batch_has():
    lines = "a = Relu x", "b = Relu a", "s = Shape x", "t = Add s s", "u = Add t s", "y = Relu b"
    analysis = analysed(model("onnx", function("main(x) -> y", *lines, format="onnx"), x="n,500"))
    assert str(analysis.cost.memory.temporaries) == "max(4000*n, 2000*n + 48)"
    assert "Peak temporaries  4 kB × n (4000*n)" in cost_text(analysis)
