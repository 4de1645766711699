"""Runs the manual's examples, on small models under the names that it uses."""

import json
import re
import shlex
import shutil

import onnx
import pytest
from click.testing import CliRunner
from onnx import helper

from shapelens_cli.main import main
from tests.manual import ROOT, blocks
from tests.models import model_path

MODELS = {
    "unet.mindir": "mindir/net_unet",
    "detector.mindir": "mindir/net_detector",
    "net.mindir": "mindir/net_baked",
    "loop.mindir": "mindir/flow_while_data",
    "llm.onnx": "onnx/llm_genai_int4",
    "whisper.onnx": "onnx/llm_whisper_merged",
    "float.onnx": "onnx/net_resnet_script",
    "int8.onnx": "onnx/net_resnet_quantised",
    "bert.onnx": "onnx/net_bert_script",
    "unet.onnx": "onnx/net_unet_script",
    "unet.ms": "lite/net_unet",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name, case in MODELS.items():
        shutil.copy(model_path(case), tmp_path / name)
    monkeypatch.chdir(tmp_path)


def run(line, status=0):
    done = CliRunner().invoke(main, shlex.split(line, comments=True)[1:], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


def transcripts(*pages):
    texts = (text for page in pages for block in blocks(page, "console") for text in block.split("$ ")[1:])
    return [pytest.param(lines[0], lines[1:], id=lines[0]) for lines in map(str.splitlines, texts)]


@pytest.mark.parametrize(("line", "shown"), transcripts("README.md", "docs/command.md"))
def test_a_transcript_shows_what_the_command_prints(line, shown):
    printed = run(line, status=int(any("fix:" in each for each in shown))).splitlines()
    assert [each for each in shown if each not in printed] == []


@pytest.mark.parametrize("line", [line for block in blocks("docs/export.md", "sh") for line in block.splitlines()])
def test_the_export_examples_run(line):
    assert re.search("Wrote|--inputShape", run(line))


def test_the_python_examples_run(monkeypatch):
    from shapelens.formats.onnx.operators import TABLE
    from tests.graphs import needs, result

    TABLE.load()
    monkeypatch.setattr(TABLE, "_rows", dict(TABLE._rows))
    names = {}
    for block in blocks("docs/python.md", "python"):
        exec(compile(block, "python.md", "exec", dont_inherit=True), names)
    assert result("onnx", "com.example:Fold", "n,w", parts=4) == "n,w//4"
    assert needs("onnx", "com.example:Fold", "n,w") == ["w % 2 == 0"]


def test_every_link_leads_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)(.+?)\)", page.read_text())):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name} links to {target}"
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
            assert not anchor or anchor in {re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings}


def recipe(index):
    return blocks("docs/recipes.md", "sh")[index].splitlines()


def test_sizing_an_llm():
    shapes, cost, export = (line.replace("2047", "47") for line in recipe(0))
    assert "past_key_values.1.value" in run(shapes)
    assert "Cache: 512 bytes a token" in run(cost)
    run(f"{export},total_sequence_length=48,kv_cache_dim=16")
    assert "Shape" not in {node.op_type for node in onnx.load("pinned.onnx").graph.node}


def test_reviewing_a_quantised_model():
    report = run(recipe(1)[0])
    assert re.search(r"\d+ Conv: float32 → u?int8", report)
    assert "Weights by error" in report


def save(name, nodes, inputs, declared=()):
    values = [
        helper.make_tensor_value_info(*each) for each in (*inputs, ("y", onnx.TensorProto.UNDEFINED, None), *declared)
    ]
    graph = helper.make_graph(
        nodes, name, values[: len(inputs)], [values[len(inputs)]], value_info=values[len(inputs) + 1 :]
    )
    onnx.save(helper.make_model(graph), name)


def test_finding_the_cast_that_a_conversion_forgot():
    half, nodes = onnx.TensorProto.FLOAT16, [helper.make_node("Cast", ["mask"], ["/Cast_output_0"], "/Cast", to=1)]
    nodes.append(helper.make_node("Sub", ["x", "/Cast_output_0"], ["y"], "/Sub"))
    save(
        "float16.onnx",
        nodes,
        [("x", half, [2]), ("mask", onnx.TensorProto.INT64, [2])],
        [("/Cast_output_0", half, [2])],
    )
    report = run(recipe(2)[0], status=1)
    assert report[report.index("error:") :].startswith(
        re.search(r"error: Cast.*\n.*", (ROOT / "docs/recipes.md").read_text())[0]
    )


def test_choosing_a_mode():
    report = json.loads(run(f"{recipe(3)[0]} --json"))
    assert (
        report["tensors"]["present.0.decoder.key"]["shape"][2]
        == "decoder_sequence_length + past_decoder_sequence_length"
    )


def test_naming_a_predicted_length():
    nodes = [
        helper.make_node("ReduceSum", ["durations"], ["length"]),
        helper.make_node("Expand", ["x", "length"], ["stretched"]),
        helper.make_node("Tanh", ["stretched"], ["y"]),
    ]
    save("speech.onnx", nodes, [("x", onnx.TensorProto.FLOAT, [8, 1]), ("durations", onnx.TensorProto.INT64, ["n"])])
    assert re.search(r"FLOPs +8\*frames \+ n", run(recipe(4)[0].replace("gather_1317", "reducesum_0")))


def test_taking_a_model_to_a_phone():
    *_, arguments, report = map(run, recipe(5))
    assert "--inputShape=image:1,3,248,248" in arguments
    assert "only the interface, the legal sizes and the cost are compared" in report
