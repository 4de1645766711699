"""What always holds of an expression: its range, and its remainder by some divisor."""

from __future__ import annotations

from collections.abc import Iterable
from math import gcd
from typing import Any, cast

from shapelens.symbolic.formulas import INFINITY, MAX_CONSTANT, Bound, Dim, Expr, Monomial, TooComplex, find, intern
from shapelens.symbolic.polynomial import Polynomial, add_to, scaled, split, terms_of, times

Range = tuple[Bound, Bound]
Congruence = tuple[int, int]
"""(divisor, remainder). A constant's divisor is 0."""

PROOF_STEPS = 32
MAX_CASES = 4
MAX_GROWING_TERMS_PROVED = 3
"""Longer sums that only grow are counts of bytes or work, where a closer bound decides nothing."""


def bounds(dim: Dim) -> tuple[int | None, int | None]:
    low, high = range_of(dim)
    return low if isinstance(low, int) else None, high if isinstance(high, int) else None


def range_of(dim: Dim) -> Range:
    return (dim.low, dim.high) if isinstance(dim, Expr) else (dim, dim)


def congruence(dim: Dim) -> Congruence:
    """(divisor, remainder), where a constant `n` gives (0, n)."""
    return (dim.divisor, dim.remainder) if isinstance(dim, Expr) else (0, dim)


def may_equal(dim: Dim, number: int) -> bool:
    if isinstance(dim, Expr):
        return dim.low <= number <= dim.high and number % dim.divisor == dim.remainder
    return dim == number


def settle(key: object, made: Expr, span: Range, residue: Congruence) -> Dim:
    """Intern `made` with its facts, unless they leave it only one value."""
    (low, high), (divisor, remainder) = span, residue
    if not divisor:
        return remainder
    if divisor > MAX_CONSTANT:
        divisor = 1
    low = low + (remainder - low) % divisor if abs(low) < MAX_CONSTANT else -INFINITY
    high = high - (high - remainder) % divisor if abs(high) < MAX_CONSTANT else INFINITY
    if low == high:
        return int(low)
    made.low, made.high, made.divisor, made.remainder = low, high, divisor, remainder % divisor
    return intern(key, made)


def atom(kind: str, args: tuple[Any, ...], span: Range, residue: Congruence = (1, 0)) -> Dim:
    if (found := find((kind, args))) is not None:
        return cast(Expr, found)
    if any(isinstance(arg, int) and abs(arg) > MAX_CONSTANT for arg in args):
        raise TooComplex
    made = Expr(kind, args)
    if kind in ("//", "%") and may_equal(args[1], 0):
        made.partial = True
    return settle((kind, args), made, span, residue)


def shared_congruence(dims: Iterable[Dim]) -> Congruence:
    """What holds of a value that is one of `dims`."""
    (divisor, remainder), *others = map(congruence, dims)
    for other_divisor, other_remainder in others:
        divisor = gcd(divisor, other_divisor, remainder - other_remainder)
    return divisor, remainder


def polynomial_congruence(terms: Polynomial) -> Congruence:
    divisor = remainder = 0
    for monomial, coefficient in terms.items():
        step, rest = 0, coefficient
        for factor in monomial:
            step = gcd(step * factor.divisor, step * factor.remainder, rest * factor.divisor)
            rest *= factor.remainder
        divisor = gcd(divisor, step)
        remainder += rest
    return divisor, remainder


def remainder_range(dividend: Dim, divisor: int) -> tuple[int, int]:
    step, rest = congruence(dividend)
    step = gcd(step, divisor)
    return rest % step, divisor - step + rest % step


def polynomial_range(terms: Polynomial) -> Range:
    if len(terms) > MAX_GROWING_TERMS_PROVED and _only_adds(terms) and (span := _term_by_term(terms))[1] == INFINITY:
        return span
    if not _correlated(terms):
        return _interval(terms)
    return _Proof().least(terms), -_Proof().least(scaled(terms, -1))


def _only_adds(terms: Polynomial) -> bool:
    return min(terms.values()) > 0 and all(factor.low >= 0 for monomial in terms for factor in monomial)


def _correlated(terms: Polynomial) -> bool:
    """Whether adding up the terms' ranges may lose something, since they share symbols."""
    atoms = {factor for monomial in terms for factor in monomial}
    if len(terms) - (() in terms) < 2 or all(factor.depth == 1 for factor in atoms):
        return False
    return sum(len(factor.symbols) for factor in atoms) > len(frozenset().union(*(factor.symbols for factor in atoms)))


def _interval(terms: Polynomial) -> Range:
    low, high = _term_by_term(terms)
    if len(terms) - (() in terms) > 1 and (low == -INFINITY or high == INFINITY) and max(map(len, terms)) > 1:
        least, greatest = _term_by_term(_from_least(terms), from_least=True)
        return max(low, least), min(high, greatest)
    return low, high


def _from_least(terms: Polynomial) -> Polynomial:
    """The polynomial with each atom counted from its least value, which shows that `a*b - a >= 0` for `b >= 1`."""
    total: Polynomial = {}
    for monomial, coefficient in terms.items():
        expanded: Polynomial = {(): coefficient}
        for factor in monomial:
            expanded = times(expanded, add_to({(factor,): 1}, {(): _least(factor)}))
        add_to(total, expanded)
    return total


def _least(factor: Expr) -> int:
    return factor.low if isinstance(factor.low, int) else 0


def _term_by_term(terms: Polynomial, *, from_least: bool = False) -> Range:
    low: Bound = 0
    high: Bound = 0
    for monomial, coefficient in terms.items():
        least, greatest = _term_range(monomial, coefficient, from_least)
        low += least
        high += greatest
    return low, high


def _term_range(monomial: Monomial, coefficient: int, from_least: bool) -> Range:
    if abs(coefficient) > MAX_CONSTANT:
        return -INFINITY, INFINITY
    low: Bound = coefficient
    high: Bound = coefficient
    for factor in monomial:
        shift = _least(factor) if from_least else 0
        least, greatest = factor.low - shift, factor.high - shift
        if low >= 0 and least >= 0:
            low, high = low * least, high * greatest if high and greatest else 0
        else:
            corners = [a * b if a and b else 0 for a in (low, high) for b in (least, greatest)]
            low, high = min(corners), max(corners)
        low = -INFINITY if low < -MAX_CONSTANT else min(low, MAX_CONSTANT)
        high = INFINITY if high > MAX_CONSTANT else max(high, -MAX_CONSTANT)
    return low, high


class _Proof:
    """Finds a lower bound by replacing atoms, deepest first, with what bounds them, so that shared parts cancel."""

    def __init__(self) -> None:
        self.steps = PROOF_STEPS

    def least(self, terms: Polynomial) -> Bound:
        best = _interval(terms)[0]
        self.steps -= 1
        if self.steps < 0 or not _correlated(terms):
            return best
        _, _, _, target = max(
            (factor.depth, factor.kind == ("min" if coefficient > 0 else "max"), factor.order, factor)
            for monomial, coefficient in terms.items()
            for factor in monomial
        )
        cofactor, rest = split(terms, (target,))
        low, high = _interval(cofactor)
        from_below = low >= 0
        signed = from_below or high <= 0

        def replaced(numerator: Polynomial, denominator: int = 1) -> Bound:
            bound = self.least(add_to(times(cofactor, numerator), rest, denominator))
            return -(-bound // denominator) if isinstance(bound, int) else bound

        if signed and (estimates := _estimates(target, from_below)):
            return max(best, *(replaced(*estimate) for estimate in estimates))
        cases = target.args[1:] if target.kind == "if" else target.args
        if target.kind in ("min", "max", "if", "broadcast") and len(cases) <= MAX_CASES:
            worst = INFINITY
            for case in cases:
                if (worst := min(worst, replaced(terms_of(case)))) <= best:
                    return best
            return worst
        edge = target.low if from_below else target.high
        return max(best, replaced(terms_of(edge))) if signed and isinstance(edge, int) else best


def _estimates(target: Expr, from_below: bool) -> list[tuple[Polynomial, int]]:
    """Fractions that are each at most `target`, or each at least `target`."""
    if target.kind == ("max" if from_below else "min"):
        return [(terms_of(arg), 1) for arg in target.args[:MAX_CASES]]
    if target.kind not in ("//", "%"):
        return []
    dividend, divisor = target.args
    if target.kind == "//" and isinstance(divisor, int):
        least, greatest = remainder_range(dividend, divisor)
        return [(add_to(terms_of(dividend), {(): greatest if from_below else least}, -1), divisor)]
    if from_below or range_of(divisor)[0] < 0:
        return []
    found = [(terms_of(dividend), 1)] if range_of(dividend)[0] >= 0 else []
    return [*found, (add_to(terms_of(divisor), {(): -1}), 1)] if target.kind == "%" else found
