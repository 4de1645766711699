"""Encodes attribute values: typed, or as the strings of releases up to 1.6."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from shapelens import types
from shapelens.formats.mindir.attributes import PLAIN_STRINGS, PLAIN_VALUES, decode, scalar_fields
from shapelens.formats.mindir.dtypes import DATA_TYPE_OF
from shapelens.formats.mindir.schema import SCHEMA, STORED_SHAPE, Kind
from shapelens.formats.output import WriteError
from shapelens.formats.protobuf import Message
from shapelens.formats.wire import placeholder
from shapelens.ir.data import TensorData
from shapelens.ir.graph import Attribute, Functor
from shapelens.ir.values import Monad, Scalar
from shapelens.types import Compound, DType

FIRST_TYPED_RELEASE = 107
_SHAPE_FUNCTOR = 1
_SCALAR_KINDS = {bool: Kind.BOOL, int: Kind.INT64, float: Kind.FLOAT, str: Kind.STRING, bytes: Kind.STRING}


def encode_attribute(name: str, value: Attribute, release: int) -> bytes:
    """What the strings cannot say is typed in old files too, since MindSpore chooses for each attribute."""
    attribute = SCHEMA["Attr"](name=name)
    if release >= FIRST_TYPED_RELEASE or not _put_as_string(attribute, value):
        if release < FIRST_TYPED_RELEASE and name == STORED_SHAPE:
            raise WriteError(f"MindIR before 1.7 cannot hold {value!r} in an attribute named {name}.")
        _put_typed(attribute, value)
    encoded: bytes = attribute.SerializeToString()
    return encoded


def as_typed(encoded: bytes) -> bytes:
    """A listed primitive's attributes are never strings."""
    attribute = SCHEMA.parse("Attr", encoded)
    if not attribute.ref_attr_name:
        return encoded
    return encode_attribute(attribute.name, decode(attribute), FIRST_TYPED_RELEASE)


def data_type(dtype: DType | None) -> int:
    if dtype is None or dtype not in DATA_TYPE_OF:
        raise WriteError(f"MindIR has no element type {dtype.name if dtype else 'for an unknown one'}.")
    return DATA_TYPE_OF[dtype]


def _put_typed(attribute: Message, value: Attribute, *, in_sequence: bool = False) -> None:
    if (kind := _plain_key(PLAIN_VALUES, value)) is not None:
        attribute.type = kind
    elif isinstance(value, tuple | list):
        attribute.type = Kind.LIST if isinstance(value, list) else Kind.TUPLE
        for item in value:
            _put_typed(attribute.values.add(), item, in_sequence=True)
    elif isinstance(value, dict):
        attribute.type = Kind.DICT
        for key, item in value.items():
            _put_typed(attribute.values.add(name=key).values.add(), item, in_sequence=True)
    elif isinstance(value, Functor):
        attribute.type = Kind.FUNCTOR
        attribute.functor.type, attribute.functor.name = _SHAPE_FUNCTOR, value.name
        _put_typed(attribute.functor.values.add(), value.state)
    elif _kind_of(value):
        _put_leaf(attribute, value, in_sequence)
    else:
        raise WriteError(f"MindIR cannot hold the attribute value {value!r}.")


def _put_as_string(attribute: Message, value: Attribute) -> bool:
    if (spelling := _plain_key(PLAIN_STRINGS, value)) is not None:
        attribute.ref_attr_name = spelling
        return True
    kinds = set(map(_kind_of, _leaves(value)))
    if None in kinds or len(kinds) > 1:
        return False
    if isinstance(value, tuple | list):
        attribute.ref_attr_name = f"scalar:{_spell_sequence(value, attribute)}"
        return True
    _put_leaf(attribute, value, in_sequence=False)
    if isinstance(value, types.Type):
        attribute.ref_attr_name = f"type:{attribute.tensors[0].name}"
    else:
        attribute.ref_attr_name = "tensor:value0" if isinstance(value, TensorData) else "scalar:value0"
    return True


def _plain_key(table: dict[Any, Attribute], value: Attribute) -> Any:
    if value is None or value is types.NULL or isinstance(value, Monad):
        return next((key for key, plain in table.items() if plain == value), None)
    return None


def _leaves(value: Attribute) -> Iterator[Attribute]:
    if isinstance(value, tuple | list):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def _kind_of(value: Attribute) -> int | None:
    """The `type` of a value without parts."""
    if isinstance(value, TensorData | DType) or (isinstance(value, Compound) and value.parent is types.TENSOR):
        return Kind.TENSORS
    if isinstance(value, Scalar) and (dtype := value.dtype):
        has_field = dtype.is_bool or (dtype.is_integer and dtype.bits >= 8) or (dtype.is_float and dtype.bits >= 32)
        return DATA_TYPE_OF[dtype] if has_field else None
    return _SCALAR_KINDS.get(type(value))


def _put_leaf(attribute: Message, value: Attribute, in_sequence: bool) -> None:
    attribute.type = _kind_of(value)
    if isinstance(value, TensorData):
        tensor = attribute.tensors.add(name="value0", dims=value.shape, data_type=data_type(value.dtype))
        tensor.raw_data = placeholder(value.content or b"")
    elif isinstance(value, DType):
        attribute.tensors.add(name="value0", data_type=data_type(value))
    elif isinstance(value, Compound):
        element = value.parts[0]
        attribute.tensors.add(name="tensor0", data_type=data_type(element if isinstance(element, DType) else None))
    else:
        raw: Any = value.value if isinstance(value, Scalar) else value
        if isinstance(raw, str):
            raw = raw.encode()
        elif isinstance(raw, int):
            # The field is signed, and holds a uint64's bits.
            raw = int(raw) - (1 << 64 if raw >= 1 << 63 else 0)
        alone, several = scalar_fields(attribute.type)
        if in_sequence:
            getattr(attribute, several).append(raw)
        else:
            setattr(attribute, alone, raw)


def _spell_sequence(value: Attribute, attribute: Message) -> str:
    if isinstance(value, tuple | list):
        items = "".join(_spell_sequence(item, attribute) for item in value)
        return f"{'List' if isinstance(value, list) else 'Tuple'}[{items}],"
    _put_leaf(attribute, value, in_sequence=True)
    return f"value{len(attribute.tensors or getattr(attribute, scalar_fields(attribute.type)[1]))},"
