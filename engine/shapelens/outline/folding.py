"""Makes a row of each node, and decides which are only plumbing, shape arithmetic or arithmetic on constants."""

from __future__ import annotations

import math

from shapelens.analysis import Analysis
from shapelens.ir import graph
from shapelens.ir.constants import lift
from shapelens.ir.graph import Node, Operator
from shapelens.ir.values import MAX_ELEMENTS, NEVER, UNKNOWN, Closures, Element, Monad, Scalar, Tensor, Value
from shapelens.outline.rows import (
    CONSTANT,
    DERIVED,
    OPERATOR,
    PLUMBING,
    SHAPE,
    WEIGHT,
    Group,
    Port,
    Row,
)
from shapelens.rules import control

_READS_ONLY_SIZES = frozenset({"Shape", "TensorShape", "DynamicShape", "ShapeCalc", "Size", "Rank", "Numel"})
_REAL_WORK = frozenset({"matrix", "convolution", "training", "random", "control"})
_MOST_WEIGHTS = 8


class Folder:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.rows: list[Row] = []
        self.ports: dict[str, Port] = {}
        self._values = analysis.values
        self._model = analysis.model
        self._rules: dict[Operator, tuple[object, bool]] = {}
        self._picked: dict[tuple[Port, object], Port] = {}
        # Any function may read another's constants, so each gets its row when it is first read.
        self._constants = {n.outputs[0]: n for n in self._model.nodes() if n.op.name == graph.CONSTANT and n.outputs}

    def add(self, op: str, role: int, group: Group, names: tuple[str, ...], node: Node | None = None) -> Row:
        row = Row(self.analysis, op, role, group, node)
        for name in names:
            if name:
                self.ports[name] = port = Port(name, self._values.get(name, NEVER), row)
                row.outputs.append(port)
        row.index = len(self.rows)
        self.rows.append(row)
        return row

    def port(self, name: str, group: Group) -> Port | None:
        port = self.ports.get(name)
        if port is not None:
            return port
        node = self._constants.get(name)
        if node is None and name not in self._model.weights:
            return None
        port = self.add(graph.CONSTANT if node else WEIGHT, CONSTANT, group, (name,), node).outputs[0]
        if port.value is NEVER:
            port.value = lift(node.op.attributes.get("value") if node else self._model.weights[name].data)
        if type(port.value) is Monad:
            port.sees = ()
        elif type(port.value) is Tensor and port.value.elements is None:
            port.weights = (port,)
        return port

    def connect(self, row: Row, inputs: list[Port | None]) -> None:
        row.inputs = inputs
        row.operands = [seen for port in inputs if port is not None for seen in port.sees]

    def alias(self, port: Port, other: Port | None) -> None:
        port.sees = () if other is None else other.sees
        port.items = None if other is None else other.items

    def node(self, node: Node, group: Group) -> Row:
        known = self.ports
        inputs = [known.get(name) or self.port(name, group) for name in node.inputs]
        row = self.add(node.op.name, OPERATOR, group, node.outputs, node)
        self.connect(row, inputs)
        rule, works = self._rules.get(node.op) or self._rule(node.op)
        if rule is not None and row.outputs and self._plumb(row, rule, row.outputs[0]):
            row.role = PLUMBING
        elif row.operands and not works:
            row.role = self._role(row)
        return row

    def _rule(self, op: Operator) -> tuple[object, bool]:
        found = self._model.operators.find(op)
        if found is None:
            self._rules[op] = None, True
        elif found.family == "plumbing" or found.rule in control.CLOSURE_RULES:
            self._rules[op] = found.rule, False
        else:
            self._rules[op] = None, found.family in _REAL_WORK
        return self._rules[op]

    def _plumb(self, row: Row, rule: object, port: Port) -> bool:
        """Connects what reads the node's output to what the node passes on, if that is all that it does."""
        first = row.inputs[0] if row.inputs else None
        if rule is control.identity:
            self.alias(port, first)
        elif rule is control.update_state:
            port.sees = ()
        elif rule is control.make_tuple:
            port.items = tuple(row.inputs)
            if not any(each.maker.role < PLUMBING or each.weights for each in row.operands):
                return not row.operands
            port.sees = tuple(dict.fromkeys(row.operands))
        elif rule is control.get_item:
            return first is not None and self._pick(row, first, port)
        elif rule in control.CLOSURE_RULES and (type(port.value) is Closures or port.value in (UNKNOWN, NEVER)):
            port.sees = tuple(dict.fromkeys(row.operands))
        else:
            return False
        return True

    def _pick(self, row: Row, whole: Port, port: Port) -> bool:
        index = only_element(row.operands[-1].value) if len(row.inputs) > 1 and row.operands else None
        if type(index) is not int:
            return False
        if whole.items is not None and -len(whole.items) <= index < len(whole.items):
            self.alias(port, whole.items[index])
        elif len(whole.sees) == 1 and whole.sees[0].maker.role < PLUMBING:
            first = self._picked.setdefault((whole.sees[0], index), port)
            first.maker, port.sees = whole.sees[0].maker, (first,)
        else:
            return False
        return True

    def _role(self, row: Row) -> int:
        role = DERIVED
        for port in row.operands:
            made_by = port.maker.role
            if made_by < PLUMBING:
                return SHAPE if row.op in _READS_ONLY_SIZES else OPERATOR
            if made_by == SHAPE:
                role = SHAPE
        if role == SHAPE:
            return SHAPE if all(_is_sizes(port.value) for port in row.outputs) else OPERATOR
        if any(port is not None and type(port.value) is Monad for port in row.inputs) and "View" not in row.op:
            return OPERATOR
        weights = tuple(dict.fromkeys(weight for port in row.operands for weight in port.weights))[:_MOST_WEIGHTS]
        for port in row.outputs:
            port.weights = weights
        return DERIVED


def only_element(value: Value) -> Element:
    if type(value) is Tensor and value.elements is not None and len(value.elements) == 1:
        return value.elements[0]
    return value.value if type(value) is Scalar else None


def _is_sizes(value: Value) -> bool:
    """Not a mask, a range or another real tensor that is built from sizes."""
    if type(value) is not Tensor or value.dims is None:
        return True
    fixed = [size for size in value.dims if type(size) is int]
    if len(fixed) < len(value.dims) or math.prod(fixed) > MAX_ELEMENTS:
        return False
    return len(fixed) < 2 or (value.elements is not None and len(fixed) == 2)


def settle_hosts(rows: list[Row]) -> None:
    """Gives each folded row the first drawn row that needs it, or else the one that it follows."""
    for row in reversed(rows):
        host = row.host
        if host.role < PLUMBING:
            for port in row.inputs:
                if port is not None and port.row.role >= PLUMBING:
                    port.row.host = host
    last = next((row for row in rows if row.role < PLUMBING), None)
    for row in rows:
        if row.role < PLUMBING:
            last = row
        elif row.outputs and row.outputs[0].maker is not row:
            row.host = row.outputs[0].maker
        elif row.host.role >= PLUMBING and last is not None:
            row.host = last
