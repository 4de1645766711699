"""Decodes the constants that ONNX does not keep as raw bytes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapelens.errors import ModelFileError
from shapelens.formats.arrays import raw_array
from shapelens.formats.onnx.schema import SCHEMA
from shapelens.formats.onnx.tensors import SparseData, raw_of_varints
from shapelens.ir.data import TensorData, Weight
from shapelens.ir.graph import Model

MAX_DENSE_ELEMENTS = 1 << 28
"""A sparse tensor can claim any shape."""


def decode(model: Model, tensor: Weight | TensorData) -> NDArray[Any]:
    try:
        return _array(tensor.data if isinstance(tensor, Weight) else tensor)
    except (IndexError, ValueError) as error:
        raise ModelFileError("A tensor's values do not fit its shape; export the model again.") from error


def _array(data: TensorData) -> NDArray[Any]:
    if isinstance(data, SparseData):
        if data.count > MAX_DENSE_ELEMENTS:
            raise ModelFileError(f"A sparse tensor has more than the limit of {MAX_DENSE_ELEMENTS:,} values to decode.")
        values, indices = _array(data.values).ravel(), _array(data.indices)
        dense = np.zeros(data.count, values.dtype)
        dense[indices if indices.ndim == 1 else np.ravel_multi_index(tuple(indices.T), data.shape)] = values
        return dense.reshape(data.shape)
    if data.encoding == "strings":
        return np.array(SCHEMA.parse("Tensor", b"".join(data.chunks())).string_data[:], object).reshape(data.shape)
    if data.encoding == "varints" and data.dtype and data.content:
        data = TensorData(data.dtype, data.shape, raw_of_varints(data.content, data.dtype))
    return raw_array(data)
