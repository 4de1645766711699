"""Expressions that take one of their operands, and the other functions of sizes."""

from __future__ import annotations

import math
import struct

from shapelens.symbolic import rewrite
from shapelens.symbolic.arithmetic import remembered
from shapelens.symbolic.comparisons import eq, ge, members
from shapelens.symbolic.facts import atom, may_equal, range_of, shared_congruence
from shapelens.symbolic.formulas import (
    INFINITY,
    Condition,
    Dim,
    Expr,
    Symbol,
    TooComplex,
    Truth,
    order_of,
    size_of,
    symbols_of,
)
from shapelens.symbolic.logic import negate, parts_of
from shapelens.symbolic.polynomial import linear_form

MAX_COMPARED = 256
FLOAT32_EXACT = 1 << 24
MAX_SCALED_SIZE = 1 << 20
"""`scale` takes a size with no known limit to be at most this."""

_FLOAT32 = struct.Struct("f")


def minimum(*dims: Dim) -> Dim:
    return min(dims) if all(isinstance(dim, int) for dim in dims) else _extreme("min", dims)  # type: ignore[type-var]


def maximum(*dims: Dim) -> Dim:
    return max(dims) if all(isinstance(dim, int) for dim in dims) else _extreme("max", dims)  # type: ignore[type-var]


def absolute(dim: Dim) -> Dim:
    return maximum(dim, -dim)


def ceil_div(dividend: Dim, divisor: Dim) -> Dim:
    if isinstance(divisor, int) or divisor.low < 0:
        return -(-dividend // divisor)
    if dividend % divisor == 0:
        return dividend // divisor
    return (dividend + divisor - 1) // divisor


def trunc_div(dividend: Dim, divisor: Dim) -> Dim:
    """Division that rounds towards zero, as in C."""
    if isinstance(divisor, int) and divisor < 0:
        return -trunc_div(dividend, -divisor)
    if isinstance(divisor, int) and range_of(dividend)[0] > -divisor:
        return maximum(dividend // divisor, 0)
    down, up = dividend // divisor, ceil_div(dividend, divisor)
    return select(ge(dividend if range_of(divisor)[0] >= 0 else dividend * divisor, 0), down, up)


@remembered
def _extreme(kind: str, dims: tuple[Dim, ...]) -> Dim:
    flat = {arg for dim in dims for arg in _operands(kind, dim)}
    if len(flat) > MAX_COMPARED:
        raise TooComplex

    def beats(first: Dim, second: Dim) -> bool:
        smaller, larger = (first, second) if kind == "min" else (second, first)
        if symbols_of(first).isdisjoint(symbols_of(second)):
            return range_of(smaller)[1] <= range_of(larger)[0]
        return range_of(larger - smaller)[0] >= 0

    kept: list[Dim] = []
    for dim in sorted(flat, key=order_of):
        if not any(beats(other, dim) for other in kept):
            kept = [*(other for other in kept if not beats(dim, other)), dim]
    if len(kept) == 1:
        return kept[0]
    pick = min if kind == "min" else max
    lows, highs = zip(*map(range_of, kept), strict=True)
    low, high = pick(lows), pick(highs)
    if kind == "max" and len(kept) == 2 and kept[0] + kept[1] == 0:
        low = max(low, 0)
    return atom(kind, tuple(kept), (low, high), shared_congruence(kept))


def _operands(kind: str, dim: Dim) -> tuple[Dim, ...]:
    """What `dim` is the min (or max) of: `min(a, b) + 1` is that of `a + 1` and `b + 1`."""
    form = linear_form(dim)
    if form and form[1].kind in ("min", "max") and (form[1].kind == kind) == (form[0] > 0):
        return tuple(form[0] * arg + form[2] for arg in form[1].args)
    return (dim,)


def select(when: Truth, if_true: Dim, if_false: Dim) -> Dim:
    if not isinstance(when, Condition):
        return if_true if when else if_false
    return if_true if if_true == if_false else _select(when, if_true, if_false)


@remembered
def _select(when: Condition, if_true: Dim, if_false: Dim) -> Dim:
    opposite = negate(when)
    if when.kind == "!=":
        return select(opposite, if_false, if_true)
    for branch, holds in ((if_true, True), (if_false, False)):
        if isinstance(branch, Expr) and branch.kind == "if" and branch.args[0] in (when, opposite):
            taken = branch.args[1 if (branch.args[0] is when) == holds else 2]
            return select(when, taken, if_false) if holds else select(when, if_true, taken)
    if when.kind in ("==", "and") and _agree_where(when, if_true, if_false):
        return if_false
    if when.kind == "==" and (form := linear_form(when.args[0])) and form[1].kind == "%" and form[1].args[1] == 2:
        odd, even = (if_true, if_false) if form[2] else (if_false, if_true)
        if isinstance(step := odd - even, int):
            return even + step * form[1]
    if when.kind == ">=" and not when.partial and not _partial(if_true) and not _partial(if_false):
        for first, second, pick in ((if_true, if_false, maximum), (if_false, if_true, minimum)):
            if when in (ge(first, second), ge(first, second + 1)):
                return pick(if_true, if_false)
    (low, high), (other_low, other_high) = range_of(if_true), range_of(if_false)
    span = min(low, other_low), max(high, other_high)
    return atom("if", (when, if_true, if_false), span, shared_congruence((if_true, if_false)))


def _partial(dim: Dim) -> bool:
    return isinstance(dim, Expr) and dim.partial


def _agree_where(when: Condition, first: Dim, second: Dim) -> bool:
    if _partial(second):
        return False
    if eq(first, second) in parts_of(when):
        return True
    numbers = fixed_by(when)
    return bool(numbers) and not _partial(first) and rewrite.substitute(first - second, numbers) == 0


def fixed_by(truth: Truth) -> dict[Symbol, Dim]:
    """The symbols that a condition sets to a number."""
    forms = [linear_form(part.args[0]) for part in parts_of(truth) if isinstance(part, Condition) and part.kind == "=="]
    return {form[1]: -form[2] for form in forms if form and form[0] == 1 and isinstance(form[1], Symbol)}


def broadcast(*dims: Dim) -> Dim:
    """The size that is not 1, or else 1. It means something only where the sizes are `broadcastable`."""
    for dim in dims:
        if isinstance(dim, int) and dim != 1:
            return dim
    flat = frozenset(member for dim in dims if dim != 1 for member in members(dim))
    return _broadcast(flat) if len(flat) > 1 else next(iter(flat), 1)


@remembered
def _broadcast(dims: frozenset[Dim]) -> Dim:
    if len(kept := frozenset(dim for dim in dims if not _is_capped_member(dim, dims))) < len(dims):
        return broadcast(*kept)
    ordered = tuple(sorted(dims, key=order_of))
    if never_one := [dim for dim in ordered if not may_equal(dim, 1)]:
        return min(never_one, key=size_of)
    lows, highs = zip(*map(range_of, ordered), strict=True)
    return atom("broadcast", ordered, (min(lows), max(highs)), shared_congruence(ordered))


def _is_capped_member(dim: Dim, dims: frozenset[Dim]) -> bool:
    """`min(seq, 512)` beside `seq`, as for a slice of a position table: where the two differ, `seq` is not 1."""
    if not isinstance(dim, Expr) or dim.kind != "min" or len(dim.args) != 2:
        return False
    return any(size in dims and range_of(cap)[0] >= 1 for size, cap in (dim.args, dim.args[::-1]))


def float32(number: float) -> float:
    return float(_FLOAT32.unpack(_FLOAT32.pack(number))[0])


def scale_number(size: int, factor: float) -> int:
    product = float32(float32(size) * factor) if size.bit_length() <= 128 else math.inf
    if not math.isfinite(product):
        raise TooComplex
    return int(product)


def scale(dim: Dim, factor: float) -> Dim:
    """`dim * factor` in float32, truncated. It is a fraction only where float32 holds every product exactly."""
    factor = float32(factor)
    if isinstance(dim, int):
        return scale_number(dim, factor)
    numerator, denominator = factor.as_integer_ratio()
    odd_part = abs(numerator) // (numerator & -numerator or 1)
    largest = max(-dim.low, dim.high)
    if odd_part * (MAX_SCALED_SIZE if math.isinf(largest) else largest) <= FLOAT32_EXACT:
        return trunc_div(dim * numerator, denominator)
    if factor < 0:
        return -scale(dim, -factor)
    low = scale_number(int(min(dim.low, FLOAT32_EXACT)), factor) if dim.low > -FLOAT32_EXACT else -INFINITY
    high = scale_number(int(max(dim.high, 0)), factor) if dim.high < FLOAT32_EXACT else INFINITY
    return atom("scale", (dim, factor), (low, high))
