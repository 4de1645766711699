"""Rewrites formulas by conditions that are known to hold."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from shapelens.symbolic.arithmetic import from_terms
from shapelens.symbolic.choices import broadcast
from shapelens.symbolic.comparisons import entails, eq, excludes, ge
from shapelens.symbolic.facts import may_equal
from shapelens.symbolic.formulas import Condition, Dim, Expr, Formula, Sum, Symbol, Truth, size_of
from shapelens.symbolic.logic import all_of, any_of, negate, parts_of
from shapelens.symbolic.polynomial import add_to, scaled, split, terms_of, times
from shapelens.symbolic.rewrite import Rewriter

MAX_RELATED = 12
"""How many facts about the same symbols a formula is tried against."""
MAX_PARTS = 6
MAX_SIZE_IN_CONTEXT = 160
MAX_CONTEXT = 8
BUDGET = 2000
"""The total size of the parts that are rewritten within their `and` or `or`."""


def solved_for_atoms(dim: Expr) -> list[tuple[Expr, Dim]]:
    """Each way to write `dim == 0` as `atom == rest`."""
    terms = terms_of(dim)
    found = []
    for monomial, factor in terms.items():
        if len(monomial) == 1 and abs(factor) == 1:
            rest = {other: value for other, value in terms.items() if other != monomial}
            found.append((monomial[0], from_terms(scaled(rest, -factor))))
    return found


class Knowledge(Rewriter):
    def __init__(self, outer: Knowledge | None = None, context: Iterable[Truth] = ()) -> None:
        """`context` holds only within one part of an `and` or an `or`."""
        super().__init__({})
        self._levels: list[Knowledge] = [self, *(outer._levels if outer else ())]
        self._budget = BUDGET
        self._equal: dict[Formula, Any] = {}
        self._about: dict[frozenset[Symbol], list[Condition]] = {}
        self._alternatives: dict[Condition, Condition] = {}
        """Each `or` that is known, by its first part."""
        self._products: list[Sum] = []
        """Polynomials with a product in them that are known to be zero."""
        facts = [part for truth in context for part in parts_of(truth) if isinstance(part, Condition)]
        self._context: list[Condition] = [*facts, *(outer._context if outer else ())][:MAX_CONTEXT]
        for fact in facts:
            self.learn(fact)

    def learn(self, fact: Condition) -> None:
        self._equal[fact] = True
        if isinstance(opposite := negate(fact), Condition):
            self._equal[opposite] = False
        if fact.kind == "==":
            dim = fact.args[0]
            if shrinking := [(target, rest) for target, rest in solved_for_atoms(dim) if target.size > size_of(rest)]:
                target, rest = max(shrinking, key=lambda pair: pair[0].size)
                self._equal[target] = rest
            elif isinstance(dim, Sum) and len(dim.terms[0][0]) > 1 and len(self._products) < MAX_RELATED:
                self._products.append(dim)
        if fact.kind == "or":
            self._alternatives.setdefault(fact.args[0], fact)
        related = self._about.setdefault(fact.symbols, [])
        if len(related) < MAX_RELATED:
            related.append(fact)
        self.forget()

    def finish(self, rebuilt: Any) -> Any:
        if not isinstance(rebuilt, Formula):
            return rebuilt
        if (known := self._known(rebuilt)) is not None:
            return known
        if isinstance(rebuilt, Condition):
            return self._decided(
                self._junction(rebuilt) if rebuilt.kind in ("and", "or") else self._comparison(rebuilt)
            )
        if isinstance(rebuilt, Sum):
            return self._sum(rebuilt)
        if rebuilt.kind in ("min", "max") and len(rebuilt.args) == 2:
            for larger, smaller in (rebuilt.args, rebuilt.args[::-1]):
                if self(ge(larger, smaller)) is True:
                    return larger if rebuilt.kind == "max" else smaller
        if rebuilt.kind == "broadcast" and len(rebuilt.args) <= MAX_PARTS:
            return self._broadcast(rebuilt.args)
        return rebuilt

    def _known(self, formula: Any) -> Any:
        return next((level._equal[formula] for level in self._levels if formula in level._equal), None)

    def _decided(self, asked: Truth) -> Truth:
        if not isinstance(asked, Condition):
            return asked
        if (known := self._known(asked)) is not None:
            return bool(known)
        for part in asked.args if asked.kind == "or" else ():
            if part in (narrower := self._levels[-1]._alternatives) and entails(narrower[part], asked):
                return True
        facts = [*self._levels[-1]._about.get(asked.symbols, ()), *self._context]
        related = [fact for fact in facts if not fact.symbols.isdisjoint(asked.symbols)]
        # Two bounds added up say something new where what is not asked about cancels.
        added = (
            ge(one.args[0] + other.args[0], 0)
            for at, one in enumerate(facts)
            for other in facts[max(at + 1, len(facts) - len(self._context)) :]
            if one.kind == other.kind == ">=" and one.symbols ^ other.symbols == asked.symbols
        )
        for fact in (*related, *added):
            if isinstance(fact, Condition) and (entails(fact, asked) or excludes(fact, asked)):
                return entails(fact, asked)
        return asked

    def _junction(self, junction: Condition) -> Truth:
        """A part of an `and` matters only where the others hold, and a part of an `or` where they do not."""
        combine = all_of if junction.kind == "and" else any_of
        parts: list[Truth] = list(junction.args)
        if len(parts) > MAX_PARTS or junction.size > MAX_SIZE_IN_CONTEXT or junction.partial:
            return junction
        for at in sorted(range(len(parts)), key=lambda at: -size_of(parts[at])):
            others = (*parts[:at], *parts[at + 1 :])
            if not self._levels[-1]._spend(size_of(parts[at])):
                break
            within = Knowledge(self, others if junction.kind == "and" else map(negate, others))
            parts[at] = min(within(parts[at]), parts[at], key=size_of)
        return combine(*parts)

    def _spend(self, work: int) -> bool:
        self._budget -= work
        return self._budget > 0

    def _divides_exactly(self, factor: Expr) -> bool:
        return factor.kind == "//" and self._known(factor.args[0] % factor.args[1]) == 0

    def _comparison(self, comparison: Condition) -> Truth:
        """`x//y == n` is `x == n*y` where `y` divides `x`."""
        for factor, rest in solved_for_atoms(comparison.args[0]) if comparison.kind == "==" else ():
            if self._divides_exactly(factor) and not may_equal(factor.args[1], 0):
                return eq(factor.args[0], rest * factor.args[1])
        return comparison

    def _sum(self, dim: Sum) -> Dim:
        terms = terms_of(dim)
        for factor in filter(self._divides_exactly, dim.args):
            if len(divisor := terms_of(factor.args[1])) == 1:
                ((monomial, number),) = divisor.items()
                multiples, rest = split(terms, (factor, *monomial), number)
                if multiples:
                    return self._again(from_terms(multiples) * factor.args[0] + from_terms(rest))
        for zero in (zero for level in self._levels for zero in level._products if zero.symbols & dim.symbols):
            multiples, _ = split(terms, *max(zero.terms, key=lambda term: sum(map(size_of, term[0]))))
            reduced = from_terms(add_to(dict(terms), times(multiples, terms_of(zero)), -1))
            if size_of(reduced) < dim.size:
                return self._again(reduced)
        return dim

    def _again(self, dim: Dim) -> Dim:
        finished: Dim = self.finish(dim)
        return finished

    def _broadcast(self, members: tuple[Expr, ...]) -> Dim:
        """Without the members that are known to be 1 or what another one is."""
        for member in sorted(members, key=size_of):
            if self._decided(eq(member, 1)) is False:
                return member
        kept = list(members)
        for member in sorted(members, key=size_of, reverse=True):
            others = [other for other in kept if other is not member]
            if others and self._adds_nothing(member, others):
                kept = others
        return broadcast(*kept)

    def _adds_nothing(self, member: Expr, others: list[Expr]) -> bool:
        one = eq(member, 1)
        if self._decided(any_of(one, eq(member, broadcast(*others)))) is True:
            return True
        # Facts about a member that is more than a symbol were simplified, so the question must be too.
        decide = self if len(self._levels) == 1 and member.depth > 2 else self._decided
        return any(decide(any_of(one, eq(member, other))) is True for other in others)
