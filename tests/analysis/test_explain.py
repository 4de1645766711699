import pytest

import shapelens
from shapelens.analysis.baked import baked_sizes
from shapelens.analysis.needed import needed_marks
from shapelens.reports.explain import dimension_json
from shapelens.reports.shapes import problem_lines, problems_json
from tests.graphs import analysed, constant, function, model, node
from tests.models import model_path


def load(name):
    return shapelens.load(model_path(name))


def steps(analysis, key, axis):
    return [(step["size"], step["text"]) for step in dimension_json(analysis, key, axis)["steps"]]


def test_the_unets_failure_is_traced_to_a_pooling():
    first, *rest = problem_lines(load("mindir/net_unet").infer((1, 3, 252, 256)))
    assert first.startswith('error: Concat "Concat-op0"')
    assert "[1, 16, 62, 64]" in first
    assert "[1, 16, 63, 64]" in first
    assert rest == [
        "  input 1 has size 63 on axis 2, but input 0 has 62",
        '  cause: these sizes are 2*(h//8) and h//4, and input "image" has h = 252',
        '         MaxPool "pool-MaxPool2d/MaxPool-op2" turns 63 into 31',
        "  fix:   the model needs h % 8 == 0; the nearest sizes that work are h = 248 or 256",
        "         for example --shape image=1,3,248,256",
    ]


@pytest.mark.parametrize(
    ("name", "shapes", "cause", "nearest"),
    [
        ("mindir/net_unet", "1,3,12,20", "turns 3 into 1", {"h": [8, 16], "w": [16, 24]}),
        ("mindir/net_unet", "1,3,4,8", "turns 2 into 1", {"h": [8]}),
        ("mindir/net_vit", "1,3,40,32", '17 comes from axis 1 of the weight "pos_embed"', {"h": [39]}),
        ("lite/net_lenet", "1,28,28,1", "400 comes from axis 1 of the weight", {"h": [32], "w": [32]}),
        ("mindir/net_bert", {"*": "2,70"}, "turns 70 into 64", {f"{x}_seq": [64] for x in ("ids", "segments", "mask")}),
        ("mindir/flow_while_fixed", "1,3,6,9", "turns 4 into 2", {"h": [7]}),
    ],
)
def test_failures_name_a_cause_and_sizes_that_work(name, shapes, cause, nearest):
    loaded = load(name)
    report = problems_json(loaded.infer(shapes))[0]
    assert cause in report["cause"][-1]
    assert report["nearest"] == nearest
    assert loaded.infer(report["legal_request"]["shapes"]).ok


def test_sizes_that_the_file_ties_and_the_user_sets_apart_are_explained():
    made = model("onnx", function("main(x, y) -> z", "z = Add x y", format="onnx"), x="n", y="n")
    report = problems_json(analysed(made, {"x": "3", "y": "4"}))[0]
    assert report["cause"] == ['input "x" has n = 3, and input "y" has y_0 = 4']


def test_a_remedy_that_fails_when_tried_gives_way_to_the_next():
    loaded = load("mindir/flow_while_data")
    assert loaded.infer(problems_json(loaded.infer({"x": "2,6", "matrix": "5,6"}))[0]["legal_request"]["shapes"]).ok


def test_fixed_contents_stay_fixed_in_an_explanation():
    made = model("onnx", function("main(x, to) -> y", "y = Reshape x to", format="onnx"), x="n", to="int64[2]")
    for fixed in ({"values": {"to": [-1, 4]}}, {"dims": {"to_0": -1, "to_1": 4}}):
        assert problems_json(analysed(made, {"x": "6"}, **fixed))[0]["nearest"] == {"n": [4, 8]}


def test_a_baked_batch_is_named_as_the_cause():
    report = problems_json(load("mindir/net_baked").infer("8,3,16,16"))[0]
    assert report["op"] == "MatMul"
    assert report["cause"][-1].startswith('the constant "CNode_37" = [4, -1] of Reshape "Reshape-op0" has batch = 4')
    assert report["nearest"] == {"batch": [4]}


def test_a_baked_batch_is_named_where_it_silently_swallows_another():
    loaded = load("mindir/net_baked")
    analysis = loaded.infer("2,3,32,16")
    (warning,) = problems_json(analysis)
    assert (analysis.ok, warning["severity"]) == (True, "warning")
    assert '"CNode_37" = [4, -1]' in warning["message"]
    assert "silently" in warning["message"]
    assert problems_json(loaded.infer("4,3,19,17")) == []


@pytest.mark.parametrize("passed_in", [False, True])
def test_a_baked_batch_is_named_inside_a_function(passed_in):
    target, reshape = constant("target", "int64[2]=4,-1"), f"b = Reshape a {'t' if passed_in else 'target'}"
    main = function(
        "main(x) -> y", *[target] * passed_in, f"y = Call f x {'target' if passed_in else 'x'}", format="onnx"
    )
    inner = function("f(a, t) -> b", *[target] * (not passed_in), reshape, format="onnx")
    warning = problems_json(analysed(model("onnx", main, inner, x="4,2,3"), "8,2,3"))[0]
    assert '"target" = [4, -1] of Reshape "b" has batch = 4 baked in, and its -1' in warning["message"]


def baked(declared, freed, *lines):
    made = model("onnx", function("main(x) -> y", *lines, format="onnx"), x=declared)
    found = baked_sizes(analysed(made, freed))
    return [(each.constant, each.number, str(each.follows)) for each in found]


@pytest.mark.parametrize(
    ("declared", "freed", "target", "follows"),
    [
        ("1,128,768", "b,s,768", "1,128,12,64", [(1, "b"), (128, "s")]),
        ("1,128,768", "b,s,768", "128,768", [(128, "b*s")]),
        ("1,12,16,64", "b,12,16,64", "12,16,64", [(12, "12*b")]),
        ("16,1,768", "16,b,768", "16,12,64", [(12, "12*b")]),
        ("4,8,2,2", "b,8,2,2", "-1,32", []),
        ("4,8,2,2", "b,8,2,2", "0,32", []),
        ("4,8,2,2", "b,8,h,w", "4,32", [(4, "b"), (32, "8*h*w")]),
        ("4,4,8", "b,4,8", "4,4,8", [(4, "b")]),
        ("2,6,8", "b,6,8", "4,3,8", [(4, "2*b")]),
        ("2,8", "b,8", "4,4", [(4, "2*b")]),
    ],
)
def test_a_reshapes_numbers_follow_the_free_sizes(declared, freed, target, follows):
    to = constant("to", f"int64[{target.count(',') + 1}]={target}")
    assert baked(declared, freed, to, "y = Reshape x to") == [("to", *each) for each in follows]


def test_later_baked_sizes_are_found_with_the_earlier_ones_mended():
    flat, back = constant("flat", "int64[2]=32,6"), constant("back", "int64[3]=4,8,6")
    found = baked("4,8,6", "b,8,6", flat, back, "a = Reshape x flat", "y = Reshape a back")
    assert found == [("flat", 32, "8*b"), ("back", 4, "b")]


def test_a_size_that_a_later_node_ties_to_a_constant_is_baked():
    token, to = constant("token", "float32[1,1,2]=0,0"), constant("to", "int64[3]=4,1,2")
    lines = (token, to, "a = Expand token to", "b = Relu a", node("y = Concat b x", "onnx", axis=1))
    assert baked("4,9,2", "n,9,2", *lines) == [("to", 4, "n")]


@pytest.mark.parametrize(("shape", "sizes"), [("1,3,h,w", ["h", "h//2", "h//4"]), ("1,3,64,96", ["64", "32", "16"])])
def test_a_size_is_traced_to_the_input(shape, sizes):
    analysis = load("mindir/net_unet").symbolic(shape)
    second = [each for each in analysis.model.nodes() if each.op.name == "MaxPool"][1]
    found = steps(analysis, second.key, 2)
    assert [size for size, _ in found] == sizes
    assert found[0][1] == 'axis 2 of the input "image"'
    ((_, channels),) = steps(analysis, second.key, 1)
    assert "of the weight" in channels


def test_a_size_is_traced_through_calls_and_shape_arithmetic():
    double = function("double(p, q) -> r", node("r = Concat q q", "onnx", axis=0), format="onnx")
    lines = ("a = Call double x y", "s = Shape a", "z = ConstantOfShape s")
    analysis = analysed(model("onnx", function("main(x, y) -> z", *lines, format="onnx"), double, x="n", y="n"))
    assert steps(analysis, "z", 0) == [("n", 'axis 0 of the input "y"'), ("2*n", 'Concat "r", from n')]


def test_a_long_chain_needs_no_recursion():
    lines = [f"v{at + 1} = Relu v{at}" for at in range(3000)]
    analysis = analysed(model("onnx", function("main(v0) -> v3000", *lines, format="onnx"), v0="n"))
    assert len(dimension_json(analysis, "v3000", 0)["nodes"]) == 3000


def test_needed_marks():
    lines = ("a = Relu x", "s = Shape y", "t = Concat s k", "z = Expand a t", "unused = Relu w")
    main = function("main(x, y, k, w) -> z", *lines[:2], node(lines[2], "onnx", axis=0), *lines[3:], format="onnx")
    needed = needed_marks(analysed(model("onnx", main, x="n", y="m", k="int64[1]", w="3")).provenance)
    assert needed == ({"x", "a", "y", "z"}, {"s", "k", "t"})


def test_a_node_with_hundreds_of_inputs_is_explained_by_the_sizes_that_differ():
    names = [f"x{index}" for index in range(300)]
    main = function(f"main({', '.join(names)}) -> y", f"y = Sum {' '.join(names)}", format="onnx")
    made = model("onnx", main, **{name: f"rows_{name},3" for name in names})
    (report,) = problems_json(analysed(made, dict.fromkeys(names, "2,3") | {"x299": "5,3"}))
    assert report["sizes"] == {"x0_0": 2, "x299_0": 5}
    assert analysed(made, report["legal_request"]["shapes"]).ok
    assert needed_marks(analysed(made, dict.fromkeys(names, "n,3")).provenance).shapes == {*names, "y"}
