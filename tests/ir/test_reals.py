"""Floats computed from sizes are followed only where float32 arithmetic really gives the same integer."""

import random

import numpy as np
import pytest

from shapelens.rules.math import elements
from shapelens.rules.math.elements import convert
from shapelens.symbolic import evaluate, symbol
from shapelens.types import FLOAT32, INT64

STEPS = {
    "+": (elements.ADD, np.add),
    "-": (elements.SUBTRACT, np.subtract),
    "*": (elements.MULTIPLY, np.multiply),
    "/": (elements.DIVIDE, np.divide),
    "min": (elements.MINIMUM, np.minimum),
    "max": (elements.MAXIMUM, np.maximum),
}
ENDINGS = {
    "floor": (elements.FLOOR, np.floor),
    "ceil": (elements.CEIL, np.ceil),
    "round": (elements.ROUND, np.rint),
    "trunc": (elements.TRUNCATE, np.trunc),
}
NUMBERS = [1, 2, 3, 7, 32, 160, 22050, -1, -3, 0.5, 0.25, 1.5, 0.875, 0.7, 1.05, 1 / 3, 1e-6, 2**-20]
SIZES = np.array([*range(1, 70), 159, 160, 161, 223, 224, 1000, 4095, 16000, 48001, 65535])


def rounded(steps, ending):
    """The formula for `h` after the steps, and what float32 gives at each of the sizes."""
    start, real_start = convert(symbol("h"), FLOAT32), SIZES.astype(np.float32)
    element, real = start, real_start
    for step, operand in steps:
        operation, function = STEPS[step]
        element = operation.compute(FLOAT32, element, start if operand == "h" else convert(operand, FLOAT32))
        real = function(real, real_start if operand == "h" else np.float32(operand))
    operation, function = ENDINGS[ending]
    return convert(operation.compute(FLOAT32, element), INT64), function(real)


@pytest.mark.parametrize(
    ("steps", "ending", "formula"),
    [
        ([("/", 2)], "floor", "h//2"),
        ([("/", 7)], "ceil", "(h + 6)//7"),
        ([("-", 400), ("/", 160), ("+", 1)], "floor", "(h - 240)//160"),
        ([("*", 1.5)], "trunc", "3*h//2"),
        ([("*", 0.7)], "floor", "scale(h, 0.7)"),
        ([("/", 7), ("*", 7)], "floor", "None"),
        ([("*", 22050), ("/", 16000)], "ceil", "None"),
        ([("+", 2**-20)], "ceil", "None"),
    ],
)
def test_formula(steps, ending, formula):
    assert str(rounded(steps, ending)[0]) == formula


def test_every_formula_agrees_with_float32():
    chance, followed = random.Random(1), 0
    for _ in range(1200):
        steps = [(chance.choice(list(STEPS)), chance.choice([*NUMBERS, "h"])) for _ in range(chance.randint(1, 4))]
        ending = chance.choice(list(ENDINGS))
        formula, real = rounded(steps, ending)
        if formula is not None:
            followed += 1
            for size, wanted in zip(SIZES.tolist(), real.tolist(), strict=True):
                if abs(wanted) < 2**20:
                    assert evaluate(formula, {"h": size}) == wanted, (steps, ending, size)
    assert followed > 400
