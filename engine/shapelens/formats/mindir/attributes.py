"""Decodes attribute values, from the typed encoding and from the strings of releases up to 1.6."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

from shapelens import types
from shapelens.errors import ModelFileError
from shapelens.formats.mindir.dtypes import dtype_of
from shapelens.formats.mindir.schema import SCHEMA, Kind
from shapelens.formats.protobuf import Message
from shapelens.formats.wire import Piece, content_of
from shapelens.ir.data import MAX_RANK, TensorData, is_possible
from shapelens.ir.graph import Attribute, Functor
from shapelens.ir.values import IO_MONAD, U_MONAD, Scalar

PLAIN_VALUES: dict[int, Attribute] = {
    Kind.NONE: None,
    Kind.U_MONAD: U_MONAD,
    Kind.IO_MONAD: IO_MONAD,
    Kind.TYPE_NULL: types.NULL,
}
PLAIN_STRINGS: dict[str, Attribute] = {"none": None, "Monad:UMonad": U_MONAD, "Monad:IOMonad": IO_MONAD}


def decode_attributes(encoded: Iterable[bytes]) -> dict[str, Attribute]:
    parsed = [SCHEMA.parse("Attr", attribute) for attribute in encoded]
    return {attribute.name: decode(attribute) for attribute in parsed}


def decode(attribute: Message) -> Attribute:
    try:
        return _from_string(attribute) if attribute.ref_attr_name else _from_type(attribute)
    except IndexError:
        raise ModelFileError(f'The attribute "{attribute.name}" lacks its value; export the model again.') from None


def tensor_data(tensor: Message, content: Piece | None = None) -> TensorData:
    """Contents of the wrong length count as missing, so that nothing is computed from them."""
    shape = tuple(tensor.dims[: MAX_RANK + 1])
    dtype = dtype_of(tensor.data_type)
    data = TensorData(dtype, shape, content or content_of(tensor.raw_data))
    if len(shape) > MAX_RANK or not is_possible(shape):
        raise ModelFileError(
            f'The constant "{tensor.name}" has the impossible shape {list(shape[:8])}; export the model again.'
        )
    if tensor.compression_type:
        return TensorData(dtype, shape, data.content or None, "compressed")
    if dtype is not None and dtype.bits >= 8 and data.stored_bytes != dtype.bytes_for(data.count):
        return TensorData(dtype, shape)
    return data


def scalar_fields(kind: int) -> tuple[str, str]:
    """Where a scalar of this kind is kept: alone, and as an item of a sequence."""
    return {Kind.FLOAT: ("f", "floats"), Kind.DOUBLE: ("d", "doubles"), Kind.STRING: ("s", "strings")}.get(
        kind, ("i", "ints")
    )


def nested(spelling: str, leaf: Callable[[str], Any], group: Callable[[bool, list[Any]], Any]) -> list[Any]:
    """The items of text such as `Tuple[value1,List[value2,],],`. `group` is told whether it makes a list."""
    open_groups: list[tuple[bool, list[Any]]] = [(False, [])]
    for word, bracket, closing in re.findall(r"(\w+)(\[?)|(\])", spelling):
        if bracket:
            open_groups.append((word == "List", []))
            if len(open_groups) > types.MAX_NESTING:
                raise ModelFileError(f"An attribute nests more than {types.MAX_NESTING} deep; export the model again.")
        else:
            item = group(*open_groups.pop()) if closing else leaf(word)
            open_groups[-1][1].append(item)
    return open_groups[0][1]


def _from_type(attribute: Message) -> Attribute:
    kind = attribute.type
    if kind in PLAIN_VALUES:
        return PLAIN_VALUES[kind]
    match kind:
        case Kind.TUPLE | Kind.LIST:
            return _sequence(kind == Kind.LIST, [_from_type(item) for item in attribute.values])
        case Kind.TENSORS:
            return _tensor_or_dtype(attribute.tensors[0])
        case Kind.TENSOR:
            return _tensor_or_dtype(attribute.t)
        case Kind.DICT:
            return {item.name: _from_type(item.values[0]) for item in attribute.values}
        case Kind.FUNCTOR:
            state = attribute.functor.values
            return Functor(attribute.functor.name, _from_type(state[0]) if state else None)
        case Kind.CLASS_TYPE | Kind.NAME_SPACE | Kind.SYMBOL:
            return _scalar(Kind.STRING, attribute.s)
        case Kind.GRAPH | Kind.SCALAR_GRAPH:
            return b"".join(attribute.g or attribute.graph_holder)
    if not 0 < kind < Kind.TENSOR:
        return types.UNKNOWN
    alone, several = scalar_fields(kind)
    items = getattr(attribute, several)
    return _scalar(kind, items[0] if items else getattr(attribute, alone))


def _from_string(attribute: Message) -> Attribute:
    spelling = attribute.ref_attr_name
    if spelling in PLAIN_STRINGS:
        return PLAIN_STRINGS[spelling]
    form, _, layout = spelling.partition(":")
    if form == "type":
        return _tensor_or_dtype(attribute.tensors[0])
    if form == "tensor":
        return tensor_data(attribute.tensors[0])
    if form != "scalar":
        return types.UNKNOWN
    kind = attribute.type
    alone, several = scalar_fields(kind)
    if "[" not in layout:
        return _scalar(kind, getattr(attribute, alone))
    if kind == Kind.TENSORS:
        items = [_tensor_or_dtype(tensor) for tensor in reversed(attribute.tensors)]
    else:
        items = [_scalar(kind, item) for item in reversed(getattr(attribute, several))]
    # The encoding has one kind for all the items, so it cannot say the order of mixed ones.
    if len(items) != layout.count("value"):
        return types.UNKNOWN
    return nested(layout, lambda _: items.pop(), _sequence)[0]


def _sequence(is_list: bool, items: list[Attribute]) -> Attribute:
    return items if is_list else tuple(items)


def _tensor_or_dtype(tensor: Message) -> Attribute:
    if tensor.HasField("raw_data") or tensor.dims:
        return tensor_data(tensor)
    return dtype_of(tensor.data_type) or types.UNKNOWN


def _scalar(kind: int, value: Any) -> Attribute:
    if kind == Kind.STRING:
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value
    if kind == Kind.BOOL:
        return bool(value)
    if kind in (Kind.INT64, Kind.FLOAT):
        return value
    dtype = dtype_of(kind)
    if dtype is None or not (dtype.is_integer or kind == Kind.DOUBLE):
        return types.UNKNOWN
    return Scalar(dtype, value % (1 << 64) if dtype is types.UINT64 else value)
