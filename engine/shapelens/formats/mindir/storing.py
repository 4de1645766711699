"""The inverse of `stored`: encodes the types of inputs and the shapes stored on nodes."""

from __future__ import annotations

from shapelens.formats.mindir.dtypes import DATA_TYPE_OF
from shapelens.formats.mindir.encoding import FIRST_TYPED_RELEASE, data_type
from shapelens.formats.mindir.schema import FREE_RANK, FREE_SIZE, SCHEMA, STORED_SHAPE, Kind
from shapelens.formats.mindir.stored import OTHER, abstract, input_type
from shapelens.formats.protobuf import Message
from shapelens.ir.graph import Declared

_FIRST_RELEASE_WITH_SCALARS = 200


def put_input_type(info: Message, declared: Declared, release: int) -> None:
    if declared == input_type(info):
        return
    if declared.kind == "tensor":
        info.ClearField("denotation")
        info.ClearField("attr_info")
        _put_tensor_type(_first_of(info.tensor), declared)
        return
    info.ClearField("tensor")
    info.denotation = _denotation(declared)
    if release < FIRST_TYPED_RELEASE:
        info.attr_info.ParseFromString(encode_stored_shape(declared, None, release))
    elif not _put_abstract(info.attr_info, declared, release):
        info.ClearField("attr_info")


def encode_stored_shape(declared: Declared, before: bytes | None, release: int) -> bytes | None:
    """`before` is the file's own, from which closures and reference keys are kept. None if it cannot be said."""
    attribute = SCHEMA.parse("Attr", before or b"")
    if before and abstract(attribute) == declared:
        return before
    if release < FIRST_TYPED_RELEASE:
        attribute.Clear()
        attribute.ref_attr_name = f"shape:{_spell_shape(declared, attribute)}"
    else:
        attribute.name = STORED_SHAPE
        if not _put_abstract(attribute, declared, release):
            return None
    encoded: bytes = attribute.SerializeToString()
    return encoded


def _put_abstract(attribute: Message, declared: Declared, release: int) -> bool:
    """Makes a typed attribute say `declared`, and tells whether it could."""
    if attribute.type and abstract(attribute) == declared:
        return True
    kind = declared.kind
    if kind == "scalar" and release < _FIRST_RELEASE_WITH_SCALARS:
        return bool(attribute.type)
    if kind not in ("tuple", "list"):
        attribute.ClearField("values")
        attribute.ClearField("seq_info")
    if kind in ("tensor", "scalar") and declared.dtype in DATA_TYPE_OF:
        attribute.type = Kind.TENSORS if kind == "tensor" else Kind.SCALAR
        _put_tensor_type(_first_of(attribute.tensors), declared)
        return True
    attribute.ClearField("tensors")
    if kind in ("monad", "none"):
        attribute.type = Kind.U_MONAD if kind == "monad" else Kind.NONE
        return True
    if kind not in ("tuple", "list"):
        return False
    attribute.type = Kind.LIST if kind == "list" else Kind.TUPLE
    attribute.seq_info.is_dyn_len = declared.items is None
    items = declared.items or ()
    if len(attribute.values) != len(items):
        del attribute.values[:]
        attribute.values.extend(SCHEMA["Attr"]() for _ in items)
    if declared.items is None:
        return _put_abstract(attribute.seq_info.tuple_elem_item, declared.element or OTHER, release)
    attribute.seq_info.ClearField("tuple_elem_item")
    return all(_put_abstract(value, item, release) for value, item in zip(attribute.values, items, strict=True))


def _put_tensor_type(tensor: Message, declared: Declared) -> None:
    if declared.kind == "scalar":
        tensor.dims[:] = [0]
    elif declared.shape is None:
        tensor.dims[:] = [FREE_RANK]
    else:
        tensor.dims[:] = [size if isinstance(size, int) else FREE_SIZE for size in declared.shape]
    if declared.dtype:
        tensor.data_type = data_type(declared.dtype)
    tensor.ClearField("min_dims")
    tensor.ClearField("max_dims")


def _first_of(messages: Message) -> Message:
    return messages[0] if messages else messages.add()


def _spell_shape(declared: Declared, attribute: Message) -> str:
    if declared.items is not None:
        items = "".join(_spell_shape(item, attribute) for item in declared.items)
        return f"{declared.kind.title()}[{items}],"
    if declared.kind == "tensor":
        name = f"shape{len(attribute.tensors) + 1}"
        _put_tensor_type(attribute.tensors.add(name=name), declared)
        return f"{name},"
    return f"{_denotation(declared)},"


def _denotation(declared: Declared) -> str:
    """MindSpore's name for the type of a value that is not a tensor."""
    if declared.kind == "scalar" and declared.dtype:
        return declared.dtype.id
    return {"monad": "UMonadType", "none": "TypeNone", "tuple": "Tuple", "list": "List"}.get(declared.kind, "Function")
