import pytest

from shapelens import formats
from shapelens.analysis import analyse
from shapelens.errors import RequestError
from tests.models import model_path
from tests.transform.running import assert_same, attempt, exported, from_text, operators, run, sample

CHAIN = """g (float[n, 6] x) => (float[] y) <float[6] w = {1, 2, 3, 4, 5, 6}, int64[2] s = {4, 3}> {
    ["/enc/scale/Mul"] a = Mul(x, w)
    ["/enc/act/Tanh"] b = Tanh(a)
    ["/dec/Split"] left, right = Split<axis = 1, num_outputs = 2>(b)
    ["/dec/act/Sub"] c = Sub(left, right)
    ["/head/Reshape"] y = Reshape(c, s) }"""


@pytest.fixture
def chain(tmp_path):
    return from_text(CHAIN, tmp_path)


def test_two_halves_compute_the_whole(chain, tmp_path):
    head = exported(chain, tmp_path, name="head", outputs=("/enc/act/Tanh",))
    tail = exported(chain, tmp_path, name="tail", inputs=("b",))
    assert (operators(head), list(head.weights), list(tail.weights)) == (["Mul", "Tanh"], ["w"], ["s"])
    assert_same(run(tail, *run(head, sample(4, 6))), run(chain, sample(4, 6)))


def test_an_input_that_is_still_needed_stays(chain, tmp_path):
    part = exported(chain, tmp_path, "2,6", inputs=("left",), outputs=("c",))
    assert part.main.inputs == ("left", "x")
    assert run(part, sample(2, 3), sample(2, 6))[0].shape == (2, 3)


def test_a_scope_becomes_a_model(chain, tmp_path):
    part = exported(chain, tmp_path, scope="dec")
    assert (part.main.inputs, operators(part), part.main.outputs) == (("b",), ["Split", "Sub"], ("c",))
    x = sample(5, 6)
    assert_same(run(part, x), [x[:, :3] - x[:, 3:]])


def test_only_the_part_has_to_take_the_sizes(chain, tmp_path):
    assert attempt(chain, tmp_path, "5,6", outputs=("c",)).ok
    assert "Reshape" in attempt(chain, tmp_path, "5,6", scope="head").refusal


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outputs": ("lefft",)}, "the nearest names are left"),
        ({"outputs": ("/dec/Split",)}, "could be left, right"),
        ({"inputs": ("c",), "outputs": ("a",)}, 'No output of the part depends on "c"'),
        ({"scope": "act"}, "could be the scope dec.act, enc.act"),
        ({"scope": "encoder"}, 'no scope "encoder"; it has enc'),
    ],
)
def test_a_wrong_name_is_helped(chain, options, message, tmp_path):
    with pytest.raises(RequestError, match=message):
        attempt(chain, tmp_path, **options)


def test_a_mindir_scope_takes_its_weights_along(tmp_path):
    model = formats.read(model_path("mindir/net_baked"))
    part = exported(model, tmp_path, scope="head-SequentialCell")
    assert [part.declared[name].shape for name in part.main.inputs] == [(4, 128)]
    assert sorted(map(part.label, part.weights)) == ["head.0.bias", "head.0.weight", "head.2.bias", "head.2.weight"]
    assert [each.dims for each in analyse(part).outputs.values()] == [(4, 10)]


@pytest.mark.parametrize("scope", ["layers.1", "1-BertLayer", "Default/layers-CellList/1-BertLayer"])
def test_a_layer_is_whole_though_mindspore_files_some_of_its_nodes_elsewhere(scope, tmp_path):
    part = exported(formats.read(model_path("mindir/net_bert")), tmp_path, {"*": "2,5"}, scope=scope)
    assert sorted(part.declared[name].shape for name in part.main.inputs) == [(2, 1, 1, 5), (2, 5, 16)]
    assert [each.dims for each in analyse(part).outputs.values()] == [(2, 5, 16)]


def test_mindir_outputs_are_one_tuple_and_report_keys_name_items(tmp_path):
    model = formats.read(model_path("mindir/net_baked"))
    part = exported(model, tmp_path, outputs=("input_data:9#0", "out:15"))
    (output,) = analyse(part).outputs.values()
    assert [each.shape[2] for each in output.items] == [16, 8]
