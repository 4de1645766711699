import numpy as np
import pytest

from shapelens import formats
from shapelens.analysis import analyse
from shapelens.errors import RequestError
from shapelens.request import Request
from tests.formats.onnx.files import parsed, save
from tests.graphs import function, model, node
from tests.models import model_path
from tests.transform.running import assert_same, attempt, exported, from_text, run, sample

# Each takes `float[B,4,6] x`, with B the old batch, and treats the items of the batch apart.
FREEABLE = {
    "a -1 swallows the batch": "<int64[2] s = {B, -1}> { f = Reshape(x, s) y = Softmax(f) }",
    "heads": """<int64[4] s = {B, 4, 2, 3}, int64[3] back = {B, 4, 6}> {
        h = Reshape(x, s) t = Transpose<perm = [0, 2, 1, 3]>(h) p = Softmax(t) u = Transpose<perm = [0, 2, 1, 3]>(p)
        y = Reshape(u, back) }""",
    "rows for a Gemm": """<int64[2] s = {4B, 6}, int64[3] back = {B, 4, 1}, float[6, 1] w = {1, 2, 3, 4, 5, 6}> {
        rows = Reshape(x, s) g = Gemm(rows, w) y = Reshape(g, back) }""",
    "sequence first, batch merged with heads": """<int64[3] s = {4, 2B, 3}, int64[3] back = {4, B, 6}> {
        first = Transpose<perm = [1, 0, 2]>(x) h = Reshape(first, s) q = Transpose<perm = [1, 0, 2]>(h)
        k = Transpose<perm = [0, 2, 1]>(q) scores = MatMul(q, k) mixed = MatMul(scores, q)
        o = Transpose<perm = [1, 0, 2]>(mixed) b = Reshape(o, back) y = Transpose<perm = [1, 0, 2]>(b) }""",
    "an expanded class token": """<float[1, 1, 6] token = {1, 2, 3, 4, 5, 6}, int64[3] s = {B, 1, 6}> {
        tokens = Expand(token, s) y = Concat<axis = 1>(tokens, x) }""",
    "a folded class token": "<float[B, 1, 6] token = {TOKENS}> { y = Concat<axis = 1>(token, x) }",
    "indexing by arange(batch)": "<int64[B] items = {ITEMS}> { picked = Gather(x, items) y = Relu(picked) }",
    "a margin at the end of another axis": "<int64[6] ends = {0, 0, 0, 0, 3, 0}> { y = Pad(x, ends) }",
    "sizes of a Resize": '<int64[3] s = {B, 4, 12}> { y = Resize(x, "", "", s) }',
    "a mask's place among ones": """<int64[1] last = {2}, int64[3] s = {B, 1, 4}> {
        m = ReduceMax<keepdims = 0>(x, last) mask = Reshape(m, s) t = Transpose<perm = [0, 2, 1]>(x)
        y = Add(t, mask) }""",
    "constant rows that are looked up first": """<int64[B, 1] kinds = {ZEROS}, float[2, 6] table = {PAIR}> {
        rows = Gather(table, kinds) y = Add(x, rows) }""",
    "a folded operand of a product with merged heads": """<int64[3] s = {2B, 4, 3}, float[2B, 3, 1] w = {TOKENS}> {
        h = Reshape(x, s) y = MatMul(h, w) }""",
    "a recurrent layer's first state": """<float[1, B, 6] first = {TOKENS}, float[1, 6, 6] w = {SQUARE}> {
        steps = Transpose<perm = [1, 0, 2]>(x) "", last = RNN<hidden_size = 6>(steps, w, w, "", "", first)
        "", y = RNN<hidden_size = 6>(steps, w, w, "", "", last) }""",
    "writing over every item": """<int64[B, 1] at = {ITEMS}, int64[3] s = {B, 4, 6}, float none = {0}> {
        blank = Expand(none, s) y = ScatterND(blank, at, x) }""",
    "a repeat that either of two nodes could make": """<float[1, 1, 6] token = {1, 2, 3, 4, 5, 6},
        int64[3] ones = {1, 1, 1}, int64[3] times = {B, 1, 1}> {
        same = Expand(token, ones) tokens = Tile(same, times) y = Concat<axis = 1>(tokens, x) }""",
    "picking within rows that hold the batch": """<int64[2] s = {4B, 6}, float[1, 1] none = {-9},
        int64[2] column = {4B, 1}> { rows = Reshape(x, s) top = ArgMax<axis = 1>(rows) low = Expand(none, column)
        rest = ScatterElements<axis = 1>(rows, top, low) next = ArgMax<axis = 1>(rest)
        y = GatherElements<axis = 1>(rows, next) }""",
    "the same places in every item": """<int64[B, 1, 1] at = {ZEROS}> { y = GatherElements<axis = 2>(x, at) }""",
    "one place in each item": """<int64[B, 1] items = {ITEMS}, int64[1] last = {2}> {
        m = ReduceMax<keepdims = 0>(x, last) top = ArgMax<axis = 1>(m) at = Concat<axis = 1>(items, top)
        y = GatherND(x, at) }""",
    "heads repeated for each item": """<float[2, 3, 1] w = {1, 2, 3, 4, 5, 6}, int64[3] times = {B, 1, 1},
        int64[3] s = {2B, 4, 3}> { h = Reshape(x, s) all = Tile(w, times) y = MatMul(h, all) }""",
    "a token for each frame": """<int64[3] s = {2B, 2, 6}, float[1, 1, 6] token = {1, 2, 3, 4, 5, 6},
        int64[3] each = {2B, 1, 1}> { f = Reshape(x, s) tokens = Expand(token, each)
        y = Concat<axis = 1>(tokens, f) }""",
    "a constant mask that is resized": """<float[1, B, 6] mask = {TOKENS}, int64[3] s = {1, B, 3},
        int64[3] to = {B, 1, 3}, int64[3] half = {B, 8, 3}> { small = Resize(mask, "", "", s)
        m = Reshape(small, to) h = Reshape(x, half) y = Mul(h, m) }""",
    "inside and after a branch": """<int64[2] s = {4B, 6}, int64[3] h = {4B, 2, 3}, int64[2] back = {B, -1},
        float zero = {0}> { rows = Reshape(x, s) top = ReduceMax<keepdims = 0>(x) positive = Greater(top, zero)
        z = If<then_branch = a () => (float[4B, 2, 3] r) { p = Reshape(rows, h) r = Softmax(p) },
               else_branch = b () => (float[4B, 2, 3] q) { q = Reshape(x, h) }>(positive) y = Reshape(z, back) }""",
    "inside a loop": """<int64 trips = {3}, int64[2] s = {B, -1}, int64[3] back = {B, 4, 6}> {
        y = Loop<body = each (int64 i, bool go, float[B, 4, 6] a) => (bool on, float[B, 4, 6] b) {
        on = Identity(go) flat = Reshape(a, s) p = Softmax(flat) b = Reshape(p, back) }>(trips, "", x) }""",
}


def at_batch(body, old):
    fills = {"TOKENS": ", ".join(["1, 2, 3, 4, 5, 6"] * old), "ITEMS": ", ".join(map(str, range(old)))}
    fills |= {"ZEROS": ", ".join("0" * old), "PAIR": str([*range(12)])[1:-1], "SQUARE": ", ".join(["0.01"] * 36)}
    for word, text in (fills | {"4B": str(4 * old), "2B": str(2 * old), "B": str(old)}).items():
        body = body.replace(word, text)
    return f"g (float[{old}, 4, 6] x) => (float[] y) {body}"


@pytest.mark.parametrize("old", [1, 5])
@pytest.mark.parametrize("name", FREEABLE)
def test_a_freed_model_equals_one_made_for_the_new_batch(name, old, tmp_path):
    freed = exported(from_text(at_batch(FREEABLE[name], old), tmp_path), tmp_path, "batch,4,6")
    assert freed.declared["x"].shape == ("batch", 4, 6)
    for batch in (3, 7):
        x = sample(batch, 4, 6)
        assert_same(run(freed, x), run(from_text(at_batch(FREEABLE[name], batch), tmp_path), x))


@pytest.mark.parametrize(
    ("old", "body", "message"),
    [
        (1, "<int64[3] s = {1, 1, 24}> { y = Reshape(x, s) }", 'constant "s": the size could go on more than one'),
        (1, "<int64[1] first = {0}> { y = Squeeze(x, first) }", 'constant "first"'),
        (1, "<int64 first = {0}> { y = Gather(x, first) }", 'constant "first": it picks items'),
        (5, "<int64 last = {4}> { y = Gather(x, last) }", 'constant "last": it picks items'),
        (2, "<float[2, 1, 1] each = {1, 2}> { y = Mul(x, each) }", 'constant "each": cannot broadcast'),
        (5, "<int64[6] to_eight = {0, 0, 0, 3, 0, 0}> { y = Pad(x, to_eight) }", "it pads the end of that axis"),
        (1, "<int64[1] s = {24}> { flat = Reshape(x, s) y = ReduceSum(flat) }", "mix up items"),
        (1, "<int64[1, 3] at = {0, 0, 0}, float[1] new = {9}> { y = ScatterND(x, at, new) }", "it picks items"),
        (
            5,
            """<int64[1] all = {-1}, int64[1] stride = {5}, int64 zero = {0}, int64 one = {1}> { flat = Reshape(x, all)
               sizes = Shape(x) n = Gather(sizes, zero) items = Range(zero, n, one) at = Mul(items, stride)
               y = Gather(flat, at) }""",
            "it picks items",
        ),
        (
            5,
            """<int64[5, 1] at = {0, 1, 2, 3, 4}> { y = ScatterND<reduction = "add">(x, at, x) }""",
            "cannot be freed at ScatterND",
        ),
        *(
            (
                3,
                f"""<int64[2] s = {{24, 3}}, float zero = {{0}}> {{
                   top = ReduceMax<keepdims = 0>(x) up = Greater(top, zero)
                   rows = Flatten(x) z = If<{one}_branch = a () => (float[] r) {{ r = Reshape(x, s) }},
                   {other}_branch = b () => (float[] q) {{ q = Transpose(rows) }}>(up) y = MatMul(z, rows) }}""",
                "cannot be freed at MatMul",
            )
            for one, other in (("then", "else"), ("else", "then"))
        ),
        (
            5,
            """<int64 trips = {5}> { y = Loop<body = each (int64 i, bool go) => (bool on, float[] item) {
               on = Identity(go) item = Gather(x, i) }>(trips, "") }""",
            "it picks items",
        ),
        (
            5,
            """<int64 trips = {2}, int64[2] s = {5, -1}> {
               y = Loop<body = each (int64 i, bool go, float[] a) => (bool on, float[] b) {
               on = Identity(go) flat = Reshape(a, s) b = Concat<axis = 1>(flat, flat) }>(trips, "", x) }""",
            'constant "s": it would need another rewrite in each call or trip',
        ),
    ],
)
def test_what_has_no_single_right_rewrite_is_refused(old, body, message, tmp_path):
    result = attempt(from_text(at_batch(body, old), tmp_path), tmp_path, "batch,4,6")
    assert message in result.refusal
    assert not (tmp_path / "out.onnx").exists()


def test_a_margin_that_was_fused_into_a_strided_window_is_refused(tmp_path):
    body = "{ y = MaxPool<kernel_shape = [4], strides = [4], pads = [0, 2]>(x) }"
    source = from_text(at_batch(body, 2), tmp_path)
    assert "it pads the end of that axis" in attempt(source, tmp_path, "2,4,length").refusal
    assert attempt(source, tmp_path, "batch,4,6").ok


def test_a_mask_that_is_the_same_for_all_pairs_of_places_is_refused(tmp_path):
    body = f"""<float[4, 4] window = {{{", ".join("0" * 16)}}}> {{
        k = Transpose<perm = [0, 2, 1]>(x) scores = MatMul(x, k) y = Add(scores, window) }}"""
    assert 'constant "window"' in attempt(from_text(at_batch(body, 2), tmp_path), tmp_path, "2,seq,6").refusal


def test_a_size_that_is_declared_free_but_frozen_names_its_constant(tmp_path):
    source = formats.read(model_path("onnx/report_frozen_batch"))
    assert 'n cannot be freed at Reshape "peak" with the constant "scalar"' in attempt(source, tmp_path, "n,t").refusal
    assert attempt(source, tmp_path).legal_sizes[0] == "n is 1"


def test_a_size_inside_local_functions_is_freed_for_each_call(tmp_path):
    def source(batch):
        header = '<domain: "local", opset_import: ["": 18, "local": 1]>'
        text = f"""g (float[{batch}, 4, 6] x) => (float[] y) {{
            wide = Concat<axis = 2>(x, x) a = local.Rows(x) b = local.Rows(wide) y = Concat<axis = 1>(a, b) }}
            {header} Rows(p) => (r) {{ s = Constant<value_ints = [{batch}, -1]>() r = local.View(p, s) }}
            {header} View(p, s) => (r) {{ flat = Reshape(p, s) r = Softmax(flat) }}"""
        return formats.read(save(tmp_path / "source.onnx", parsed(text, domains=["local"])))

    freed, x = exported(source(5), tmp_path, "batch,4,6"), sample(3, 4, 6)
    assert_same(run(freed, x), run(source(3), x))


def test_several_sizes_are_read_from_the_input(tmp_path):
    body = """<int64[4] s = {2, 3, 2, 3}, int64[3] back = {2, 3, 6}> { h = Reshape(x, s) p = Softmax(h)
        y = Reshape(p, back) }"""
    freed = exported(from_text(f"g (float[2, 3, 6] x) => (float[] y) {body}", tmp_path), tmp_path, "batch,seq,6")
    x = np.exp(sample(5, 7, 2, 3))
    assert_same(run(freed, np.log(x).reshape(5, 7, 6)), [(x / x.sum(-1, keepdims=True)).reshape(5, 7, 6)])


def test_a_mindspore_export_is_freed_only_by_a_name(tmp_path):
    source = formats.read(model_path("mindir/net_baked"))
    assert "MatMul" in attempt(source, tmp_path, "1,3,16,16").refusal
    assert "h and w cannot be freed" in attempt(source, tmp_path, "batch,3,h,w").refusal
    result = attempt(source, tmp_path, "batch,3,16,16")
    assert result.rewrites == ['Reshape "Reshape-op0": "CNode_37" was [4, -1] and is now [-1, 128]']
    (output,) = analyse(formats.read(result.files[0]), Request.of("7,3,16,16")).outputs.values()
    assert output.dims == (7, 10)


@pytest.mark.parametrize("name", ["net_unet", "net_unet_ms20"])
def test_freeing_undoes_folding(name, tmp_path):
    source = formats.read(model_path(f"mindir/{name}"))
    baked = exported(source, tmp_path, "2,3,32,48", name="baked", fold=True)
    freed = exported(baked, tmp_path, "batch,3,h,w")
    request = Request.of("3,3,64,40")
    assert analyse(freed, request).outputs == analyse(source, request).outputs


def test_a_size_inside_a_mindspore_function_is_freed_where_explain_names_it(tmp_path):
    inner = function("f(a) -> b", node("to = Constant", value=(4, -1)), "b = Reshape a to")
    made = model("mindir", function("main(x) -> y", "y = Call f x"), inner, x="4,2,3")
    made = formats.read(formats.write(made, tmp_path / "source.mindir")[0])
    (named,) = analyse(made, Request.of("8,2,3")).explanation.baked
    result = attempt(made, tmp_path, "batch,2,3")
    assert [f'"{made.label(named.constant)}" was [4, -1] and is now [-1, 6]' in each for each in result.rewrites] == [
        True
    ]
    (output,) = analyse(formats.read(result.files[0]), Request.of("8,2,3")).outputs.values()
    assert output.dims == (8, 6)


def test_one_name_cannot_free_two_sizes(tmp_path):
    with pytest.raises(RequestError, match="n stands for both 4 and 16"):
        attempt(formats.read(model_path("mindir/net_baked")), tmp_path, "n,3,n,16")
