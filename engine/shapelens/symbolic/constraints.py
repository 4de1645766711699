"""Many conditions as few: the same legal sizes, with repeats and consequences removed.

Each step rewrites some conditions by others that stay in the set, so the set always allows the same sizes.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

from shapelens.symbolic.comparisons import entails, eq, ge
from shapelens.symbolic.facts import bounds
from shapelens.symbolic.formulas import (
    Condition,
    Dim,
    Expr,
    Formula,
    Origin,
    Symbol,
    TooComplex,
    Truth,
    symbols_of,
    walk,
)
from shapelens.symbolic.knowledge import Knowledge, solved_for_atoms
from shapelens.symbolic.logic import parts_of
from shapelens.symbolic.rewrite import Rewriter
from shapelens.symbolic.solutions import NOTHING, Solutions, solve

MAX_ROUNDS = 6

Source = TypeVar("Source")


class Contradiction(Exception):
    """No sizes satisfy the conditions; the argument is the source of the one that showed it."""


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
        self._facts = Knowledge()
        for condition, source in conditions.items():
            self._add(condition, source)
        for _ in range(MAX_ROUNDS):
            before = list(self.others)
            self._take_ties()
            self._take_solutions()
            self._rewrite_by_each_other()
            self._rewrite_all(self._widen)
            if list(self.others) == before:
                break
        least = (each == Solutions(each.low, None) for each, _ in self.solutions.values())
        self._only_least_sizes = not self.ties and not self.others and all(least)
        """As for most convolutional networks, whose formulas then need no rebuilding."""

    def conditions(self) -> dict[Truth, Source]:
        found: dict[Truth, Source] = {}
        for unknown, solutions in self.solved():
            found.update({each: self._source_of(each, unknown) for each in solutions.conditions(unknown)})
        for unknown, value in self.tied():
            found.setdefault(eq(unknown, value), self.ties[unknown][1])
        for condition, source in self.others.items():
            found.setdefault(condition, source)
        return found

    def _source_of(self, condition: Truth, unknown: Symbol) -> Source:
        """That of the condition which says the same, or else of the first that is more than a limit."""
        given = self._single[unknown]
        same = (each for each in given if isinstance(condition, Condition) and entails(each, condition))
        return given[next(same, max(given, key=lambda each: each.kind != ">="))]

    def solved(self) -> list[tuple[Symbol, Solutions]]:
        return [(unknown, self.solutions[unknown][0]) for unknown in sorted(self.solutions, key=self._rank)]

    def tied(self) -> list[tuple[Symbol, Dim]]:
        values = ((unknown, self.ties[unknown][0]) for unknown in sorted(self.ties, key=self._rank))
        return [(unknown, self._widen(self._narrow(value))) for unknown, value in values]

    def simplify(self, formula: Any) -> Any:
        """A formula that equals this one wherever the conditions hold."""
        if self._only_least_sizes and all(map(_is_plain, walk([formula]))):
            return formula
        try:
            return self._widen(self._facts(self._narrow(self._tie(formula))))
        except (ZeroDivisionError, TooComplex):
            return formula

    def _rank(self, unknown: Symbol) -> tuple[bool, int, str]:
        return unknown.origin is Origin.DATA, self._position.get(unknown, len(self._position)), unknown.name

    def _add(self, condition: Truth, source: Source) -> None:
        for part in parts_of(condition):
            if isinstance(part, Condition) and part.kind == "!=" and part.args[0].low == 0:
                self._add(ge(part.args[0], 1), source)
            elif isinstance(part, Condition):
                self.others.setdefault(part, source)
            elif not part:
                raise Contradiction(source)

    def _rewrite_all(self, rewriter: Rewriter) -> None:
        pending, self.others = self.others, {}
        for condition, source in pending.items():
            self._add(_rewritten(condition, rewriter), source)

    def _take_ties(self) -> None:
        count = len(self.ties)
        values = {unknown: value for unknown, (value, _) in self.ties.items()}
        used = {each for value in values.values() for each in symbols_of(value)}
        pending, self.others = self.others, {}
        for condition, source in pending.items():
            current = _rewritten(condition, self._tie) if condition.kind == "==" else condition
            if not (isinstance(current, Condition) and current.kind == "==" and (tie := self._tie_in(current))):
                self._add(current, source)
                continue
            if tie[0] in used:
                replace = Rewriter(dict([tie]))
                values = {unknown: replace(value) for unknown, value in values.items()}
                self.ties = {unknown: (values[unknown], first) for unknown, (_, first) in self.ties.items()}
            values[tie[0]] = tie[1]
            used |= symbols_of(tie[1])
            self.ties[tie[0]] = tie[1], source
            self._tie = Rewriter(values)
            if tie[0] in self.solutions:
                self._reopen(tie[0])
        if len(self.ties) > count:
            self._rewrite_all(self._tie)

    def _tie_in(self, equality: Condition) -> tuple[Symbol, Dim] | None:
        """A symbol that the equality gives in terms of others, without a value that it could not take."""
        options = [
            (target, rest)
            for target, rest in solved_for_atoms(equality.args[0])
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
            try:
                solutions, left = solve(unknown, known)
            except TooComplex:
                solutions, left = Solutions(*bounds(unknown)), list(known)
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
                self._add(_rewritten(condition, self._narrow), source)

    def _rewrite_by_each_other(self) -> None:
        """Each condition by those before it, and then by those after it."""
        for _ in ("forwards", "backwards"):
            pending, self.others, self._facts = self.others, {}, Knowledge()
            for unknown, (solutions, _) in self.solutions.items():
                if len(solutions.bands) > 1 or solutions.bands[0][0] < solutions.bands[0][1] or solutions.extra:
                    for fact in map(self._narrow, solutions.conditions(unknown)):
                        if isinstance(fact, Condition):
                            self._facts.learn(fact)
            for condition, source in pending.items():
                for part in parts_of(_rewritten(condition, self._facts)):
                    self._add(part, source)
                    if isinstance(part, Condition):
                        self._facts.learn(part)
            self.others = dict(reversed(self.others.items()))


def _is_plain(formula: Formula) -> bool:
    """No lower bound on a symbol could make this operation simpler."""
    return formula.kind in ("symbol", "sum") or (formula.kind == "//" and isinstance(formula.args[1], int))


def _rewritten(condition: Condition, rewriter: Rewriter) -> Truth:
    try:
        result: Truth = rewriter(condition)
    except ZeroDivisionError:
        return False
    except TooComplex:
        return condition
    return result
