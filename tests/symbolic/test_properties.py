import random

import pytest

from shapelens.symbolic import Expr, ParseError, evaluate, parse_condition, parse_dim, substitute
from shapelens.symbolic.program import Program
from tests.symbolic.random_formulas import SYMBOLS, plain_value, random_condition, random_dim, random_values


def check_random_formula(rng, generate, parse):
    """Returns how many defined values were compared."""
    text = generate(rng, rng.randint(1, 4), rng.sample(sorted(SYMBOLS), rng.randint(1, 3)))
    try:
        formula = parse(text, SYMBOLS.get)
    except ParseError as error:
        assert "divides by zero" in str(error), str(error)
        return 0
    original, printed = compile(text, "", "eval"), compile(str(formula), "", "eval")
    program = Program()
    step = program.add(formula)
    compared = 0
    for _ in range(8):
        values = random_values(rng)
        if (expected := plain_value(original, values)) is None:
            continue
        context = f"{text} became {formula} at {values}"
        assert program.run(values)[step] == expected, context
        assert plain_value(printed, values) in (expected, None if "broadcast" in text else expected), context
        if not compared:
            name = rng.choice(sorted(SYMBOLS))
            assert evaluate(substitute(formula, {SYMBOLS[name]: values[name]}), values) == expected, context
        if isinstance(formula, Expr):
            assert formula.low <= expected <= formula.high, context
            assert expected % formula.divisor == formula.remainder, context
        compared += 1
    return compared


@pytest.mark.parametrize(("generate", "parse"), [(random_dim, parse_dim), (random_condition, parse_condition)])
def test_simplifying_printing_and_compiling_keep_the_value(generate, parse):
    rng = random.Random(11)
    assert sum(check_random_formula(rng, generate, parse) for _ in range(1200)) > 5000
