"""Floor division and remainder, with Python's signs."""

from __future__ import annotations

from math import gcd

from shapelens import symbolic
from shapelens.symbolic.arithmetic import from_terms, remembered
from shapelens.symbolic.facts import Range, atom, congruence, range_of, remainder_range
from shapelens.symbolic.formulas import INFINITY, Bound, Dim, Expr, size_of
from shapelens.symbolic.polynomial import (
    Polynomial,
    add_to,
    common_factor,
    exact_quotient,
    leading_coefficient,
    linear_form,
    split,
    terms_of,
    times,
)


@remembered
def floor_div(dividend: Dim, divisor: Dim) -> Dim:
    if isinstance(divisor, Expr):
        return _quotient_by_formula(dividend, divisor)
    if isinstance(dividend, int):
        return dividend // divisor
    if not divisor:
        raise ZeroDivisionError(f"{dividend} is divided by zero")
    if divisor == 1:
        return dividend
    return _quotient(dividend, divisor) if divisor > 0 else floor_div(-dividend, -divisor)


@remembered
def modulo(dividend: Dim, divisor: Dim) -> Dim:
    if isinstance(divisor, Expr):
        return _remainder_by_formula(dividend, divisor)
    if isinstance(dividend, int):
        return dividend % divisor
    if not divisor:
        raise ZeroDivisionError(f"{dividend} is divided by zero")
    return _remainder(dividend, divisor) if divisor > 0 else -modulo(-dividend, -divisor)


def _floor(bound: Bound, divisor: int) -> Bound:
    return bound // divisor if isinstance(bound, int) else bound


def _quotient(dividend: Expr, divisor: int) -> Dim:
    span = _floor(dividend.low, divisor), _floor(dividend.high, divisor)
    if span[0] == span[1]:
        return int(span[0])
    if (form := linear_form(dividend)) and form[0] == 1 and form[1].kind in ("min", "max"):
        # Dividing keeps the order, so a size that is clamped before each halving stays one clamp deep.
        (_, clamp, offset), pick = form, symbolic.minimum if form[1].kind == "min" else symbolic.maximum
        if len(clamp.args) == 2 and isinstance(clamp.args[1], int):
            return pick(*((each + offset) // divisor for each in clamp.args))
    terms = terms_of(dividend)
    constant = terms.pop((), 0)
    whole, rest = split(terms, (), divisor)
    if whole:
        return from_terms(whole) + (from_terms(rest) + constant) // divisor
    if leading_coefficient(rest) < 0:
        return -((divisor - 1 - dividend) // divisor)
    if (shared := gcd(divisor, *rest.values())) > 1:
        return (from_terms(split(rest, (), shared)[0]) + constant // shared) // (divisor // shared)
    inner = [monomial for monomial in rest if any(factor.kind == "//" for factor in monomial)]
    if len(inner) == 1 and len(inner[0]) == 1 and rest[inner[0]] == 1 and isinstance(inner[0][0].args[1], int):
        # (x//a + y)//b is (x + a*y)//(a*b).
        numerator, first = inner[0][0].args
        del rest[inner[0]]
        return floor_div(from_terms(add_to(terms_of(numerator), rest, first)) + first * constant, first * divisor)
    # What is always left over cannot change the quotient: (x + 1)//2 is x//2 for even x.
    carried, kept = divmod(constant - remainder_range(dividend, divisor)[0], divisor)
    reduced = dividend + (kept - constant)
    if isinstance(reduced, int):
        return reduced // divisor + carried
    exact = reduced.divisor % divisor == 0
    residue = (reduced.divisor // divisor, reduced.remainder // divisor) if exact else (1, 0)
    return atom("//", (reduced, divisor), (span[0] - carried, span[1] - carried), residue) + carried


def _remainder(dividend: Expr, divisor: int) -> Dim:
    if dividend.divisor % divisor == 0:
        return dividend.remainder % divisor
    if (quotient := _floor(dividend.low, divisor)) == _floor(dividend.high, divisor):
        return dividend - int(quotient) * divisor
    terms = terms_of(dividend)
    reduced: Polynomial = {}
    for monomial, coefficient in terms.items():
        inner = monomial[0].args[1] if len(monomial) == 1 and monomial[0].kind == "%" else None
        if isinstance(inner, int) and inner * coefficient % divisor == 0:
            add_to(reduced, terms_of(monomial[0].args[0]), coefficient)
        elif monomial and coefficient == -1:
            add_to(reduced, {monomial: -1})
        else:
            add_to(reduced, {monomial: coefficient % divisor})
    if reduced != terms and (simpler := from_terms(reduced)) is not dividend and size_of(simpler) <= dividend.size:
        return simpler % divisor
    constant = terms.pop((), 0)
    if (shared := gcd(divisor, *terms.values())) > 1:
        part = from_terms(split(terms, (), shared)[0]) + constant // shared
        return shared * (part % (divisor // shared)) + constant % shared
    step = gcd(dividend.divisor, divisor)
    high = min(dividend.high, divisor - 1) if dividend.low >= 0 else divisor - 1
    return atom("%", (dividend, divisor), (0, high), (step, dividend.remainder))


def _cancelled(dividend: Dim, divisor: Expr) -> tuple[Polynomial, Polynomial, Polynomial]:
    """Both operands without the factor that they share, and that factor."""
    top, bottom = terms_of(dividend), terms_of(divisor)
    monomial, number = common_factor(top, bottom)
    top, bottom = split(top, monomial, number)[0], split(bottom, monomial, number)[0]
    shared = {monomial: number}
    if len(bottom) > 1 and top:
        for side in (bottom, top):
            core = split(side, *common_factor(side))[0]
            if len(core) > 1 and (above := exact_quotient(top, core)) and (below := exact_quotient(bottom, core)):
                return above, below, times(shared, core)
    return top, bottom, shared


def _within(dividend: Dim, divisor: Expr) -> bool:
    return range_of(dividend)[0] >= 0 and range_of(divisor - dividend)[0] > 0


def _quotient_by_formula(dividend: Dim, divisor: Expr) -> Dim:
    if dividend == 0 or _within(dividend, divisor):
        return 0
    top, bottom, shared = _cancelled(dividend, divisor)
    if shared != {(): 1}:
        return from_terms(top) // from_terms(bottom)
    if len(bottom) == 1:
        whole, rest = split(top, *next(iter(bottom.items())))
        if whole:
            return from_terms(whole) + from_terms(rest) // divisor
    if isinstance(dividend, Expr) and dividend.kind == "//" and divisor.low >= 0:
        return floor_div(dividend.args[0], dividend.args[1] * divisor)
    return atom("//", (dividend, divisor), _quotient_range(range_of(dividend), divisor))


def _quotient_range(span: Range, divisor: Expr) -> Range:
    low, high = span
    if divisor.low < 0:
        largest = max(abs(low), abs(high))
        return -largest, largest
    least = int(max(divisor.low, 1))
    if low >= 0 and isinstance(divisor.high, int) and divisor.high > 0:
        return _floor(low, divisor.high), _floor(high, least)
    return min(_floor(low, least), 0), max(_floor(high, least), 0)


def _remainder_by_formula(dividend: Dim, divisor: Expr) -> Dim:
    if dividend == 0 or _within(dividend, divisor):
        return dividend
    top, bottom, shared = _cancelled(dividend, divisor)
    if shared != {(): 1}:
        return from_terms(shared) * (from_terms(top) % from_terms(bottom))
    if len(bottom) == 1:
        whole, rest = split(top, *next(iter(bottom.items())))
        if whole:
            return from_terms(rest) % divisor
    low, high = range_of(dividend)
    span = min(divisor.low + 1, 0), min(max(divisor.high - 1, 0), high if low >= 0 else INFINITY)
    step, left = congruence(dividend)
    return atom("%", (dividend, divisor), span, (gcd(step, divisor.divisor, divisor.remainder), left))
