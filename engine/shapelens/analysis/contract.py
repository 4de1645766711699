"""The input contract: what the recorded requirements, taken together, ask of the inputs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from shapelens.analysis.contract_words import sentences
from shapelens.analysis.requirements import Requirement
from shapelens.ir.graph import Node
from shapelens.symbolic import Dim, Origin, Symbol, TooComplex, Truth, implies, symbols_of
from shapelens.symbolic.constraints import Constraints, Contradiction


class Clause(NamedTuple):
    condition: Truth
    node: Node | None
    """The first node that asks for it; None for a tie that only the file declares."""
    declared: bool = False
    """Only a shared dimension name asks for it. Runtimes do not check that, so breaking it is a warning."""

    @property
    def depends_on_data(self) -> bool:
        return any(found.origin is Origin.DATA for found in symbols_of(self.condition))


def in_force(requirement: Requirement) -> Truth:
    """True where the requirement holds or its node is not reached."""
    if requirement.path is True:
        return requirement.condition
    try:
        return implies(requirement.path, requirement.condition)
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
        needed: dict[Truth, Node | None] = {}
        for each in requirements:
            # A node that always fails is a problem already, and says nothing about sizes.
            if not each.warning and (each.condition is not False or each.path is not True):
                needed.setdefault(in_force(each), each.node)
        self.impossible_at: Node | None = None
        """The node whose requirement no size can meet together with the others."""
        self._declared = declared
        try:
            self._constraints = self._known = Constraints({**dict.fromkeys(assumed), **needed}, order)
            if assumed:
                given = Constraints(dict.fromkeys(assumed), order)
                self._constraints = Constraints({given.simplify(each): node for each, node in needed.items()}, order)
        except Contradiction as contradiction:
            self._constraints = self._known = Constraints({})
            self.impossible_at = contradiction.args[0] or next(iter(needed.values()), None)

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
        return ["no input size is legal"] if self.impossible_at is not None else sentences(self._constraints)

    def simplify(self, dim: Dim) -> Dim:
        """`dim` as it reads at legal sizes. At others it may differ, so this is for display only."""
        simpler: Dim = dim if isinstance(dim, int) else self._known.simplify(dim)
        return simpler
