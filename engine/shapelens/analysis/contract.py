"""The input contract: what the recorded requirements, taken together, ask of the inputs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from shapelens.analysis.contract_words import sentences
from shapelens.symbolic import Dim, Origin, Symbol, TooComplex, Truth, implies, symbols_of
from shapelens.symbolic.constraints import Constraints, Contradiction


class Recorded(Protocol):
    @property
    def node(self) -> str: ...
    @property
    def condition(self) -> Truth: ...
    @property
    def path(self) -> Truth: ...
    @property
    def warning(self) -> bool: ...


class Clause(NamedTuple):
    condition: Truth
    node: str
    """The first node that asks for it; empty for a tie that only the file declares."""
    declared: bool = False
    """Only a shared dimension name asks for it. Runtimes do not check that, so breaking it is a warning."""

    @property
    def depends_on_data(self) -> bool:
        return any(found.origin is Origin.DATA for found in symbols_of(self.condition))


def in_force(requirement: Recorded) -> Truth:
    """True where the requirement holds or its node is not reached."""
    try:
        return implies(requirement.path, requirement.condition)
    except TooComplex:
        return True


class Contract:
    def __init__(self, requirements: Iterable[Recorded], order: Sequence[Symbol] = (), declared: Iterable[Truth] = ()):
        """`order` is the input symbols as the inputs list them, and `declared` the ties that shared names make."""
        needed: dict[Truth, str] = {}
        for requirement in requirements:
            if not requirement.warning and requirement.condition is not False or requirement.path is not True:
                needed.setdefault(True if requirement.warning else in_force(requirement), requirement.node)
        self.impossible_at: str | None = None
        """The node whose requirement no size can meet together with the others."""
        try:
            self._constraints = Constraints(needed, order)
        except Contradiction as contradiction:
            self._constraints = Constraints({})
            self.impossible_at = contradiction.args[0]
        self._declared = declared

    @cached_property
    def clauses(self) -> list[Clause]:
        if self.impossible_at is not None:
            return [Clause(False, self.impossible_at)]
        needed = [Clause(condition, node) for condition, node in self._constraints.conditions().items()]
        ties = (tie for tie in self._declared if self._constraints.simplify(tie) is not True)
        return [*needed, *(Clause(tie, "", declared=True) for tie in ties)]

    @property
    def constraints(self) -> list[Truth]:
        """The model runs at exactly those input sizes at which all of these hold."""
        return [clause.condition for clause in self.clauses if not clause.declared and not clause.depends_on_data]

    @cached_property
    def words(self) -> list[str]:
        return ["no input size is legal"] if self.impossible_at is not None else sentences(self._constraints)

    def simplify(self, dim: Dim) -> Dim:
        """`dim` as it reads at legal sizes. At others it may differ, so this is for display only."""
        simpler: Dim = dim if isinstance(dim, int) else self._constraints.simplify(dim)
        return simpler
