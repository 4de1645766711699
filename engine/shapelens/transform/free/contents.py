"""Constants whose contents, not only their shapes, were made for the old size."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from shapelens import formats
from shapelens.errors import ModelFileError
from shapelens.ir.data import TensorData
from shapelens.ir.graph import CONSTANT, Model, producers_of
from shapelens.ir.values import Tensor, Value
from shapelens.symbolic import Expr
from shapelens.transform.free.sizes import Freed

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_BYTES = 1 << 26
_MAX_STEPS = 4


class Contents:
    def __init__(self, model: Model, freed: Freed, values: Mapping[str, Value]) -> None:
        self._model, self._freed, self._values = model, freed, values
        self.producers = producers_of(model.nodes())

    def indices(self, name: str, steps: int = _MAX_STEPS) -> NDArray[Any] | None:
        """Integers at the old sizes. Analysis follows only short lists, so sums and joins are worked out here."""
        import numpy as np

        value, node = self._values.get(name), self.producers.get(name)
        if isinstance(value, Tensor) and value.elements is not None:
            numbers = [each for each in value.elements if isinstance(each, int | Expr) and self._freed.decides(each)]
            if len(numbers) == len(value.elements):
                return np.array([self._freed.at(each) for each in numbers]).reshape(
                    [self._freed.at(size) or 0 for size in value.shape]
                )
        if node is None or node.op.name not in ("Add", "Mul", "Concat") or not steps:
            return self._stored(name)[1]
        parts = [found for each in node.inputs if (found := self.indices(each, steps - 1)) is not None]
        if len(parts) < len(node.inputs):
            return None
        if node.op.name == "Concat":
            return np.concatenate(parts, node.op.attributes.get("axis", 1))
        combined: NDArray[Any] = parts[0] + parts[1] if node.op.name == "Add" else parts[0] * parts[1]
        return combined

    def repeated_part(self, name: str, times: tuple[int, ...]) -> TensorData | None:
        """What gives the constant when it is tiled this often along each axis, if anything does."""
        import numpy as np

        data, array = self._stored(name)
        if data is None or array is None or data.dtype is None or array.dtype.name != data.dtype.name:
            return None
        part = array[tuple(slice(size // count) for size, count in zip(array.shape, times, strict=True))]
        return (
            TensorData(data.dtype, part.shape, part.tobytes()) if np.array_equal(np.tile(part, times), array) else None
        )

    def _stored(self, name: str) -> tuple[TensorData | None, NDArray[Any] | None]:
        weight, node = self._model.weights.get(name), self.producers.get(name)
        data = node.op.attributes["value"] if node and node.op.name == CONSTANT else None
        if weight and not weight.mutable:
            data = weight.data
        if not isinstance(data, TensorData) or data.stored_bytes > MAX_BYTES:
            return None, None
        try:
            return data, formats.decode(self._model, weight or data)
        except ModelFileError:
            return None, None
