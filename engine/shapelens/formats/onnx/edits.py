"""New nodes for an ONNX model. A size is an int64 tensor of shape [1]."""

from __future__ import annotations

from collections.abc import Sequence

from shapelens.formats.editing import Editor, known_tensor
from shapelens.formats.onnx.dtypes import id_of
from shapelens.formats.onnx.schema import SCHEMA
from shapelens.ir.constants import data_of
from shapelens.ir.graph import CONSTANT, Attribute, Function
from shapelens.ir.values import Scalar, Tensor, Value
from shapelens.types import FLOAT32, INT64

_ARITHMETIC = {"+": "Add", "-": "Sub", "*": "Mul", "//": "Div", "%": "Mod"}
_FIRST_OPSET_WITH_RANGE = 11


class OnnxEditor(Editor):
    identity = "Identity"

    @property
    def version(self) -> int:
        return self.model.opsets.get("", 1)

    def attribute_for(self, value: Value) -> Attribute:
        return known_tensor(value)

    def size_of(self, tensor: str, axis: int) -> str:
        return self.add("Gather", self.add("Shape", tensor), self.number(axis))

    def number(self, value: int) -> str:
        return self.sizes([value])

    def arithmetic(self, sign: str, left: str, right: str) -> str:
        return self.add(_ARITHMETIC[sign], left, right)

    def sizes(self, items: Sequence[str | int]) -> str:
        numbers = tuple(item for item in items if isinstance(item, int))
        if len(numbers) == len(items):
            return self.add(CONSTANT, value=data_of(INT64, (len(numbers),), numbers))
        return self.add("Concat", *map(self.as_size, items), axis=0)

    def fraction(self, top: str | int, bottom: str | int, like: Tensor | Scalar) -> str:
        number = self.as_size(top)
        if bottom != 1:
            number = self.add(
                "Div", *[self.add("Cast", self.as_size(each), to=id_of(FLOAT32)) for each in (number, bottom)]
            )
        return self.add("Cast", self._scalar(number), to=id_of(like.dtype or FLOAT32))

    def column_up_to(self, size: str) -> str:
        if self.version < _FIRST_OPSET_WITH_RANGE:
            raise LookupError(size)
        numbers = self.add("Range", *map(self._scalar, (self.number(0), size, self.number(1))))
        return self.add("Reshape", numbers, self.sizes([-1, 1]))

    def _scalar(self, number: str) -> str:
        return self.add("Reshape", number, self.sizes([]))

    def may_inline(self, function: Function) -> bool:
        """A local function has its own opsets."""
        return not isinstance(function.source, SCHEMA["Function"])


EDITOR = OnnxEditor
