"""Exporters fold the repeating of a constant, such as a class token, once for each item of the batch."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from shapelens.analysis.baked.contents import Contents
from shapelens.analysis.baked.findings import Rewrite, Way
from shapelens.analysis.baked.placement import Merged
from shapelens.analysis.baked.runs import Runs
from shapelens.analysis.baked.sizes import Freed
from shapelens.ir.graph import Node
from shapelens.ir.values import Items, Tensor
from shapelens.rules.arguments import Values
from shapelens.rules.indexing.gathering import gather_elements
from shapelens.rules.indexing.scattering import scatter_elements
from shapelens.rules.layout.parts import concat, join_sequence
from shapelens.rules.math.matrix import matmul
from shapelens.rules.nn.resize import sample_grid
from shapelens.rules.sources import Inputs
from shapelens.symbolic import Dim, Symbol, symbols_of
from shapelens.types import INT64

JOINS = (concat, join_sequence)
ALONG_ONE_AXIS = (gather_elements, scatter_elements)

_MAX_GUESSED_ELEMENTS = 1 << 20

Grow: TypeAlias = Callable[[Node, int, Tensor, tuple[Dim, ...]], Rewrite | None]


class Tiling:
    def __init__(self, runs: Runs, freed: Freed, contents: Contents) -> None:
        self._runs, self._freed, self._contents = runs, freed, contents

    def to_match(self, node: Node, operands: Values, merged: Merged) -> Iterator[Way]:
        """The node with its constants repeated, or else counted on, where another operand has a freed size."""
        yield from self._matched(node, operands, merged, self._tiled)
        if self._runs.table.rule_of(node.op) is concat:
            yield from self._matched(node, operands, merged, self._counted)

    def _matched(self, node: Node, operands: Values, merged: Merged, grow: Grow) -> Iterator[Way]:
        packed = operands[0] if isinstance(operands[0], Items) else None
        holder = self._contents.producers.get(node.inputs[0]) if packed else node
        parts = list(packed.items if packed else operands)
        if holder is None or len(holder.inputs) != len(parts):
            return
        shapes = [part.dims for part in parts if isinstance(part, Tensor) and part.dims]
        rewrites = []
        for position, (name, part) in enumerate(zip(holder.inputs, tuple(parts), strict=True)):
            if name not in self._contents.constants or not isinstance(part, Tensor) or not part.dims:
                continue
            repeats: list[Dim] = [1] * part.rank
            for axis in self._item_axes(node, operands, position, part.rank):
                others = [shape[axis] for shape in shapes if len(shape) >= -axis]
                repeats[axis] = self._repeats(part.dims[axis], others, merged)
            if rewrite := grow(holder, position, part, tuple(repeats)):
                parts[position] = rewrite.after
                rewrites.append(rewrite)
        if rewrites:
            yield Way(node, (Items(tuple(parts)), *operands[1:]) if packed else tuple(parts), tuple(rewrites), {})

    def in_advance(self, node: Node, operands: Values, ways_for: Callable[[Values], list[Way]]) -> Iterator[Way]:
        """For a node that reads only constants, whose result may meet the batch later: equal rows may be its items."""
        if node.key not in self._contents.constants:
            return
        for size in (each for each, was in self._freed.old.items() if was > 1):
            rewrites = dict(self._with_equal_rows(node, operands, size))
            singly = [{position: rewrite} for position, rewrite in rewrites.items()]
            for chosen in [*singly, rewrites] if len(rewrites) > 1 else singly:
                changed = tuple(chosen[at].after if at in chosen else operand for at, operand in enumerate(operands))
                for way in (each for each in ways_for(changed) if self._grows(each, size)):
                    yield way._replace(rewrites=(*chosen.values(), *way.rewrites))

    def _with_equal_rows(self, node: Node, operands: Values, size: Symbol) -> Iterator[tuple[int, Rewrite]]:
        for position, part in enumerate(operands):
            # A constant of rank 1 is as likely a list of sizes.
            if not isinstance(part, Tensor) or len(part.dims or ()) < 2:
                continue
            rows = next((axis for axis, each in enumerate(part.shape) if each != 1), 0)
            if (
                part.shape[rows] == self._freed.old[size]
                and isinstance(part.size, int)
                and part.size <= _MAX_GUESSED_ELEMENTS
            ):
                repeats = tuple(size if axis == rows else 1 for axis in range(part.rank))
                if rewrite := self._tiled(node, position, part, repeats):
                    yield position, rewrite

    def _grows(self, way: Way, size: Symbol) -> bool:
        results = self._runs(way.node, way.operands).results
        return all(isinstance(each, Tensor) and self._freed.growth(each.dims or (), size) == 2 for each in results)

    def _item_axes(self, node: Node, operands: Values, position: int, rank: int) -> Sequence[int]:
        """The axes of an operand, counted from its end, that run along the same items as the other operands' do."""
        row = self._runs.table.find(node.op)
        if row is None:
            return range(0)
        if row.rule in JOINS or row.family == "elementwise":
            return range(-rank, 0)
        if row.rule is sample_grid:
            return range(-rank, 1 - rank)
        if row.rule in ALONG_ONE_AXIS and (axis := self._runs.axis(node, operands)) is not None:
            return [each for each in range(-rank, 0) if (each - axis) % rank]
        if row.rule is matmul:
            return range(-rank, -2)
        states = row.arguments.get("states")
        is_state = isinstance(states, Inputs) and position in range(len(node.inputs))[states.start : states.stop]
        return range(-rank, -1) if is_state else range(0)

    def _repeats(self, size: Dim, others: list[Dim], merged: Merged) -> Dim:
        """The freed size that another operand has on this axis, if the axis runs through one item after another."""
        for other in others:
            for each in self._freed.old.keys() & symbols_of(other):
                if isinstance(size, int) and size // self._freed.old[each] * each is other:
                    return each if other is each or merged.get(other) == ((1, each),) else 1
        return 1

    def _counted(self, node: Node, position: int, part: Tensor, repeats: tuple[Dim, ...]) -> Rewrite | None:
        """None unless the operand is `arange(batch)` as a column, which `x[arange(batch), places]` leaves."""
        size, was = repeats[0], self._freed.at(repeats[0]) or 0
        if (
            isinstance(size, int)
            or part.dtype is not INT64
            or part.dims != (was, 1)
            or part.elements != tuple(range(was))
        ):
            return None
        return Rewrite(node, position, (size,), "range", part, Tensor(INT64, (size, 1), extremes=(0, size - 1)), node)

    def _tiled(self, node: Node, position: int, part: Tensor, repeats: tuple[Dim, ...]) -> Rewrite | None:
        """None unless the operand is one item, or is stored as the same item over and over."""
        moving = list(filter(self._freed.moves, repeats))
        # A mask over pairs of places is the same everywhere only while the sequence is shorter than its window.
        if not moving or len(set(moving)) < len(moving):
            return None
        times = tuple(self._freed.at(each) or 1 for each in repeats)
        single = self._contents.repeated_part(node.inputs[position], times) if max(times) > 1 else None
        if single is None and max(times) > 1:
            return None
        sizes = [size // was * now for size, was, now in zip(part.shape, times, repeats, strict=True)]
        return Rewrite(node, position, repeats, "tile", part, part.with_shape(sizes), node, single)
