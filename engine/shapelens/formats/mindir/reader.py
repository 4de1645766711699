"""Reads a MindIR file into the IR.

Sources, for the writer: a model, function or weight keeps its message; a node keeps (its graph's nodes, its index);
an operator keeps a `Spelling`.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache, partial
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from shapelens.errors import ModelFileError
from shapelens.formats.beside import DataFiles
from shapelens.formats.mindir.attributes import decode_attributes, tensor_data
from shapelens.formats.mindir.dtypes import dtype_of
from shapelens.formats.mindir.labels import Labels
from shapelens.formats.mindir.linking import link
from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.schema import REFERENCE, SCHEMA
from shapelens.formats.mindir.stored import StoredTypes, encodes_stored_shape, input_type
from shapelens.formats.protobuf import Message
from shapelens.formats.wire import read_message
from shapelens.ir.data import TensorData, Weight
from shapelens.ir.graph import CALL, CONSTANT, Attribute, Declared, Function, Model, Node, Operator
from shapelens.rules.table import OperatorTable

_UNRESOLVED = ("REF::MetaFuncGraph::", "REF::ClassType::")
_EARLIEST_RELEASE = {1: 107, 2: 203, 3: 205}
"""By `mind_ir_version`, for files that do not name their release."""


class Spelling(NamedTuple):
    """How the file writes an operator."""

    op_type: str
    attributes: tuple[bytes, ...]


def read(path: Path) -> Model:
    message = read_message(path, SCHEMA, "Model")
    if message.HasField("little_endian") and not message.little_endian:
        raise ModelFileError(f"{path.name} was written on a big-endian machine; export it on a little-endian one.")
    graphs = [message.graph, *message.functions]
    converted = is_converted(message)
    operators = _Operators(message, converted)
    functions = [_function(graph, operators) for graph in graphs]
    if operators.amending:
        _amend_primitives(message, operators.amending)
        operators = _Operators(message, converted)
        functions = [_function(graph, operators) for graph in graphs]
    data_files = DataFiles(path)
    weights = [_weight(tensor, data_files, converted) for graph in graphs for tensor in graph.parameter]
    weights += [_map_weight(table) for graph in graphs for table in graph.map_parameter]
    link(functions, weights, path.name)
    inputs: dict[str, Declared] = {
        info.name: declared for graph in graphs for info in graph.input if (declared := input_type(info))
    }
    named = {info.name: info.tensor[0].name for info in message.graph.input if converted and info.tensor}
    return Model(
        format="mindir",
        operators=_converted_table() if converted else TABLE,
        main=functions[0],
        functions={function.name: function for function in functions},
        weights={weight.name: weight for weight in weights},
        declared=StoredTypes(inputs, functions, blanks=converted),
        label=Labels(functions, [weight.name for weight in weights], named),
        metadata=_metadata(message),
        files=(path, *data_files.found),
        missing_files=tuple(data_files.missing),
        source=message,
    )


def is_converted(message: Message) -> bool:
    """MindSpore Lite's converter wrote the file, and noted the framework of its source."""
    return any(SCHEMA.parse("Attr", encoded).name == "fmk" for encoded in message.graph.attribute)


def _converted_table() -> OperatorTable:
    from shapelens.formats.mindir import converted

    return converted.TABLE


def release_of(message: Message) -> int:
    """As in `Operator.version`: 2.10 is 210."""
    if named := re.match(r"(\d{1,2})\.(\d{1,2})", message.model_version):
        return int(named[1]) * 100 + int(named[2])
    return _EARLIEST_RELEASE.get(min(message.mind_ir_version, 3), 106)


class _Operators:
    """Makes one `Operator` for each distinct name and attributes."""

    def __init__(self, message: Message, converted: bool) -> None:
        self._converted = converted
        self._version = release_of(message)
        self._shared: dict[tuple[str, tuple[bytes, ...]], Operator] = {}
        self._is_shape = cache(encodes_stored_shape)
        self.call = Operator(CALL, version=self._version)
        self.by_reference: dict[str, Operator] = {}
        self.shapes: set[bytes] = set()
        self.amending: list[Message] = []
        """The nodes that refer to a listed primitive and hold more than a stored shape."""
        for primitive in message.primitives:
            reference = REFERENCE + primitive.name
            self.by_reference[reference] = self.shared(primitive.op_type, reference, tuple(primitive.attribute[:]))
        if len(self.by_reference) < len(message.primitives):
            raise ModelFileError("The model defines two primitives of one name; export it again.")

    def shared(self, name: str, op_type: str, attributes: tuple[bytes, ...]) -> Operator:
        operator = self._shared.get((name, attributes))
        if operator is None:
            own = partial(_converted_attributes, name, self._version) if self._converted else _attributes
            decoder = _constant_value if name == CONSTANT else own
            operator = Operator(name, decoder, version=self._version, source=Spelling(op_type, attributes))
            self._shared[name, attributes] = operator
        return operator

    def on_node(self, op_type: str, attributes: list[bytes]) -> Operator:
        """Up to 1.6 a node holds its operator's attributes, mixed with its stored shape."""
        own = tuple(filterfalse(self._is_shape, attributes))
        return self.shared(op_type.removeprefix(REFERENCE), op_type, own)

    def check(self, node: Message) -> None:
        if all(map(self._is_shape, attributes := node.attribute[:])):
            self.shapes.update(attributes)
        else:
            self.amending.append(node)


def _amend_primitives(message: Message, nodes: list[Message]) -> None:
    """MindSpore's loader sets a node's attributes on the primitive, so the last holds for all nodes that share it."""
    from shapelens.formats.mindir.encoding import as_typed

    listed = {REFERENCE + primitive.name: primitive for primitive in message.primitives}
    for node in nodes:
        listed[node.op_type].attribute.extend(map(as_typed, filterfalse(encodes_stored_shape, node.attribute)))
        node.attribute[:] = list(filter(encodes_stored_shape, node.attribute))


def _attributes(spelling: Spelling) -> dict[str, Attribute]:
    return decode_attributes(spelling.attributes)


def _converted_attributes(name: str, version: int, spelling: Spelling) -> Mapping[str, Attribute]:
    from shapelens.formats.mindir.converted import as_in_lite

    return as_in_lite(Operator(name, _attributes(spelling), version=version))


def _constant_value(spelling: Spelling) -> dict[str, Attribute]:
    for value in decode_attributes(spelling.attributes).values():
        return {"value": value}
    raise ModelFileError("A constant has no value; export the model again.")


def _function(graph: Message, operators: _Operators) -> Function:
    nodes: list[Node] = []
    messages = graph.node
    listed, are_shapes = operators.by_reference.get, operators.shapes.issuperset
    for index, message in enumerate(messages):
        op_type = message.op_type
        inputs = tuple(message.input[:])
        operator = listed(op_type)
        if operator is None:
            if op_type == CONSTANT:
                operator = operators.shared(CONSTANT, CONSTANT, tuple(message.attribute[:1]))
            elif op_type.startswith(REFERENCE) and not op_type.startswith(_UNRESOLVED):
                operator, inputs = operators.call, (op_type.removeprefix(REFERENCE), *inputs)
            else:
                operator = operators.on_node(op_type, message.attribute[:])
        elif not are_shapes(message.attribute[:]):
            operators.check(message)
        name = message.name
        outputs = message.output[:]
        # One string for both halves the memory that names take.
        output = outputs[0] if outputs and outputs[0] != name else name
        nodes.append(Node(name, operator, inputs, (output,), message.domain, (messages, index)))
    inputs = tuple(info.name for info in graph.input)
    return Function(graph.name, inputs, nodes, tuple(info.name for info in graph.output), graph)


def _weight(tensor: Message, data_files: DataFiles, converted: bool) -> Weight:
    content = None
    if tensor.HasField("external_data"):
        where = tensor.external_data
        content = data_files.content(where.location, where.offset, where.length)
    # The converter makes a parameter of every constant.
    return Weight(tensor.name, tensor_data(tensor, content), mutable=not converted, source=tensor)


def _map_weight(table: Message) -> Weight:
    """A hash table stands for the tensor of its values. The writer copies it as it is."""
    values = table.value_tensor
    shape = tuple(max(size, 0) for size in values.dims)
    return Weight(table.name, TensorData(dtype_of(values.data_type), shape), mutable=True, source=table)


def _metadata(message: Message) -> dict[str, str]:
    facts = {
        **{entry.key.decode(errors="replace"): entry.value.decode(errors="replace") for entry in message.user_info},
        "producer": f"{message.producer_name} {message.model_version}".strip(),
        "format_version": f"MindIR {message.mind_ir_version or message.ir_version}".strip(),
        "description": message.doc_string.decode(errors="replace"),
    }
    return {key: value for key, value in facts.items() if value}
