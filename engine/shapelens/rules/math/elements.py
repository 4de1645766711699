"""Arithmetic on the single elements of the small tensors that compute shapes."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from shapelens import types
from shapelens.errors import ModelFileError
from shapelens.ir import reals
from shapelens.ir.reals import Real
from shapelens.ir.values import Element
from shapelens.symbolic import (
    Condition,
    Dim,
    Expr,
    TooComplex,
    Truth,
    absolute,
    all_of,
    any_of,
    bounds,
    eq,
    ge,
    gt,
    le,
    lt,
    maximum,
    minimum,
    ne,
    negate,
    select,
    trunc_div,
)
from shapelens.types import DType

MAX_EXPONENT = 64
_NARROW_FLOATS = {types.FLOAT16: struct.Struct("e"), types.FLOAT32: struct.Struct("f")}


class Operation(NamedTuple):
    """What an operator makes of each kind of element. Where it has no function, the result is unknown."""

    integers: Callable[..., Element] | None = None
    floats: Callable[..., Element] | None = None
    reals: Callable[..., Element] | None = None
    truths: Callable[..., Element] | None = None
    gives: DType | None = None
    """The result's dtype, where it is not the operands'."""
    monotone: bool = False
    """With the other operands fixed, it never turns back, so its extremes come from those of the operands."""
    least_operands: int = 1

    def function_for(self, dtype: DType | None) -> Callable[..., Element] | None:
        if dtype is None:
            return None
        return self.integers if dtype.is_integer else self.truths if dtype.is_bool else self.floats

    def compute(self, dtype: DType, *operands: Element) -> Element:
        """The result for operands that are all of `dtype`."""
        function = self.function_for(dtype)
        if dtype.is_float and Real in map(type, operands):
            function = self.reals
        if function is None or None in operands:
            return None
        if len(operands) > self.least_operands:
            raise ModelFileError(f"it takes {self.least_operands} inputs, but has {len(operands)}")
        try:
            result = function(*operands)
        except (ArithmeticError, ValueError, TooComplex):
            return None
        if isinstance(result, Real) and result.factor != 1 and dtype is not types.FLOAT32:
            return None
        return convert(result, self.gives or dtype)


_binary = partial(Operation, least_operands=2)


def convert(element: Element, dtype: DType | None) -> Element:
    """The element after a cast."""
    if element is None or dtype is None:
        return None
    try:
        if dtype.is_integer:
            return _to_integer(element, dtype)
        return _to_truth(element) if dtype.is_bool else _to_float(element, dtype)
    except (ArithmeticError, ValueError, TooComplex):
        return None


def _to_truth(element: Element) -> Truth | None:
    if isinstance(element, Real):
        return ne(element.numerator, 0) if element.factor == 1 else None
    if isinstance(element, Expr):
        return ne(element, 0)
    return element if isinstance(element, Condition) else bool(element)


def _to_integer(element: Any, dtype: DType) -> Dim | None:
    least = -(1 << dtype.bits - 1) if dtype.is_signed else 0
    span = 1 << dtype.bits
    if isinstance(element, int):
        return (element - least) % span + least
    if isinstance(element, float):
        return int(element) if least <= int(element) < least + span else None
    if isinstance(element, Condition):
        return select(element, 1, 0)
    size: Dim = reals.truncate(element) if isinstance(element, Real) else element
    # A size with no known limit is taken to fit in 32 bits, but not in fewer.
    low, high = bounds(size)
    fits_below = dtype.is_signed and dtype.bits >= 32 if low is None else low >= least
    fits_above = dtype.bits >= 32 if high is None else high < least + span
    return size if fits_below and fits_above else None


def _to_float(element: Any, dtype: DType) -> float | Real | None:
    if isinstance(element, int | float):
        if narrow := _NARROW_FLOATS.get(dtype):
            return float(narrow.unpack(narrow.pack(element))[0])
        return float(element) if dtype is types.FLOAT64 else None
    if dtype not in (types.FLOAT32, types.FLOAT64):
        return None
    if isinstance(element, Real):
        return element if dtype is types.FLOAT32 or element.factor == 1 else None
    return reals.from_integer(select(element, 1, 0) if isinstance(element, Condition) else element)


def choose(when: Element, a: Element, b: Element, dtype: DType | None) -> Element:
    """`a` where the condition holds, and otherwise `b`."""
    if when is True or a == b:
        return a
    if when is False:
        return b
    if not isinstance(when, Condition) or dtype is None:
        return None
    pick = partial(select, when)
    either = _binary(
        pick,
        partial(reals.choose, pick),
        partial(reals.choose, pick),
        lambda x, y: any_of(all_of(when, x), all_of(negate(when), y)),
    )
    return either.compute(dtype, a, b)


def _same(element: Element) -> Element:
    return element


def _differ(a: Truth, b: Truth) -> Truth:
    return any_of(all_of(a, negate(b)), all_of(negate(a), b))


def _integer_power(base: Dim, exponent: Dim) -> Dim | None:
    return base**exponent if isinstance(exponent, int) and 0 <= exponent <= MAX_EXPONENT else None


def _float_power(base: float, exponent: float) -> float | None:
    """Libraries differ in the last bit of a power, so only those with few digits count as known."""
    power = math.pow(base, exponent)
    return power if reals.real_of(power) else None


def _real_power(base: Real | float, exponent: Real | float) -> Element:
    return base if exponent == 1 else reals.multiply(base, base) if exponent == 2 else None


def _on_numbers(function: Callable[..., int]) -> Callable[..., Element]:
    return lambda *operands: function(*operands) if all(type(each) is int for each in operands) else None


def _real_quotient(rounding: Callable[[Real], Dim | None], a: Real | float, b: Real | float) -> Dim | None:
    quotient = reals.divide(a, b)
    return None if quotient is None else rounding(quotient)


def _whole(function: Callable[[Dim, Dim], Dim]) -> Callable[..., Element]:
    """The integer function, for floats that hold integers."""

    def on_reals(a: Real | float, b: Real | float) -> Element:
        x, y = reals.real_of(a), reals.real_of(b)
        return function(x.numerator, y.numerator) if x and y and x.denominator == y.denominator == 1 else None

    return on_reals


def _c_remainder(a: Dim, b: Dim) -> Dim:
    return a % b if ge(a, 0) is True and ge(b, 0) is True else a - b * trunc_div(a, b)


def _comparison(test: Callable[[Dim, Dim], Truth], on_floats: Callable[[float, float], bool]) -> Operation:
    def on_truths(a: Truth, b: Truth) -> Truth:
        return test(select(a, 1, 0), select(b, 1, 0))

    return _binary(test, on_floats, partial(reals.compare, test), on_truths, gives=types.BOOL)


def _logical(combine: Callable[..., Truth], operands: int = 2) -> Operation:
    def on_numbers(*sizes: Dim) -> Truth:
        return combine(*(ne(size, 0) for size in sizes))

    return Operation(on_numbers, truths=combine, gives=types.BOOL, least_operands=operands)


UNTRACKED = Operation()
TEST = Operation(gives=types.BOOL)
MEAN = _binary()
"""Nothing of it is followed, but unlike a sum it does not grow with the count."""
IDENTITY = Operation(_same, _same, _same, _same, monotone=True)

ADD = _binary(operator.add, operator.add, reals.add, any_of, monotone=True)
SUBTRACT = _binary(operator.sub, operator.sub, reals.subtract, monotone=True)
MULTIPLY = _binary(operator.mul, operator.mul, reals.multiply, all_of, monotone=True)
DIVIDE = _binary(trunc_div, operator.truediv, reals.divide)
FLOOR_DIVIDE = _binary(operator.floordiv, _whole(operator.floordiv), partial(_real_quotient, reals.floor))
TRUNCATE_DIVIDE = _binary(trunc_div, _whole(trunc_div), partial(_real_quotient, reals.truncate))
MODULO = _binary(operator.mod, operator.mod, _whole(operator.mod))
C_REMAINDER = _binary(_c_remainder, math.fmod, _whole(_c_remainder))
POWER = _binary(_integer_power, _float_power, _real_power)
MINIMUM = _binary(minimum, min, partial(reals.choose, minimum), all_of, monotone=True)
MAXIMUM = _binary(maximum, max, partial(reals.choose, maximum), any_of, monotone=True)

NEGATIVE = Operation(operator.neg, operator.neg, reals.negative, monotone=True)
ABSOLUTE = Operation(absolute, abs, lambda x: reals.choose(lambda size, _: absolute(size), x, 0.0))
SIGN = Operation(lambda size: maximum(minimum(size, 1), -1), lambda x: (x > 0) - (x < 0), monotone=True)
RELU = Operation(partial(maximum, 0), partial(max, 0.0), partial(reals.choose, maximum, 0.0), monotone=True)
SQUARE = Operation(lambda size: size * size, lambda x: x * x, lambda x: reals.multiply(x, x))
SQUARE_ROOT = Operation(floats=math.sqrt)
RECIPROCAL = Operation(floats=lambda x: 1 / x, reals=partial(reals.divide, 1.0))
FLOOR = Operation(_same, math.floor, reals.floor)
CEIL = Operation(_same, math.ceil, reals.ceil)
ROUND = Operation(_same, round, reals.nearest)
TRUNCATE = Operation(_same, math.trunc, reals.truncate)

EQUAL = _comparison(eq, operator.eq)
NOT_EQUAL = _comparison(ne, operator.ne)
LESS = _comparison(lt, operator.lt)
LESS_EQUAL = _comparison(le, operator.le)
GREATER = _comparison(gt, operator.gt)
GREATER_EQUAL = _comparison(ge, operator.ge)

AND = _logical(all_of)
OR = _logical(any_of)
XOR = _logical(_differ)
NOT = _logical(negate, 1)
BITWISE_AND = _binary(_on_numbers(operator.and_), truths=all_of)
BITWISE_OR = _binary(_on_numbers(operator.or_), truths=any_of)
BITWISE_XOR = _binary(_on_numbers(operator.xor), truths=_differ)
BITWISE_NOT = Operation(lambda size: -1 - size, truths=negate)
