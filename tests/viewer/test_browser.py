"""The viewer in real Chromium, on a real server. One file, so that its tests share that server's uploads."""

import lzma
import re
import struct
from pathlib import Path

import onnx
import pytest
from playwright.sync_api import expect

import shapelens
from tests.formats.lite import files as lite
from tests.models import model_path
from tests.servers import until
from tests.tiny_onnx import save_conv

UNETS = ["mindir/net_unet", "lite/net_unet", "onnx/net_unet_script"]
PAIRS = Path(__file__).with_name("pairs")
HOSTILE = "<img src=x onerror=alert(1)>"


def shape_of(name, *sizes):
    return "×".join(map(str, (*sizes[:1], *sizes[2:], sizes[1]) if name.startswith("lite") else sizes))


@pytest.mark.parametrize("name", UNETS)
def test_sizes_failure_and_cause(view, name):
    viewer = view(name)
    expect(viewer.rows.first).to_contain_text(f"f32 {shape_of(name, 'batch', 3, 'h', 'w')}")
    expect(viewer.panel).to_contain_text(re.compile(r"h and w are multiples of \d"))

    viewer.size("h").fill("64")
    viewer.page.get_by_role("slider", name="batch slider").press("ArrowRight")
    expect(viewer.rows.first).to_contain_text(shape_of(name, 2, 3, 64, 224))
    viewer.button("Formulas").click()
    expect(viewer.rows.first).to_contain_text("batch×")

    viewer.size("h").fill("66")
    expect(viewer.verdict).to_contain_text(re.compile("Fails at Concat.* 3[23] .* 3[23]"))
    expect(viewer.rows.get_by_label("fails").first).to_be_visible()
    viewer.tab("Problems")
    expect(viewer.panel.locator(".shape")).to_have_count(2)
    for size in (32, 33):
        expect(viewer.panel.locator(".shape", has_text=f"× {size} ×")).to_have_count(1)
    expect(viewer.panel).not_to_contain_text("= 2 ×")

    expect(viewer.button("h = 64")).to_be_visible()
    viewer.button("Why?").click()
    expect(viewer.page.get_by_role("region", name="Why")).to_contain_text(re.compile("MaxPool.* turns 33 into 16"))
    viewer.button("h = 64").click()
    expect(viewer.verdict).to_be_hidden()
    expect(viewer.size("h")).to_have_value("64")


@pytest.mark.parametrize(("name", "kernel"), [*zip(UNETS, ["kernel_size", "kernel_size", "kernel_shape"], strict=True)])
def test_inspector_and_why(view, name, kernel):
    viewer = view(name)
    viewer.select("op:Conv")
    expect(viewer.panel.get_by_role("heading", level=2)).to_contain_text("Conv")
    expect(viewer.panel.locator(".facts div", has_text=kernel)).to_contain_text("[3, 3]")
    viewer.button("Statistics").click()
    expect(viewer.panel.get_by_role("img", name="Histogram")).to_be_visible()
    expect(viewer.panel).to_contain_text("Deviation")

    viewer.select("op:Pool")
    viewer.panel.get_by_role("button", name="h//2").click()
    why = viewer.page.get_by_role("region", name="Why")
    expect(why).to_contain_text(re.compile(r"axis \d of the input.*Pool"))
    expect(viewer.rows.last).to_have_attribute("data-faded", "true")
    expect(viewer.rows.first).not_to_have_attribute("data-faded", "true")

    viewer.panel.locator(".consumers .link").first.click()
    expect(viewer.panel.get_by_role("heading", level=2)).to_contain_text("Conv")


@pytest.mark.parametrize("name", UNETS)
def test_cost(view, name, tmp_path):
    viewer = view(name)
    analysis = shapelens.load(model_path(name)).symbolic()
    viewer.tab("Cost")
    expect(viewer.panel.locator(".totals")).to_contain_text(f"{analysis.cost.total.parameters / 1000:.3g} k")
    expect(viewer.panel.locator("output").first).to_contain_text(re.compile(r"FLOP at h = 224"))
    peak = re.search(r"B at (\w+)", viewer.panel.locator("output", has_text="B at").inner_text())[1]
    viewer.button("Live memory along the graph").press("Enter")
    expect(viewer.selected).to_contain_text(peak)

    most = max(amount.parameters for amount in analysis.cost.nodes.values())
    viewer.button("Params").click()
    expect(viewer.panel.locator("tbody tr").first).to_contain_text(f"{most / 1000:.3g} k")
    viewer.page.get_by_label("Colour by").select_option("flops")
    assert any(text.endswith("MFLOP") for text, _, _ in viewer.drawn_texts(tmp_path) if text)

    pool = next(node for node in analysis.model.nodes() if "Pool" in node.op.name)
    sheet = tmp_path / "latency.csv"
    sheet.write_text(f"Measured on Tuesday;\r\n\r\nnode;ms\r\n{pool.name};1.234,5\r\nabsent;2\r\n", encoding="utf-16")
    viewer.panel.locator("[type=file]").set_input_files(sheet)
    expect(viewer.panel).to_contain_text("Read ms for 1 node. 1 row named no node")
    viewer.button("ms").click()
    expect(viewer.panel.locator("tbody tr").first).to_contain_text(re.compile("Pool.*1,235"))


@pytest.mark.parametrize(
    ("name", "frames", "inside"),
    [
        ("mindir/flow_if_data", ["if", "then", "else"], "op:Conv2D"),
        ("mindir/flow_while_grow", ["while", "body"], "op:Tanh"),
        ("lite/flow_while", ["while", "body"], "op:MatMul"),
        ("onnx/flow_loop_while", ["loop"], "op:Abs"),
    ],
)
def test_control_flow(view, name, frames, inside):
    viewer = view(name)
    for frame in frames:
        expect(viewer.row(frame)).to_have_attribute("aria-expanded", "true")
    viewer.select(inside)
    viewer.panel.locator(".callers .link").first.click()
    expect(viewer.panel.get_by_role("heading", name="Calls")).to_be_visible()
    viewer.tab("Calls")
    functions = shapelens.load(model_path(name)).ir.functions
    expect(viewer.panel.locator(".call-graph button")).to_have_count(len(functions))


@pytest.mark.parametrize(
    ("kind", "mark", "words"),
    [("mindir", "removed", "Removed"), ("lite", "changed", "Before"), ("onnx", "added", "Added")],
)
def test_diff(server, visit, tmp_path, kind, mark, words):
    for packed in sorted(PAIRS.glob(f"{kind}-*"), reverse=True):
        (tmp_path / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
        version = server.push(tmp_path / packed.stem, model=f"{kind}-pair")
    viewer = visit(version["diff_url"])
    expect(viewer.panel.locator(".notice").first).to_contain_text("reaking")
    if version["compatibility"] == "breaking":
        expect(viewer.panel.get_by_role("heading").first).to_have_text("Breaking changes")
    viewer.panel.locator(".change").filter(has=viewer.page.get_by_label(mark)).get_by_role("button").first.click()
    viewer.button("Next change").click()
    viewer.button("Previous change").click()
    expect(viewer.selected.get_by_label(mark)).to_be_visible()
    viewer.tab("Details")
    expect(viewer.panel).to_contain_text(words)
    if kind == "mindir":
        expect(viewer.row("blocks.0–1 ×2")).to_have_attribute("aria-expanded", "false")
        viewer.tab("Changes")
        assert viewer.serious_findings() == []


def test_repeats_stack_and_open_in_place(view):
    viewer = view("mindir/resnet50")
    viewer.select("name:layer3.0 op:Conv2D")
    expect(viewer.row("layer3.1–5 ×5")).to_be_visible()
    viewer.row("layer3.1–5 ×5").click()
    expect(viewer.row("layer3.1")).to_have_attribute("aria-expanded", "true")
    expect(viewer.row("layer3.2–5 ×4")).to_be_visible()


def test_a_lite_block_that_is_closed_joins_its_like(view):
    viewer = view("lite/net_transformer")
    viewer.row("block.0").click()
    viewer.row("block.0–1 ×2").click()
    expect(viewer.row("block.0")).to_have_attribute("aria-expanded", "true")
    expect(viewer.row("block.1")).to_have_attribute("aria-expanded", "false")


def test_a_large_scene_is_laid_out_in_a_worker_also_in_a_saved_page(visit, pushed, tmp_path):
    viewer = visit(f"{pushed('mindir/resnet50')}#raw=1&open={'.'.join(map(str, range(1, 300)))}")
    saved = visit(viewer.save("Save as one HTML file", tmp_path / "graph.html").as_uri(), offline=True)
    until(lambda: all(each.page.evaluate("true") and each.page.workers for each in (viewer, saved)), "the workers")
    assert len(viewer.page.workers) == len(saved.page.workers) == 1


@pytest.mark.parametrize(("name", "least_zoom"), [("mindir/net_bert", 0.9), ("mindir/net_llama", 0.74)])
def test_a_wide_model_opens_whole_and_legibly(view, name, least_zoom, tmp_path):
    viewer = view(name)
    middle, _, zoom = viewer.camera()
    assert zoom >= least_zoom
    half = viewer.canvas.bounding_box()["width"] / 2
    assert all(abs(x - middle) * zoom < half for _, x, _ in viewer.drawn_texts(tmp_path))


@pytest.mark.parametrize("name", UNETS)
def test_a_preset_sets_its_sizes(server, visit, name):
    version = server.push(model_path(name), model=f"presets-{name.split('/')[0]}")
    sizes = {"phone": (1, 3, 64, 32), HOSTILE: (2, 3, 66, 64)}
    checks = "\n".join(f'sizes."{label}" = "{shape_of(name, *shape)}"' for label, shape in sizes.items())
    server.call("PATCH", f"models/{version['model']}/", json={"checks": checks})
    viewer = visit(version["url"])
    viewer.tab("Inputs")
    viewer.button("phone").click()
    expect(viewer.rows.first).to_contain_text(shape_of(name, *sizes["phone"]))
    viewer.button(HOSTILE).click()
    expect(viewer.verdict).to_contain_text("Fails at Concat")
    viewer.button("Reset").click()
    expect(viewer.rows.first).to_contain_text(shape_of(name, "batch", 3, "h", "w"))


def test_the_value_of_a_lite_input_decides_a_shape(server, visit, tmp_path):
    tensors = [
        lite.tensor(4, 6, name="x"),
        lite.tensor(2, dtype="int32", name="target"),
        lite.tensor(-1, -1, name="y"),
    ]
    path = tmp_path / "reshape.ms"
    lite.save(path, lite.graph(tensors, [lite.node("Reshape", [0, 1], [2])], inputs=(0, 1)))
    viewer = visit(server.push(path)["url"])
    viewer.tab("Inputs")
    viewer.enter("target value", "3,8")
    expect(viewer.row("Reshape")).to_contain_text("f32 3×8")
    viewer.enter("target value", "5,5")
    expect(viewer.verdict).to_contain_text("Fails at Reshape")


def test_a_branch_beside_the_first_failure_fails_too(server, visit, tmp_path):
    text = """<ir_version: 9, opset_import: ["" : 17]>
        branches (float[n,6] x, float[m,6] a, float[5,6] b) => (float[n,12] y, float[n,6] z, float[n,6] out) {
            y = Concat<axis=1>(x, a)
            z = Mul(x, b)
            same = Sub(x, b)
            out = Add(same, b)
        }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "branches.onnx")
    viewer = visit(server.push(tmp_path / "branches.onnx")["url"])
    viewer.tab("Inputs")
    viewer.panel.get_by_role("spinbutton", name="n", exact=True).fill("7")
    viewer.panel.get_by_role("spinbutton", name="m", exact=True).fill("3")
    for title in ("Concat", "Mul", "Sub"):
        expect(viewer.row(title).get_by_label("fails")).to_be_visible()
    expect(viewer.row("Add")).to_have_attribute("data-faded", "true")
    viewer.tab("Problems 3")
    expect(viewer.panel).to_contain_text("the same of the sizes as Mul")


def test_only_back_can_undo_an_edit_that_is_being_analysed(view):
    viewer = view(UNETS[0])
    viewer.tab("Inputs")
    with viewer.holding("**/jobs/?wait=*"):
        viewer.enter("image axis 2", "tall")
        expect(viewer.page.get_by_label("image axis 3", exact=True)).to_be_disabled()
    expect(viewer.rows.first).to_contain_text("tall×w")

    viewer.settle()
    with viewer.holding("**/jobs/?wait=*"):
        viewer.enter("image axis 3", "wide")
        viewer.page.go_back()
        expect(viewer.page.get_by_label("image axis 2", exact=True)).to_have_value("h")
        expect(viewer.page.get_by_label("image axis 2", exact=True)).to_be_enabled()


def test_tying_naming_and_keeping_dimensions(server, visit):
    url = server.push(model_path("mindir/net_bert"), model="to-name")["url"]
    viewer = visit(url)
    expect(viewer.row("mask")).to_contain_text("mask_batch×mask_seq")
    viewer.button("Tie sizes").click()
    expect(viewer.row("mask")).to_have_text("mask i32 batch×seq")
    viewer.tab("Inputs")
    viewer.enter("ids axis 1", "tokens")
    expect(viewer.row("mask")).to_have_text("mask i32 batch×tokens")
    expect(viewer.panel).to_contain_text("tokens is between 1 and 64")
    viewer.back()
    expect(viewer.row("mask")).to_have_text("mask i32 batch×seq")
    viewer.tab("Inputs")
    viewer.button("Keep for the team").click()
    expect(viewer.button("Kept")).to_be_visible()
    expect(visit(url).row("mask")).to_have_text("mask i32 batch×seq")


def test_a_mask_that_is_broadcast_one_way_slides_along_and_ties(view):
    viewer = view("lite/net_transformer")
    viewer.size("ids_seq").fill("20")
    expect(viewer.row("mask")).to_contain_text("1×20")
    viewer.tab("Inputs")
    viewer.size("mask_1").fill("21")
    expect(viewer.verdict).to_contain_text(re.compile("Fails .*21"))
    viewer.button("Formulas").click()
    viewer.button("Tie sizes").click()
    expect(viewer.row("mask")).to_have_text("mask f32 batch×seq")


def test_a_mask_over_the_cache_follows_the_sliders(view):
    viewer = view("mindir/net_llama")
    viewer.size("tokens_seq").fill("5")
    viewer.size("past_keys_3").fill("20")
    expect(viewer.row("mask")).to_contain_text("1×1×5×25")
    expect(viewer.verdict).to_be_hidden()
    viewer.size("tokens_seq").fill("50")
    viewer.button("tokens_seq = 44").click()
    expect(viewer.row("mask")).to_contain_text("1×1×44×64")
    expect(viewer.verdict).to_be_hidden()


@pytest.mark.parametrize("name", UNETS)
def test_freeing_a_fixed_size_and_tying_two_by_name(view, name):
    viewer = view(name)
    viewer.tab("Inputs")
    viewer.button(re.compile("Free .* axis [13]")).click()
    expect(viewer.panel).to_contain_text("c is 3")
    viewer.page.get_by_label(re.compile(f"^\\w+ axis {2 if name.startswith('lite') else 3}$")).fill("h")
    viewer.page.keyboard.press("Enter")
    expect(viewer.rows.first).to_contain_text("h×h")


@pytest.mark.parametrize("name", UNETS)
def test_the_keyboard_the_raw_switch_and_a_link_in_every_format(view, visit, name):
    viewer = view(name)
    for key in ("ArrowDown", "ArrowDown", "r", "n"):
        viewer.canvas.press(key)
    expect(viewer.page.get_by_label("Raw")).to_be_checked()
    expect(viewer.rows.first).to_contain_text(shape_of(name, 1, 3, 224, 224))
    viewer.select("op:Concat")
    expect(viewer.selected).to_contain_text("Concat")
    teammate = visit(viewer.address())
    expect(teammate.selected).to_have_text(viewer.selected.text_content())
    expect(teammate.page.get_by_label("Raw")).to_be_checked()
    expect(teammate.page.locator(".minimap canvas")).to_be_visible()


def test_an_integer_input_is_a_size_that_slides(view):
    viewer = view("mindir/flow_while_grow")
    viewer.size("count").fill("5")
    expect(viewer.row("output.0")).to_have_text(re.compile(r"f32 \d+×\d+$"))
    before = viewer.row("output.0").text_content()
    viewer.size("count").fill("6")
    expect(viewer.row("output.0")).not_to_have_text(before)


def test_freeing_a_static_dimension_names_the_baked_constant(view):
    viewer = view("mindir/net_baked")
    viewer.button("Free one").click()
    viewer.button(re.compile("Free .* axis 0")).click()
    expect(viewer.size("batch")).to_have_value("4")
    viewer.size("batch").fill("1")
    expect(viewer.button("batch = 4")).to_be_visible()
    viewer.button("Why?").click()
    expect(viewer.page.get_by_role("region", name="Why")).to_contain_text("baked in")


def test_a_value_picks_a_branch_and_a_bad_request_changes_nothing(view):
    viewer = view("onnx/llm_whisper_merged")
    viewer.tab("Inputs")
    viewer.page.get_by_label("use_cache_branch value").select_option("false")
    assert "request=" in viewer.address()
    expect(viewer.row("logits")).to_contain_text("batch×decoder_seq×")
    viewer.select("name:then op:MatMul")
    viewer.tab("Details")
    expect(viewer.panel).to_contain_text("not reached")
    viewer.tab("Inputs")
    viewer.enter("Assume", "batch_size <")
    expect(viewer.page.locator(".messages")).to_contain_text("batch_size <")
    expect(viewer.page.get_by_label("use_cache_branch value")).to_have_value("false")


def test_a_decoders_cache_folds_and_has_a_cost(view):
    viewer = view("onnx/llm_genai_int4")
    viewer.row("past_key_values.0–1.* ×4").click()
    viewer.tab("Cost")
    expect(viewer.panel).to_contain_text(f"{2 * 2 * 2 * 16 * 4} bytes a token")


def test_a_sum_in_a_shape_has_brackets(view):
    viewer = view("onnx/net_llama_cache_dynamo")
    expect(viewer.row("attention_mask")).to_contain_text("batch×(past+seq)")
    expect(viewer.panel).to_contain_text("batch × (past + seq)")


def test_search_and_the_raw_graph(view):
    viewer = view("mindir/net_unet")
    for query, found in {
        "op:/^MaxPool$/": "3 results",
        "op:conv attr:out_channel=32": "2 results",
        "op:ReLU shape:32,h//8": "1 result",
        "op:ReLU shape:32x28x28": "1 result",
        "name:middle op:Conv": "1 result",
        "/(/": "Invalid regular expression",
    }.items():
        expect(viewer.search(query)).to_contain_text(re.compile(f"^{found}"))
    results = viewer.search("op:ReLU shape:32x8x28")
    expect(results).to_contain_text(re.compile("^0 results"))
    viewer.size("h").fill("64")
    expect(results).to_contain_text(re.compile("^1 result"))
    viewer.search("")
    expect(viewer.rows.first).to_be_visible()
    expect(viewer.rows.filter(has_text="MakeTuple")).to_have_count(0)
    viewer.page.get_by_label("Raw").check()
    expect(viewer.row("MakeTuple")).to_be_visible()


def test_mouse_keyboard_history_and_links(view, visit, tmp_path):
    viewer = view("mindir/net_unet")
    viewer.click_text("down.0", tmp_path)
    expect(viewer.row("down.0")).to_have_attribute("aria-expanded", "true")
    viewer.back()
    expect(viewer.row("down.0")).to_have_attribute("aria-expanded", "false")
    viewer.forward()
    expect(viewer.row("down.0")).to_have_attribute("aria-expanded", "true")
    viewer.click_text("h", tmp_path)
    expect(viewer.page.get_by_role("region", name="Why")).to_contain_text('axis 2 of the input "image"')

    for key in ("Escape", "0"):
        viewer.canvas.press(key)
    expect(viewer.row("down.0")).to_have_attribute("aria-expanded", "false")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        viewer.canvas.press(key)
    expect(viewer.page.get_by_role("treeitem", selected=True, expanded=True)).to_contain_text("down.0")
    viewer.page.get_by_role("tree").press("ArrowLeft")
    expect(viewer.row("down.0")).to_have_attribute("aria-expanded", "false")

    _, top, zoom = viewer.camera()
    viewer.canvas.hover()
    viewer.page.mouse.wheel(0, 100)
    until(lambda: viewer.camera()[1] > top + 99, "the wheel panning")
    viewer.canvas.press("+")
    assert viewer.camera()[2] > zoom
    viewer.page.locator(".minimap canvas").click(position={"x": 40, "y": 160})
    assert viewer.camera()[1] > top + 600

    viewer.size("w").fill("96")
    viewer.select("name:middle op:Conv")
    teammate = visit(viewer.address())
    expect(teammate.rows).to_have_text(viewer.rows.all_text_contents())
    expect(teammate.selected).to_have_text("Conv2D f32 1×32×28×12")
    assert teammate.camera() == viewer.camera()


@pytest.mark.parametrize("name", UNETS)
def test_saved_files_and_export(view, visit, name, tmp_path):
    viewer = view(name)
    viewer.size("h").fill("64")
    png = viewer.save("Save as PNG", tmp_path / "graph.png").read_bytes()
    assert png.startswith(b"\x89PNG") and struct.unpack(">I", png[20:24])[0] > 1000

    saved = visit(viewer.save("Save as one HTML file", tmp_path / "graph.html").as_uri(), offline=True)
    saved.size("w").fill("32")
    expect(saved.rows.first).to_contain_text(shape_of(name, 1, 3, 64, 32))
    saved.select("op:Conv")
    expect(saved.button("Statistics")).to_be_disabled()

    viewer.menu("Export…")
    viewer.page.get_by_label("Pin the sizes").check()
    viewer.button("Export").click()
    with viewer.page.expect_download() as download:
        viewer.page.get_by_role("dialog").get_by_role("link").first.click()
    (image,) = shapelens.load(download.value.path()).symbolic().inputs.values()
    assert "×".join(map(str, image.shape)) == shape_of(name, 1, 3, 64, 224)


def test_a_name_that_looks_like_html_stays_text(server, visit, tmp_path):
    model = onnx.load(save_conv(tmp_path / "hostile.onnx"))
    model.graph.node[0].name = HOSTILE
    model.graph.node[1].name = "</script><script>alert(2)</script><!--"
    model.graph.node[1].output[0] = model.graph.output[0].name = HOSTILE
    onnx.save(model, tmp_path / "hostile.onnx")
    viewer = visit(server.push(tmp_path / "hostile.onnx")["url"])
    assert HOSTILE in [text for text, _, _ in viewer.drawn_texts(tmp_path)]
    saved = visit(viewer.save("Save as one HTML file", tmp_path / "saved.html").as_uri())
    for each in (viewer, saved):
        expect(each.row(HOSTILE)).to_be_visible()
        each.row("Conv").click()
        expect(each.panel).to_contain_text(HOSTILE)
        assert each.page.locator("#viewer img, #viewer script").count() == 0
    assert saved.page.locator("script:not([type])").count() == 0


@pytest.mark.parametrize(("name", "scheme"), [*((name, "light") for name in UNETS), (UNETS[0], "dark")])
def test_no_serious_accessibility_finding(view, name, scheme):
    viewer = view(name, color_scheme=scheme)
    viewer.size("h").fill("66")
    viewer.select("op:Concat")
    expect(viewer.button("h = 64")).to_be_visible()
    for tab, loaded in {"Details": "In the file", "Inputs": "Legal sizes", "Cost": "Peak temporaries"}.items():
        viewer.tab(tab)
        expect(viewer.panel).to_contain_text(loaded)
        assert viewer.serious_findings() == []
