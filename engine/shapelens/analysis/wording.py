"""How nodes, shapes and values are written, in every report."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from shapelens.ir.data import Quantisation
from shapelens.ir.graph import Model, Node
from shapelens.ir.values import NEVER, Closures, Constant, Items, Monad, Repeated, Scalar, Tensor, Value
from shapelens.symbolic import Dim

if TYPE_CHECKING:
    from shapelens.analysis.result import Analysis

MAX_COLUMN_WIDTH = 60
MAX_ITEMS_SHOWN = 6


def node_name(model: Model, node: Node) -> str:
    """Where a node is, in the words that its author would know."""
    if model.format == "mindir":
        return node.scope.removeprefix("Default/") if "/" in node.scope else model.label(node.key)
    return node.name or model.label(node.key)


def node_text(model: Model, node: Node) -> str:
    return f'{node.op.name} "{node_name(model, node)}"'


def shape_text(shape: Iterable[Dim | None] | None) -> str:
    if shape is None:
        return "[unknown rank]"
    return f"[{', '.join('varies' if size is None else str(size) for size in shape)}]"


def float_text(number: float) -> str:
    """The fewest digits that give the same float32, if the number is one."""
    try:
        packed = struct.pack("f", number)
        if struct.unpack("f", packed)[0] == number:
            texts = (f"{number:.{digits}g}" for digits in range(6, 10))
            return next(text for text in texts if struct.pack("f", float(text)) == packed)
    except (OverflowError, StopIteration):
        pass
    return repr(number)


def quantisation_text(quantisation: Quantisation) -> str:
    scales, zero_points = quantisation.scales, quantisation.zero_points
    if len(scales) == 1 and zero_points:
        return f"{quantisation.bits} bits, scale {float_text(scales[0])}, zero point {zero_points[0]}"
    return f"{quantisation.bits} bits, {len(scales):,} scales"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def value_text(analysis: Analysis, value: Value) -> str:
    if isinstance(value, Tensor):
        info = analysis.info(value)
        text = f"{info.dtype.name if info.dtype else 'unknown'}{shape_text(info.shape)}"
        return f"{text} {info.layout}" if info.layout else text
    if isinstance(value, Scalar):
        return (value.dtype.name if value.dtype else "number") if value.value is None else str(value.value)
    if isinstance(value, Items):
        shown = [
            "(…)" if isinstance(each, Items) else value_text(analysis, each) for each in value.items[:MAX_ITEMS_SHOWN]
        ]
        rest = len(value.items) - len(shown)
        return f"({', '.join(shown)}{f', and {rest} more' if rest else ''})"
    if isinstance(value, Repeated):
        return f"{value.length} × {value_text(analysis, value.element)}"
    if isinstance(value, Constant):
        return repr(value.value)
    if isinstance(value, Closures | Monad):
        return "function" if isinstance(value, Closures) else "monad"
    return "not reached" if value is NEVER else "unknown"


def table(rows: Sequence[Sequence[str]], *, right: Iterable[int] = (), indent: str = "  ") -> list[str]:
    """Aligned lines. A very long cell pushes its own row along instead of widening the column."""
    widths = [min(max(map(len, column)), MAX_COLUMN_WIDTH) for column in zip(*rows, strict=True)]
    numeric = set(right)
    return [
        indent
        + "  ".join(
            cell.rjust(width) if at in numeric else cell.ljust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
