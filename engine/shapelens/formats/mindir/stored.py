"""Decodes the types of inputs and the shapes that the compiler stored."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, cast

from shapelens import types
from shapelens.errors import ModelFileError
from shapelens.formats.mindir.attributes import nested
from shapelens.formats.mindir.dtypes import dtype_of
from shapelens.formats.mindir.schema import FREE_RANK, SCHEMA, STORED_SHAPE, Kind
from shapelens.formats.protobuf import Message
from shapelens.ir.data import MAX_RANK
from shapelens.ir.graph import Declared, Function

OTHER = Declared("other")
MONAD = Declared("monad")
NONE = Declared("none")
_PLAIN = {Kind.U_MONAD: MONAD, Kind.IO_MONAD: MONAD, Kind.NONE: NONE}
_TYPE_NAMES = {"UMonadType": MONAD, "IOMonadType": MONAD, "TypeNone": NONE} | {
    dtype.id: Declared("scalar", dtype) for dtype in types.DTYPES if dtype is not types.STRING
}


class StoredTypes(Mapping[str, Declared]):
    """Decodes a node's stored shape when it is asked for, and each distinct one once."""

    def __init__(self, inputs: dict[str, Declared], functions: list[Function], *, blanks: bool = False) -> None:
        """With `blanks`, no dimensions may also mean that the writer did not know them."""
        self._blanks = blanks
        self._inputs = inputs
        self._functions = functions
        self._decoded: dict[bytes, Declared | None] = {}

    @cached_property
    def _all(self) -> dict[str, Declared]:
        graphs: list[Message] = [function.source for function in self._functions]
        outputs = (info for graph in graphs for info in graph.output if info.tensor or info.HasField("attr_info"))
        found = {info.name: input_type(info) or OTHER for info in outputs} | self._inputs
        decoded = self._decoded
        for function in self._functions:
            for node in function.nodes:
                messages, index = cast(Any, node.source)
                for encoded in messages[index].attribute[:]:
                    if encoded not in decoded:
                        decoded[encoded] = _stored_shape(encoded)
                    if declared := decoded[encoded]:
                        found[node.outputs[0]] = declared
        if self._blanks:
            return {name: each for name, each in found.items() if name in self._inputs or not _is_blank(each)}
        return found

    def __getitem__(self, name: str) -> Declared:
        return self._inputs.get(name) or self._all[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self._inputs.get(name) or self._all.get(name, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)


def _is_blank(declared: Declared) -> bool:
    return declared.shape == () or any(map(_is_blank, declared.items or ()))


def _is_stored_shape(attribute: Message) -> bool:
    spelling = attribute.ref_attr_name
    return bool(spelling.startswith("shape:") if spelling else attribute.name == STORED_SHAPE)


def encodes_stored_shape(encoded: bytes) -> bool:
    return _is_stored_shape(SCHEMA.parse("Attr", encoded))


def input_type(info: Message) -> Declared | None:
    if info.tensor:
        return _tensor(info.tensor[0])
    if info.HasField("attr_info"):
        return abstract(info.attr_info)
    if not info.denotation:
        return None
    return _TYPE_NAMES.get(info.denotation, OTHER)


def abstract(attribute: Message) -> Declared:
    if attribute.ref_attr_name:
        return _from_string(attribute)
    kind = attribute.type
    if kind == Kind.TENSORS and attribute.tensors:
        return _tensor(attribute.tensors[0])
    if kind == Kind.SCALAR and attribute.tensors:
        return Declared("scalar", dtype_of(attribute.tensors[0].data_type))
    if kind == Kind.BOOL:
        return Declared("scalar", types.BOOL)
    if kind not in (Kind.TUPLE, Kind.LIST):
        return _PLAIN.get(kind, OTHER)
    if attribute.seq_info.is_dyn_len:
        element = abstract(attribute.seq_info.tuple_elem_item)
        return Declared("list" if kind == Kind.LIST else "tuple", element=element)
    return _sequence(kind == Kind.LIST, [abstract(item) for item in attribute.values])


def _stored_shape(encoded: bytes) -> Declared | None:
    """A stored shape is only a hint, so one that is damaged counts as absent."""
    try:
        attribute = SCHEMA.parse("Attr", encoded)
        return abstract(attribute) if _is_stored_shape(attribute) else None
    except ModelFileError:
        return None


def _from_string(attribute: Message) -> Declared:
    tensors = {tensor.name: _tensor(tensor) for tensor in attribute.tensors}

    def leaf(word: str) -> Declared:
        return tensors.get(word) or _TYPE_NAMES.get(word, OTHER)

    try:
        found: Declared = nested(attribute.ref_attr_name.partition(":")[2], leaf, _sequence)[0]
    except IndexError:
        return OTHER
    return found


def _sequence(is_list: bool, items: list[Declared]) -> Declared:
    return Declared("list" if is_list else "tuple", items=tuple(items))


def _tensor(tensor: Message) -> Declared:
    dims, dtype = tensor.dims[: MAX_RANK + 1], dtype_of(tensor.data_type)
    if FREE_RANK in dims or len(dims) > MAX_RANK:
        return Declared("tensor", dtype)
    return Declared("tensor", dtype, tuple([size if size >= 0 else None for size in dims]))
