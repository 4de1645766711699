import pytest

import shapelens
from shapelens.analysis.contract_words import sentences
from shapelens.symbolic import parse_condition, symbol
from shapelens.symbolic.constraints import Constraints
from tests.graphs import analysed, constant, function, model, node
from tests.models import model_path


def symbolic(name, shapes=None, **options):
    return shapelens.load(model_path(name)).symbolic(shapes, **options)


def shapes_of(analysis):
    return {str(size) for info in analysis.tensors.values() for size in info.shape or () if not isinstance(size, int)}


@pytest.mark.parametrize("name", ["mindir/net_unet", "mindir/net_unet_ms20", "lite/net_unet", "onnx/net_unet_script"])
def test_the_unet_takes_multiples_of_8(name):
    analysis = symbolic(name, assume="batch >= 1" if name.startswith("lite") else None)
    assert list(map(str, analysis.constraints)) == ["h % 8 == 0", "h >= 8", "w % 8 == 0", "w >= 8"]
    assert analysis.contract.words == ["h and w are multiples of 8", "h and w are at least 8"]
    assert shapes_of(analysis) == {"batch", *(f"{size}{step}" for size in "hw" for step in ("", "//2", "//4", "//8"))}


def test_lite_takes_no_empty_cache_though_its_operators_would():
    assert "past >= 1" in map(str, symbolic("lite/net_decoder", {"past_*": "batch,past,32"}).constraints)
    assert symbolic("lite/net_decoder", {"ids": "1,3", "past_*": "1,1,32"}).ok
    empty = symbolic("lite/net_decoder", {"ids": "1,3", "past_*": "1,0,32"})
    assert not empty.ok
    assert empty.problems[0].message.startswith('the input "past_keys" has size 0 on axis 1')


def test_a_clause_names_the_node_that_asks_for_it():
    assert [clause.node.op.name for clause in symbolic("mindir/net_unet").contract.clauses[:2]] == ["Concat", "MaxPool"]


def test_a_position_table_limits_the_sequence():
    analysis = symbolic("mindir/net_bert", {"*": "batch,seq"})
    assert analysis.contract.words == ["seq is between 1 and 64"]
    assert shapes_of(analysis) == {"batch", "seq", "batch*seq"}


def test_untied_inputs_are_not_tied_silently():
    assert symbolic("mindir/net_bert").contract.words == [
        "ids_seq is between 1 and 64",
        "segments_seq is at least 1",
        "ids_batch and segments_batch are equal, or one of them is 1",
        "ids_seq and segments_seq are equal, or one of them is 1",
        "mask_seq is 1 or broadcast(ids_seq, segments_seq)",
        "mask_batch is 1 or broadcast(ids_batch, segments_batch)",
    ]


def test_a_dense_layer_limits_a_product():
    assert "(h//4 - 3)*(w//4 - 3) is 25" in symbolic("lite/net_lenet").contract.words


@pytest.mark.parametrize(
    ("needed", "words"),
    [
        ("h//8 == 8*(h//64) and h >= 500", "h is 512 to 519, 576 to 583, 640 to 647 and so on every 64"),
        ("(h + 1) % 8 <= 2 and h >= 7 and h <= 99", "h is 7 to 9, 15 to 17, 23 to 25 and so on every 8 up to 97"),
        ("(h + 31)//32 == 7", "h is between 193 and 224"),
        ("h == 224 and w == 224", "h and w are 224"),
        ("(h + 1)//2 == 25 or h == 1", "h is 1 or 49 to 50"),
        ("h % 2 == 1", "h is odd"),
        ("h % 32 == 1", "h is 1 more than a multiple of 32"),
        ("h*w <= 4096", "h*w is at most 4096"),
        ("h*w % 3 == 0", "h*w is a multiple of 3"),
        ("m == p + s", "m equals p + s"),
        ("b*h == b*w", "h equals w, unless b is 0"),
    ],
)
def test_words(needed, words):
    assert sentences(Constraints({parse_condition(needed, symbol): None})) == [words]


def joining(**inputs):
    return model("onnx", function("main(x, y) -> z", node("z = Concat x y", "onnx", axis=1)), **inputs)


def test_a_tie_that_only_a_name_declares_is_marked():
    analysis = analysed(joining(x="n,k", y="n,k"), {"x": "a,b", "y": "c,d"})
    assert [(str(each.condition), each.declared) for each in analysis.contract.clauses] == [
        ("a == c", False),
        ("b == d", True),
    ]
    evaluation = analysis.evaluate(a=1, b=2, c=1, d=3)
    assert evaluation.ok
    assert [problem.severity for problem in evaluation.problems] == ["warning"]


def test_what_is_assumed_is_not_asked_again():
    shapes = {"x": "a*b,1", "y": "c*d,1"}
    assert len(analysed(joining(x="n,1", y="m,1"), shapes).constraints) == 1
    assert analysed(joining(x="n,1", y="m,1"), shapes, assume="a*b == c*d").constraints == []


def reshaping(name, parameters, target):
    lines = (constant(f"{name}.to", f"int64[2]={target}"), f"{name}.y = Reshape x {name}.to")
    return function(f"{name}({parameters}) -> {name}.y", *lines, format="onnx")


def test_each_mode_has_its_own_words():
    main = function("main(x, flag) -> y", "y = If pairs triples flag", format="onnx")
    made = model("onnx", main, reshaping("pairs", "", "-1,2"), reshaping("triples", "", "-1,3"), x="n", flag="bool[]")
    assert analysed(made).contract.words[1:] == [
        "where flag is 1: n is even",
        "where flag is not 1: n is a multiple of 3",
    ]


def test_requirements_that_exclude_each_other_are_an_error():
    lines = (constant("a", "int64[1]=4"), constant("b", "int64[1]=5"), "y = Reshape x a", "z = Reshape x b")
    analysis = analysed(model("onnx", function("main(x) -> y, z", *lines, format="onnx"), x="n"))
    assert not analysis.ok
    assert (analysis.problems[0].node.key, analysis.contract.words) == ("z", ["no input size is legal"])


def test_an_assumption_that_leaves_no_legal_size_is_blamed_and_not_a_node():
    (problem,) = shapelens.load(model_path("mindir/net_unet")).symbolic(assume=["h + w == 13"]).problems
    assert (problem.node, problem.message) == (None, "no legal input size meets what is assumed: h + w == 13")
