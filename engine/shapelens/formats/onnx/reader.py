"""Reads an ONNX file into the IR. Bodies and local functions become functions; the top graph keeps its names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from shapelens.errors import ModelFileError
from shapelens.formats.beside import DataFiles
from shapelens.formats.lazy import LazyMapping
from shapelens.formats.onnx.attributes import StoredOperator, domain_of, graphs_of, make_operator, with_arguments
from shapelens.formats.onnx.declared import declared_of
from shapelens.formats.onnx.names import Names, NameSpace, dynamo_scope
from shapelens.formats.onnx.operators import TABLE
from shapelens.formats.onnx.schema import SCHEMA
from shapelens.formats.onnx.tensors import sparse_data, tensor_data
from shapelens.formats.order import in_dependency_order
from shapelens.formats.protobuf import Message
from shapelens.formats.wire import read_message
from shapelens.ir.data import Weight
from shapelens.ir.graph import CALL, OMITTED, Function, Model, Node, Operator

MAX_NESTING = 32
"""Each level takes three of the 100 that protobuf allows, so no runtime reads more."""
MAX_FUNCTION_NODES = 1_000_000
"""A function is read once for each set of attributes that it is called with, which a small file can make many."""


class StoredWeight(NamedTuple):
    proto: Message
    owner: str
    """The function whose graph lists it."""


class StoredModel(NamedTuple):
    proto: Message
    value_infos: Mapping[str, Message]
    library: Mapping[str, object]
    """`fingerprint` of each local function and of each body inside one, as it was read."""


@dataclass(slots=True)
class _Context:
    """What the nodes of the top graph, or of one call of a local function, are read with."""

    opsets: dict[str, int]
    arguments: Mapping[str, bytes] | None = None
    omitted: frozenset[str] = frozenset()
    operators: dict[object, Operator] = field(default_factory=dict)


def read(path: Path) -> Model:
    proto = read_message(path, SCHEMA, "Model")
    if not proto.graph.output:
        raise ModelFileError(f"{path.name} has no graph with outputs, so it is cut short or damaged; export it again.")
    opsets = _opsets(proto.opset_import)
    if not opsets and proto.ir_version >= 3:
        raise ModelFileError(f"{path.name} names no opset, so it is cut short or damaged; copy or export it again.")
    return _Reader(path, proto).model(opsets or {"": 1})


def fingerprint(function: Function) -> object:
    return function.inputs, function.outputs, [(node.op, node.inputs, node.outputs) for node in function.nodes]


def _opsets(imports: Iterable[Message]) -> dict[str, int]:
    return {domain_of(opset.domain): opset.version for opset in imports}


def _metadata(proto: Message) -> dict[str, str]:
    own = {
        "producer": b" ".join(filter(None, (proto.producer_name, proto.producer_version))),
        "format_version": b"%d" % proto.ir_version,
        "name": proto.graph.name,
        "domain": proto.domain,
        "model_version": b"%d" % proto.model_version if proto.model_version else b"",
        "description": proto.doc_string,
    }
    entries = {key: value for key, value in own.items() if value}
    for entry in proto.metadata_props:
        entries.setdefault(entry.key.decode(errors="replace"), entry.value)
    return {key: value.decode(errors="replace") for key, value in entries.items()}


class _Reader:
    def __init__(self, path: Path, proto: Message) -> None:
        self.proto = proto
        self.path = path.absolute()
        self.files = DataFiles(path)
        self.names = Names()
        self.functions: dict[str, Function] = {}
        self.weights: dict[str, Weight] = {}
        self.value_infos: dict[str, Message] = {}
        self.operators: dict[object, Operator] = {}
        self.call = Operator(CALL)
        self.library = {(domain_of(each.domain), each.name, each.overload): each for each in proto.functions}
        self.library_names = {key[:2] for key in self.library}
        self.instances: dict[object, Function] = {}
        self.unread: list[tuple[Function, _Context]] = []
        self.nested: set[Operator] = set()
        """The operators that have bodies or call a local function."""
        self.function_nodes = 0

    def model(self, opsets: dict[str, int]) -> Model:
        self.opsets = opsets
        main = Function("", (), [], (), self.proto.graph)
        self.fill(main, _Context(opsets), None, 0)
        in_graph = set(self.functions)
        for function, context in self.unread:
            self.functions[function.name] = function
            self.fill(function, context, None, 1)
        library = {name: fingerprint(function) for name, function in self.functions.items() if name not in in_graph}
        decode = cache(declared_of)
        typed = {name: encoded for name, info in self.value_infos.items() if (encoded := b"".join(info.type[:]))}
        return Model(
            "onnx",
            TABLE,
            main,
            self.functions,
            self.weights,
            LazyMapping(typed, decode),
            self.names.label,
            metadata=_metadata(self.proto),
            opsets=opsets,
            files=(self.path, *self.files.found),
            missing_files=tuple(self.files.missing),
            source=StoredModel(self.proto, self.value_infos, library),
        )

    def fill(self, function: Function, context: _Context, outer: NameSpace | None, depth: int) -> NameSpace:
        """Read a function from its source: the top graph at depth 0, a body, or a local function."""
        if depth > MAX_NESTING:
            raise ModelFileError(f"The model nests graphs deeper than the limit of {MAX_NESTING}; flatten it.")
        proto: Message = function.source
        if isinstance(proto, SCHEMA["Function"]):
            inputs, outputs, tensors, infos = proto.input[:], proto.output[:], {}, proto.value_info[:]
        else:
            tensors = {tensor.name: tensor for tensor in proto.initializer[:]}
            tensors.update((sparse.values.name, sparse) for sparse in proto.sparse_initializer[:])
            tensors.pop(OMITTED, None)  # Nothing can read it, and runtimes drop it.
            # An initializer that is also an input is a default, and the model is analysed with its defaults.
            inputs = [name for info in proto.input[:] if (name := info.name) not in tensors]
            outputs = [info.name for info in proto.output[:]]
            infos = [*proto.value_info[:], *proto.output[:], *proto.input[:]]
        if depth == 0 and OMITTED in (*inputs, *outputs):
            raise ModelFileError("The model has an input or output without a name; export it again.")
        nodes, in_order = self.nodes(proto.node[:], context, {OMITTED, *inputs, *tensors})
        space = NameSpace(self.define([*inputs, *tensors], nodes, depth), outer)
        own = space.own
        function.inputs = tuple(own.get(name, name) for name in inputs)
        if depth == 0:
            function.name = self.names.unique("main")
            self.functions[function.name] = function
        elif outer is None:
            own.update(dict.fromkeys(context.omitted, OMITTED))
        if depth or not in_order:
            for node in nodes:
                node.inputs = tuple(map(space.resolve, node.inputs))
                node.outputs = tuple(map(space.resolve, node.outputs))
        function.outputs = tuple(map(space.resolve, outputs))
        for name, tensor in tensors.items():
            data = (tensor_data if isinstance(tensor, SCHEMA["Tensor"]) else sparse_data)(tensor, self.files)
            name = space.resolve(name)
            self.weights[name] = Weight(name, data, source=StoredWeight(tensor, function.name))
        self.value_infos.update({own[name]: info for info in infos if (name := info.name) in own})

        nested = [node for node in nodes if node.op in self.nested] if self.nested else []
        captured = {node: self.open(node, context, space, depth) for node in nested}
        if not in_order or any(captured.values()):
            nodes = in_dependency_order(nodes, lambda node: chain(node.inputs, captured.get(node, ())))
        function.nodes = nodes
        return space

    def nodes(self, protos: list[Message], context: _Context, known: set[str]) -> tuple[list[Node], bool]:
        """The nodes under the file's names, and whether each reads only what comes before it. Reading's hot loop."""
        operators, nodes, in_order = context.operators, [], True
        if context.arguments is not None:
            self.function_nodes += len(protos)
            if self.function_nodes > MAX_FUNCTION_NODES:
                raise ModelFileError(
                    f"The model's functions expand to more than the limit of {MAX_FUNCTION_NODES:,} nodes; "
                    "export it with fewer distinct calls."
                )
        for proto in protos:
            key = proto.op_type, proto.domain, *proto.attribute[:]
            op = operators.get(key)
            if op is None:
                op = operators[key] = self.operator(key[0], domain_of(key[1]), key[2:], context)
            name, inputs, outputs = proto.name, tuple(proto.input[:]), tuple(proto.output[:])
            if in_order:
                in_order = known.issuperset(inputs)
                known.update(outputs)
            scope = name.rpartition("/")[0].strip("/") or dynamo_scope(proto.metadata_props[:])
            nodes.append(Node(name, op, inputs, outputs, scope, proto))
        return nodes, in_order

    def operator(self, name: str, domain: str, attributes: Iterable[bytes], context: _Context) -> Operator:
        if context.arguments is not None:
            attributes = with_arguments(attributes, context.arguments)
        version = context.opsets.get(domain, 0)
        key = name, domain, version, *attributes
        op = self.operators.get(key)
        if op is None:
            op = self.operators[key] = make_operator(name, domain, version, attributes, self.files)
            if (domain, name) in self.library_names or name == CALL or _stored(op).bodies:
                self.nested.add(op)
        return op

    def define(self, given: list[str], nodes: list[Node], depth: int) -> dict[str, str]:
        defined = [*filter(None, given), *[name for node in nodes for name in node.outputs if name]]
        own = dict(zip(defined, map(self.names.unique, defined) if depth else defined, strict=True))
        if len(own) < len(defined):
            [(name, _)] = Counter(defined).most_common(1)
            raise ModelFileError(f'The model defines "{name}" more than once, so it cannot run; export it again.')
        if depth == 0:
            self.names.taken.update(own)
        return own

    def open(self, node: Node, context: _Context, space: NameSpace, depth: int) -> list[str]:
        """Put a node's bodies, or the function that it calls, before its inputs. Gives what the bodies capture."""
        source: Message = node.source
        if (definition := self.library.get((node.op.domain, node.op.name, source.overload))) is not None:
            self.open_call(node, definition)
            return []
        if node.op.name == CALL:  # The IR keeps that name for calls, and ONNX has no such operator.
            raise ModelFileError(f'The model uses "{node.op.full_name}", which it does not define; export it again.')
        bodies: list[str] = []
        captured: list[str] = []
        for attribute in _stored(node.op).bodies:
            for graph in graphs_of(attribute):
                body = Function(self.names.unique(f"{node.name or node.key}/{attribute.name}"), (), [], (), graph)
                self.functions[body.name] = body
                captured += self.fill(body, context, space, depth + 1).captured
                bodies.append(body.name)
        node.inputs = (*bodies, *node.inputs)
        return captured

    def open_call(self, node: Node, definition: Message) -> None:
        parameters, results = definition.input[:], definition.output[:]
        if len(node.inputs) > len(parameters) or len(node.outputs) > len(results):
            raise ModelFileError(
                f'Node "{node.name or node.key}" has more inputs or outputs than its function "{definition.name}"; '
                "export the model again."
            )
        inputs = node.inputs + (OMITTED,) * (len(parameters) - len(node.inputs))
        omitted = frozenset(name for name, given in zip(parameters, inputs, strict=True) if given == OMITTED)
        key = node.op, definition.overload, omitted
        if key not in self.instances:
            stored = _stored(node.op)
            arguments = {SCHEMA.parse("Attribute", each).name: each for each in definition.attribute_proto}
            for attribute in (*(proto for _, proto in stored.attributes.values()), *stored.bodies):
                arguments[attribute.name] = attribute.SerializeToString()
            function = self.instances[key] = Function(self.names.unique(definition.name), (), [], (), definition)
            # Instances differ in their attributes, so people need to tell them apart.
            self.names.labels.pop(function.name, None)
            self.unread.append((function, _Context(self.opsets | _opsets(definition.opset_import), arguments, omitted)))
        node.op, node.inputs = self.call, (self.instances[key].name, *inputs)
        node.outputs += (OMITTED,) * (len(results) - len(node.outputs))


def _stored(op: Operator) -> StoredOperator:
    assert isinstance(op.source, StoredOperator)
    return op.source
