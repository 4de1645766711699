"""Attributes and small values as the inspector shows them."""

from __future__ import annotations

from collections.abc import Sequence

from shapelens.analysis.wording import float_text
from shapelens.ir.constants import elements_of
from shapelens.ir.data import TensorData
from shapelens.ir.graph import Attribute, Declared, Functor
from shapelens.ir.reals import Real
from shapelens.ir.values import Constant, Items, Monad, Scalar, Tensor, Value
from shapelens.types import DType

MOST_ITEMS = 24
LONGEST_TEXT = 2000
MOST_FLOATS = 5
"""Enough for the scales of a Resize. Longer lists are weights, which a saved page must not hold."""


def attribute_text(attribute: Attribute) -> str:
    return _text(attribute)[:LONGEST_TEXT]


def _text(attribute: Attribute) -> str:
    match attribute:
        case bool():
            return str(attribute).lower()
        case None:
            return "none"
        case float():
            return float_text(attribute)
        case bytes():
            return f"{len(attribute):,} bytes"
        case DType():
            return attribute.name
        case Real():
            return f"({attribute.numerator})/({attribute.denominator})"
        case Scalar() | Tensor() | Items() | Constant():
            return contents_text(attribute) or "unknown"
        case Monad():
            return "monad"
        case Functor():
            return attribute.name if attribute.state is None else f"{attribute.name}({_text(attribute.state)})"
        case Declared():
            return declared_text(attribute) or attribute.kind
        case TensorData():
            small = contents_text(Tensor(attribute.dtype, attribute.shape, elements_of(attribute)))
            return small or declared_text(Declared("tensor", attribute.dtype, attribute.shape)) or ""
        case dict():
            return _listed([f"{key}: {_text(item)}" for key, item in attribute.items()], "{}")
        case tuple() | list():
            return _listed(attribute, "[]")
    return str(attribute)


def _listed(items: Sequence[Attribute], brackets: str) -> str:
    rest = f", … {len(items):,} in all" if len(items) > MOST_ITEMS else ""
    return f"{brackets[0]}{', '.join(map(_text, items[:MOST_ITEMS]))}{rest}{brackets[1]}"


def contents_text(value: Value) -> str | None:
    """What a small value holds, if that is known."""
    if type(value) is Tensor and value.elements is not None:
        if value.dtype is not None and value.dtype.is_float and len(value.elements) > MOST_FLOATS:
            return None
        elements = ["unknown" if each is None else each for each in value.elements]
        return _listed(elements, "[]") if value.dims else _text(elements[0])
    if type(value) is Scalar:
        return None if value.value is None else _text(value.value)
    if type(value) is Items:
        items = [contents_text(item) for item in value.items]
        return None if None in items else _listed(items, "[]")
    return attribute_text(value.value) if type(value) is Constant else None


def declared_text(declared: Declared) -> str | None:
    if declared.kind != "tensor" or (declared.dtype is None and declared.shape is None):
        return None
    sizes = ("any" if size is None else str(size) for size in declared.shape or ())
    shape = "any shape" if declared.shape is None else "×".join(sizes) or "scalar"
    return f"{declared.dtype.name} {shape}" if declared.dtype else shape


def contradicts(declared: Declared, value: Value) -> bool:
    """Whether what the file stores cannot be what is inferred."""
    if type(value) is not Tensor:
        return False
    if None not in (declared.dtype, value.dtype) and declared.dtype is not value.dtype:
        return True
    if declared.shape is None or value.dims is None:
        return False
    return len(declared.shape) != len(value.dims) or any(
        type(stored) is int and type(inferred) is int and stored != inferred
        for stored, inferred in zip(declared.shape, value.dims, strict=True)
    )
