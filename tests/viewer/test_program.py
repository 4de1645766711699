"""The shape program is the one piece of logic written in two languages, and this holds the two together."""

import json
import random
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

import shapelens
from shapelens.symbolic import ParseError, TooComplex, parse_condition, parse_dim
from shapelens.symbolic.program import Program
from shapelens.symbolic.search import nearest_values
from tests.models import model_path
from tests.symbolic.random_formulas import SYMBOLS, random_condition, random_dim, random_values

FRONTEND = Path(__file__).parents[2] / "frontend"
LARGE = ["(a + 9223372036854775807) // (v - 3)", "(v * 9007199254740993) % (b - 7)", "scale(a * 16777217, 1.05)"]


def in_browser_code(cases, *, search):
    given = [{"program": program.to_json(), "sizes": sizes, "search": search} for program, sizes in cases]
    command = [FRONTEND / "node_modules/.bin/tsx", FRONTEND / "tests/runProgram.ts"]
    return json.loads(
        subprocess.run(command, input=json.dumps(given), capture_output=True, text=True, check=True).stdout
    )


def assert_same(cases, *, search):
    for (program, sizes), answer in zip(cases, in_browser_code(cases, search=search), strict=True):
        results = program.run(sizes)
        assert answer["results"] == [None if each is None else str(each) for each in results], program.dump()
        assert len(answer["messages"]) == len(program.failed(results))
        if search:
            assert answer["nearest"] == [list(nearest_values(program, sizes, each)) for each in program.symbols]


def random_program(rng, formulas, checks):
    program = Program(parse_dim(text, SYMBOLS.get) for text in LARGE if formulas)
    names = rng.sample(list(SYMBOLS), 3)
    with suppress(ParseError, TooComplex, ZeroDivisionError):
        for _ in range(checks):
            program.require(parse_condition(random_condition(rng, 2, names), SYMBOLS.get), warning=rng.random() < 0.2)
        for _ in range(formulas):
            program.add(parse_dim(random_dim(rng, 4, names), SYMBOLS.get))
    return program


def test_every_step_has_the_same_value():
    rng = random.Random(0)
    programs = [random_program(rng, 6, 2) for _ in range(150)]
    assert len({step[0] for program in programs for step in program.steps}) == 16
    # Some symbols go without a value, as those that depend on data do.
    sizes = ({name: size for name, size in random_values(rng).items() if rng.random() < 0.9} for _ in range(450))
    assert_same(list(zip(programs * 3, sizes, strict=True)), search=False)


def test_the_search_finds_the_same_sizes():
    rng = random.Random(1)
    assert_same([(random_program(rng, 0, 2), random_values(rng)) for _ in range(40)], search=True)


@pytest.mark.parametrize("name", ["mindir/net_unet", "lite/net_unet", "onnx/net_unet_script"])
def test_a_real_failure_reads_the_same(name):
    analysis = shapelens.load(model_path(name)).symbolic()
    sizes = dict(zip(analysis.symbols, (2, 250, 64), strict=True))
    (answer,) = in_browser_code([(analysis.program, sizes)], search=True)
    assert answer["messages"][0] == analysis.evaluate(**sizes).problems[0].message
    assert answer["nearest"][1] == list(nearest_values(analysis.program, sizes, analysis.symbols["h"]))
