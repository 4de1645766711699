"""Writes an ONNX model from the IR. Each message starts as a copy of its source, so what we do not model is kept."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from shapelens.formats.onnx.attributes import BODY_ATTRIBUTES, StoredOperator, domain_of
from shapelens.formats.onnx.declared import declared_of, encode_type
from shapelens.formats.onnx.reader import StoredModel, StoredWeight, fingerprint
from shapelens.formats.onnx.schema import SCHEMA
from shapelens.formats.onnx.storage import Storage, tensors_of
from shapelens.formats.onnx.tensors import SparseData
from shapelens.formats.output import Output, WriteError
from shapelens.formats.protobuf import Message
from shapelens.formats.wire import pieces_of, size_of
from shapelens.ir.data import Weight
from shapelens.ir.graph import CALL, CONSTANT, OMITTED, Declared, Function, Model, Node, Operator

MAX_MESSAGE_BYTES = (1 << 31) - 1
"""Protobuf parsers refuse more."""

_GRAPH_ATTRIBUTE = 5
_OWN_DOMAIN = "local"
_NEW_IR_VERSION = 10


def write(model: Model, output: Output, *, weights: bool = True) -> None:
    """Without weights, the model refers to a data file that is not written, which is ONNX's own way to lack them."""
    if weights:
        pieces = pieces_of(_Writer(model, Storage(None)).message().SerializeToString())
        if size_of(pieces) <= MAX_MESSAGE_BYTES:
            output.write(pieces)
            return
    storage = Storage(f"{output.path.name}.data")
    output.write(pieces_of(_Writer(model, storage).message().SerializeToString()))
    if weights:
        output.write(storage.pieces, beside=storage.location)


def _copy(kind: str, source: object, *replaced: str) -> Message:
    proto = SCHEMA[kind]()
    if isinstance(source, SCHEMA[kind]):
        proto.CopyFrom(source)
        for field in replaced:
            proto.ClearField(field)
    return proto


class _Writer:
    def __init__(self, model: Model, storage: Storage) -> None:
        self.model = model
        self.storage = storage
        stored = model.source
        self.stored = stored if isinstance(stored, StoredModel) else StoredModel(None, {}, {})
        self.types: dict[tuple[Declared, bytes], bytes] = {}
        self.callees = {node.inputs[0]: None for node in model.nodes() if node.op.name == CALL}
        self.keeps_library = self.library_is_unchanged()
        self.weights_of: dict[str, list[Weight]] = {}
        for weight in model.weights.values():
            owner = weight.source.owner if isinstance(weight.source, StoredWeight) else None
            self.weights_of.setdefault(owner if owner in model.functions else model.main.name, []).append(weight)

    def library_is_unchanged(self) -> bool:
        """If so, the source's local functions are written as they are, with their attributes still parameters."""
        functions = [function for name, function in self.model.functions.items() if name in self.stored.library]
        operators = {node.op for function in functions for node in function.nodes}
        constants = [data for op in operators for value in op.attributes.values() for data in tensors_of(value)]
        return (
            self.callees.keys() <= self.stored.library.keys()
            and all(fingerprint(function) == self.stored.library[function.name] for function in functions)
            and all(node.source for node in self.model.nodes() if node.op.name == CALL)
            and all(isinstance(data.content, bytes) for data in constants)
            and not (functions and self.model.files[1:])
        )

    def message(self) -> Message:
        proto = _copy("Model", self.stored.proto, "graph")
        proto.ir_version = proto.ir_version or _NEW_IR_VERSION
        opsets = dict(self.model.opsets)
        if not self.keeps_library:
            proto.ClearField("functions")
            proto.functions.extend(self.local_function(self.model.functions[name]) for name in self.callees)
            opsets = {domain_of(function.domain): 1 for function in proto.functions} | opsets
        if {domain_of(opset.domain): opset.version for opset in proto.opset_import} != opsets:
            proto.ClearField("opset_import")
            proto.opset_import.extend(_opset_messages(opsets))
        proto.graph.CopyFrom(self.graph(self.model.main, lists_all_weights=proto.ir_version < 4))
        return proto

    def graph(self, function: Function, *, lists_all_weights: bool = False) -> Message:
        replaced = "node", "initializer", "sparse_initializer", "input", "output", "value_info"
        proto = _copy("Graph", function.source, *replaced)
        proto.name = proto.name or function.name.encode()
        self.put_nodes(function.nodes, proto)
        weights = self.weights_of.get(function.name, [])
        for weight in weights:
            self.put_weight(weight, proto)
        listed = {info.name for info in function.source.input} if isinstance(function.source, SCHEMA["Graph"]) else ()
        defaults = [weight.name for weight in weights if lists_all_weights or weight.name in listed]
        proto.input.extend(map(self.value_info, [*function.inputs, *defaults]))
        proto.output.extend(map(self.value_info, function.outputs))
        inner = [*(weight.name for weight in weights), *(name for node in function.nodes for name in node.outputs)]
        proto.value_info.extend(self.stored_shapes(inner, {*defaults, *function.outputs}))
        return proto

    def local_function(self, function: Function) -> Message:
        """One instance of a function, with the attributes that it was called with filled in."""
        replaced = "input", "output", "attribute", "attribute_proto", "node", "value_info", "overload"
        proto = _copy("Function", function.source, *replaced)
        proto.name, proto.domain = function.name, self.domain_of_function(function.name)
        proto.input.extend(function.inputs)
        proto.output.extend(function.outputs)
        opsets = self.model.opsets | {domain_of(opset.domain): opset.version for opset in proto.opset_import}
        proto.ClearField("opset_import")
        proto.opset_import.extend(_opset_messages(opsets))
        # A function cannot read the graph's initializers.
        read = dict.fromkeys(name for node in function.nodes for name in node.inputs if name in self.model.weights)
        constants = [
            Node("", Operator(CONSTANT, {"value": self.model.weights[name].data}), (), (name,)) for name in read
        ]
        self.put_nodes([*constants, *function.nodes], proto)
        return proto

    def domain_of_function(self, name: str) -> str:
        source = self.model.functions[name].source
        return str(source.domain) if isinstance(source, SCHEMA["Function"]) else _OWN_DOMAIN

    def put_nodes(self, nodes: list[Node], owner: Message) -> None:
        for node in nodes:
            proto, op, inputs, outputs = owner.node.add(), node.op, node.inputs, node.outputs
            if isinstance(node.source, SCHEMA["Node"]):
                proto.CopyFrom(node.source)
            if node.name != proto.name:
                proto.name = node.name
            if op.name == CALL:
                if not self.keeps_library:
                    proto.op_type, proto.domain = inputs[0], self.domain_of_function(inputs[0])
                    proto.ClearField("overload")
                    proto.ClearField("attribute")
                inputs, outputs = _without_padding(inputs[1:]), _without_padding(outputs)
            else:
                proto.op_type = op.name
                if op.domain != domain_of(proto.domain):
                    proto.domain = op.domain
                bodies = [name for name in inputs if name in self.model.functions]
                inputs = inputs[len(bodies) :]
                proto.attribute[:] = [*self.storage.attributes(op), *self.body_attributes(op, bodies)]
            proto.input[:], proto.output[:] = inputs, outputs

    def body_attributes(self, op: Operator, bodies: list[str]) -> Iterator[bytes]:
        if not bodies:
            return
        graphs = (self.graph(self.model.functions[name]) for name in bodies)
        if isinstance(op.source, StoredOperator):
            stored = op.source.bodies
        elif op.name in BODY_ATTRIBUTES:
            stored = tuple(
                SCHEMA["Attribute"](name=name, type=_GRAPH_ATTRIBUTE, g={}) for name in BODY_ATTRIBUTES[op.name]
            )
        else:
            raise WriteError(f"ONNX's {op.name} takes no function as an input; call the function instead.")
        for source in stored:
            proto = _copy("Attribute", source, "g", "graphs")
            if source.HasField("g"):
                proto.g.CopyFrom(next(graphs))
            else:
                proto.graphs.extend(next(graphs) for _ in source.graphs)
            yield proto.SerializeToString()

    def put_weight(self, weight: Weight, graph: Message) -> None:
        is_sparse = isinstance(weight.data, SparseData)
        proto = (graph.sparse_initializer if is_sparse else graph.initializer).add()
        if isinstance(weight.source, StoredWeight) and isinstance(weight.source.proto, type(proto)):
            proto.CopyFrom(weight.source.proto)
        (proto.values if is_sparse else proto).name = weight.name
        self.storage.put(weight.data, proto)

    def stored_shapes(self, names: Iterable[str], skipped: set[str]) -> Iterator[Message]:
        infos = (self.value_info(name) for name in names if name in self.model.declared and name not in skipped)
        return (info for info in infos if any(info.type))

    def value_info(self, name: str) -> Message:
        proto = _copy("ValueInfo", self.stored.value_infos.get(name))
        proto.name, stored = name, b"".join(proto.type[:])
        if name in self.model.declared:
            declared = self.model.declared[name]
        elif weight := self.model.weights.get(name):
            declared = Declared("tensor", weight.data.dtype, weight.data.shape)
        elif stored:
            # Runtimes need the types of inputs and outputs, but a shape that the IR does not give may be stale.
            declared = _without_shapes(declared_of(stored))
        else:
            return proto
        key = declared, stored
        if key not in self.types:
            self.types[key] = encode_type(*key)
        if self.types[key]:
            proto.type[:] = [self.types[key]]
        return proto


def _without_shapes(declared: Declared) -> Declared:
    return Declared(declared.kind, declared.dtype, element=declared.element and _without_shapes(declared.element))


def _without_padding(names: tuple[str, ...]) -> tuple[str, ...]:
    end = len(names)
    while end and names[end - 1] == OMITTED:
        end -= 1
    return names[:end]


def _opset_messages(opsets: dict[str, int]) -> list[Message]:
    return [SCHEMA["Opset"](domain=domain, version=version) for domain, version in opsets.items()]
