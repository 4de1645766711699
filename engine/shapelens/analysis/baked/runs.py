"""Nodes run on other operands than they were analysed with. A model repeats itself, so each run is remembered."""

from __future__ import annotations

import functools

from shapelens.analysis.outcomes import rerun
from shapelens.analysis.trace import Outcome
from shapelens.ir.constants import lift
from shapelens.ir.graph import Model, Node
from shapelens.ir.values import UNKNOWN, Undecided, Value
from shapelens.rules.arguments import Values
from shapelens.rules.sources import Operands, Source
from shapelens.rules.table import Rule


class Runs:
    def __init__(self, model: Model) -> None:
        self.row = functools.cache(model.operators.find)
        self._model = model
        self._outcomes: dict[object, Outcome] = {}

    def __call__(self, node: Node, operands: Values) -> Outcome:
        key = node.op, len(node.outputs), operands
        if (outcome := self._outcomes.get(key)) is None:
            outcome = self._outcomes[key] = rerun(self._model, node, operands)
        return outcome

    def rule(self, node: Node) -> Rule | None:
        return row.rule if (row := self.row(node.op)) else None

    def family(self, node: Node) -> str | None:
        return row.family if (row := self.row(node.op)) else None

    def argument(self, node: Node, operands: Values, name: str) -> Value | None:
        """What the node's row gives its rule under this name. None where the row leaves that to the rule."""
        given = row.arguments.get(name) if (row := self.row(node.op)) else None
        if not isinstance(given, Source):
            return None if given is None else lift(given)
        try:
            return given.find(Operands(node.op, operands, len(node.outputs)))
        except Undecided:
            return UNKNOWN

    def is_set(self, node: Node, operands: Values, name: str) -> bool:
        return self.argument(node, operands, name) not in (None, lift(0), lift(False))
