import json

import pytest
from click.testing import CliRunner

from shapelens_cli.main import main
from tests.comparison.pairs import files
from tests.formats.onnx.files import parsed, save

BASE = "g (float[n, 4] x) => (float[] y) { a = Relu (x)  y = Neg (a) }"
VERSIONS = {"same": BASE, "changed": BASE.replace("Relu", "Tanh"), "breaking": BASE.replace("Relu", "Transpose")}


def run(*words):
    return CliRunner().invoke(main, ["diff", *map(str, words)])


@pytest.mark.parametrize(
    ("version", "statuses"), [("same", [0, 0, 0]), ("changed", [0, 0, 1]), ("breaking", [0, 1, 1])]
)
def test_only_fail_on_makes_a_difference_a_failure(tmp_path, version, statuses):
    paths = files(tmp_path, BASE, VERSIONS[version])
    options = [], ["--fail-on", "breaking"], ["--fail-on", "any"]
    assert [run(*paths, *each).exit_code for each in options] == statuses


def test_json(tmp_path):
    report = json.loads(run(*files(tmp_path, BASE, VERSIONS["breaking"]), "--json", "--dim", "n=2").stdout)
    assert (report["added"], report["removed"], report["breaking"]) == ([], [], True)
    assert [(each["op"], each["after"], each["effects"]) for each in report["changed"]] == [("Transpose", "a", 1)]
    assert [(each["after"], each["cause"]) for each in report["effects"]] == [("y", "a")]
    assert report["interface"][0]["size"] == {"x": [2, 4]}
    assert report["cost"]["flops"] == {"before": 16, "after": 8, "at_size": [16, 8], "partial": False}
    assert report["operators"] == {"Relu": [1, 0], "Transpose": [0, 1]}


def test_text_starts_with_what_breaks_and_ends_with_the_verdict(tmp_path):
    lines = run(*files(tmp_path, BASE, VERSIONS["breaking"])).stdout.splitlines()
    assert lines[:2] == ["Breaking changes", "  output y  float32[n, 4] → float32[4, n]  at x=1,4"]
    assert lines[-1] == "Breaking: 1 node changed, another interface."


def test_names_stay_text(tmp_path):
    before, after = files(tmp_path, BASE, BASE)
    proto = parsed(VERSIONS["changed"])
    proto.graph.node[0].name = "<img src=x>|`a`\n# @all [b](http://c) \x1b[2J"
    save(after, proto)
    (row,) = [line for line in run(before, after, "--markdown").stdout.splitlines() if "img" in line]
    assert row.endswith("| \\<img src=x\\>\\|\\`a\\`\\\\n\\# @\u200ball \\[b\\](http:\u200b//c) \\\\x1b\\[2J |")
    text = run(before, after).stdout
    assert "\x1b" not in text
    assert "\n#" not in text


def test_bad_arguments(tmp_path):
    before, after = files(tmp_path, BASE, BASE)
    for words in (
        [before, tmp_path / "absent"],
        [before, after, "--json", "--markdown"],
        [before, after, "--dim", "m=1"],
    ):
        assert run(*words).exit_code == 2
