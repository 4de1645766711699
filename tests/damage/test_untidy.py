"""Input as people type and save it gives the command's result for clean input."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from onnx import TensorProto, helper

from shapelens.errors import RequestError
from shapelens.request import Request
from tests.damage import extremes
from tests.damage.commands import run
from tests.formats.lite import files as lite
from tests.formats.onnx.files import external, parsed, save
from tests.models import model_path

SHAPELENS = Path(sys.executable).with_name("shapelens")
UNETS = ("mindir/net_unet", "onnx/net_unet_script", "lite/net_unet")


def shapes(path, *words):
    done = run("symbolic", path, "--json", *words)
    assert done.status == 0, done.text
    return done.report["tensors"]


@pytest.fixture
def named(tmp_path):
    sizes = {"输入 图像": ["batch size", 3, "高"], "mask:0": ["batch size", 1, 1]}
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in sizes.items()]
    output = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    graph = helper.make_graph([helper.make_node("Add", list(sizes), ["y"])], "g", inputs, [output])
    return save(tmp_path / "我的 模型.onnx", helper.make_model(graph))


@pytest.mark.parametrize(
    "text",
    [
        "1x3x32x64",
        "1 X 3 X 32 X 64",
        "[1, 3, 32, 64]",
        "(1, 3, 32, 64)",
        "1×3×32×64",
        "1 3 32 64",
        "[ 1  3 32 64]",
        "torch.Size([1, 3, 32, 64])",
        "float32[1, 3, 32, 64]",
        "{1, 3, 32, 64}",
        "1、3、32、64",
        "1,3,0x20,64",
        "（１，３，３２，６４）",
        "image = 1, 3, 32, 64",
        "image:1,3,32,64;",
        "'image'=1,3,32,64",
    ],
)
def test_a_shape_in_any_spelling(text):
    path = model_path("mindir/net_unet")
    assert shapes(path, "--shape", text) == shapes(path, "--shape", "1,3,32,64")


@pytest.mark.parametrize("text", ["a:1,3;b:2", "a:1x3,b:2", "a=1,3, b=2", "a=[1,3],b=[2]"])
def test_several_inputs_in_one_option(text):
    assert Request.from_options(shapes=[text]) == Request.of({"a": [1, 3], "b": [2]})


@pytest.mark.parametrize("free", ["?", "-1", "None"])
def test_a_free_dimension_in_any_spelling(free):
    path = model_path("mindir/net_unet")
    clean = shapes(path, "--shape", "batch,3,32,64")
    assert shapes(path, "--shape", f"{free},3,32,64") == clean
    assert shapes(path, "--dim", f"batch={free},h=32,w=64") == clean


@pytest.mark.parametrize(
    "words",
    [
        ["--shape", "输入 图像=2,3,5"],
        ["--shape", "输入\u3000图像 = 2x3x5"],
        ["--shape", "输入 图像:2,3,5;mask:0:2,1,1"],
        ["--dim", "batch size=2", "--dim", "高 = 5"],
        ["--dim", "batch_size＝2，高＝５，"],
        ["--shape", "输入*=batch size,3,高", "--dim", "batch_size=2;高=5"],
        ["--assume", "batch_size = 2 and 高 == 5"],
    ],
)
def test_spaces_and_chinese_in_names(named, words):
    assert shapes(named, *words)["y"]["shape"] == [2, 3, 5]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--shape", "input=2,3,5"], "its inputs are 输入 图像, mask:0"),
        (["--dim", "hight=5"], "its dimensions are batch_size, 高"),
        (["--dim", "高=if"], "has a meaning in formulas"),
        (["--dim", f"高={2**63}"], "cannot be"),
    ],
)
def test_a_mistake_is_named(named, words, message):
    done = run("infer", named, *words)
    assert done.status == 2
    assert message in done.text


def test_json_numbers_with_a_point():
    assert Request.of([1.0, 3], {"h": 32.0}) == Request.of([1, 3], {"h": 32})
    with pytest.raises(RequestError, match="cannot be nan"):
        Request.from_json({"dims": {"h": float("nan")}})


def test_a_value_past_its_dtype_is_refused(tmp_path):
    path = extremes.onnx_graph(tmp_path / "m", "y = Cast <to = 1> (x)", "int8[1]")
    assert "out of range" in run("infer", path, "--value", "128").text


@pytest.mark.parametrize("mark", ["?", "-1", "None", "dynamic"])
def test_a_files_mark_for_a_free_size_ties_nothing(mark, tmp_path):
    path = extremes.onnx_sizes(tmp_path / "m", mark, 3, mark, mark)
    assert shapes(path)["y"]["shape"] == ["batch", 3, "h", "w"]


@pytest.mark.parametrize("name", UNETS)
@pytest.mark.parametrize("file_name", ["我的 模型.ONNX", "MODEL.MINDIR", "model", "model.zip"])
def test_any_file_name(name, file_name, tmp_path):
    (path := tmp_path / file_name).write_bytes(model_path(name).read_bytes())
    assert shapes(path) == shapes(model_path(name))


@pytest.mark.parametrize("name", UNETS)
@pytest.mark.parametrize(
    ("member", "litter"), [("模型 1\\m.bin", "模型 1\\Thumbs.db"), ("模型 1/m.bin", "__MACOSX/模型 1/._m.bin")]
)
def test_zips_from_windows_and_macos(name, member, litter, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "Archive.ZIP", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(model_path(name), member)
        archive.write(model_path(name), litter)
    assert shapes(path) == shapes(model_path(name))


def split_onnx(path):
    proto = parsed("g (float[2, 3] x) => (float[] y) { y = Add(x, w) }")
    proto.graph.initializer.append(external("w", 3, location="data"))
    return save(path, proto)


@pytest.mark.parametrize(
    "write",
    [
        split_onnx,
        lambda path: extremes.mindir_weight(path, external_data={"location": "data", "length": 12}),
        lambda path: extremes.lite_with(path, "AddFusion", lite.tensor(3, externalData=[{"location": "data"}])),
    ],
)
def test_a_split_model_without_its_weights(write, tmp_path):
    path = write(tmp_path / "model")
    without = shapes(path)
    assert 'the data file "data" is missing' in run("infer", path).text
    (tmp_path / "data").write_bytes(bytes(12))
    assert shapes(path) == without


def test_a_reader_that_stops_early_causes_no_traceback():
    command = [SHAPELENS, "infer", model_path("mindir/net_swin"), "--all"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(("encoding", "shown"), [("latin-1", "\\u9ad8"), ("gbk", "高")])
def test_a_terminal_that_is_not_utf8(named, encoding, shown):
    environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": encoding}
    done = subprocess.run([SHAPELENS, "symbolic", named], capture_output=True, env=environment, check=True)
    assert shown in done.stdout.decode(encoding)
