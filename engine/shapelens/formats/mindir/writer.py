"""Writes the IR as MindIR, in its source's encoding and with the source's fields that the IR does not model."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from itertools import count
from typing import Any

from shapelens.formats.limits import MAX_FILE_BYTES
from shapelens.formats.mindir.encoding import FIRST_TYPED_RELEASE, data_type, encode_attribute
from shapelens.formats.mindir.reader import Spelling, release_of
from shapelens.formats.mindir.schema import REFERENCE, SCHEMA
from shapelens.formats.mindir.stored import encodes_stored_shape
from shapelens.formats.mindir.storing import encode_stored_shape, put_input_type
from shapelens.formats.output import Output, WriteError
from shapelens.formats.protobuf import Message
from shapelens.formats.wire import Piece, pieces_of, placeholder, size_of
from shapelens.ir.data import INLINE_BYTES, TensorData, Weight
from shapelens.ir.graph import CALL, CONSTANT, Declared, Function, Model, Node, Operator

SPLIT_BYTES = 1 << 30
"""Above this, weights go to data files of about this size, as in MindSpore's own exports."""

_ALIGNMENT = 64
_DATA_FILE_HEADER = b"\x01".ljust(_ALIGNMENT, b"\0")
_FORMAT_VERSIONS = ((205, 3), (203, 2), (FIRST_TYPED_RELEASE, 1))
_NEWEST_RELEASE = 210


def write(model: Model, output: Output, *, weights: bool = True) -> None:
    message = _Writer(model, weights).message
    tensors = [(weight, _add_weight(message.graph, weight, model)) for weight in model.weights.values()]
    stored = [(weight.data.content, tensor) for weight, tensor in tensors if tensor is not None]
    if not weights:
        for table in message.graph.map_parameter:
            for part in (table.key_tensor, table.value_tensor, table.status_tensor):
                part.ClearField("raw_data")
    elif size_of([content for content, _ in stored if content]) > SPLIT_BYTES:
        _write_data_files([(content, tensor) for content, tensor in stored if content is not None], output)
    else:
        for content, tensor in stored:
            if content is not None:
                tensor.raw_data = placeholder(content)
    pieces = pieces_of(message.SerializeToString())
    if size_of(pieces) > MAX_FILE_BYTES:
        raise WriteError("The graph and its constants pass MindIR's limit of 2 GiB; cut out a part, or drop weights.")
    output.write(pieces)


def _add_weight(graph: Message, weight: Weight, model: Model) -> Message | None:
    """The weight's message without its contents, or None for a hash table, which is copied whole."""
    if isinstance(weight.source, SCHEMA["MapTensor"]):
        graph.map_parameter.append(weight.source)
        return None
    tensor = _copy(graph.parameter.add(), weight.source)
    if weight.source is None:
        tensor.ref_key = model.label(weight.name)
    tensor.name = weight.name
    tensor.dims[:] = weight.data.shape
    if weight.data.dtype or weight.source is None:
        tensor.data_type = data_type(weight.data.dtype)
    tensor.ClearField("raw_data")
    tensor.ClearField("external_data")
    return tensor


def _write_data_files(stored: list[tuple[Piece, Message]], output: Output) -> None:
    folder = f"{output.path.stem.removesuffix('_graph')}_variables"
    files: dict[str, list[Piece]] = {}
    location, offset = "", 0
    for content, tensor in stored:
        length = size_of([content])
        if not files or offset + length > SPLIT_BYTES:
            location, offset = f"{folder}/data_{len(files)}", _ALIGNMENT
            files[location] = [_DATA_FILE_HEADER]
        where = tensor.external_data
        where.location, where.offset, where.length = location, offset, length
        padding = -length % _ALIGNMENT
        files[location] += [content, bytes(padding)]
        offset += length + padding
    for location, pieces in files.items():
        output.write(pieces, beside=location)


def _copy(message: Message, source: object) -> Message:
    if source is not None:
        message.CopyFrom(source)
    return message


def _new_message(model: Model) -> Message:
    release = max((node.op.version for node in model.nodes()), default=0) or _NEWEST_RELEASE
    return SCHEMA["Model"](
        ir_version="0.1.1" if release >= FIRST_TYPED_RELEASE else "0.1.0",
        producer_name="MindSpore",
        model_version=f"{release // 100}.{release % 100}.0",
        little_endian=True,
        mind_ir_version=next((version for since, version in _FORMAT_VERSIONS if release >= since), None),
    )


class _Writer:
    """Builds the message for everything but the weights."""

    def __init__(self, model: Model, weights: bool) -> None:
        self.model = model
        self.weights = weights
        self.message = _new_message(model) if model.source is None else _copy(SCHEMA["Model"](), model.source)
        self.release = release_of(self.message)
        self.listed = {REFERENCE + primitive.name: primitive for primitive in self.message.primitives}
        self.used: dict[str, None] = {}
        self.numbers = count(1)
        self.spellings: dict[tuple[Operator, str], Spelling] = {}
        self.is_shape = cache(encodes_stored_shape)
        self.shapes: dict[tuple[Declared, bytes | None], bytes | None] = {}
        for field in ("graph", "functions", "primitives"):
            self.message.ClearField(field)
        for function in model.functions.values():
            self._graph(function, self.message.graph if function.name == model.main.name else None)
        self.message.primitives.extend(self.listed[reference] for reference in self.used)

    def _graph(self, function: Function, graph: Message | None) -> None:
        graph = _copy(self.message.functions.add() if graph is None else graph, function.source)
        infos = {info.name: info for info in (*graph.output, *graph.input)}
        for field in ("node", "parameter", "map_parameter", "input", "output"):
            graph.ClearField(field)
        graph.name = function.name
        for node in function.nodes:
            self._node(node, graph.node.add())
        for name in function.inputs:
            self._value_info(name, _copy(graph.input.add(), infos.get(name)))
        for name in function.outputs:
            self._value_info(name, _copy(graph.output.add(), infos.get(name)))

    def _value_info(self, name: str, info: Message) -> None:
        info.name = name
        if (declared := self.model.declared.get(name)) is not None:
            put_input_type(info, declared, self.release)

    def _node(self, node: Node, message: Message) -> None:
        source: Any = node.source
        if source is not None:
            message.CopyFrom(source[0][source[1]])
        inputs = node.inputs
        if node.op.name == CALL:
            spelling, inputs = Spelling(REFERENCE + inputs[0], ()), inputs[1:]
        else:
            key = node.op, message.op_type
            if key not in self.spellings:
                self.spellings[key] = self._spelling(*key)
            spelling = self.spellings[key]
        attributes = list(spelling.attributes)
        if node.op.name != CONSTANT and (shape := self._stored_shape(node, message.attribute[:])):
            attributes.append(shape)
        message.name, message.op_type = node.name, spelling.op_type
        message.input[:], message.output[:], message.attribute[:] = inputs, node.outputs, attributes
        if node.scope != message.domain:
            message.domain = node.scope

    def _stored_shape(self, node: Node, attributes: list[bytes]) -> bytes | None:
        declared = self.model.declared.get(node.outputs[0])
        if declared is None:
            return None
        key = declared, next(filter(self.is_shape, attributes), None)
        if key not in self.shapes:
            self.shapes[key] = encode_stored_shape(*key, self.release)
        return self.shapes[key]

    def _spelling(self, op: Operator, before: str) -> Spelling:
        """The node's `op_type` and its own attributes. `before` is its `op_type` in the source."""
        if op.name == CONSTANT and not self.weights and _is_large(value := op.attributes["value"]):
            op = Operator(CONSTANT, {"value": replace(value, content=None)})
        if isinstance(op.source, Spelling):
            reference, attributes = op.source
            if reference not in self.listed:
                return op.source
            # Equal primitives share an operator, but each keeps its own name.
            own = self.listed.get(before)
            if own is not None and own.op_type == op.name and tuple(own.attribute) == attributes:
                reference = before
        else:
            attributes = tuple(encode_attribute(*item, self.release) for item in op.attributes.items())
            if op.name == CONSTANT or self.release < FIRST_TYPED_RELEASE:
                return Spelling(op.name, attributes)
            names = (f"{op.name}:new{number}" for number in self.numbers)
            name = next(name for name in names if REFERENCE + name not in self.listed)
            reference = REFERENCE + name
            self.listed[reference] = SCHEMA["Primitive"](name=name, op_type=op.name, attribute=attributes)
        self.used[reference] = None
        return Spelling(reference, ())


def _is_large(value: object) -> bool:
    return isinstance(value, TensorData) and value.stored_bytes > INLINE_BYTES
