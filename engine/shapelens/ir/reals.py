"""Floats that are computed from sizes, such as `h / 2` before it is rounded.

A float is followed as a fraction only while rounding it to an integer provably gives what the fraction would. That
rests on sizes being below `MAX_SCALED_SIZE`, where float32 has four bits to spare. Each function gives None otherwise.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

from shapelens.symbolic import Dim, Truth, bounds, ceil_div, ge, scale, select, trunc_div
from shapelens.symbolic.choices import FLOAT32_EXACT, MAX_SCALED_SIZE, float32

SPARE = FLOAT32_EXACT // MAX_SCALED_SIZE
MAX_ROUNDINGS = 4


@dataclass(slots=True, frozen=True)
class Real:
    """`numerator / denominator * factor`, with a denominator that is never negative."""

    numerator: Dim
    denominator: Dim = 1
    roundings: int = 0
    """How many steps may have rounded. None of them did wherever the fraction is one that a float can hold."""
    factor: float = 1.0
    """Any other than 1 multiplies an integer in float32, and the product can only be truncated."""

    def map(self, rewrite: Callable[[Dim], Dim]) -> Real | float | None:
        """The same number with each of its formulas rewritten."""
        top, bottom = rewrite(self.numerator), rewrite(self.denominator)
        if bottom == 0:
            return None
        if isinstance(top, int) and isinstance(bottom, int) and not self.roundings:
            return float32(top / bottom * self.factor)
        return Real(top, bottom, self.roundings, self.factor)


def real_of(number: Real | float) -> Real | None:
    """The number as a plain fraction, if it has few enough digits to compute with."""
    if isinstance(number, Real):
        return number if number.factor == 1 else None
    if not math.isfinite(number):
        return None
    top, bottom = number.as_integer_ratio()
    return _fraction(top, bottom, 0) if bottom <= SPARE or abs(top) <= SPARE else None


def _fraction(top: Dim, bottom: Dim, roundings: int) -> Real | None:
    if bottom == 0 or roundings > MAX_ROUNDINGS:
        return None
    limit = FLOAT32_EXACT // (roundings or 1)
    if any(bound is not None and abs(bound) > limit for bound in (*bounds(top), *bounds(bottom))):
        return None
    if isinstance(bottom, int) and top % bottom == 0:
        return Real(top // bottom)
    return Real(top, bottom, roundings)


def from_integer(size: Dim) -> Real | None:
    return _fraction(size, 1, 0)


def _is_power_of_two(size: Dim) -> bool:
    return isinstance(size, int) and abs(size).bit_count() == 1


def negative(a: Real | float) -> Real | None:
    x = real_of(a)
    return x and Real(-x.numerator, x.denominator, x.roundings)


def _swamps(coarse: Real, fine: Real) -> bool:
    """Whether a sum could lose the last digits of `fine`, as it does those of an epsilon."""
    if isinstance(coarse.numerator, int):
        return False
    return not isinstance(fine.denominator, int) or (
        fine.denominator > SPARE and coarse.denominator != fine.denominator
    )


def add(a: Real | float, b: Real | float) -> Real | None:
    x, y = real_of(a), real_of(b)
    if not x or not y or (x.roundings and y.roundings):
        return None
    if _swamps(x, y) or _swamps(y, x):
        return None
    roundings = x.roundings + y.roundings
    return _fraction(*_combined(x, y, operator.add), roundings + bool(roundings))


def subtract(a: Real | float, b: Real | float) -> Real | None:
    opposite = negative(b)
    return opposite and add(a, opposite)


def _combined(x: Real, y: Real, combine: Callable[[Dim, Dim], Dim]) -> tuple[Dim, Dim]:
    """The numerators combined over a common denominator, and that denominator."""
    if isinstance(x.denominator, int) and isinstance(y.denominator, int):
        common = math.lcm(x.denominator, y.denominator)
        return combine(x.numerator * (common // x.denominator), y.numerator * (common // y.denominator)), common
    return combine(x.numerator * y.denominator, y.numerator * x.denominator), x.denominator * y.denominator


def _has_few_digits(factor: float) -> bool:
    """Whether it leaves room in a float32 for a size to be multiplied by it exactly."""
    top = abs(factor.as_integer_ratio()[0])
    return top <= SPARE * (top & -top)


def multiply(a: Real | float, b: Real | float) -> Real | None:
    if not isinstance(a, Real):
        a, b = b, a
    x, y = real_of(a), real_of(b)
    if x and not isinstance(b, Real) and not (y and _has_few_digits(b)):
        if x.roundings or not isinstance(x.denominator, int) or not math.isfinite(b):
            return None
        return Real(x.numerator, factor=b / x.denominator)
    if not x or not y:
        return None
    # 7 * (h / 7) need not be h again, but a power of two only moves the exponent.
    for rounded, other in ((x, y), (y, x)):
        if rounded.roundings and (other.roundings or not _is_power_of_two(other.numerator)):
            return None
    return _fraction(x.numerator * y.numerator, x.denominator * y.denominator, x.roundings + y.roundings)


def divide(a: Real | float, b: Real | float) -> Real | None:
    x, y = real_of(a), real_of(b)
    if not x or not y or y.roundings:
        return None
    low, high = bounds(y.numerator)
    if low is None or (low < 0 and (high is None or high > 0)):
        return None
    sign = -1 if low < 0 else 1
    roundings = x.roundings + (not _is_power_of_two(y.numerator))
    return _fraction(sign * x.numerator * y.denominator, sign * x.denominator * y.numerator, roundings)


def choose(pick: Callable[[Dim, Dim], Dim], a: Real | float, b: Real | float) -> Real | None:
    """One of the two numbers, as `pick` chooses between their numerators."""
    x, y = real_of(a), real_of(b)
    if not x or not y or (x.roundings and y.roundings):
        return None
    return _fraction(*_combined(x, y, pick), x.roundings + y.roundings)


def compare(test: Callable[[Dim, Dim], Truth], a: Real | float, b: Real | float) -> Truth | None:
    difference = subtract(a, b)
    return None if difference is None else test(difference.numerator, 0)


def truncate(x: Real) -> Dim:
    return trunc_div(x.numerator, x.denominator) if x.factor == 1 else scale(x.numerator, x.factor)


def floor(x: Real) -> Dim | None:
    if x.factor == 1:
        return x.numerator // x.denominator
    return truncate(x) if x.factor > 0 and ge(x.numerator, 0) is True else None


def ceil(x: Real) -> Dim | None:
    return ceil_div(x.numerator, x.denominator) if x.factor == 1 else None


def nearest(x: Real) -> Dim | None:
    """Halves go to the even integer."""
    if x.factor != 1:
        return None
    twice = 2 * x.numerator + x.denominator
    up = twice // (2 * x.denominator)
    return select(ge(twice % (2 * x.denominator), 1), up, up - up % 2)
