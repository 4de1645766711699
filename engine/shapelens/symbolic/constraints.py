"""Many conditions as few: the same legal sizes, with repeats and consequences removed.

Each step rewrites some conditions by others that stay in the set, so the set always allows the same sizes.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from shapelens.symbolic.arithmetic import from_terms
from shapelens.symbolic.comparisons import entails, eq, excludes, ge
from shapelens.symbolic.formulas import Condition, Dim, Expr, Formula, Origin, Sum, Symbol, TooComplex, Truth, size_of
from shapelens.symbolic.logic import negate, parts_of
from shapelens.symbolic.polynomial import scaled, split, terms_of
from shapelens.symbolic.rewrite import Rewriter
from shapelens.symbolic.solutions import NOTHING, Solutions, solve

MAX_ROUNDS = 6
MAX_RELATED = 16
"""How many facts about the same symbols a comparison is tried against."""

Source = TypeVar("Source")


class Contradiction(Exception):
    """No sizes satisfy the conditions; the argument is the source of the one that showed it."""


class _Facts(Rewriter):
    """Rewrites formulas by the conditions that it has learnt."""

    def __init__(self) -> None:
        super().__init__({})
        self.equal: dict[Formula, Any] = {}
        self._comparisons: dict[frozenset[Symbol], list[Condition]] = {}

    def learn(self, fact: Condition) -> None:
        self.equal[fact] = True
        if isinstance(opposite := negate(fact), Condition):
            self.equal[opposite] = False
        if fact.kind == "==" and (solved := _solved_for_atom(fact.args[0])):
            self.equal[solved[0]] = solved[1]
        related = self._comparisons.setdefault(fact.symbols, [])
        if len(related) < MAX_RELATED:
            related.append(fact)
        self.forget()

    def finish(self, rebuilt: Any) -> Any:
        if not isinstance(rebuilt, Formula):
            return rebuilt
        if rebuilt in self.equal:
            return self.equal[rebuilt]
        if isinstance(rebuilt, Condition):
            for fact in self._comparisons.get(rebuilt.symbols, ()):
                if entails(fact, rebuilt) or excludes(fact, rebuilt):
                    return entails(fact, rebuilt)
        elif rebuilt.kind in ("min", "max") and len(rebuilt.args) == 2:
            first, second = rebuilt.args
            for larger, smaller in ((first, second), (second, first)):
                if self(ge(larger, smaller)) is True:
                    return larger if rebuilt.kind == "max" else smaller
        elif isinstance(rebuilt, Sum):
            return self._without_exact_divisions(rebuilt)
        return rebuilt

    def _without_exact_divisions(self, dim: Sum) -> Dim:
        """`d*(x//d)` is `x` where `x % d == 0` is known."""
        for factor in dim.args:
            if factor.kind == "//" and self.equal.get(factor.args[0] % factor.args[1]) == 0:
                dividend, divisor = factor.args
                if len(terms := terms_of(divisor)) == 1:
                    ((monomial, number),) = terms.items()
                    multiples, rest = split(terms_of(dim), (factor, *monomial), number)
                    if multiples:
                        return self.finish(from_terms(multiples) * dividend + from_terms(rest))  # type: ignore[no-any-return]
        return dim


def _solutions_of(dim: Expr) -> list[tuple[Expr, Dim]]:
    """Each way to write `dim == 0` as `atom == rest`."""
    terms = terms_of(dim)
    found = []
    for monomial, factor in terms.items():
        if len(monomial) == 1 and abs(factor) == 1:
            rest = {other: value for other, value in terms.items() if other != monomial}
            found.append((monomial[0], from_terms(scaled(rest, -factor))))
    return found


def _solved_for_atom(dim: Expr) -> tuple[Expr, Dim] | None:
    shrinking = [(target, rest) for target, rest in _solutions_of(dim) if target.size > size_of(rest)]
    return max(shrinking, key=lambda pair: pair[0].size, default=None)


class Constraints(Generic[Source]):
    """Conditions, simplified together. Each keeps the source of the first condition that led to it."""

    def __init__(self, conditions: Mapping[Truth, Source], order: Sequence[Symbol] = ()) -> None:
        """Of two symbols that must be equal, formulas keep the earlier in `order`. Raises `Contradiction`."""
        self._position = {found: at for at, found in enumerate(order)}
        self.ties: dict[Symbol, tuple[Dim, Source]] = {}
        """The symbols that others decide."""
        self.solutions: dict[Symbol, tuple[Solutions, Source]] = {}
        self.others: dict[Condition, Source] = {}
        """What neither `ties` nor `solutions` says."""
        self._single: dict[Symbol, dict[Condition, Source]] = {}
        self._tie = self._narrow = self._widen = Rewriter({})
        self._facts = _Facts()
        for condition, source in conditions.items():
            self._add(condition, source)
        for _ in range(MAX_ROUNDS):
            before = list(self.others)
            self._take_ties()
            self._take_solutions()
            self._rewrite_by_each_other()
            if list(self.others) == before:
                break

    def conditions(self) -> dict[Truth, Source]:
        found: dict[Truth, Source] = {}
        for unknown, solutions in self.solved():
            found.update(dict.fromkeys(solutions.conditions(unknown), self.solutions[unknown][1]))
        for unknown, value in self.tied():
            found.setdefault(eq(unknown, value), self.ties[unknown][1])
        for condition, source in self.others.items():
            found.setdefault(condition, source)
        return found

    def solved(self) -> list[tuple[Symbol, Solutions]]:
        return [(unknown, self.solutions[unknown][0]) for unknown in sorted(self.solutions, key=self._rank)]

    def tied(self) -> list[tuple[Symbol, Dim]]:
        return [(unknown, self.ties[unknown][0]) for unknown in sorted(self.ties, key=self._rank)]

    def simplify(self, formula: Any) -> Any:
        """A formula that equals this one wherever the conditions hold."""
        try:
            return self._facts(self._widen(self._narrow(self._tie(formula))))
        except (ZeroDivisionError, TooComplex):
            return formula

    def _rank(self, unknown: Symbol) -> tuple[bool, int, str]:
        return unknown.origin is Origin.DATA, self._position.get(unknown, len(self._position)), unknown.name

    def _add(self, condition: Truth, source: Source) -> None:
        for part in parts_of(condition):
            if isinstance(part, Condition):
                self.others.setdefault(part, source)
            elif not part:
                raise Contradiction(source)

    def _add_rewritten(self, condition: Condition, source: Source, *rewriters: Rewriter) -> None:
        self._add(_rewritten(condition, *rewriters), source)

    def _take_ties(self) -> None:
        count = len(self.ties)
        pending, self.others = self.others, {}
        for condition, source in pending.items():
            current = _rewritten(condition, self._tie) if condition.kind == "==" else condition
            if not (isinstance(current, Condition) and current.kind == "==" and (tie := self._tie_in(current))):
                self._add(current, source)
                continue
            replace = Rewriter(dict([tie]))
            self.ties = {unknown: (replace(value), first) for unknown, (value, first) in self.ties.items()}
            self.ties[tie[0]] = tie[1], source
            self._tie = Rewriter({unknown: value for unknown, (value, _) in self.ties.items()})
            if tie[0] in self.solutions:
                self._reopen(tie[0])
        if len(self.ties) > count:
            pending, self.others = self.others, {}
            for condition, source in pending.items():
                self._add_rewritten(condition, source, self._tie)

    def _tie_in(self, equality: Condition) -> tuple[Symbol, Dim] | None:
        """A symbol that the equality gives in terms of others, without a value that it could not take."""
        options = [
            (target, rest)
            for target, rest in _solutions_of(equality.args[0])
            if isinstance(target, Symbol) and isinstance(rest, Expr) and target not in rest.symbols and not rest.partial
            if rest.low >= target.low and rest.high <= target.high and target.divisor == 1
            if target.origin is Origin.DATA or all(other.origin is not Origin.DATA for other in rest.symbols)
        ]
        return max(options, key=lambda option: self._rank(option[0]), default=None)

    def _reopen(self, unknown: Symbol) -> None:
        solutions, source = self.solutions.pop(unknown)
        del self._single[unknown]
        for condition in solutions.conditions(unknown):
            self._add(condition, source)

    def _take_solutions(self) -> None:
        pending, self.others = self.others, {}
        new: dict[Symbol, dict[Condition, Source]] = {}
        for condition, source in pending.items():
            if len(condition.symbols) == 1:
                new.setdefault(next(iter(condition.symbols)), {})[condition] = source
        unsolved = set()
        for unknown, conditions in new.items():
            known = self._single.setdefault(unknown, {})
            known.update({condition: source for condition, source in conditions.items() if condition not in known})
            solutions, left = solve(unknown, known)
            if solutions is NOTHING:
                raise Contradiction(list(conditions.values())[-1])
            unsolved.update(left)
            for condition in left:
                pending.setdefault(condition, known.pop(condition))
            if known:
                self.solutions[unknown] = solutions, next(iter(known.values()))
        narrowed = {unknown: solutions.narrowed(unknown) for unknown, (solutions, _) in self.solutions.items()}
        self._narrow = Rewriter(narrowed)
        self._widen = Rewriter({narrow: wide for wide, narrow in narrowed.items() if isinstance(narrow, Symbol)})
        for condition, source in pending.items():
            if len(condition.symbols) > 1 or condition in unsolved:
                self._add_rewritten(condition, source, self._narrow, self._widen)

    def _rewrite_by_each_other(self) -> None:
        """Each condition by those before it, and then by those after it."""
        for _ in ("forwards", "backwards"):
            pending, self.others, self._facts = self.others, {}, _Facts()
            for unknown, (solutions, _) in self.solutions.items():
                if len(solutions.bands) > 1 or solutions.bands[0][0] < solutions.bands[0][1] or solutions.extra:
                    for fact in solutions.conditions(unknown):
                        if isinstance(fact, Condition):
                            self._facts.learn(fact)
            for condition, source in pending.items():
                for part in parts_of(_rewritten(condition, self._facts)):
                    self._add(part, source)
                    if isinstance(part, Condition):
                        self._facts.learn(part)
            self.others = dict(reversed(self.others.items()))


def _rewritten(condition: Condition, *rewriters: Rewriter) -> Truth:
    result: Truth = condition
    try:
        for rewriter in rewriters:
            result = rewriter(result)
    except ZeroDivisionError:
        return False
    except TooComplex:
        return condition
    return result
