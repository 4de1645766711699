"""Finds an output layer that is a copy of the embedding table, though it may be transposed or quantised."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from shapelens.errors import ModelFileError
from shapelens.ir.constants import elements_of
from shapelens.ir.data import FileRange, TensorData
from shapelens.ir.graph import Model, Node
from shapelens.types import UINT8

MIN_TABLE_ROWS = 1000
SAMPLE = 16
"""Numbers read from a row. No block of a quantised weight is shorter, so they share one scale."""
MIN_CORRELATION = 0.95


def tied_copies(
    model: Model,
    constants: Mapping[str, TensorData],
    learned: Mapping[str, int],
    packed_bits: Mapping[str, int],
    users: Mapping[str, Node],
) -> Iterator[str]:
    """Reads a few numbers of three rows, and only where a table and a matrix have the same sizes."""
    large = {name: data for name, data in constants.items() if learned[name] >= MIN_TABLE_ROWS * SAMPLE}
    families = {name: model.operators.family(users[name].op) for name in large if name in users}
    tables = {learned[name]: name for name, family in families.items() if family == "indexing"}
    for name, family in families.items():
        table = tables.get(learned[name])
        if family != "matrix" or table is None or len(large[table].shape) != 2:
            continue
        rows = large[table].shape[0]
        pairs = ([_row(large[n], packed_bits.get(n), rows, rows * k // 4) for n in (table, name)] for k in (1, 2, 3))
        if rows >= MIN_TABLE_ROWS and all(_alike(*pair) for pair in pairs):
            yield name


def _row(data: TensorData, bits: int | None, rows: int, row: int) -> Sequence[float]:
    if not isinstance(data.content, FileRange) or data.encoding != "raw" or data.dtype is None:
        return ()
    try:
        if bits in (4, 8):
            found = _read(data.content, TensorData(UINT8, (SAMPLE * bits // 8,)), data.content.length // rows * row)
            return found if bits == 8 else [int(byte) >> shift & 15 for byte in found for shift in (0, 4)]
        if data.shape[0] == rows:
            return _read(data.content, TensorData(data.dtype, (SAMPLE,)), data.content.length // rows * row)
        one, width = TensorData(data.dtype, (1,)), data.dtype.bytes_for(1)
        return [each for at in range(SAMPLE) for each in _read(data.content, one, (at * rows + row) * width)]
    except (OSError, ModelFileError):
        return ()


def _read(content: FileRange, like: TensorData, start: int) -> list[float]:
    assert like.dtype is not None
    raw = b"".join(FileRange(content.path, content.offset + start, like.dtype.bytes_for(like.count)).chunks())
    return [
        each for each in elements_of(TensorData(like.dtype, like.shape, raw)) or () if isinstance(each, int | float)
    ]


def _alike(first: Sequence[float], second: Sequence[float]) -> bool:
    import statistics

    try:
        return len(first) == SAMPLE and abs(statistics.correlation(first, second)) >= MIN_CORRELATION
    except (ValueError, OverflowError):
        return False
