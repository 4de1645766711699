"""Which functions each value may be: a worklist over the graph along which values flow."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from shapelens.analysis.scopes import Scopes
from shapelens.ir.constants import lift
from shapelens.ir.graph import Function, Model, Node
from shapelens.ir.values import Scalar
from shapelens.rules import control
from shapelens.rules.sources import Inputs

FACTS_PER_NODE = 50
SPARE_FACTS = 200_000
"""Past this many facts, values are only known to be some function. Real models need two or three a node."""


class Callee(NamedTuple):
    function: Function
    bound: tuple[str, ...] = ()
    """The names of the values that are its leading arguments."""
    gradient: bool = False
    passed: bool = False
    """It has left the function that made it, as an argument or a result."""


class _Tuple(NamedTuple):
    items: tuple[str, ...]
    passed: bool = False


Fact: TypeAlias = Callee | _Tuple | None
"""None is something that no closure operator made."""


class ClosureFlow:
    """Each fact crosses each edge once. A tuple flows only from the moment that it is known to hold a function."""

    def __init__(self, model: Model, scopes: Scopes) -> None:
        self._model = model
        self._scopes = scopes
        self.facts: dict[str, dict[Fact, None]] = {}
        self.sites: dict[Node, tuple[tuple[str, ...], tuple[str, ...]]] = {}
        """For each node that calls, the names of what it calls and of its arguments."""
        self._listeners: dict[str, list[Callable[[Fact], None]]] = {}
        self._edges: set[tuple[str, str, bool]] = set()
        self._pending: list[tuple[Callable[[Fact], None], Fact]] = []
        self._tuples: list[str] = []
        self._room = SPARE_FACTS + FACTS_PER_NODE * sum(len(each.nodes) for each in model.functions.values())
        for name, function in model.functions.items():
            self._add(name, Callee(function))
        for name in model.main.inputs:
            self._add(name, None)
        for node in model.nodes():
            self._connect(node)
        self._settle()
        for name in self._tuples:
            if name not in self.facts:
                self._add(name, None)
        self._settle()

    def _settle(self) -> None:
        while self._pending:
            listener, fact = self._pending.pop()
            listener(fact)

    def _add(self, name: str, fact: Fact) -> None:
        facts = self.facts.setdefault(name, {})
        if self._room <= 0:
            fact = None
        if fact not in facts:
            facts[fact] = None
            self._room -= 1
            self._pending += [(listener, fact) for listener in self._listeners.get(name, ())]

    def _listen(self, name: str, listener: Callable[[Fact], None]) -> None:
        self._listeners.setdefault(name, []).append(listener)
        self._pending += [(listener, fact) for fact in self.facts.get(name, ())]

    def _edge(self, source: str, target: str, *, passed: bool = False) -> None:
        if source and target and (source, target, passed) not in self._edges:
            self._edges.add((source, target, passed))
            self._listen(source, functools.partial(self._pass if passed else self._add, target))

    def _pass(self, name: str, fact: Fact) -> None:
        self._add(name, None if fact is None else fact._replace(passed=True))

    def _connect(self, node: Node) -> None:
        row, inputs = self._model.operators.find(node.op), node.inputs
        rule, output = row.rule if row and inputs else None, node.key
        if rule is control.identity:
            self._edge(inputs[0], output)
        elif rule is control.make_tuple:
            self._tuples.append(output)
            for name in inputs:
                self._listen(name, lambda fact: None if fact is None else self._add(output, _Tuple(inputs)))
        elif rule is control.get_item:
            self._listen(inputs[0], functools.partial(self._pick, output, self._index(inputs[-1])))
        elif rule is control.switch_layer and row and not isinstance(row.arguments.get("functions"), Inputs):
            self._listen(inputs[-1], functools.partial(self._pick, output, None))
        elif rule in (control.switch, control.switch_layer):
            for name in inputs[1:]:
                self._edge(name, output)
        elif rule in (control.partial, control.gradient):
            self._listen(inputs[0], functools.partial(self._bind, output, inputs[1:], rule is control.gradient))
        elif rule is control.call:
            self.sites[node] = (inputs[:1], inputs[1:])
            self._listen(inputs[0], functools.partial(self._call, node))
        else:
            for name in node.outputs:
                self._add(name, None)
            if inputs and inputs[0] in self._model.functions:
                bodies = tuple(name for name in inputs if name in self._model.functions)
                self.sites[node] = (bodies, () if rule is control.branch else inputs[len(bodies) :])

    def _index(self, name: str) -> int | None:
        constant = self._scopes.constants.get(name)
        value = constant and lift(constant.op.attributes.get("value"))
        return value.value if isinstance(value, Scalar) and isinstance(value.value, int) else None

    def _pick(self, output: str, index: int | None, fact: Fact) -> None:
        if not isinstance(fact, _Tuple):
            self._add(output, None)
            return
        for name in fact.items if index is None else fact.items[index:][:1]:
            self._edge(name, output, passed=fact.passed)

    def _bind(self, output: str, arguments: tuple[str, ...], gradient: bool, fact: Fact) -> None:
        # The count of parameters ends the growth of a closure that a loop keeps binding.
        if isinstance(fact, Callee) and len(fact.bound + arguments) <= len(fact.function.inputs):
            self._add(output, fact._replace(bound=fact.bound + arguments, gradient=fact.gradient or gradient))
        else:
            self._add(output, None)

    def _call(self, node: Node, fact: Fact) -> None:
        if isinstance(fact, Callee):
            for argument, parameter in zip(fact.bound + node.inputs[1:], fact.function.inputs, strict=False):
                self._edge(argument, parameter, passed=True)
        if isinstance(fact, Callee) and not fact.gradient:
            for result, output in zip(fact.function.outputs, node.outputs, strict=False):
                self._edge(result, output, passed=True)
        else:
            for output in node.outputs:
                self._add(output, None)
