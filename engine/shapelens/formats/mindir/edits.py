"""New nodes for a MindIR model. A size is a plain number, and a shape a tuple of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from shapelens import types
from shapelens.formats.editing import Editor, known_tensor
from shapelens.formats.mindir.dtypes import TYPE_ID_OF
from shapelens.ir.graph import CONSTANT, Attribute
from shapelens.ir.values import Items, Scalar, Tensor, Value

_ARITHMETIC = {"+": "ScalarAdd", "-": "ScalarSub", "*": "ScalarMul", "//": "ScalarFloorDiv", "%": "ScalarMod"}
_FIRST_RELEASE_WITH_FLOOR_DIV = 203
_FIRST_RELEASE_WITH_TYPE_IDS = 203
_PLAIN_NUMBERS = {types.BOOL: bool, types.INT64: int, types.FLOAT32: float}


class MindirEditor(Editor):
    make_tuple = "MakeTuple"

    @cached_property
    def version(self) -> int:
        return next((node.op.version for node in self.model.nodes()), 0)

    def attribute_for(self, value: Value) -> Attribute:
        if isinstance(value, Scalar):
            if value.dtype is None or not isinstance(value.value, int | float):
                return None
            return _PLAIN_NUMBERS[value.dtype](value.value) if value.dtype in _PLAIN_NUMBERS else value
        if not isinstance(value, Items):
            return known_tensor(value)
        if not all(isinstance(item, Scalar) for item in value.items):
            return None
        items = [self.attribute_for(item) for item in value.items]
        return None if None in items else items if value.is_list else tuple(items)

    def size_of(self, tensor: str, axis: int) -> str:
        return self.add("TupleGetItem", self.add("Shape", tensor), self.number(axis))

    def number(self, value: int) -> str:
        return self.add(CONSTANT, value=value)

    def arithmetic(self, sign: str, left: str, right: str) -> str:
        is_old_division = sign == "//" and self.version < _FIRST_RELEASE_WITH_FLOOR_DIV
        return self.add("ScalarFloordiv" if is_old_division else _ARITHMETIC[sign], left, right)

    def sizes(self, items: Sequence[str | int]) -> str:
        if all(isinstance(item, int) for item in items):
            return self.add(CONSTANT, value=tuple(items))
        return self.add("MakeTuple", *map(self.as_size, items))

    def fraction(self, top: str | int, bottom: str | int, like: Tensor | Scalar) -> str:
        number = self.as_size(top) if bottom == 1 else self.add("ScalarDiv", self.as_size(top), self.as_size(bottom))
        if isinstance(like, Scalar):
            return number
        if self.version < _FIRST_RELEASE_WITH_TYPE_IDS:
            return self.add("Cast", number, self.add(CONSTANT, value=like.dtype))
        return self.add("ScalarToTensor", number, self.add(CONSTANT, value=TYPE_ID_OF[like.dtype or types.FLOAT32]))


EDITOR = MindirEditor
