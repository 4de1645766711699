"""Comparisons: true or false where bounds and remainders decide them, and otherwise in one canonical form."""

from __future__ import annotations

from collections.abc import Callable
from math import gcd

from shapelens.symbolic import logic
from shapelens.symbolic.arithmetic import from_terms, remembered
from shapelens.symbolic.facts import may_equal, range_of
from shapelens.symbolic.formulas import Condition, Dim, Expr, Sum, Truth
from shapelens.symbolic.polynomial import common_factor, linear_form, split, terms_of

MAX_SPLIT_SIZE = 40
"""A larger min, max or conditional stays whole in a comparison, since splitting nested ones doubles at each level."""


def eq(left: Dim, right: Dim) -> Truth:
    if left == right:
        return True
    return (isinstance(left, Expr) or isinstance(right, Expr)) and _is_zero(left - right)


def ne(left: Dim, right: Dim) -> Truth:
    return logic.negate(eq(left, right))


def ge(left: Dim, right: Dim) -> Truth:
    difference = left - right
    return _is_not_negative(difference) if isinstance(difference, Expr) else difference >= 0


def gt(left: Dim, right: Dim) -> Truth:
    return ge(left, right + 1)


def le(left: Dim, right: Dim) -> Truth:
    return ge(right, left)


def lt(left: Dim, right: Dim) -> Truth:
    return ge(right, left + 1)


def members(dim: Dim) -> tuple[Dim, ...]:
    return dim.args if isinstance(dim, Expr) and dim.kind == "broadcast" else (dim,)


def broadcastable(left: Dim, right: Dim) -> Truth:
    """The sizes are equal or one is 1. The members of one `broadcast` were checked when it was made."""
    if left == right or left == 1 or right == 1:
        return True
    first, second = set(members(left)), set(members(right))
    return first <= second or second <= first or logic.any_of(eq(left, right), eq(left, 1), eq(right, 1))


@remembered
def _is_not_negative(dim: Expr) -> Truth:
    if dim.low >= 0 or dim.high < 0:
        return dim.low >= 0
    terms = terms_of(dim)
    constant = terms.pop((), 0)
    if (shared := gcd(*terms.values())) > 1:
        return ge(from_terms(split(terms, (), shared)[0]), -(constant // shared))
    if len(terms) == 1:
        ((monomial, sign),) = terms.items()
        if len(monomial) > 1 and all(factor.low >= 0 for factor in monomial) and constant == min(-sign, 0):
            positive = logic.all_of(*(ge(factor, 1) for factor in monomial))
            return positive if sign > 0 else logic.negate(positive)
        if len(monomial) == 1 and monomial[0].kind == "//" and isinstance(monomial[0].args[1], int):
            dividend, divisor = monomial[0].args
            return ge(dividend, -constant * divisor) if sign > 0 else lt(dividend, (constant + 1) * divisor)
    if choice := _only_choice(dim):
        sign, target, rest = choice
        if target.kind == "if":
            return _by_branch(target, lambda branch: ge(sign * branch + rest, 0))
        combine = logic.all_of if (target.kind == "min") == (sign > 0) else logic.any_of
        return combine(*(ge(sign * arg + rest, 0) for arg in target.args))
    return logic.condition(">=", (dim,))


@remembered
def _is_zero(dim: Dim) -> Truth:
    if isinstance(dim, int) or not may_equal(dim, 0):
        return dim == 0
    terms = terms_of(dim)
    factors, number = common_factor(terms)
    if isinstance(dim, Sum) and dim.terms[0][1] < 0:
        number = -number
    if isinstance(dim, Sum) and (factors or number != 1):
        return logic.any_of(*map(_is_zero, factors), _is_zero(from_terms(split(terms, factors, number)[0])))
    if choice := _only_choice(dim):
        sign, target, rest = choice
        if target.kind == "if":
            return _by_branch(target, lambda branch: eq(sign * branch + rest, 0))
        if dim.low == 0 or dim.high == 0:
            return le(dim, 0) if dim.low == 0 else ge(dim, 0)
        if isinstance(rest, int):
            return logic.all_of(le(dim, 0), ge(dim, 0))
    if (form := linear_form(dim)) and form[1].kind == "%" and isinstance(form[1].args[1], int):
        # (x + 3)%8 == 0 is x%8 == 5, and (-x)%8 == 0 is x%8 == 0.
        dividend, divisor = form[1].args
        inner = terms_of(dividend)
        offset = inner.pop((), 0)
        sign = -1 if all(coefficient < 0 for coefficient in inner.values()) else 1
        if form[0] == 1 and (offset or sign < 0):
            plain = sign * from_terms(inner) % divisor
            if isinstance(plain, int) or plain.size < form[1].size:
                return eq(plain, sign * (-form[2] - offset) % divisor)
    return logic.condition("==", (dim,))


def _only_choice(dim: Expr) -> tuple[int, Expr, Dim] | None:
    """`dim` as `factor * choice + rest`, where it holds one small min, max or conditional."""
    terms = terms_of(dim)
    found = [monomial for monomial in terms if any(factor.kind in ("min", "max", "if") for factor in monomial)]
    if len(found) != 1 or len(found[0]) != 1 or found[0][0].size > MAX_SPLIT_SIZE:
        return None
    return terms.pop(found[0]), found[0][0], from_terms(terms)


def _by_branch(choice: Expr, test: Callable[[Dim], Truth]) -> Truth:
    when, first, second = choice.args
    if_true, if_false = test(first), test(second)
    if if_true is True or if_false is True:
        return logic.implies(logic.negate(when), if_false) if if_true is True else logic.implies(when, if_true)
    return logic.any_of(logic.all_of(when, if_true), logic.all_of(logic.negate(when), if_false))


@remembered
def entails(premise: Condition, conclusion: Condition) -> bool:
    """Whether one comparison plainly follows from another."""
    if premise is conclusion:
        return True
    if premise.kind not in (">=", "==") or conclusion.kind in ("and", "or"):
        return False
    known, asked = premise.args[0], conclusion.args[0]
    # Where `known` is 0 or more, `asked - known` bounds `asked` from below and `asked + known` from above.
    least, greatest = range_of(asked - known)[0], range_of(asked + known)[1]
    if premise.kind == "==":
        least, greatest = max(least, range_of(asked + known)[0]), min(greatest, range_of(asked - known)[1])
    if conclusion.kind == ">=":
        return least >= 0
    return least > 0 or greatest < 0 if conclusion.kind == "!=" else least == greatest == 0


def excludes(first: Condition, second: Condition) -> bool:
    """Whether two comparisons plainly cannot both hold."""
    opposite = logic.negate(second)
    return entails(first, opposite) if isinstance(opposite, Condition) else opposite


def covers(first: Condition, second: Condition) -> bool:
    """Whether one of two comparisons plainly always holds."""
    for one, other in ((first, second), (second, first)):
        opposite = logic.negate(one)
        if isinstance(opposite, Condition) and entails(opposite, other):
            return True
    return False
