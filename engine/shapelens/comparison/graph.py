"""A model as one graph without names or plumbing, in which constants belong to the nodes that read them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import NamedTuple, TypeAlias

from shapelens.comparison.contents import Files, attributes_of, frozen
from shapelens.formats.order import in_dependency_order
from shapelens.ir.constants import lift, plain
from shapelens.ir.data import TensorData, Weight
from shapelens.ir.graph import CONSTANT, OMITTED, Attribute, Model, Node, Operator
from shapelens.ir.values import Monad, Undecided
from shapelens.rules import control
from shapelens.rules.table import PLUMBING

INPUT, OUTPUT, FUNCTION, PARAMETER = "(input)", "(output)", "(function)", "(parameter)"

_PLUMBING_RULES = (control.identity, control.update_state, control.make_tuple, control.get_item)
_MAX_TUPLE_LEAVES = 4096
_COMPUTED = -1


class Vertex:
    """A node, or one of the four kinds above. `form` and `exact` are equal where two vertices are, as far as they go.

    `form` covers the operator, the attributes and the constants that configure it, and only the shapes of its weights.
    `exact` adds which outputs it reads and a sample of the weights' values. `weights` is that sample and the operator.
    `context` covers its form and its neighbours'.
    """

    __slots__ = ("context", "edges", "exact", "form", "key", "node", "op", "operands", "partner", "readers", "weights")

    def __init__(self, op: str, key: str, node: Node | None = None) -> None:
        self.op = op
        self.key = key
        self.node = node
        self.operands: list[Operand] = []
        self.edges: dict[int, Vertex] = {}
        """The vertex behind each operand that has one, by position."""
        self.readers: list[tuple[Vertex, int]] = []
        self.form = self.exact = self.context = 0
        self.weights: int | None = None
        self.partner: Vertex | None = None

    @property
    def scope(self) -> str:
        return self.node.enclosing_scope if self.node else ""


class Edge(NamedTuple):
    source: Vertex
    path: tuple[int, ...]
    """Which of the source's outputs, and then which item of each tuple."""


class Fixed(NamedTuple):
    """A constant or a weight, with its parts of a vertex's labels."""

    value: Attribute
    weight: Weight | None
    form: int
    exact: int


class _Tuple(NamedTuple):
    items: tuple[_Source, ...]
    leaves: tuple[Operand, ...]


Operand: TypeAlias = Edge | Fixed | None
_Source: TypeAlias = Operand | _Tuple

_NOTHING = _Tuple((), ())
"""What a monad comes to, since it only orders effects."""


class Labels(dict[Hashable, int]):
    """Numbers for what vertices are compared by, shared by both models."""

    def __missing__(self, key: Hashable) -> int:
        label = self[key] = len(self)
        return label


class Graph:
    def __init__(self, model: Model, labels: Labels, files: Files) -> None:
        self.model = model
        self._labels = labels
        self._files = files
        self._sources: dict[str, _Source] = {OMITTED: None}
        self._operator_labels: dict[Operator, int] = {}
        self._constants: dict[Operator, _Source] = {}
        self._wiring: list[tuple[Vertex, tuple[str, ...]]] = []
        self.inputs = {name: self._vertex(INPUT, name, (), (name,)) for name in model.main.inputs}
        self.outputs = {name: self._vertex(OUTPUT, name, (name,), ()) for name in dict.fromkeys(model.main.outputs)}
        for name, weight in model.weights.items():
            self._sources[name] = self._fixed(weight.data, weight)
        self._add_functions()
        self._add_nodes()
        for vertex, names in self._wiring:
            self._connect(vertex, names)
        self.vertices = _in_reading_order([vertex for vertex, _ in self._wiring], list(self.outputs.values()))
        for vertex, context in widened({vertex: vertex.form for vertex in self.vertices}).items():
            vertex.context = context

    def unlink(self) -> None:
        """Breaks the cycles, which Python's collector would take a tenth of a comparison's time to find."""
        for vertex in self.vertices:
            vertex.partner = None
            del vertex.readers, vertex.edges, vertex.operands

    def _vertex(
        self, op: str, key: str, reads: tuple[str, ...], gives: tuple[str, ...], node: Node | None = None
    ) -> Vertex:
        vertex = Vertex(op, key, node)
        for index, name in enumerate(gives):
            if name != OMITTED:
                self._sources[name] = Edge(vertex, (index,))
        self._wiring.append((vertex, reads))
        return vertex

    def _add_functions(self) -> None:
        for name, function in self.model.functions.items():
            if function is not self.model.main:
                vertex = self._vertex(FUNCTION, name, function.outputs, (name,))
                for index, parameter in enumerate(function.inputs):
                    self._vertex(PARAMETER, parameter, (), (parameter,)).operands.append(Edge(vertex, (index,)))

    def _add_nodes(self) -> None:
        rows = {op: self.model.operators.find(op) for op in {node.op for node in self.model.nodes()}}
        rules = {
            op: row.rule for op, row in rows.items() if row and row.family == PLUMBING and row.rule in _PLUMBING_RULES
        }
        plumbing = []
        for node in self.model.nodes():
            op = node.op
            if op.name == CONSTANT and "value" in op.attributes:
                if op not in self._constants:
                    self._constants[op] = self._fixed(op.attributes["value"], None)
                self._sources[node.key] = self._constants[op]
            elif op in rules and len(node.outputs) == 1:
                plumbing.append(node)
            else:
                self._vertex(op.name, node.key, node.inputs, node.outputs, node)
        for node in in_dependency_order(plumbing):
            source = _through(rules[node.op], [self._sources.get(name) for name in node.inputs])
            if source is None:
                self._vertex(node.op.name, node.key, node.inputs, node.outputs, node)
            else:
                self._sources[node.key] = source

    def _fixed(self, value: Attribute, weight: Weight | None) -> _Source:
        if isinstance(value, Monad):
            return _NOTHING
        if not isinstance(value, TensorData):
            label = self._labels[frozen(value)]
            return Fixed(value, weight, label, label)
        exact = self._labels[self._files.sampled(value)]
        return Fixed(value, weight, self._labels["learnt", value.shape] if is_learnt(value) else exact, exact)

    def _connect(self, vertex: Vertex, names: tuple[str, ...]) -> None:
        operands, labels = vertex.operands, self._labels
        for name in names:
            source = self._sources.get(name)
            if isinstance(source, _Tuple):
                operands += source.leaves
            else:
                operands.append(source)
        while operands and operands[-1] is None:
            operands.pop()
        form: list[Hashable] = [self._operator_label(vertex.node.op) if vertex.node else vertex.op]
        weights, paths = [], []
        for position, operand in enumerate(operands):
            if isinstance(operand, Edge):
                vertex.edges[position] = operand.source
                operand.source.readers.append((vertex, position))
                form.append(_COMPUTED)
                if any(operand.path):
                    paths.append((position, operand.path))
            elif operand is None:
                form.append(None)
            else:
                form.append(operand.form)
                if operand.form != operand.exact:
                    weights.append(operand.exact)
        vertex.form = vertex.exact = labels[tuple(form)]
        if weights:
            vertex.weights = labels[vertex.op, "weights", *weights]
        if weights or paths:
            vertex.exact = labels["exact", vertex.form, vertex.weights, *paths]

    def _operator_label(self, op: Operator) -> int:
        if op not in self._operator_labels:
            self._operator_labels[op] = self._labels[op.domain, op.name, frozen(attributes_of(self.model, op))]
        return self._operator_labels[op]


def widened(hashes: dict[Vertex, int]) -> dict[Vertex, int]:
    """Each vertex's hash, with its sources' and its readers' mixed in."""
    return {
        vertex: hash((own, sum([hashes[each] for each, _ in vertex.readers]), *map(hashes.get, vertex.edges.values())))
        for vertex, own in hashes.items()
    }


def is_learnt(data: TensorData) -> bool:
    """Whether training may have set it, as opposed to a factor, an axis or a shape that the author wrote."""
    return data.count > (1 if data.dtype is None or data.dtype.is_float or data.dtype.bits <= 8 else 16)


def _through(rule: object, sources: list[_Source]) -> _Source:
    """What a plumbing node's result really is, or None if it has to stay a node."""
    if rule is control.update_state:
        return _NOTHING
    if rule is control.make_tuple:
        parts = [source.leaves if isinstance(source, _Tuple) else (source,) for source in sources]
        if sum(map(len, parts)) > _MAX_TUPLE_LEAVES:
            return None
        return _Tuple(tuple(sources), tuple(leaf for part in parts for leaf in part))
    if rule is control.identity:
        return sources[0] if sources else None
    if len(sources) < 2 or not isinstance(sources[1], Fixed):
        return None
    try:
        index = plain(lift(sources[1].value))
    except Undecided:
        return None
    whole = sources[0]
    if isinstance(index, int) and isinstance(whole, Edge) and len(whole.path) < 16:
        return Edge(whole.source, (*whole.path, index))
    if isinstance(index, int) and isinstance(whole, _Tuple) and -len(whole.items) <= index < len(whole.items):
        return whole.items[index]
    return None


def _in_reading_order(vertices: list[Vertex], outputs: list[Vertex]) -> list[Vertex]:
    """Operands before their readers, in an order that depends on the graph and not on how the file lists it."""
    ordered: list[Vertex] = []
    seen: set[Vertex] = set()
    for root in (*outputs, *vertices):
        stack: list[tuple[Vertex, Iterator[Vertex]]] = []
        if root not in seen:
            seen.add(root)
            stack.append((root, iter(root.edges.values())))
        while stack:
            for source in stack[-1][1]:
                if source not in seen:
                    seen.add(source)
                    stack.append((source, iter(source.edges.values())))
                    break
            else:
                ordered.append(stack.pop()[0])
    return ordered
