import random

import pytest

from shapelens.symbolic import ParseError, parse_condition, parse_dim, symbol
from shapelens.symbolic.constraints import Constraints, Contradiction
from shapelens.symbolic.program import Program
from tests.symbolic.random_formulas import SYMBOLS, plain_value, random_condition, random_dim, random_values


def constraints_of(*texts, resolve=symbol):
    return Constraints({parse_condition(text, resolve): text for text in texts})


@pytest.mark.parametrize(
    ("needed", "simplified"),
    [
        (["2*(h//8) == h//4", "2*(h//4) == h//2", "2*(h//2) == h", "h >= 2", "h//4 >= 2"], ["h % 8 == 0", "h >= 8"]),
        (["2*(h//8) == h//4"], ["h % 8 <= 3"]),
        (["h//8 == 8*(h//64)", "h >= 500"], ["h % 64 <= 7", "h >= 512"]),
        (["(h + 31)//32 == 7"], ["h >= 193", "h <= 224"]),
        (["(s//32)**2 == 49", "s % 32 == 0"], ["s == 224"]),
        (["s == min(s, 64) or s == 1 or min(s, 64) == 1"], ["s <= 64"]),
        (["s == 64 or s == 1", "s <= 512"], ["s == 1 or s == 64"]),
        (["s % 4 == 0", "s % 6 == 0", "s <= 100", "s != 0"], ["s % 12 == 0", "s >= 12", "s <= 96"]),
        (["scale(h, 0.3) >= 2"], ["h >= 7"]),
        (["a == b", "b == c", "c >= 2", "a == c or a == 1 or c == 1"], ["a >= 2", "a == b", "a == c"]),
        (["m == p + s", "m <= 2048", "p + s <= 4096"], ["m == p + s", "p + s <= 2048"]),
        (["b*s == b*t", "b >= 1"], ["b >= 1", "s == t"]),
        (["b >= 1", "16*a % b == 0", "16*a//b == 16"], ["a >= 1", "a == b"]),
        (
            ["s >= 1", "s == max(min(s, 64 - p), 0) or max(min(s, 64 - p), 0) == 1"],
            ["s >= 1", "p == 63 or p + s <= 64"],
        ),
        (["k == s or k == 1", "b == 0 or k == s or k == 1"], ["k == s or k == 1"]),
        (["h*w <= 4096", "2*h*w <= 10000"], ["h*w <= 4096"]),
    ],
)
def test_conditions_are_simplified(needed, simplified):
    assert [str(condition) for condition in constraints_of(*needed).conditions()] == simplified


@pytest.mark.parametrize(
    ("needed", "before", "after"),
    [
        (["h % 8 == 0"], "8*(h//8)", "h"),
        (["h % 8 == 0"], "2*(h//8)", "h//4"),
        (["h % 8 == 0"], "(h + 3)//4", "h//4"),
        (["s <= 64"], "broadcast(s, min(s, 64))", "s"),
        (["p + s <= 64"], "min(p + s, 64)", "p + s"),
        (["h*w % 4 == 0"], "4*(h*w//4)", "h*w"),
        (["h*w == 16"], "b*(h*w + 1)", "17*b"),
        (["a == b or b == 1"], "broadcast(a, b)", "a"),
        (["a == b", "n == 1"], "n*broadcast(a, b)", "a"),
    ],
)
def test_formulas_are_simplified_by_the_conditions(needed, before, after):
    assert str(constraints_of(*needed).simplify(parse_dim(before, symbol))) == after


def test_a_contradiction_names_its_source():
    with pytest.raises(Contradiction, match="h % 4 == 1"):
        constraints_of("h % 2 == 0", "h % 4 == 1")


def check_random_constraints(rng):
    """Returns how many legal sizes were met."""
    names = rng.sample(sorted(SYMBOLS), rng.randint(1, 3))
    texts = [random_condition(rng, rng.randint(0, 2), rng.sample(names, rng.randint(1, len(names)))) for _ in range(3)]
    shape = random_dim(rng, 3, names)
    try:
        dim = parse_dim(shape, SYMBOLS.get)
        constraints = constraints_of(*texts, resolve=SYMBOLS.get)
        simplified, dim = list(constraints.conditions()), constraints.simplify(dim)
    except ParseError:
        return 0
    except Contradiction:
        simplified = [False]
    program = Program()
    steps, size = [program.add(condition) for condition in simplified], program.add(dim)
    codes = [compile(text, "", "eval") for text in (*texts, shape)]
    legal = 0
    for _ in range(30):
        values = random_values(rng)
        *expected, expected_size = (plain_value(code, values) for code in codes)
        if None not in expected:
            results = program.run(values)
            context = f"{texts} became {simplified} and {shape} became {dim} at {values}"
            assert all(results[step] for step in steps) == all(expected), context
            if all(expected) and expected_size is not None:
                assert results[size] == expected_size, context
                legal += 1
    return legal


def test_simplified_conditions_allow_the_same_sizes():
    rng = random.Random(5)
    assert sum(check_random_constraints(rng) for _ in range(500)) > 500
