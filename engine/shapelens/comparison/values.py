"""How far the values of two constants are apart."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapelens.comparison.result import Distance
from shapelens.comparison.view import Restored
from shapelens.formats import decode
from shapelens.ir.data import FileRange, TensorData, Weight
from shapelens.ir.graph import Model

_STEP = 1 << 16


def steps(model: Model, tensor: Weight | TensorData, restored: Restored | None) -> Iterator[NDArray[Any]]:
    """The values in flat pieces of one length. Plain contents are read piece by piece, however large they are."""
    data = tensor.data if isinstance(tensor, Weight) else tensor
    dtype, content = data.dtype, data.content
    if restored is None and data.encoding == "raw" and dtype and isinstance(content, FileRange):
        for start in range(0, data.count, _STEP):
            count = min(_STEP, data.count - start)
            part = FileRange(content.path, content.offset + dtype.bytes_for(start), dtype.bytes_for(count))
            yield decode(model, TensorData(dtype, (count,), part))
        return
    with np.errstate(all="ignore"):
        flat = (restored.values() if restored else decode(model, tensor)).ravel()
    for start in range(0, flat.size, _STEP):
        yield flat[start : start + _STEP]


def distance(before: Iterator[NDArray[Any]], after: Iterator[NDArray[Any]]) -> Distance:
    """Equal infinities and NaNs count as equal, and any other that differs as infinitely far."""
    moved = size = largest = 0.0
    different = count = 0
    for old, new in zip_longest(before, after, fillvalue=np.empty(0)):
        differs = (old != new) & ((old == old) | (new == new))
        count += old.size
        different += int(np.count_nonzero(differs))
        if old.dtype == object or new.dtype == object:
            continue
        with np.errstate(all="ignore"):
            old = old.astype(np.result_type(old, new, np.float64))
            gaps, norm = np.abs(new - old), _squares(np.abs(old))
            if not math.isfinite(norm):
                gaps, norm = gaps[differs], _squares(np.abs(old[np.isfinite(old)]))
            size, total = size + norm, _squares(gaps)
        moved += math.inf if math.isnan(total) else total
        largest = max(largest, math.inf if math.isnan(total) else float(gaps.max(initial=0)))
    if not different:
        return Distance(0.0, 0.0, 0.0)
    return Distance(math.sqrt(moved / size) if 0 < size < math.inf else math.inf, largest, different / count)


def _squares(numbers: NDArray[Any]) -> float:
    # Not `@`, whose threads cost far more than they save on pieces this small.
    return float(np.einsum("i,i", numbers, numbers))
