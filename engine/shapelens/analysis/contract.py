"""The input contract: what the recorded requirements, taken together, ask of the inputs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from shapelens.analysis.contract_words import condition_words, sentences
from shapelens.analysis.requirements import Requirement
from shapelens.ir.graph import Node
from shapelens.rules.joining import depends_on_data
from shapelens.symbolic import (
    Condition,
    Dim,
    Expr,
    Symbol,
    TooComplex,
    Truth,
    any_of,
    implies,
    negate,
    select,
)
from shapelens.symbolic.constraints import Constraints, Contradiction
from shapelens.symbolic.rewrite import Rewriter

MAX_MODES = 8

Needs: TypeAlias = dict[Truth, Node | None]


class Clause(NamedTuple):
    condition: Truth
    node: Node | None
    """The first node that asks for it; None for a tie that only the file declares."""
    declared: bool = False
    """Only a shared dimension name asks for it. Runtimes do not check that, so breaking it is a warning."""

    @property
    def depends_on_data(self) -> bool:
        return depends_on_data(self.condition)


class _Mode(NamedTuple):
    """A branch that the inputs pick."""

    own: Constraints[Node | None]
    whole: Constraints[Node | None]


def in_force(requirement: Requirement) -> Truth:
    """True where the requirement holds or its node is not reached."""
    return _guarded(requirement.path, requirement.condition)


def _guarded(path: Truth, condition: Truth) -> Truth:
    try:
        return implies(path, condition)
    except TooComplex:
        return True


class Contract:
    def __init__(
        self,
        requirements: Iterable[Requirement],
        order: Sequence[Symbol] = (),
        declared: Iterable[Truth] = (),
        assumed: Sequence[Truth] = (),
    ) -> None:
        """`order` is the input symbols as the inputs list them, and `declared` the ties that shared names make.

        What follows from `assumed` is left out.
        """
        by_path: dict[Truth, Needs] = {True: {}}
        for each in requirements:
            # A node that always fails is a problem already, and says nothing about sizes.
            if not each.warning and (each.condition is not False or each.path is not True):
                by_path.setdefault(each.path, {}).setdefault(each.condition, each.node)
        self.impossible_at: Node | None = None
        """The node whose requirement no size can meet together with the others."""
        self._declared, self._order = declared, order
        self._modes: dict[Truth, _Mode] = {}
        self._by_mode = _ByMode(self._modes)
        always = by_path.pop(True)
        needed = dict(always)
        for path, inside in by_path.items():
            if isinstance(path, Condition) and len(by_path) <= MAX_MODES:
                inside = self._within(path, {**dict.fromkeys(assumed), **always}, inside)
            for condition, node in inside.items():
                needed.setdefault(_guarded(path, condition), node)
        try:
            self._known = Constraints({**dict.fromkeys(assumed), **needed}, order)
            self._constraints = (
                self._beyond(Constraints(dict.fromkeys(assumed), order), self._known) if assumed else self._known
            )
        except Contradiction as contradiction:
            self._constraints = self._known = Constraints({})
            self.impossible_at = contradiction.args[0] or next(iter(needed.values()), None)

    def _beyond(self, given: Constraints[Any], whole: Constraints[Node | None]) -> Constraints[Node | None]:
        return Constraints({given.simplify(each): node for each, node in whole.conditions().items()}, self._order)

    def _within(self, path: Condition, always: Needs, inside: Needs) -> Needs:
        """What one branch asks besides, simplified on its own."""
        try:
            whole = Constraints({**always, path: None, **inside}, self._order)
            own = self._beyond(Constraints({**always, path: None}, self._order), whole)
        except Contradiction:
            return {False: next(iter(inside.values()))}
        self._modes[path] = _Mode(own, whole)
        return own.conditions()

    @cached_property
    def clauses(self) -> list[Clause]:
        if self.impossible_at is not None:
            return [Clause(False, self.impossible_at)]
        needed = [Clause(condition, node) for condition, node in self._constraints.conditions().items()]
        ties = (tie for tie in self._declared if self._known.simplify(tie) is not True)
        return [*needed, *(Clause(tie, None, declared=True) for tie in ties)]

    @property
    def constraints(self) -> list[Truth]:
        """The model runs at exactly those input sizes at which all of these hold."""
        return [clause.condition for clause in self.clauses if not clause.declared and not clause.depends_on_data]

    @cached_property
    def words(self) -> list[str]:
        if self.impossible_at is not None:
            return ["no input size is legal"]
        found = sentences(self._constraints, self._said_by_modes)
        for path, mode in self._modes.items():
            if isinstance(open_path := self._known.simplify(path), Condition):
                where = condition_words(open_path)
                found += [f"where {where}: {sentence}" for sentence in sentences(mode.own)]
        return found

    def _said_by_modes(self, condition: Condition) -> bool:
        """Whether the branches that imply it, with the sizes at which it holds anyway, are all there is."""
        implying = [
            path
            for path, mode in self._modes.items()
            if isinstance(self._known.simplify(path), Condition) and mode.whole.simplify(condition) is True
        ]
        if not implying:
            return False
        try:
            return Constraints({negate(any_of(*implying)): None}).simplify(condition) is True
        except Contradiction:
            return True

    def simplify(self, dim: Dim) -> Dim:
        """`dim` as it reads at legal sizes. At others it may differ, so this is for display only."""
        if isinstance(dim, int):
            return dim
        simpler: Dim = self._known.simplify(self._by_mode(dim) if self._modes else dim)
        return simpler


class _ByMode(Rewriter):
    """Simplifies each side of a conditional by what its own branch requires."""

    def __init__(self, modes: Mapping[Truth, _Mode]) -> None:
        super().__init__({})
        self._modes = modes

    def finish(self, rebuilt: Any) -> Any:
        if not isinstance(rebuilt, Expr) or rebuilt.kind != "if":
            return rebuilt
        when, *sides = rebuilt.args
        modes = (self._modes.get(path) for path in (when, negate(when)))
        return select(
            when, *(mode.whole.simplify(side) if mode else side for mode, side in zip(modes, sides, strict=True))
        )
