"""Requests: how people write shapes, and what they do to a model's inputs."""

import pytest

from shapelens import Request, RequestError, load
from shapelens.analysis import analyse
from tests.graphs import analysed, function, model, spell
from tests.models import model_path

TWO = model(
    "onnx", function("main(ids, mask) -> y", "y = Add ids mask", format="onnx"), ids="batch,seq", mask="batch,seq"
)
ONE = model("mindir", function("main(x) -> x"), x="a,b,c,d")


def inputs(made, **options):
    return [spell(each) for each in analyse(made, Request.from_options(**options)).inputs.values()]


@pytest.mark.parametrize(
    "text",
    [
        "x=1,3,224,224",
        "1x3x224x224",
        "1X3X224X224",
        "[1, 3, 224, 224]",
        "(1, 3, 224, 224)",
        "(1, 3, 224, 224,)",
        "x = 1×3×224×224",
        "1 × 3 × 224 × 224",
        "1 3 224 224",
        "[1 3 224 224]",
        "x:1,3,224,224",
        "x:1,3,224,224;",
        "x:1x3x224x224",
        "x＝１，３，２２４，２２４",
        " x=1,\u00a03,224,224\r\n",
        "*=1,3,224,224",
        "torch.Size([1, 3, 224, 224])",
    ],
)
def test_untidy_shapes_read_as_clean_ones(text):
    assert inputs(ONE, shapes=[text]) == ["1,3,224,224"]


@pytest.mark.parametrize("text", ["?,3,8,8", "-1,3,8,8", "(None, 3, 8, 8)", "-1x3x8x8", "? 3 8 8", "['a', 3, 8, 8]"])
def test_free_dimensions(text):
    assert inputs(ONE, shapes=[text]) == ["a,3,8,8"]


def test_x_and_spaces_separate_only_numbers():
    assert inputs(ONE, shapes=["2*x,(h + 1)//2,min(h, 4),(w)"]) == ["2*x,(h + 1)//2,min(h, 4),w"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"shapes": ["ids:1,3;mask:1,3"]}, ["1,3", "1,3"]),
        ({"shapes": ["ids=2,n"]}, ["2,n", "2,n"]),
        ({"shapes": ["*=2,5", "mask=1,5"]}, ["2,5", "1,5"]),
        ({"dims": ["batch=1", "seq = 2*n"]}, ["1,2*n", "1,2*n"]),
        ({"dims": ["batch=4,seq=batch"]}, ["4,4", "4,4"]),
        ({"dims": ["seq=batch", "batch=4"]}, ["4,4", "4,4"]),
        ({"assume": ["seq == 8"]}, ["batch,8", "batch,8"]),
        ({"assume": ["seq == batch"]}, ["batch,batch", "batch,batch"]),
        ({"assume": ["seq % 8 == 0", "3 <= seq <= 15"]}, ["batch,8", "batch,8"]),
    ],
)
def test_requests(options, expected):
    assert inputs(TWO, **options) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shapes": ["idz=1,2"]}, 'no input "idz"; its inputs are ids, mask'),
        ({"shapes": ["1,2"]}, "has 2 inputs, so write NAME="),
        ({"shapes": ["ids=1,2,3"]}, "has 2 dimensions, not 3"),
        ({"shapes": ["ids=1,,3"]}, "has an empty dimension"),
        ({"shapes": ["ids=1,-4"]}, "cannot have a size of -4"),
        ({"shapes": ["ids=1,2.5"]}, "is not a whole number"),
        ({"shapes": ["ids=1,max"]}, "has a meaning in formulas"),
        ({"shapes": ["ids=1,2", "ids=1,3"]}, "given twice"),
        ({"shapes": ["ids=1,n - 5"], "dims": ["n=2"]}, "cannot have the shape"),
        ({"dims": ["bacth=1"]}, 'no dimension "bacth"; its dimensions are batch, seq'),
        ({"dims": ["4"]}, "names no dimension"),
        ({"dims": ["seq=seq + 1"]}, "depends on it"),
        ({"assume": ["height < 4"]}, 'no dimension "height"'),
        ({"dims": ["seq=9"], "assume": ["seq <= 8"]}, "contradicts"),
        ({"assume": ["seq > 8", "seq < 4"]}, "contradicts"),
        ({"values": ["ids=yes"]}, "is no value for"),
    ],
)
def test_bad_requests_name_their_cause(options, message):
    with pytest.raises(RequestError, match=message):
        inputs(TWO, **options)


@pytest.mark.parametrize(
    "data", [[], {"shape": {}}, {"shapes": []}, {"shapes": {"x": 3}}, {"assume": [1]}, {"dims": {"n": [1]}}]
)
def test_bad_json_requests_are_refused(data):
    with pytest.raises(RequestError):
        Request.from_json(data)


def test_equal_requests_have_one_json():
    request = Request.from_json(
        {"shapes": {"x": [1, None, "h"]}, "dims": {"h": "4"}, "values": {"v": True}, "assume": "h>1"}
    )
    assert request == Request.from_options(["x=[1, -1, h]"], ["h=4"], ["v=true"], ["h>1"])
    assert Request.from_json(request.to_json()) == request


def test_breaking_a_declared_tie_is_a_warning():
    analysis = analysed(TWO, {"ids": "2,5", "mask": "1,5"})
    assert analysis.ok
    assert 'the file ties it to "batch"' in analysis.problems[0].message


def test_assumptions_simplify_shapes_and_leave_the_contract():
    unet = load(model_path("mindir/net_unet"))
    analysis = unet.symbolic(assume=["h % 8 == 0", "h >= 8", "w == h"])
    assert [str(each) for each in analysis.constraints if "batch" not in str(each)] == []
    assert [spell(each) for each in analysis.outputs.values()] == ["batch,2,h,h"]


def test_anonymous_dimensions_get_readable_names_and_are_never_tied():
    assert list(load(model_path("mindir/net_unet")).symbolic().symbols) == ["batch", "h", "w"]
    names = list(load(model_path("mindir/net_bert")).symbolic().symbols)
    assert len(names) == 6
    assert names[:2] == ["ids_batch", "ids_seq"]


def test_a_value_decides_a_shape():
    made = model("onnx", function("main(size) -> y", "y = ConstantOfShape size", format="onnx"), size="int64[2]")
    assert spell(analysed(made).values["y"]) == "size_0,size_1"
    assert analysed(made, values={"size": [4, 5]}).tensors["y"].shape == (4, 5)
    with pytest.raises(RequestError, match="3 values are given"):
        analysed(made, values={"size": "1 2 3"})


def test_untied_formulas_do_not_multiply_with_the_layers():
    def distinct_formulas(layers):
        lines = (each for k in range(layers) for each in (f"a{k} = Add x{k} mask", f"x{k + 1} = Mul a{k} x0"))
        made = model("mindir", function(f"main(x0, mask) -> x{layers}", *lines), x0="a,b,8", mask="c,d,1")
        analysis = analysed(made)
        return {size for value in analysis.root.values.values() for size in value.shape}, analysis.constraints

    assert distinct_formulas(30) == distinct_formulas(1)
