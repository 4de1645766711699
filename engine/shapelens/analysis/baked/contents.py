"""Constants whose contents, not only their shapes, were made for the old size."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from shapelens.analysis.baked.runs import Runs
from shapelens.analysis.baked.sizes import Freed
from shapelens.errors import ModelFileError
from shapelens.ir.constants import elements_of
from shapelens.ir.data import TensorData
from shapelens.ir.graph import CONSTANT, Model, Node, producers_of
from shapelens.ir.values import Scalar, Tensor, Value
from shapelens.rules import control
from shapelens.rules.layout import repeating, reshaping
from shapelens.rules.layout.parts import concat
from shapelens.rules.math import arithmetic, casting
from shapelens.rules.math.elements import ADD, MULTIPLY
from shapelens.symbolic import Expr

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_BYTES = 1 << 26
_MAX_STEPS = 6
_KEEP_ORDER = (control.identity, reshaping.reshape, reshaping.squeeze, reshaping.unsqueeze)
_KEEP_NUMBERS = (*_KEEP_ORDER, casting.cast, repeating.expand, repeating.broadcast_to, repeating.tile)


class Contents:
    def __init__(self, model: Model, runs: Runs, freed: Freed) -> None:
        self._model, self._runs, self._freed = model, runs, freed

    @functools.cached_property
    def producers(self) -> dict[str, Node]:
        return producers_of(self._model.nodes())

    @functools.cached_property
    def constants(self) -> set[str]:
        """The values that no input has a part in."""
        found = {"", *self._model.weights, *(node.key for node in self._model.nodes() if not node.inputs)}
        for node in self._model.nodes():
            if found.issuperset(node.inputs):
                found.update(node.outputs)
        return found

    def indices(self, name: str, value_of: Callable[[str], Value], steps: int = _MAX_STEPS) -> NDArray[Any] | None:
        """Integers at the old sizes. Analysis follows only short lists, so grids of them are worked out here."""
        import numpy as np

        value, node = value_of(name), self.producers.get(name)
        if not isinstance(value, Tensor) or value.dtype is None or not value.dtype.is_integer:
            return None
        if (shape := self._freed.old_shape(value)) is None or math.prod(shape) * 8 > MAX_BYTES:
            return None
        if value.elements is not None:
            numbers = [each for each in value.elements if isinstance(each, int | Expr) and self._freed.decides(each)]
            if len(numbers) == len(value.elements):
                return np.array([self._freed.at(each) for each in numbers]).reshape(shape)
        if node is None or not node.inputs or not steps:
            stored = self._stored_bytes(name)
            return None if stored is None else stored.view(np.dtype(value.dtype.name).newbyteorder("<"))[..., 0]
        rule = self._runs.table.rule_of(node.op)
        if rule in (*_KEEP_ORDER, repeating.expand):
            if (source := self.indices(node.inputs[0], value_of, steps - 1)) is None:
                return None
            return np.broadcast_to(source, shape) if rule is repeating.expand else source.reshape(shape)
        operands = tuple(map(value_of, node.inputs))
        operation = self._runs.operation(node, operands) if rule is arithmetic.apply else None
        if rule is not concat and operation not in (ADD, MULTIPLY):
            return None
        parts = [found for each in node.inputs if (found := self.indices(each, value_of, steps - 1)) is not None]
        if len(parts) < len(node.inputs):
            return None
        if rule is concat:
            axis = self._runs.axis(node, operands)
            return None if axis is None else np.concatenate(parts, axis)
        combined: NDArray[Any] = parts[0] + parts[1] if operation is ADD else parts[0] * parts[1]
        return combined

    def number(self, name: str, value: Value) -> float | None:
        """What every element is, if that is one known number."""
        elements = (value.value,) if isinstance(value, Scalar) else getattr(value, "elements", None)
        if elements is None:
            for _ in range(_MAX_STEPS):
                node = self.producers.get(name)
                if not node or not node.inputs or self._runs.table.rule_of(node.op) not in _KEEP_NUMBERS:
                    break
                name = node.inputs[0]
            if (data := self._data(name)) and (content := _content(data)):
                one = content[: len(content) // data.count]
                elements = elements_of(TensorData(data.dtype, (), one)) if content == one * data.count else None
        first = elements[0] if elements and len(set(elements)) == 1 else None
        return first if isinstance(first, int | float) and math.isfinite(first) else None

    def repeated_part(self, name: str, times: tuple[int, ...]) -> TensorData | None:
        """What gives the constant when it is tiled this often along each axis, if anything does."""
        import numpy as np

        data, array = self._data(name), self._stored_bytes(name)
        if data is None or array is None:
            return None
        part = array[tuple(slice(size // count) for size, count in zip(data.shape, times, strict=True))]
        is_tiled = np.array_equal(np.tile(part, (*times, 1)), array)
        return TensorData(data.dtype, part.shape[:-1], part.tobytes()) if is_tiled else None

    def _data(self, name: str) -> TensorData | None:
        if weight := self._model.weights.get(name):
            return None if weight.mutable else weight.data
        node = self.producers.get(name)
        data = node.op.attributes.get("value") if node and node.op.name == CONSTANT else None
        return data if isinstance(data, TensorData) else None

    def _stored_bytes(self, name: str) -> NDArray[Any] | None:
        """With one more axis, for the bytes of an element."""
        import numpy as np

        data = self._data(name)
        if data is None or (content := _content(data)) is None:
            return None
        return np.frombuffer(content, np.uint8).reshape(*data.shape, -1)


def _content(data: TensorData) -> bytes | None:
    """None unless it is stored plainly, in whole bytes for each element, and is small enough to read."""
    if data.dtype is None or data.encoding != "raw" or not 0 < data.stored_bytes <= MAX_BYTES:
        return None
    if data.dtype.bits < 8 or data.stored_bytes != data.dtype.bytes_for(data.count):
        return None
    try:
        return b"".join(data.chunks())
    except (ModelFileError, OSError):
        return None
