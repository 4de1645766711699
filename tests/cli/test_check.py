import json
import shlex
import shutil

import pytest
from click.testing import CliRunner

from shapelens_cli.main import main
from tests.manual import blocks
from tests.models import model_path
from tests.tiny_onnx import save_conv


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_the_manuals_checks_pass_on_the_unet(tmp_path):
    (tmp_path / "shapelens.toml").write_text(blocks("docs/teams.md", "toml")[0])
    shutil.copy(model_path("mindir/net_unet"), "unet.mindir")
    shutil.copy(model_path("mindir/net_unet"), "released.mindir")
    result = run(*shlex.split(blocks("docs/teams.md", "sh")[0])[1:])
    assert result.exit_code == 0, result.output
    assert "| ✅ passed | FLOPs at phone |" in result.output


def test_a_failure_exits_1_with_the_config_found_above(tmp_path, monkeypatch):
    (tmp_path / "shapelens.toml").write_text("budget.parameters = 100")
    model = save_conv(tmp_path / "build" / "m.onnx")
    monkeypatch.chdir(model.parent)
    result = run("check", model, "--json")
    assert result.exit_code == 1
    assert json.loads(result.output)["outcomes"][1]["detail"] == "216, with a budget of 100"


def test_names_stay_text_in_markdown(tmp_path):
    (tmp_path / "shapelens.toml").write_text('sizes."a|<b>" = "1,3,9,9"')
    assert r"Sizes a\|\<b\>" in run("check", save_conv(tmp_path / "m.onnx")).output


def test_having_nothing_to_check_is_an_error(tmp_path):
    result = run("check", save_conv(tmp_path / "m.onnx"))
    assert (result.exit_code, "no shapelens.toml" in result.output) == (2, True)


@pytest.mark.parametrize(("size", "status"), [(248, 0), (250, 1)])
def test_sizes_given_as_options_must_be_legal(size, status):
    result = run("check", model_path("mindir/net_unet"), "--shape", f"1,3,{size},{size}")
    assert (result.exit_code, "Sizes as given" in result.output) == (status, True)
