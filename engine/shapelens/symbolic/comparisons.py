"""Comparisons: true or false where bounds and remainders decide them, and otherwise in one canonical form."""

from __future__ import annotations

from collections.abc import Callable
from itertools import permutations
from math import gcd

from shapelens.symbolic import logic
from shapelens.symbolic.arithmetic import from_terms, remembered
from shapelens.symbolic.facts import may_equal, range_of
from shapelens.symbolic.formulas import Condition, Dim, Expr, Sum, Truth
from shapelens.symbolic.polynomial import Polynomial, common_factor, linear_form, split, terms_of

MAX_PAIRED_FACTORS = 3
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
    if constant in (0, -1) and (factored := _by_sign_of_factor(terms, strictly=constant < 0)) is not None:
        return factored
    if form := linear_form(dim):
        sign, target, _ = form
        if target.kind == "//" and isinstance(target.args[1], int):
            dividend, divisor = target.args
            return ge(dividend, -constant * divisor) if sign > 0 else lt(dividend, (constant + 1) * divisor)
        if target.kind == "%" and dim.high == 0:
            return eq(dim, 0)
        if target.kind == "broadcast" and target.low >= 0:
            least = -constant if sign > 0 else constant + 1
            reached = (logic.all_of if least == 1 else logic.any_of)(*(ge(each, least) for each in target.args))
            return reached if sign > 0 else logic.negate(reached)
    if choice := _only_choice(dim):
        sign, target, rest = choice
        if target.kind == "if":
            return _by_branch(target, lambda branch: ge(sign * branch + rest, 0))
        combine = logic.all_of if (target.kind == "min") == (sign > 0) else logic.any_of
        return combine(*(ge(sign * arg + rest, 0) for arg in target.args))
    return logic.condition(">=", (dim,))


def _by_sign_of_factor(terms: Polynomial, *, strictly: bool) -> Truth | None:
    """Whether the terms are at least 0, or above 0, if they share a factor that is never negative."""
    factors = tuple(factor for factor in common_factor(terms)[0] if factor.low >= 0)
    if not factors or (len(terms) == 1 and len(next(iter(terms))) == 1):
        return None
    rest = ge(from_terms(split(terms, factors)[0]), int(strictly))
    positive = logic.all_of(*(ge(factor, 1) for factor in factors))
    return logic.all_of(positive, rest) if strictly else logic.implies(positive, rest)


def _widening_broadcast(dim: Expr) -> Truth | None:
    """`broadcast(a, b) == a` says that `b` is `a` or 1."""
    terms = terms_of(dim)
    for whole in (each for each in dim.args if each.kind == "broadcast" and abs(terms.get((each,), 0)) == 1):
        part = whole - terms[(whole,)] * dim
        if part != 1 and set(members(part)) < set(whole.args):
            added = (each for each in whole.args if each not in members(part))
            return logic.all_of(*(logic.any_of(eq(each, 1), eq(each, part)) for each in added))
    if len(terms) == 2 and set(terms.values()) == {1, -1} and len(set(map(len, terms))) == 1:
        # A broadcast is 0 or at least each member, so two products agree only if their factors do.
        for wholes, parts in permutations(terms):
            for order in permutations(parts) if 1 < len(parts) <= MAX_PAIRED_FACTORS else ():
                pairs = list(zip(wholes, order, strict=True))
                if all(w.low >= 0 and p.low >= 1 and set(members(p)) < set(members(w)) for w, p in pairs):
                    return logic.all_of(*(eq(*pair) for pair in pairs))
    return None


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
    if isinstance(dim, Sum) and (widening := _widening_broadcast(dim)) is not None:
        return widening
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
    """Whether one condition plainly follows from another."""
    if premise is conclusion:
        return True
    if conclusion.kind == "or":
        return all(any(entails(way, part) for part in conclusion.args) for way in logic.parts_of(premise, "or"))
    if premise.kind not in (">=", "==") or conclusion.kind == "and":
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
