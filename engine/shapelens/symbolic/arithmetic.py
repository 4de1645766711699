"""Sums and products."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import gcd
from typing import cast

from shapelens.symbolic.facts import polynomial_congruence, polynomial_range, settle
from shapelens.symbolic.formulas import MAX_CONSTANT, Dim, Expr, Monomial, Sum, TooComplex, by_order, find
from shapelens.symbolic.polynomial import Polynomial, add_to, rank, split, terms_of, times

MAX_EXPONENT = 64

remembered = lru_cache(maxsize=2048)
"""Recent results stay alive, so a model's repeated layers cost a look-up. The limit keeps a server's memory flat."""


@remembered
def add(left: Dim, right: Dim, sign: int) -> Dim:
    return left if right == 0 else from_terms(add_to(terms_of(left), terms_of(right), sign))


@remembered
def multiply(left: Dim, right: Dim) -> Dim:
    return left if right == 1 else from_terms(times(terms_of(left), terms_of(right)))


def power(base: Dim, exponent: int) -> Dim:
    if exponent < 0:
        raise ValueError("a size cannot have a negative exponent")
    if exponent > MAX_EXPONENT or (isinstance(base, int) and abs(base) > MAX_CONSTANT):
        raise TooComplex
    return product([base] * exponent)


def product(dims: Iterable[Dim]) -> Dim:
    number = 1
    formula: Dim | None = None
    for dim in dims:
        if isinstance(dim, int):
            number *= dim
        else:
            formula = dim if formula is None else multiply(formula, dim)
    return number if formula is None else multiply(formula, number)


def total(dims: Iterable[Dim]) -> Dim:
    """As `sum`, without building each partial sum."""
    number, formulas = 0, []
    for dim in dims:
        if isinstance(dim, int):
            number += dim
        else:
            formulas.append(dim)
    if not formulas or (len(formulas) == 1 and not number):
        return formulas[0] if formulas else number
    terms = terms_of(number)
    for formula in formulas:
        add_to(terms, terms_of(formula))
    return from_terms(terms)


def from_terms(terms: Polynomial) -> Dim:
    if not terms:
        return 0
    if len(terms) == 1:
        ((monomial, coefficient),) = terms.items()
        if not monomial:
            return coefficient
        if coefficient == 1 and len(monomial) == 1:
            return monomial[0]
    key = frozenset(terms.items())
    if (found := find(key)) is not None:
        return cast(Expr, found)
    for simpler in _simpler_forms(terms):
        return from_terms(simpler)
    if any(abs(coefficient) > MAX_CONSTANT for coefficient in terms.values()):
        raise TooComplex
    ranked = sorted((rank(monomial), coefficient, monomial) for monomial, coefficient in terms.items())
    atoms = tuple(factor for _, _, monomial in ranked for factor in monomial)
    made = Sum("sum", atoms, (2, *((place, -coefficient) for place, coefficient, _ in ranked)), len(terms))
    made.terms = tuple((monomial, coefficient) for _, coefficient, monomial in ranked)
    return settle(key, made, polynomial_range(terms), polynomial_congruence(terms))


def _simpler_forms(terms: Polynomial) -> Iterator[Polynomial]:
    """Equal polynomials with a smaller divisor or fewer terms."""
    clamps = sorted((each[0] for each in terms if len(each) == 1 and each[0].kind in ("min", "max")), key=by_order)
    if len(clamps) == 2 and clamps[0].kind != clamps[1].kind and terms[clamps[0],] == terms[clamps[1],]:
        # max(x - 1, 0) + min(x, 1) is x: the two parts of a split, joined again.
        high, low = clamps
        if len(high.args) == len(low.args) == 2:
            for first, second in (low.args, low.args[::-1]):
                if isinstance(offset := high.args[0] - first, int) and high.args[1] - second == offset:
                    rest = {each: factor for each, factor in terms.items() if each not in ((high,), (low,))}
                    yield add_to(rest, terms_of(first + second + offset), terms[high,])
    divisions = [
        (monomial, factor)
        for monomial in terms
        for factor in monomial
        if factor.kind in ("//", "%") and isinstance(factor.args[1], int)
    ]
    for monomial, factor in sorted(divisions, key=lambda pair: rank(pair[0])):
        dividend, divisor = factor.args
        coefficient = terms[monomial]
        shared = gcd(coefficient, divisor)
        if factor.kind == "//" and shared > 1 and dividend.divisor % divisor == 0:
            # 2*(x//8) is x//4 where 8 divides x.
            yield _replaced(terms, monomial, factor, shared, dividend // (divisor // shared))
        elif len(terms) - (() in terms) > 1 and (factor.kind == "%" or shared == divisor):
            # x == d*(x//d) + x%d, used in whichever direction cancels a term.
            if factor.kind == "//":
                others = [_replaced(terms, monomial, factor, divisor, dividend, dividend % divisor)]
            else:
                equal = (dividend, -dividend) if divisor == 2 else (dividend,)
                others = [_replaced(terms, monomial, factor, 1, each, each // divisor, divisor) for each in equal]
            yield from (other for other in others if len(other) - (() in other) < len(terms) - (() in terms))


def _replaced(
    terms: Polynomial, monomial: Monomial, factor: Expr, count: int, value: Dim, less: Dim = 0, less_count: int = 1
) -> Polynomial:
    """`terms` with `count * factor` in one monomial replaced by `value - less_count * less`."""
    cofactor, _ = split({monomial: terms[monomial]}, (factor,), count)
    others = {other: coefficient for other, coefficient in terms.items() if other != monomial}
    return add_to(others, times(cofactor, add_to(terms_of(value), terms_of(less), -less_count)))
