"""For one node, each rewrite that could make it follow the freed sizes."""

from __future__ import annotations

import functools
import inspect
import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from shapelens.analysis.baked import placement
from shapelens.analysis.baked.contents import Contents
from shapelens.analysis.baked.findings import Kind, Rewrite, as_reshape
from shapelens.analysis.baked.placement import Merged, Option
from shapelens.analysis.baked.runs import Runs
from shapelens.analysis.baked.sizes import Freed
from shapelens.ir.graph import Model, Node, Operator
from shapelens.ir.traversal import substitute_in
from shapelens.ir.values import UNKNOWN, Items, Tensor, Value
from shapelens.rules import creation
from shapelens.rules.arguments import Values
from shapelens.rules.indexing import gathering
from shapelens.rules.layout import repeating, slicing
from shapelens.rules.layout.parts import concat, join_sequence
from shapelens.rules.nn import convolution, resize
from shapelens.rules.sources import Input
from shapelens.rules.table import Rule
from shapelens.symbolic import Dim, symbols_of
from shapelens.types import INT64

JOINS = (concat, join_sequence)

_SIZE_ARGUMENTS: dict[Rule, str] = {
    **dict.fromkeys((creation.fill, repeating.expand, repeating.broadcast_to, convolution.convolve_to_shape), "shape"),
    **dict.fromkeys((slicing.slice_axes, slicing.strided_slice), "stops"),
    slicing.slice_sizes: "lengths",
    repeating.tile: "repeats",
    resize.resize: "sizes",
}
"""For rules other than a reshape, the argument that lists sizes of the result."""


class Way(NamedTuple):
    node: Node
    operands: Values
    rewrites: tuple[Rewrite, ...]
    merged: Merged


class Ways:
    def __init__(self, model: Model, runs: Runs, freed: Freed) -> None:
        self._runs, self._freed = runs, freed
        self._contents = Contents(model, freed)
        self._size_input = functools.cache(self._find_size_input)

    def of(self, node: Node, operands: Values, merged: Merged, value_of: Callable[[str], Value]) -> list[Way]:
        runs, freed = self._runs, self._freed
        reshape = (node, operands) if placement.is_reshape(runs, node) else self._as_reshape(node, operands, value_of)
        if reshape:
            options = placement.reshape_options(runs, freed, *reshape, merged)
            return [_way(node, *reshape, 1, option) for option in options]
        position = self._size_input(node.op)
        if position is None or position >= len(operands):
            return [Way(node, operands, (), placement.merged_by(runs, freed, node, operands, merged))]
        is_filled = runs.rule(node) is creation.fill
        options = placement.size_options(freed, UNKNOWN if is_filled else operands[0], operands[position])
        return [_way(node, node, operands, position, option) for option in options]

    def _find_size_input(self, op: Operator) -> int | None:
        row = self._runs.row(op)
        if row is None or (name := _SIZE_ARGUMENTS.get(row.rule)) is None:
            return None
        if name in row.arguments:
            return source.index if isinstance(source := row.arguments[name], Input) else None
        parameters = inspect.signature(row.rule).parameters
        return list(parameters).index(name) - 1 if parameters[name].default is inspect.Parameter.empty else None

    def _as_reshape(self, node: Node, operands: Values, value_of: Callable[[str], Value]) -> tuple[Node, Values] | None:
        """Indexing by `arange(batch)` is exported as constant indices that take every element in order."""
        rule = self._runs.rule(node)
        if rule not in (gathering.gather, gathering.gather_nd) or len(operands) < 2:
            return None
        x = operands[0]
        if not isinstance(x, Tensor) or not any(map(self._freed.moves, x.dims or ())):
            return None
        result = next(iter(self._runs(node, operands).results), UNKNOWN)
        if not isinstance(result, Tensor) or result.dims is None or substitute_in(result, self._freed.old) != result:
            return None
        shape = tuple(self._freed.at(size) or 0 for size in x.shape)
        if not all(map(self._freed.decides, x.shape)) or result.size != math.prod(shape):
            return None
        indices = self._contents.indices(node.inputs[1], value_of)
        if indices is None or not indices.ndim or not indices.size or node.op.attributes.get("batch_dims"):
            return None
        indexed = (indices.size,) if rule is gathering.gather else shape[: indices.shape[-1]]
        taken = map(tuple, indices.reshape(-1, len(indexed)).tolist())
        if list(taken) != list(itertools.product(*map(range, indexed))):
            return None
        return as_reshape(node), (x, Tensor(INT64, (result.rank,), result.dims))

    def with_tiled_constants(self, node: Node, operands: Values, merged: Merged) -> Iterator[Way]:
        """Exporters fold the repeating of a constant, such as a class token, once for each item of the batch."""
        packed = operands[0] if isinstance(operands[0], Items) else None
        holder = self._contents.producers.get(node.inputs[0]) if packed else node
        parts = list(packed.items if packed else operands)
        is_join = self._runs.rule(node) in JOINS or self._runs.family(node) == "elementwise"
        if not is_join or holder is None or len(holder.inputs) != len(parts):
            return
        shapes = [part.dims for part in parts if isinstance(part, Tensor) and part.dims]
        rewrites = []
        for position, (name, part) in enumerate(zip(holder.inputs, tuple(parts), strict=True)):
            if name not in self._contents.constants or not isinstance(part, Tensor) or not part.dims:
                continue
            repeats = tuple(
                self._repeats(size, [shape[axis] for shape in shapes if len(shape) >= -axis], merged)
                for axis, size in enumerate(part.dims, start=-part.rank)
            )
            times = tuple(self._freed.at(each) or 1 for each in repeats)
            single = self._contents.repeated_part(name, times) if max(times) > 1 else None
            if any(map(self._freed.moves, repeats)) and (single or max(times) == 1):
                sizes = [n // t * r for n, t, r in zip(part.dims, times, repeats, strict=True)]
                parts[position] = part.with_shape(sizes)
                rewrites.append(Rewrite(holder, position, repeats, "tile", part, parts[position], single))
        if rewrites:
            yield Way(node, (Items(tuple(parts)), *operands[1:]) if packed else tuple(parts), tuple(rewrites), {})

    def _repeats(self, size: Dim, others: list[Dim], merged: Merged) -> Dim:
        """The freed size that another operand has on this axis, if the axis runs through one item after another."""
        for other in others:
            for each in self._freed.old.keys() & symbols_of(other):
                if isinstance(size, int) and size // self._freed.old[each] * each is other:
                    return each if other is each or merged.get(other) == ((1, each),) else 1
        return 1


def _way(node: Node, runs_as: Node, operands: Values, position: int, option: Option) -> Way:
    if option.sizes is None:
        return Way(runs_as, operands, (), option.merged)
    listed = Tensor(INT64, (len(option.sizes),), option.sizes)
    kind: Kind = "sizes" if runs_as is node else "reshape"
    rewrite = Rewrite(node, position, option.sizes, kind, operands[position], listed)
    return Way(runs_as, (*operands[:position], listed, *operands[position + 1 :]), (rewrite,), option.merged)
