"""Static facts about a model's functions: what they read from outside, and which call ends them."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator

from shapelens.ir.closures import free_variables
from shapelens.ir.graph import CONSTANT, OMITTED, Function, Model, Node
from shapelens.rules import control


class Scopes:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._tails: dict[Function, tuple[str, ...]] = {}

    @functools.cached_property
    def constants(self) -> dict[str, Node]:
        """Any function may use another's constants by name."""
        return {node.outputs[0]: node for node in self._model.nodes() if node.op.name == CONSTANT and node.outputs}

    @functools.cached_property
    def free_variables(self) -> dict[Function, tuple[str, ...]]:
        return free_variables(self._model.functions, {OMITTED, *self._model.weights, *self.constants})

    def read_by(self, names: Iterable[str]) -> Iterator[str]:
        """The names, and what the functions among them read from outside."""
        for name in names:
            yield name
            if name in self._model.functions:
                yield from self.free_variables[self._model.functions[name]]

    def ends(self, function: Function, node: Node) -> bool:
        """Whether the function returns just what the node gives."""
        if function not in self._tails:
            returned = list(function.outputs)
            for each in reversed(function.nodes):
                if each.outputs and each.inputs and each.outputs[0] in returned:
                    row = self._model.operators.find(each.op)
                    if row is not None and row.rule is control.identity:
                        returned[returned.index(each.outputs[0])] = each.inputs[0]
            self._tails[function] = tuple(returned)
        return self._tails[function] == node.outputs
