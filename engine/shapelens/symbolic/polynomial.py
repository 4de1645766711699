"""Polynomials over atoms as plain dictionaries, the working form of an expression."""

from __future__ import annotations

from math import gcd
from typing import Any, TypeAlias

from shapelens.symbolic.formulas import MAX_SIZE, Dim, Expr, Monomial, Sum, TooComplex, by_order

Polynomial: TypeAlias = dict[Monomial, int]
"""No coefficient is zero."""


def terms_of(dim: Dim) -> Polynomial:
    if isinstance(dim, Sum):
        return dict(dim.terms)
    if isinstance(dim, Expr):
        return {(dim,): 1}
    return {(): int(dim)} if dim else {}


def rank(monomial: Monomial) -> tuple[Any, ...]:
    """Graded lexicographic order, with the leading term least."""
    return (-len(monomial), *map(by_order, monomial))


def leading_coefficient(terms: Polynomial) -> int:
    return terms[min(terms, key=rank)]


def add_to(total: Polynomial, terms: Polynomial, factor: int = 1) -> Polynomial:
    for monomial, coefficient in terms.items():
        if value := total.get(monomial, 0) + coefficient * factor:
            total[monomial] = value
        else:
            total.pop(monomial, None)
    return total


def scaled(terms: Polynomial, factor: int) -> Polynomial:
    return {monomial: coefficient * factor for monomial, coefficient in terms.items()} if factor else {}


def times(left: Polynomial, right: Polynomial) -> Polynomial:
    if len(left) * len(right) > MAX_SIZE:
        raise TooComplex
    total: Polynomial = {}
    for first, factor in left.items():
        add_to(total, {_joined(first, second): coefficient for second, coefficient in right.items()}, factor)
    return total


def _joined(first: Monomial, second: Monomial) -> Monomial:
    return tuple(sorted(first + second, key=by_order)) if first and second else first or second


def without(monomial: Monomial, factors: Monomial) -> Monomial | None:
    """`monomial / factors`, if that is a monomial."""
    left = list(monomial)
    for factor in factors:
        if factor not in left:
            return None
        left.remove(factor)
    return tuple(left)


def common_factor(*polynomials: Polynomial) -> tuple[Monomial, int]:
    """The greatest monomial and number that divide every term."""
    shared: list[Expr] | None = None
    number = 0
    for terms in polynomials:
        for monomial, coefficient in terms.items():
            number = gcd(number, coefficient)
            if shared is None:
                shared = list(monomial)
            elif shared:
                shared = [
                    atom for at, atom in enumerate(shared) if shared[: at + 1].count(atom) <= monomial.count(atom)
                ]
    return tuple(shared or ()), number


def split(terms: Polynomial, factors: Monomial, number: int = 1) -> tuple[Polynomial, Polynomial]:
    """The quotient of the terms that `number * factors` divides, and the other terms."""
    quotient: Polynomial = {}
    rest: Polynomial = {}
    for monomial, coefficient in terms.items():
        left = without(monomial, factors) if factors else monomial
        if left is None or coefficient % number:
            rest[monomial] = coefficient
        else:
            quotient[left] = coefficient // number
    return quotient, rest


def exact_quotient(dividend: Polynomial, divisor: Polynomial) -> Polynomial | None:
    """Long division, if it leaves nothing over."""
    lead = min(divisor, key=rank)
    quotient: Polynomial = {}
    rest = dict(dividend)
    while rest:
        top = min(rest, key=rank)
        monomial = without(top, lead)
        if monomial is None or rest[top] % divisor[lead] or len(quotient) > 2 * len(dividend):
            return None
        quotient[monomial] = rest[top] // divisor[lead]
        add_to(rest, times({monomial: quotient[monomial]}, divisor), -1)
    return quotient


def linear_form(dim: Dim) -> tuple[int, Expr, int] | None:
    """`dim` as `factor * atom + constant`, if it is no more than that."""
    if not isinstance(dim, Sum):
        return (1, dim, 0) if isinstance(dim, Expr) else None
    (monomial, factor), *rest = dim.terms
    if len(monomial) > 1 or (rest and rest[0][0]):
        return None
    return factor, monomial[0], rest[0][1] if rest else 0
