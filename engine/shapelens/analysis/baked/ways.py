"""For one node, each rewrite that could make it follow the freed sizes."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable

from shapelens.analysis.baked import placement
from shapelens.analysis.baked.contents import Contents
from shapelens.analysis.baked.findings import Kind, Rewrite, Way
from shapelens.analysis.baked.in_order import as_reshape
from shapelens.analysis.baked.placement import Merged, Option
from shapelens.analysis.baked.runs import Runs
from shapelens.analysis.baked.sizes import Freed
from shapelens.analysis.baked.tiling import Tiling
from shapelens.ir.graph import Model, Node, Operator
from shapelens.ir.values import UNKNOWN, Tensor, Value
from shapelens.rules import creation
from shapelens.rules.arguments import Values
from shapelens.rules.layout import repeating, slicing
from shapelens.rules.nn import convolution, resize
from shapelens.rules.sources import Input
from shapelens.rules.table import Rule
from shapelens.types import INT64

_COPYING = (repeating.expand, repeating.broadcast_to, repeating.tile)
_SIZE_ARGUMENTS: dict[Rule, str] = {
    **dict.fromkeys((creation.fill, repeating.expand, repeating.broadcast_to, convolution.convolve_to_shape), "shape"),
    **dict.fromkeys((slicing.slice_axes, slicing.strided_slice), "stops"),
    slicing.slice_sizes: "lengths",
    repeating.tile: "repeats",
    resize.resize: "sizes",
}
"""For rules other than a reshape, the argument that lists sizes of the result."""


class Ways:
    def __init__(self, model: Model, runs: Runs, freed: Freed) -> None:
        self._runs, self._freed = runs, freed
        self._contents = Contents(model, runs, freed)
        self.tiling = Tiling(runs, freed, self._contents)
        self._size_input = functools.cache(self._find_size_input)

    def of(self, node: Node, operands: Values, merged: Merged, value_of: Callable[[str], Value]) -> list[Way]:
        """None at all for a reshape of unknown shapes."""
        ways_for = functools.partial(self._with_sizes, node, merged=merged, value_of=value_of)
        ways = ways_for(operands)
        return [*ways, *self.tiling.in_advance(node, operands, ways_for)] if ways else []

    def _with_sizes(self, node: Node, operands: Values, merged: Merged, value_of: Callable[[str], Value]) -> list[Way]:
        runs, freed = self._runs, self._freed
        own = (node, operands) if placement.is_reshape(runs, node) else None
        if reshape := own or as_reshape(runs, freed, self._contents, node, operands, value_of):
            options = placement.reshape_options(runs, freed, *reshape, merged)
            return [_way(node, *reshape, 1, option, "sizes" if own else "reshape") for option in options]
        position = self._size_input(node.op)
        if position is None or position >= len(operands):
            return [Way(node, operands, (), placement.merged_by(runs, freed, node, operands, merged))]
        rule = runs.table.rule_of(node.op)
        x = UNKNOWN if rule is creation.fill else operands[0]
        options = placement.size_options(freed, x, operands[position], merged, repeats=rule is repeating.tile)
        kind: Kind = "copies" if rule in _COPYING else "sizes"
        return [_way(node, node, operands, position, option, kind) for option in options]

    def _find_size_input(self, op: Operator) -> int | None:
        row = self._runs.table.find(op)
        if row is None or (name := _SIZE_ARGUMENTS.get(row.rule)) is None:
            return None
        if name in row.arguments:
            return source.index if isinstance(source := row.arguments[name], Input) else None
        parameters = inspect.signature(row.rule).parameters
        return list(parameters).index(name) - 1 if parameters[name].default is inspect.Parameter.empty else None


def _way(node: Node, runs_as: Node, operands: Values, position: int, option: Option, kind: Kind) -> Way:
    if option.sizes is None:
        return Way(runs_as, operands, (), option.merged)
    listed = Tensor(INT64, (len(option.sizes),), option.sizes)
    rewrite = Rewrite(node, position, option.sizes, kind, operands[position], listed, runs_as)
    return Way(runs_as, (*operands[:position], listed, *operands[position + 1 :]), (rewrite,), option.merged)
