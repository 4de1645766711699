"""A polynomial as a sum of products, which is how sizes are computed and how people write them."""

from __future__ import annotations

from shapelens.symbolic.formulas import Expr, by_order
from shapelens.symbolic.polynomial import (
    Polynomial,
    add_to,
    common_factor,
    exact_quotient,
    leading_coefficient,
    rank,
    split,
)

MAX_TERMS = 32


def _atoms(terms: Polynomial) -> set[Expr]:
    return {factor for monomial in terms for factor in monomial}


def _primitive(terms: Polynomial) -> Polynomial:
    monomial, number = common_factor(terms)
    return split(terms, monomial, number if leading_coefficient(terms) > 0 else -number)[0]


def factors_of(terms: Polynomial) -> list[Polynomial]:
    """Polynomials whose product is `terms`. Only a factor that multiplies some atom is found."""
    monomial, number = common_factor(terms)
    if len(terms) > 1 and monomial:
        return [{monomial: number}, *factors_of(split(terms, monomial, number)[0])]
    for atom in sorted(_atoms(terms), key=by_order) if 3 < len(terms) <= MAX_TERMS else ():
        beside = _primitive(split(terms, (atom,))[0])
        if len(beside) > 1 and (quotient := exact_quotient(terms, beside)):
            return sorted([*factors_of(quotient), *factors_of(beside)], key=lambda each: rank(min(each, key=rank)))
    return [terms]


def completion(terms: Polynomial) -> int:
    """The constant that makes a product of terms which have none, as 1 does for `a*b + a + b`; else 0."""
    for atom in sorted(_atoms(terms), key=by_order) if 2 < len(terms) <= MAX_TERMS else ():
        beside, rest = split(terms, (atom,))
        beside = _primitive(beside)
        if () in beside and len(beside) > 1 and rest:
            lead = min(beside, key=rank)
            constant = rest.get(lead, 0) // beside[lead] * beside[()]
            if constant and exact_quotient(add_to(dict(terms), {(): constant}), beside):
                return constant
    return 0


def unrelated_parts(terms: Polynomial) -> list[Polynomial]:
    """The terms other than the constant, in groups that share no atom."""
    groups: list[Polynomial] = []
    for monomial in sorted(filter(None, terms), key=rank):
        joined = [group for group in groups if not _atoms(group).isdisjoint(monomial)]
        merged = {each: value for group in (*joined, {monomial: terms[monomial]}) for each, value in group.items()}
        groups = [*(group for group in groups if group not in joined), merged]
    return groups
