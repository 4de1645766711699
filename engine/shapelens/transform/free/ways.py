"""For one node, each rewrite that could make it follow the freed sizes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from shapelens.analysis.outcomes import rerun
from shapelens.formats.editing import Editor
from shapelens.ir.graph import Model, Node
from shapelens.ir.traversal import substitute_in
from shapelens.ir.values import UNKNOWN, Items, Tensor, Value
from shapelens.rules.arguments import Values
from shapelens.symbolic import Dim, symbols_of
from shapelens.transform.free import placement
from shapelens.transform.free.contents import Contents
from shapelens.transform.free.placement import KEEP, Merged, Option
from shapelens.transform.free.rewrites import Kind, Rewrite
from shapelens.transform.free.sizes import Freed
from shapelens.types import INT64


class Way(NamedTuple):
    node: Node
    operands: Values
    rewrites: tuple[Rewrite, ...]
    merged: Merged


class Ways:
    def __init__(self, model: Model, editor: Editor | None, freed: Freed, values: Mapping[str, Value]) -> None:
        self._model, self._editor, self._freed = model, editor, freed
        self._contents = Contents(model, freed, values)
        self.examined: set[str] = set()
        """The reshapes whose shapes were known."""
        self._from_inputs = set(model.main.inputs)
        for node in model.main.nodes:
            if not self._from_inputs.isdisjoint(node.inputs):
                self._from_inputs.update(filter(None, node.outputs))

    def of(self, node: Node, operands: Values, merged: Merged) -> list[Way]:
        if placement.is_reshape(self._model, node):
            return self._of_reshape(node, node, operands, merged)
        if disguised := self._as_reshape(node, operands):
            return self._of_reshape(node, *disguised, merged)
        position = self._editor.size_inputs.get(node.op.name) if self._editor else None
        if position is None or position >= len(operands):
            return [Way(node, operands, (), placement.merged_by(self._model, self._freed, node, operands, merged))]
        options = placement.size_options(self._freed, operands[0] if position else UNKNOWN, operands[position])
        return [_way(node, node, operands, position, option) for option in options]

    def _of_reshape(self, node: Node, reshape: Node, operands: Values, merged: Merged) -> list[Way]:
        options = placement.reshape_options(self._model, self._freed, reshape, operands, merged)
        if options is not None:
            self.examined.add(node.key)
        return [_way(node, reshape, operands, 1, option) for option in ([KEEP] if options is None else options)]

    def _as_reshape(self, node: Node, operands: Values) -> tuple[Node, Values] | None:
        """Indexing by `arange(batch)` is exported as constant indices that take every element in order."""
        if self._editor is None or node.op.name not in self._editor.gathers or len(operands) < 2:
            return None
        x = operands[0]
        if not isinstance(x, Tensor) or not any(map(self._freed.moves, x.dims or ())):
            return None
        (now,) = rerun(self._model, node, operands).results
        before = substitute_in(now, self._freed.old)
        if before != now or not isinstance(before, Tensor) or before.dims is None:
            return None
        indices = self._contents.indices(node.inputs[1])
        shape = tuple(self._freed.at(size) or 0 for size in x.shape)
        if indices is None or not indices.ndim or not all(map(self._freed.decides, x.shape)):
            return None
        if not self._editor.gathers_all_in_order(node, shape, indices):
            return None
        reshape = replace(self._editor.node("Reshape", node.inputs[:2], node.key, node.scope), name=node.name)
        return reshape, (x, Tensor(INT64, (before.rank,), before.dims))

    def with_tiled_constants(self, node: Node, operands: Values, merged: Merged) -> Iterator[Way]:
        """Exporters fold the repeating of a constant, such as a class token, once for each item of the batch."""
        packed = operands[0] if isinstance(operands[0], Items) else None
        holder = self._contents.producers.get(node.inputs[0]) if packed else node
        parts = list(packed.items if packed else operands)
        is_join = node.op.name == "Concat" or self._model.operators.family(node.op) == "elementwise"
        if not is_join or holder is None or len(holder.inputs) != len(parts):
            return
        shapes = [part.dims for part in parts if isinstance(part, Tensor) and part.dims]
        rewrites = []
        for position, (name, part) in enumerate(zip(holder.inputs, tuple(parts), strict=True)):
            if name in self._from_inputs or not isinstance(part, Tensor) or not part.dims:
                continue
            repeats = tuple(
                self._repeats(size, [shape[axis] for shape in shapes if len(shape) >= -axis], merged)
                for axis, size in enumerate(part.dims, start=-part.rank)
            )
            times = tuple(self._freed.at(each) or 1 for each in repeats)
            single = self._contents.repeated_part(name, times) if max(times) > 1 else None
            if any(map(self._freed.moves, repeats)) and (single or max(times) == 1):
                parts[position] = part.with_shape(
                    [n // t * r for n, t, r in zip(part.dims, times, repeats, strict=True)]
                )
                rewrites.append(Rewrite(holder, position, repeats, "tile", part, part, single))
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
    changed = (*operands[:position], Tensor(INT64, (len(option.sizes),), option.sizes), *operands[position + 1 :])
    kind: Kind = "sizes" if runs_as is node else "reshape"
    return Way(
        runs_as, changed, (Rewrite(node, position, option.sizes, kind, operands[position], operands[0]),), option.merged
    )
