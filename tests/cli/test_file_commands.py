"""The commands on files, as real processes."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.models import model_path

UNET = model_path("mindir/net_unet")


def run(*words):
    command = [Path(sys.executable).with_name("shapelens"), *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_infer_prints_a_table():
    done = run("infer", UNET, "--shape", "2x3x64x96")
    assert done.returncode == 0
    assert "float32[2, 32, 8, 12]" in done.stdout
    assert "\n  Load" not in done.stdout


def test_the_summary_gives_versions_and_operator_counts():
    first, second, *_ = run("infer", model_path("onnx/net_bert_optimised")).stdout.splitlines()
    assert first.startswith("ONNX 6, opset 11, com.microsoft 1, from onnxruntime")
    assert second.startswith("46 nodes: 18 MatMul, ")


def test_lite_layouts_and_quantisation_are_shown():
    path = model_path("lite/zoo_int8")
    assert re.search(r"t1 +int8\[batch, h, w, 4\] NHWC +8 bits, scale 0.02, zero point 0", run("infer", path).stdout)
    report = json.loads(run("infer", path, "--json").stdout)
    assert report["tensors"]["1"]["layout"] == "NHWC"
    assert report["quantisation"]["1"] == {"scales": [0.02], "zero_points": [0], "bits": 8, "axis": None}


def test_json_has_numbers_or_formulas():
    concrete, symbolic = (
        json.loads(run(name, UNET, "--dim", "h=64", "--json").stdout) for name in ("infer", "symbolic")
    )
    key = concrete["outputs"][0]["key"]
    assert concrete["tensors"][key]["shape"] == [None, 2, 64, None]
    assert symbolic["tensors"][key]["shape"] == ["batch", 2, 64, "w"]
    assert "w % 8 == 0" in symbolic["constraints"]


@pytest.mark.parametrize("command", ["infer", "symbolic", "cost", "calls"])
def test_an_illegal_size_exits_1_and_names_the_node(command):
    done = run(command, UNET, "--shape", "image=1,3,60,64")
    assert done.returncode == 1
    assert "error: Concat" in done.stdout


@pytest.mark.parametrize(
    "words", [["infer", "missing.onnx"], ["symbolic", UNET, "--shape", "y=1"], ["cost", UNET, "--budget", "lots"]]
)
def test_a_bad_file_or_argument_exits_2_with_one_line(words):
    done = run(*words)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: ")
    assert done.stderr.count("\n") == 1


def test_cost_finds_the_largest_size_in_a_budget():
    report = json.loads(run("cost", UNET, "--dim", "batch=1,w=h", "--budget", "10MB", "--json").stdout)
    assert report["budget"]["dimension"] == "h"
    assert report["budget"]["largest"] % 8 == 0
    assert report["total"]["parameters"] == 18390


def test_calls_marks_the_branch_that_sizes_rule_out():
    path = model_path("mindir/flow_if_shape")
    assert "not run at these sizes" not in run("calls", path).stdout
    assert "not run at these sizes" in run("calls", path, "--shape", "5,5").stdout


@pytest.mark.parametrize("name", ["mindir/net_unet", "lite/net_unet", "onnx/net_unet_script"])
def test_infer_imports_no_heavy_library(name):
    call = f"main(['infer', {str(model_path(name))!r}])"
    code = f"import sys\nfrom shapelens_cli.main import main\ntry: {call}\nfinally: print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "shapelens.analysis" in loaded
    assert not {"numpy", "django", "rich", "httpx"} & set(loaded)
