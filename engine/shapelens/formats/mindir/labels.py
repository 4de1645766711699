"""Short names for people. In the file, every name starts with its graph's, which is mostly counters."""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property

from shapelens.ir.graph import CONSTANT, Function, Node

_COUNTERS = re.compile(r"^(\d+_)+|[._]\d+$")
_BOILERPLATE = re.compile(r"(?<!_)_*main___|[._]?Default[._]?|_wrapper$|(?<=\w)_construct$")
_UNNAMED = re.compile(r"(\w*CNode|\w*ValueNode|Parameter|\[\w+\])?[\d_]*")
_COMPILER_MARKS = "фΦ"


class Labels:
    """Inputs of the model and weights have unique labels. Other values are told apart by their number."""

    def __init__(self, functions: list[Function], weights: list[str], inputs: dict[str, str]) -> None:
        """`inputs` has the labels of those inputs whose names do not hold them."""
        self._inputs = inputs
        self._functions = functions
        self._weights = weights

    def __call__(self, name: str) -> str:
        if name in self._given:
            return self._given[name]
        node = self._producers.get(name)
        if node is None:
            return _local(name)
        if node.op.name == CONSTANT:
            return name.lstrip(_COMPILER_MARKS) or name
        variable, numbered, number = _local(name).rpartition(":")
        if not numbered:
            return name
        variable = variable.rpartition("$")[2].lstrip(_COMPILER_MARKS)
        return f"{node.op.name if _UNNAMED.fullmatch(variable) else variable}:{number}"

    @cached_property
    def _given(self) -> dict[str, str]:
        values = {name: self._inputs.get(name) or _local(name) for name in (*self._functions[0].inputs, *self._weights)}
        functions = {function.name: _function_label(function.name) for function in self._functions}
        return _distinct(functions) | _distinct(values)

    @cached_property
    def _producers(self) -> dict[str, Node]:
        return {node.outputs[0]: node for function in self._functions for node in function.nodes}


def _local(name: str) -> str:
    return (name.partition(":")[2] or name).lstrip(_COMPILER_MARKS) or name


def _function_label(name: str) -> str:
    return _BOILERPLATE.sub("", _COUNTERS.sub("", name)) or "construct"


def _distinct(labels: dict[str, str]) -> dict[str, str]:
    seen: Counter[str] = Counter()
    for name, label in labels.items():
        seen[label] += 1
        if seen[label] > 1:
            labels[name] = f"{label}~{seen[label]}"
    return labels
