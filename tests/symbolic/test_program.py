import pytest

from shapelens.symbolic import parse_condition, parse_dim, symbol
from shapelens.symbolic.program import Program
from shapelens.symbolic.search import counterexample, nearest_legal, nearest_values


def test_shared_parts_are_one_step():
    program = Program(parse_dim(text, symbol) for text in ("h//2", "h//2 + 1", "h//2"))
    assert program.to_json()["steps"] == [["symbol", 0], ["int", "2"], ["//", 0, 1], ["int", "1"], ["+", 2, 3]]
    assert program.dump().splitlines()[-1].split() == ["%4", "=", "%2", "+", "1", "#", "h//2", "+", "1"]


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


def conditions(text):
    return [parse_condition(part, symbol) for part in text.split(";") if part]


@pytest.mark.parametrize(
    ("needed", "start", "nearest"),
    [
        ("(h//32)*(w//32) == 49; n % 2 == 0", {"h": 200, "w": 200, "n": 1}, {"h": 224, "w": 224, "n": 2}),
        ("a <= 64; a == b or a == 1 or b == 1", {"a": 70, "b": 70}, {"a": 64, "b": 64}),
        ("m == p + s; q == p; p <= 9", {"m": 14, "p": 12, "q": 12, "s": 2}, {"m": 11, "p": 9, "q": 9, "s": 2}),
        ("a*a == 2*b*b", {"a": 3, "b": 3}, None),
    ],
)
def test_sizes_that_must_change_together_do(needed, start, nearest):
    assert nearest_legal(conditions(needed), start) == nearest


@pytest.mark.parametrize(
    ("given", "claimed", "sizes"),
    [
        ("h % 8 == 0", "h % 16 == 0", {"h": 8}),
        ("h % 16 == 0", "h % 8 == 0", None),
        ("m == p + s", "m <= 40000", {"m": 40001, "p": 40000, "s": 1}),
        ("a == b or a == 1 or b == 1", "a == b", {"a": 2, "b": 1}),
        ("", "h >= 1", None),
        ("h*w <= 100", "h <= 100", None),
    ],
)
def test_counterexamples(given, claimed, sizes):
    assert counterexample(conditions(given), conditions(claimed)) == sizes
