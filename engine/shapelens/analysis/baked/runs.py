"""Nodes run on other operands than they were analysed with. A model repeats itself, so each run is remembered."""

from __future__ import annotations

from shapelens.analysis.markers import numbers_in
from shapelens.analysis.outcomes import rerun
from shapelens.analysis.trace import Outcome
from shapelens.ir.constants import lift
from shapelens.ir.graph import Model, Node
from shapelens.ir.values import UNKNOWN, Constant, Undecided, Value
from shapelens.rules.arguments import Values
from shapelens.rules.math import arithmetic
from shapelens.rules.math.elements import DIVIDE, UNTRACKED, Operation
from shapelens.rules.sources import Operands, Source


class Runs:
    def __init__(self, model: Model) -> None:
        self.table = model.operators
        self._model = model
        self._outcomes: dict[object, Outcome] = {}

    def __call__(self, node: Node, operands: Values) -> Outcome:
        key = node.op, len(node.outputs), operands
        if (outcome := self._outcomes.get(key)) is None:
            outcome = self._outcomes[key] = rerun(self._model, node, operands)
        return outcome

    def argument(self, node: Node, operands: Values, name: str) -> Value | None:
        """What the node's row gives its rule under this name. None where the row leaves that to the rule."""
        given = row.arguments.get(name) if (row := self.table.find(node.op)) else None
        if not isinstance(given, Source):
            return Constant(given) if isinstance(given, Operation) else None if given is None else lift(given)
        try:
            return given.find(Operands(node.op, operands, len(node.outputs)))
        except Undecided:
            return UNKNOWN

    def is_set(self, node: Node, operands: Values, name: str) -> bool:
        return self.argument(node, operands, name) not in (None, lift(0), lift(False))

    def axis(self, node: Node, operands: Values, name: str = "axis") -> int | None:
        """None unless the node's row gives one, and it is known."""
        given = [each for place, each in numbers_in(self.argument(node, operands, name) or UNKNOWN) if place.is_element]
        return given[0] if len(given) == 1 and isinstance(given[0], int) else None

    def operation(self, node: Node, operands: Values) -> Operation:
        """What an elementwise node or a reduction does to elements."""
        if self.table.rule_of(node.op) is arithmetic.divide and not self.is_set(node, operands, "rounding"):
            return DIVIDE
        found = self.argument(node, operands, "operation")
        return found.value if isinstance(found, Constant) and isinstance(found.value, Operation) else UNTRACKED
