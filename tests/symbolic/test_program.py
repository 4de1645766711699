import pytest

from shapelens.symbolic import parse_condition, parse_dim, symbol
from shapelens.symbolic.program import Program
from shapelens.symbolic.search import nearest_values


def test_shared_parts_are_one_step():
    program = Program(parse_dim(text, symbol) for text in ("h//2", "h//2 + 1", "h//2"))
    assert program.to_json()["steps"] == [["symbol", 0], ["int", "2"], ["//", 0, 1], ["int", "1"], ["+", 2, 3]]
    assert program.dump().splitlines()[-1].split() == "%4 = %2 + 1 # h//2 + 1".split()


@pytest.mark.parametrize(
    ("text", "values", "result"),
    [
        ("a//b + 1", {"a": 7, "b": 0}, None),
        ("a//b + 1", {"a": 7}, None),
        ("a//b if b > 0 else 5", {"a": 7, "b": 0}, 5),
        ("3 if a//b > 2 or a > 5 else 4", {"a": 7, "b": 0}, 3),
        ("3 if a//b > 2 and a > 5 else 4", {"a": 7, "b": 0}, None),
    ],
)
def test_an_undefined_step_spreads_unless_it_is_discarded(text, values, result):
    program = Program()
    step = program.add(parse_dim(text, symbol))
    assert program.run(values)[step] == result


@pytest.mark.parametrize(
    ("needed", "start", "nearest"),
    [
        ("2*(h//8) == h//4", 252, (251, 256)),
        ("h % 8 == 0", 3, (None, 8)),
        ("h <= 32768", 100_000, (32768, None)),
        ("h == w", 2, (None, 5000)),
        ("h*h == 2", 9, (None, None)),
    ],
)
def test_nearest_values(needed, start, nearest):
    program = Program()
    program.require(parse_condition(needed, symbol))
    assert nearest_values(program, {"h": start, "w": 5000}, symbol("h")) == nearest
