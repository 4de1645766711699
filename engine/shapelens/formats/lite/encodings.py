"""Decodes Lite's packed and compressed constants into the numbers that they stand for, before any dequantisation."""

from __future__ import annotations

import struct
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shapelens.errors import ModelFileError
from shapelens.formats.arrays import raw_array
from shapelens.formats.lite.buffer import Damaged, Tables, opened
from shapelens.formats.lite.tensors import string_offsets
from shapelens.ir.data import TensorData, Weight
from shapelens.ir.graph import Model

MAX_ELEMENTS = 1 << 28
"""A few compressed bytes can claim any shape."""
_MAX_TABLE_BITS = 16


def decode(model: Model, tensor: Weight | TensorData) -> NDArray[Any]:
    data = tensor.data if isinstance(tensor, Weight) else tensor
    quantisation = model.quantisation.get(tensor.name) if isinstance(tensor, Weight) else None
    if data.count > MAX_ELEMENTS:
        raise ModelFileError(f"A compressed tensor has more than the limit of {MAX_ELEMENTS:,} values to decode.")
    stored = b"".join(data.chunks())
    scheme, _, width = data.encoding.partition(" ")
    try:
        match scheme:
            case "strings":
                values = np.array([stored[start:end] for start, end in pairwise(string_offsets(stored))], object)
            case "bitpacking":
                values = _Bits(stored, lowest_first=True).signed(data.count, int(width))
            case "indexing":
                values = _indexed(_Bits(stored), data.count, int(width))
            case "sparse":
                zero_points = quantisation.zero_points if quantisation else (0,)
                values = _sparse(_Bits(stored), data.count, int(width), zero_points)
            case "fse" | "fse_int":
                values = _entropy_coded(stored, data.count, "<f4" if scheme == "fse" else "<i4")
            case _:
                raise ModelFileError(f"Weights compressed as {scheme} cannot be decoded; convert without compression.")
        return values.reshape(data.shape)
    except (Damaged, IndexError, ValueError, struct.error) as error:
        raise ModelFileError(f"A tensor's {scheme} data is damaged; copy or convert the model again.") from error


def precision_of(model: Model, weight: Weight) -> str | None:
    """The width that a quantised weight's values have, or None if it is not quantised."""
    scheme, _, width = weight.data.encoding.partition(" ")
    if scheme == "fse":
        return "mixed bits"
    if weight.name not in model.quantisation or weight.data.dtype is None:
        return None
    return f"int{width}" if width else weight.data.dtype.name


def dequantised(model: Model, weight: Weight) -> NDArray[Any]:
    """The real numbers that a weight stands for, with the corrections and clusters that the IR does not model."""
    stored = raw_array(weight.data) if weight.data.encoding == "raw" else decode(model, weight)
    if weight.name not in model.quantisation:
        return stored
    with opened(model.files[0]) as buffer:
        tensor = Tables(buffer, "Tensor", [buffer.item(buffer.graph["allTensors"], int(weight.name))])
        [clusters], [parameters] = tensor.values("quantClusters"), tensor.column("quantParams")
        means = Tables(buffer, "QuantParam", buffer.items(parameters)).column("meanCorr")
    if clusters:
        return np.array(clusters, np.float32)[stored.astype(np.int32) + 128]
    quantisation = model.quantisation[weight.name]
    along = [-1 if axis == quantisation.axis else 1 for axis in range(stored.ndim)]
    scales, zero_points, offsets = (
        np.array(numbers, np.float32).reshape(along)
        for numbers in (quantisation.scales, quantisation.zero_points, means if len(means) > 1 else 0)
    )
    values: NDArray[Any] = (stored - zero_points) * scales + offsets
    return values


class _Bits:
    def __init__(self, stored: bytes, *, lowest_first: bool = False) -> None:
        self._bits = np.unpackbits(np.frombuffer(stored, np.uint8), bitorder="little" if lowest_first else "big")
        self._lowest_first = lowest_first

    def take(self, count: int, width: int) -> NDArray[np.int64]:
        if not 0 <= width <= 32:
            raise ValueError(width)
        rows, self._bits = self._bits[: count * width].reshape(count, width), self._bits[count * width :]
        values = np.zeros(count, np.int64)
        for column in rows.T[::-1] if self._lowest_first else rows.T:
            values <<= 1
            values |= column
        return values

    def signed(self, count: int, width: int) -> NDArray[Any]:
        return (self.take(count, width) - (1 << (width - 1))).astype(np.int8 if width <= 8 else np.int16)


def _indexed(bits: _Bits, count: int, width: int) -> NDArray[Any]:
    distinct = int(bits.take(1, width)[0]) or 1 << width
    table = bits.signed(distinct, width)
    return table[bits.take(count, (distinct - 1).bit_length())]


def _sparse(bits: _Bits, count: int, width: int, zero_points: tuple[int, ...]) -> NDArray[Any]:
    gap_width, stored = int(bits.take(1, 8)[0]), int(bits.take(1, 32)[0])
    if stored > count:
        raise ValueError(stored)
    values = _indexed(bits, stored, width)
    dense = np.repeat(np.array(zero_points).astype(values.dtype), count // len(zero_points))
    dense[np.cumsum(bits.take(stored, gap_width) + 1) - 1] = values
    return dense


def _entropy_coded(stored: bytes, count: int, dtype: str) -> NDArray[Any]:
    """Finite state entropy: a walk through a table of states, steered by bits taken from the end of the stream."""
    symbols, table_bits, words = struct.unpack_from("<HHI", stored)
    frequencies = struct.unpack_from(f"<{symbols}I", stored, 8)
    if table_bits > _MAX_TABLE_BITS or sum(frequencies) != 1 << table_bits:
        raise ValueError(table_bits)
    span = -(-4 * symbols // 8) * 8
    values = np.frombuffer(stored, dtype, symbols, 8 + span)
    stream = list(struct.unpack_from(f"<{words}Q", stored, 8 + 2 * span))
    held = stored[8 + 2 * span + 8 * words]
    states = _states(frequencies, table_bits)

    pending = stream.pop() >> (64 - held)
    emitted, base, wanted = [], 0, table_bits
    for _ in range(count):
        if held < wanted:
            pending |= stream.pop() << held
            held += 64
        state = base + (pending & ((1 << wanted) - 1))
        pending >>= wanted
        held -= wanted
        symbol, wanted, base = states[state]
        emitted.append(symbol)
    return values[emitted[::-1]]


def _states(frequencies: tuple[int, ...], table_bits: int) -> list[tuple[int, int, int]]:
    """For each state, its symbol, how many bits to take, and what they are added to for the next state."""
    size = 1 << table_bits
    step = size // 2 + size // 8 + 3
    dealt, place = [0] * size, 0
    for symbol, frequency in enumerate(frequencies):
        for _ in range(frequency):
            dealt[place] = symbol
            place = (place + step) % size
    seen, states = list(frequencies), []
    for symbol in dealt:
        bits = table_bits + 1 - seen[symbol].bit_length()
        states.append((symbol, bits, (seen[symbol] << bits) - size))
        seen[symbol] += 1
    return states
