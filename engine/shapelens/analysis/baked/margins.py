"""Padding to a multiple, and a window over a whole axis, are worked out from the size. A trace keeps the number."""

from __future__ import annotations

from shapelens.analysis.baked.marks import dims_of
from shapelens.analysis.baked.runs import Runs
from shapelens.analysis.baked.sizes import Freed
from shapelens.analysis.markers import numbers_in
from shapelens.ir.graph import Node
from shapelens.ir.values import UNKNOWN, Shape, Tensor, Value
from shapelens.rules.arguments import Values
from shapelens.rules.layout.padding import pad_axes, pad_last_axes
from shapelens.symbolic import Dim


def filled_up(runs: Runs, node: Node, operands: Values) -> list[Dim]:
    """The sizes of the first operand that the node seems to pad to a multiple, at their end."""
    x = operands[0]
    if not isinstance(x, Tensor) or x.dims is None:
        return []
    if runs.table.rule_of(node.op) in (pad_axes, pad_last_axes):
        return _by_margins(runs, node, operands, x.dims)
    return _by_window(runs, node, operands) if runs.table.family(node.op) in ("convolution", "pooling") else []


def spanned(runs: Runs, freed: Freed, node: Node, operands: Values) -> list[Dim]:
    """The sizes of the first operand that one pooling window covered. Windows of 2 and 3 do so by chance."""
    if runs.table.family(node.op) != "pooling":
        return []
    spatial, kernel = _spatial(runs, node, operands), _numbers(runs.argument(node, operands, "kernel") or UNKNOWN)
    windows = kernel * len(spatial) if len(kernel) == 1 else kernel
    pairs = zip(reversed(spatial), reversed(windows), strict=False)
    return [size for size, window in pairs if freed.at(size) == window > 3]


def _spatial(runs: Runs, node: Node, operands: Values) -> Shape:
    dims = dims_of(operands[0])
    return dims[1:-1] if runs.is_set(node, operands, "channels_last") else dims[2:]


def _by_margins(runs: Runs, node: Node, operands: Values, dims: Shape) -> list[Dim]:
    amounts = _numbers(runs.argument(node, operands, "amounts") or next(iter(operands[1:]), UNKNOWN))
    half = len(amounts) // 2
    in_halves = runs.is_set(node, operands, "in_halves")
    sides = (amounts[:half], amounts[half:]) if in_halves else (amounts[::2], amounts[1::2])
    ends = {after for before, after in zip(*sides, strict=False) if before == 0 < after}
    result = next(iter(runs(node, operands).results), UNKNOWN)
    padded = result.dims or () if isinstance(result, Tensor) else ()
    return [size for size, now in zip(dims, padded, strict=False) if now - size in ends]


def _by_window(runs: Runs, node: Node, operands: Values) -> list[Dim]:
    """Exporters fuse the margin into the strided window that follows it."""
    pads, strides = (_numbers(runs.argument(node, operands, name) or UNKNOWN) for name in ("pads", "strides"))
    spatial = _spatial(runs, node, operands)
    if max(strides, default=1) == 1 or len(pads) != 2 * len(spatial):
        return []
    return [size for size, before, after in zip(spatial, pads[::2], pads[1::2], strict=True) if after > before]


def _numbers(value: Value) -> list[int]:
    """An amount that the model computes is not baked, and counts as 0."""
    return [number if type(number) is int else 0 for place, number in numbers_in(value) if place.is_element]
