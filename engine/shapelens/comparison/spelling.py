"""Attributes and constants as short text for people."""

from __future__ import annotations

from shapelens.analysis.wording import float_text
from shapelens.ir.constants import elements_of
from shapelens.ir.data import TensorData
from shapelens.ir.graph import Attribute, Functor
from shapelens.ir.values import Scalar
from shapelens.types import DType

_MAX_ITEMS = 8
_MAX_CHARACTERS = 120


def spell(value: Attribute) -> str:
    text = _spell(value)
    return text if len(text) <= _MAX_CHARACTERS else text[: _MAX_CHARACTERS - 1] + "…"


def type_text(dtype: DType | None, shape: tuple[object, ...] | None) -> str:
    sizes = "…" if shape is None else ",".join("?" if size is None else str(size) for size in shape)
    return f"{dtype.name if dtype else 'unknown'}[{sizes}]"


def _spell(value: Attribute) -> str:
    if isinstance(value, TensorData):
        elements = elements_of(value) if value.count <= _MAX_ITEMS else None
        if elements is None:
            return type_text(value.dtype, value.shape)
        return _spell(elements if value.shape else elements[0])
    if isinstance(value, tuple | list):
        return f"[{','.join(map(_spell, value[: 4 * _MAX_ITEMS]))}{',…' if len(value) > 4 * _MAX_ITEMS else ''}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_spell(item)}' for key, item in value.items())}}}"
    if isinstance(value, Scalar):
        return _spell(value.value)
    if isinstance(value, DType | Functor):
        return value.name
    if isinstance(value, bool):
        return str(value).lower()
    return float_text(value) if isinstance(value, float) else str(value)
