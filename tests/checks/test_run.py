import onnx
import pytest

import shapelens
from shapelens.checks import Checks
from shapelens.checks.run import run_checks
from shapelens.comparison import diff
from tests.models import model_path
from tests.tiny_onnx import save_conv

SMALL = 'sizes.small = "1,3,10,10"\n'
FLOPS = 8 * 64 * (54 + 1)
STATIC = {"shape": (1, 3, 10, 10)}
NO_RULE = {"then": "Mystery", "domain": "example"}


def verdicts(path, text, against=None):
    analysis = shapelens.load(path).analyse()
    baseline = against and diff(shapelens.load(against).analyse(), analysis)
    return {each.name: each.verdict for each in run_checks(Checks.from_toml(text), analysis, baseline)}


@pytest.mark.parametrize(
    ("model", "text", "name", "verdict"),
    [
        ({}, SMALL, "Sizes small", "passed"),
        ({}, 'sizes.small = "1,3,2,2"', "Sizes small", "failed"),
        ({}, 'sizes.any = "batch,3,10,10"', "Sizes any", "passed"),
        ({}, 'sizes.any = "1,3,h,10"', "Sizes any", "failed"),
        ({}, 'sizes.small = "image=1,3,10,10"', "Sizes small", "failed"),
        (STATIC, 'sizes.batched = "8,3,10,10"', "Sizes batched", "failed"),
        (NO_RULE, SMALL, "Sizes small", "undecided"),
        ({}, f"{SMALL}budget.flops = {FLOPS}", "FLOPs at small", "passed"),
        ({}, f"{SMALL}budget.flops = {FLOPS - 1}", "FLOPs at small", "failed"),
        ({}, 'budget.flops = "1T"', "FLOPs", "undecided"),
        (NO_RULE, f'{SMALL}budget.flops = "1T"', "FLOPs at small", "undecided"),
        (STATIC, 'budget.memory = "1MB"', "Memory", "passed"),
        (STATIC, 'budget.memory = "1kB"', "Memory", "failed"),
        ({}, "budget.parameters = 216", "Parameters", "passed"),
        ({}, "budget.parameters = 215", "Parameters", "failed"),
        ({"filters": 80, "data_file": "weights"}, 'budget.size = "5kB"', "File size", "failed"),
        ({}, 'budget.size = "5kB"', "File size", "passed"),
        ({}, 'device.operators = ["Conv", "Relu"]', "Operators", "passed"),
        ({}, 'device.operators = ["Conv"]', "Operators", "failed"),
        ({}, 'device.dtypes = ["float32"]', "Dtypes", "passed"),
        ({}, 'device.dtypes = ["float16"]', "Dtypes", "failed"),
        (NO_RULE, 'device.dtypes = ["float32"]', "Dtypes", "undecided"),
        ({}, "device.max_opset = 17", "Opset", "passed"),
        ({}, "device.max_opset = 16", "Opset", "failed"),
        ({}, "device.max_rank = 4", "Rank", "passed"),
        ({}, "device.max_rank = 3", "Rank", "failed"),
        (STATIC, "device.static_shapes = true", "Static shapes", "passed"),
        ({}, "device.static_shapes = true", "Static shapes", "failed"),
        ({"shape": (1, 4, 10, 10)}, "", "Analysis", "failed"),
        ({}, 'against = "production"', "No breaking change against production", "undecided"),
    ],
)
def test_verdict(tmp_path, model, text, name, verdict):
    assert verdicts(save_conv(tmp_path / "m.onnx", **model), text)[name] == verdict


@pytest.mark.parametrize(
    ("change", "verdict"), [({"then": "Sigmoid"}, "passed"), ({"filters": 4}, "failed"), (STATIC, "failed")]
)
def test_only_a_change_that_breaks_callers_fails(tmp_path, change, verdict):
    old, new = save_conv(tmp_path / "old.onnx"), save_conv(tmp_path / "new.onnx", **change)
    assert verdicts(new, "", against=old)["No breaking change"] == verdict


def test_a_model_without_its_data_does_not_pass(tmp_path):
    path = save_conv(tmp_path / "m.onnx", data_file="weights")
    (tmp_path / "weights").unlink()
    assert verdicts(path, "")["Analysis"] == "undecided"


def test_sizes_are_held_to_the_graphs_own_contract():
    found = verdicts(model_path("mindir/net_unet"), 'sizes.good = "1,3,256,256"\nsizes.odd = "1,3,250,256"')
    assert (found["Sizes good"], found["Sizes odd"]) == ("passed", "failed")


def test_a_baseline_that_fails_decides_nothing(tmp_path):
    old = save_conv(tmp_path / "old.onnx", shape=(1, 3, 2, 2))
    assert verdicts(save_conv(tmp_path / "new.onnx", filters=4), "", against=old)["No breaking change"] == "undecided"


def test_an_output_whose_size_now_depends_on_the_data_does_not_pass(tmp_path):
    for op in ("Relu", "Unique"):
        text = f'<ir_version: 8, opset_import: ["": 17]> g (float[8] x) => (float[?] y) {{ y = {op}(x) }}'
        onnx.save(onnx.parser.parse_model(text), tmp_path / f"{op}.onnx")
    assert verdicts(tmp_path / "Unique.onnx", "", against=tmp_path / "Relu.onnx")["No breaking change"] == "undecided"


def test_a_size_that_a_baked_constant_swallows_does_not_pass():
    found = verdicts(model_path("mindir/net_baked"), 'sizes.half = "2,3,32,16"\nsizes.odd = "4,3,19,17"')
    assert (found["Sizes half"], found["Sizes odd"]) == ("failed", "passed")
