import csv
import json
import shlex
import shutil

import pytest
from click.testing import CliRunner

from shapelens import formats
from shapelens.analysis import analyse
from shapelens.errors import RequestError
from shapelens.export import ExportOptions
from shapelens_cli.main import main
from tests.models import model_path
from tests.transform.running import attempt, exported, from_text

UNETS = {"mindir/net_unet": "2,3,16,24", "onnx/net_unet_script": "2,3,16,24", "lite/net_unet": "2,16,24,3"}


def shapelens(*words):
    return CliRunner().invoke(main, ["export", *map(str, words)])


@pytest.mark.parametrize("name", UNETS)
def test_every_inferred_shape_is_stored(name, tmp_path):
    pinned = exported(formats.read(model_path(name)), tmp_path, UNETS[name])
    assert ",".join(map(str, pinned.declared[pinned.main.inputs[0]].shape)) == UNETS[name]
    tensors = analyse(pinned).tensors
    computed = [node.key for node in pinned.nodes() if node.key in tensors and node.op.name != "Constant"]
    assert len(computed) > 10
    assert [pinned.declared[key].shape for key in computed] == [tensors[key].shape for key in computed]


def test_onnx_stores_formulas_under_the_files_own_names(tmp_path):
    model = from_text("g (float[n, 4] x) => (float[] y) { y = Concat<axis = 0>(x, x) }", tmp_path)
    assert exported(model, tmp_path).declared["y"].shape == ("2*n", 4)
    assert exported(model, tmp_path, dims={"n": "rows"}).declared["y"].shape == ("2*rows", 4)


def test_a_stored_shape_that_cannot_be_inferred_is_kept_only_while_it_holds(tmp_path):
    model = from_text("g (float[2, 4] x) => (float[2, 8] y) { y = vendor.Widen(x) }", tmp_path)
    assert exported(model, tmp_path).declared["y"].shape == (2, 8)
    result = attempt(model, tmp_path, "3,4")
    assert formats.read(result.files[0]).declared["y"].shape is None
    assert result.notes == ["The sizes were not checked at vendor:Widen, which have no rule."]


def test_a_rejected_size_is_explained_and_leaves_no_file(tmp_path):
    done = shapelens(model_path("mindir/net_unet"), "-o", tmp_path / "out.mindir", "--shape", "1,3,60,64")
    assert (done.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert "Concat" in done.output


def test_the_command_reports_what_it_wrote(tmp_path):
    done = shapelens(model_path("mindir/net_unet"), "-o", tmp_path, "--dim", "batch=2", "--no-weights", "--json")
    result = json.loads(done.output)
    assert result["files"] == ["net_unet-exported.mindir"]
    assert result["inputs"] == {"image": "float32[2, 3, h, w]"}
    assert "lacks weights" in result["notes"][0]


@pytest.mark.parametrize("options", [(), ("--report", "cost.csv")])
@pytest.mark.parametrize("packed", [False, True])
def test_the_source_is_never_overwritten(packed, options, tmp_path):
    source = shutil.copy(model_path("mindir/net_baked"), tmp_path)
    if packed:
        source = shutil.make_archive(tmp_path / "packed", "zip", model_path("mindir/net_baked").parent)
    done = shapelens(source, "-o", source, *options)
    assert (done.exit_code, "file of the source model" in done.output) == (2, True)


def test_another_formats_suffix_is_refused(tmp_path):
    done = shapelens(model_path("mindir/net_baked"), "-o", tmp_path / "out.onnx")
    assert (done.exit_code, "suffix .mindir" in done.output) == (2, True)


@pytest.mark.parametrize("report", ["tensors.csv", "cost.csv"])
def test_a_name_stays_text_in_a_spreadsheet(report, tmp_path):
    model = from_text('g (float[2, 3] x) => (float[] y) { ["=1+1,名"] y = Relu(x) }', tmp_path)
    with attempt(model, tmp_path, report=report).files[0].open(encoding="utf-8-sig", newline="") as file:
        row = list(csv.DictReader(file))[-1]
    assert (row["node"], row["op"]) == ("'=1+1,名", "Relu")
    assert row.get("shape", "[2, 3]") == "[2, 3]"
    assert row.get("activation_bytes", "24") == "24"


def test_sizes_print_as_arguments_of_other_tools(tmp_path):
    text = 'g (float[n, 3] "in:0", float[2] z) => (float[] y) { y = Relu("in:0") }'
    source = from_text(text, tmp_path).files[0]
    lines = shapelens(source, "--args", "--dim", "n=5").output.splitlines()
    assert list(map(shlex.split, lines)) == [
        ["converter_lite", "--inputShape=in:0:5,3;z:2"],
        ["trtexec", "--shapes='in:0':5x3"],
    ]
    assert shapelens(source, "--args").exit_code == 2
    assert shapelens(model_path("mindir/net_unet"), "--args", "--shape", "1,3,60,64").exit_code == 1


def test_options_pass_through_json():
    options = ExportOptions(fold=True, inputs=("a",))
    assert ExportOptions.from_json(json.loads(json.dumps(options.to_json()))) == options


@pytest.mark.parametrize(
    "data",
    [[], {"folded": True}, {"fold": "no"}, {"inputs": "a"}, {"report": "x"}, {"scope": "a", "outputs": ["b"]}],
)
def test_bad_options_are_refused(data):
    with pytest.raises(RequestError):
        ExportOptions.from_json(data)


def test_a_pinned_size_that_a_constant_swallows_is_noted(tmp_path):
    done = shapelens(model_path("mindir/net_baked"), "--shape", "2,3,32,16", "-o", tmp_path / "out.mindir")
    assert done.exit_code == 0
    assert "silently takes up any other size" in done.output


def test_what_was_assumed_is_noted(tmp_path):
    done = shapelens(model_path("mindir/net_unet"), "--assume", "h % 16 == 0", "--fold", "-o", tmp_path / "out.mindir")
    assert "right only where what was assumed holds: h % 16 == 0." in done.output
