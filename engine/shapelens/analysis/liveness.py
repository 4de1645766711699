"""How many bytes are alive as a function runs its nodes in the file's order."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable
from typing import TypeAlias

from shapelens.analysis.trace import Activation
from shapelens.ir.graph import Function
from shapelens.ir.values import VARYING, Items, Repeated, Tensor, Value
from shapelens.rules import control
from shapelens.rules.table import PLUMBING, OperatorTable, Row, Rule
from shapelens.symbolic import Dim, TooComplex, ceil_div, product, total

_HOLDERS = (control.make_tuple, *control.CLOSURE_RULES)

_Buffers: TypeAlias = "int | list[_Buffers]"
"""An index into a function's buffers, nested as the value's tuples are."""


class Sizer:
    """The bytes in a value, as they read at legal sizes; what is unknown counts 0."""

    def __init__(self, simplify: Callable[[Dim], Dim]) -> None:
        self._simplify = simplify
        self._known: dict[int, tuple[Value, Dim]] = {}
        self.met_unknown = False

    def __call__(self, value: Value) -> Dim:
        if (known := self._known.get(id(value))) is None:
            try:
                known = (value, self._bytes(value))
            except TooComplex:
                known, self.met_unknown = (value, 0), True
            self._known[id(value)] = known
        return known[1]

    def _bytes(self, value: Value) -> Dim:
        if isinstance(value, Items):
            return total(map(self, value.items))
        if isinstance(value, Repeated):
            return self(value.element) * self._simplify(value.length)
        if not isinstance(value, Tensor):
            return 0
        if value.dims is None or value.dtype is None or not value.dtype.bits or VARYING in value.dims:
            self.met_unknown = True
            return 0
        count = product(map(self._simplify, value.dims))
        bits = 8 if value.dtype.is_bool else value.dtype.bits
        return count * (bits // 8) if bits % 8 == 0 else ceil_div(count * bits, 8)


def live_bytes(
    table: OperatorTable, sizer: Sizer, activation: Activation, function: Function, *, is_root: bool
) -> list[Dim]:
    """While each node runs. Plumbing makes no buffer; it only keeps others alive for its own users."""
    sizes, first, last = list[Dim](), list[int](), list[int]()
    held: dict[str, _Buffers] = {}
    rules = {op: _passing_rule(table.find(op)) for op in {node.op for node in function.nodes}}

    def allocate(value: Value, step: int) -> _Buffers:
        if isinstance(value, Items):
            return [allocate(item, step) for item in value.items]
        sizes.append(sizer(value))
        first.append(step)
        last.append(step)
        return len(sizes) - 1

    for step, (node, outcome) in enumerate(zip(function.nodes, activation.outcomes, strict=False)):
        if (rule := rules[node.op]) is None:
            for operand in map(held.get, node.inputs):
                if type(operand) is int:
                    last[operand] = step
                elif isinstance(operand, list):
                    for buffer in _flat(operand):
                        last[buffer] = step
            for name, value in zip(node.outputs, outcome.results, strict=True):
                held[name] = allocate(value, step)
            continue
        operands = [held.get(name, []) for name in node.inputs]
        if rule is control.identity:
            held[node.key] = operands[0] if operands else []
        elif rule in _HOLDERS:
            held[node.key] = operands
        elif rule is control.get_item and operands:
            index, items = getattr(outcome.operands[-1], "value", None), operands[0]
            if isinstance(index, int) and isinstance(items, list) and -len(items) <= index < len(items):
                items = items[index]
            held[node.key] = items
    for buffer in _flat([held.get(name, []) for name in function.outputs]):
        last[buffer] = len(function.nodes) - 1
        if is_root:
            sizes[buffer] = 0
    return _running_totals(len(function.nodes), sizes, first, last) if activation.outcomes else []


def _running_totals(steps: int, sizes: list[Dim], first: list[int], last: list[int]) -> list[Dim]:
    """For each step, the sum of the sizes whose first and last steps lie around it."""
    if len(numbers := [size for size in sizes if type(size) is int]) == len(sizes):
        differences = [0] * (steps + 1)
        for number, born, dead in zip(numbers, first, last, strict=True):
            differences[born] += number
            differences[dead + 1] -= number
        return list(itertools.accumulate(differences[:-1]))
    changes: list[list[Dim]] = [[] for _ in range(steps + 1)]
    negated = {size: -size for size in set(sizes)}
    for size, born, dead in zip(sizes, first, last, strict=True):
        changes[born].append(size)
        changes[dead + 1].append(negated[size])
    added = functools.cache(total)
    live: list[Dim] = [0]
    for change in changes[:-1]:
        live.append(added((live[-1], *change)))
    return live[1:]


def _passing_rule(row: Row | None) -> Rule | None:
    """None for an operator that makes buffers of its own."""
    if row and (row.family == PLUMBING or row.rule in (control.identity, control.get_item, *_HOLDERS)):
        return row.rule
    return None


def _flat(buffers: list[_Buffers]) -> Iterable[int]:
    pending, seen = list(buffers), set()
    while pending:
        each = pending.pop()
        if isinstance(each, int):
            yield each
        elif id(each) not in seen:
            seen.add(id(each))
            pending += each
