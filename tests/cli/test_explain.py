import json

import pytest
from click.testing import CliRunner

from shapelens_cli.main import main
from tests.models import model_path


def explain(*arguments):
    return CliRunner().invoke(main, ["explain", str(model_path("mindir/net_unet")), *arguments])


def test_without_a_tensor_the_outputs_and_the_contract_are_explained():
    result = explain()
    assert result.exit_code == 0
    assert 'axis 2 of the input "image"' in result.output
    assert 'h % 8 == 0  asked by Concat "Concat-op2"' in result.output


def test_a_node_is_found_by_the_end_of_its_name():
    (found,) = json.loads(explain("MaxPool-op2", "--axis", "-1", "--json").output)["dimensions"]
    assert (found["axis"], [step["size"] for step in found["steps"]]) == (3, ["w", "w//2", "w//4", "w//8"])


def test_illegal_sizes_exit_with_1():
    for arguments in (("--shape", "1,3,60,64"), ("--at", "h=60")):
        result = explain(*arguments)
        assert (result.exit_code, "h = 56" in result.output) == (1, True)


def test_the_remedy_is_given_in_the_options_that_were_used():
    assert "for example --dim batch=1 --dim h=56 --dim w=8" in explain("--dim", "batch=1,h=57,w=8").output


def test_the_program_is_dumped_and_run():
    assert "# h//8" in explain("--program").output
    report = json.loads(explain("--at", "batch=2,h=16", "--json").output)
    image = next(key for key in report["needed_shapes"] if key.endswith(":image"))
    assert (report["tensors"][image]["shape"], report["unevaluated"][image]) == ([2, 3, 16, None], "w is not set")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["imag"], "did you mean image"),
        (["op0"], "name one of"),
        (["image", "--axis", "4"], "no axis 4"),
        (["--at", "h=big"], "whole number"),
        (["image", "--program"], "whole model"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, reason):
    result = explain(*arguments)
    assert (result.exit_code, reason in result.output) == (2, True)
