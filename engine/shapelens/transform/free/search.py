"""Chooses among the ways of following the freed sizes, by carrying each forward until the model rules it out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from shapelens.analysis import Analysis
from shapelens.analysis.outcomes import rerun
from shapelens.ir.graph import Node
from shapelens.ir.traversal import tensors_in
from shapelens.ir.values import NEVER, UNKNOWN, Items, Tensor, Value
from shapelens.rules.arguments import Values
from shapelens.rules.table import CONTROL, PLUMBING
from shapelens.symbolic import Dim, Symbol, symbols_of
from shapelens.transform.free import placement
from shapelens.transform.free.placement import Merged
from shapelens.transform.free.rewrites import Rewrite, blame
from shapelens.transform.free.sizes import Freed
from shapelens.types import INT64

MAX_READINGS = 256

_AMBIGUOUS = "the size could go on more than one of its axes; export the model with that dimension dynamic"
_SHAPE_BLIND_FAMILIES = (PLUMBING, "elementwise", "quantisation")


@dataclass(slots=True)
class _Reading:
    """One set of choices so far."""

    own: dict[str, Value] = field(default_factory=dict)
    """The values still to be read on which the readings differ."""
    merged: Merged = field(default_factory=dict)
    rewrites: tuple[Rewrite, ...] = ()
    mixings: int = 0
    """The nodes whose result does not grow with a freed size as their operands do."""
    fork: Node | None = None
    """The latest node at which there was a choice."""
    mattered: bool = False
    """An operator that tells axes apart has read one of `own`."""
    doubt: Node | None = None

    @property
    def cost(self) -> tuple[int, int]:
        return self.mixings, len(self.rewrites)


class Search:
    def __init__(self, analysis: Analysis, freed: Freed, size_inputs: Mapping[str, int]) -> None:
        self.model = analysis.model
        self.freed = freed
        self.size_inputs = size_inputs
        self.analysed = analysis.values
        self.values = dict(analysis.values)
        self.examined: set[str] = set()
        """The reshapes whose shapes were known."""
        self.from_inputs = set(self.model.main.inputs)
        self.producers: dict[str, Node] = {}
        self.obstacle: tuple[list[Symbol], str] | None = None
        """The sizes that the current node first ruled out, and why."""

    def run(self) -> list[Rewrite]:
        main = self.model.main
        last_reader = {name: node for node in main.nodes for name in (*node.outputs, *node.inputs)}
        for name in main.outputs:
            last_reader.pop(name, None)
        settled: list[Rewrite] = []
        readings = [_Reading()]
        for node in main.nodes:
            self.producers.update(dict.fromkeys(node.outputs, node))
            if not node.inputs:
                continue
            self.obstacle = None
            readings = [after for reading in readings for after in self._step(reading, node)]
            if not readings:
                sizes, reason = self.obstacle or (list(self.freed.old), "its result has no axis for that size")
                raise blame(self.model, sizes, node, reason)
            if not self.from_inputs.isdisjoint(node.inputs):
                self.from_inputs.update(filter(None, node.outputs))
            for name in set(node.outputs):
                if all(reading.own[name] == readings[0].own[name] for reading in readings[1:]):
                    for reading in readings:
                        self.values[name] = reading.own.pop(name)
            readings = _distinct(
                readings, [name for name in (*node.inputs, *node.outputs) if last_reader.get(name) is node]
            )
            if len(readings) > MAX_READINGS:
                raise blame(self.model, self.freed.old, readings[0].fork or node, _AMBIGUOUS)
            if len(readings) == 1:
                settled += self._settle(readings[0])
                readings = [_Reading(merged=readings[0].merged)]
        return settled + self._settle(_best([replace(reading, mattered=True) for reading in readings]))

    def _settle(self, reading: _Reading) -> list[Rewrite]:
        if reading.doubt:
            raise blame(self.model, self.freed.old, reading.doubt, _AMBIGUOUS)
        self.values.update(reading.own)
        return list(reading.rewrites)

    def _step(self, reading: _Reading, node: Node) -> Iterator[_Reading]:
        operands = tuple([reading.own.get(name) or self.values.get(name, UNKNOWN) for name in node.inputs])
        family = self.model.operators.family(node.op)
        is_reshape = placement.is_reshape(self.model, node)
        if not (is_reshape or family in _SHAPE_BLIND_FAMILIES or reading.own.keys().isdisjoint(node.inputs)):
            reading.mattered = True
        if family == CONTROL:
            unchanged = all(self.analysed.get(name) == value for name, value in zip(node.inputs, operands, strict=True))
            results = [self.analysed.get(name, UNKNOWN) if unchanged else UNKNOWN for name in node.outputs]
            reading.own.update(
                (name, UNKNOWN if new is NEVER else new) for name, new in zip(node.outputs, results, strict=True)
            )
            yield reading
            return
        ways = list(self._ways(reading, node, operands, is_reshape))
        for changed, rewrites, merged in ways:
            outcome = rerun(self.model, node, changed)
            blocking = next((need for need in outcome.needs if self.freed.blocked_by(need.condition)), None)
            mixed = [] if family == PLUMBING else self._mixed(changed, outcome.results)
            if blocking:
                self.obstacle = self.obstacle or (self.freed.blocked_by(blocking.condition), blocking.describe())
            elif any(self.freed.old[each] == 1 and _holds_merged(operands, reading.merged, each) for each in mixed):
                self.obstacle = self.obstacle or (mixed, "it would mix up items that were kept apart")
            else:
                after = reading if len(ways) == 1 else replace(reading, own=dict(reading.own), fork=node)
                after.own.update(zip(node.outputs, outcome.results, strict=True))
                after.merged = {**after.merged, **merged} if merged else after.merged
                after.rewrites += rewrites
                after.mixings += len(mixed)
                yield after

    def _ways(
        self, reading: _Reading, node: Node, operands: Values, is_reshape: bool
    ) -> Iterator[tuple[Values, tuple[Rewrite, ...], Merged]]:
        position = 1 if is_reshape else self.size_inputs.get(node.op.name, len(operands))
        if is_reshape:
            options = placement.reshape_options(self.model, self.freed, node, operands, reading.merged)
            if options is not None:
                self.examined.add(node.key)
        elif position < len(operands):
            options = placement.size_options(self.freed, operands[0] if position else UNKNOWN, operands[position])
        else:
            options = None
        for sizes, merged in [placement.KEEP] if options is None else options:
            if sizes is None:
                yield operands, (), merged
            else:
                changed = (*operands[:position], Tensor(INT64, (len(sizes),), sizes), *operands[position + 1 :])
                yield changed, (Rewrite(node, position, sizes, operands[position], operands[0]),), merged
        if node.op.name == "Concat" and (tiled := self._with_tiled_constants(node, operands)):
            yield *tiled, {}

    def _with_tiled_constants(self, node: Node, operands: Values) -> tuple[Values, tuple[Rewrite, ...]] | None:
        """Exporters drop a repeat by 1, as of a class token, and Concat does not broadcast."""
        packed = operands[0] if isinstance(operands[0], Items) else None
        holder = self.producers.get(node.inputs[0]) if packed else node
        parts = list(packed.items if packed else operands)
        if holder is None or len(holder.inputs) != len(parts):
            return None
        rewrites = []
        for position, (name, part) in enumerate(zip(holder.inputs, tuple(parts), strict=True)):
            repeats = None if name in self.from_inputs else placement.repeats_to_match(self.freed, part, tuple(parts))
            if repeats and isinstance(part, Tensor):
                parts[position] = part.with_shape(
                    [size * times for size, times in zip(part.shape, repeats, strict=True)]
                )
                rewrites.append(Rewrite(holder, position, repeats, part, part, tiles=True))
        changed = (Items(tuple(parts)), *operands[1:]) if packed else tuple(parts)
        return (changed, tuple(rewrites)) if rewrites else None

    def _mixed(self, operands: Values, results: Values) -> list[Symbol]:
        """The freed sizes with which the results grow otherwise than the operands, as when one is summed over."""
        before, after = _data_shapes(operands), _data_shapes(results)
        mixed = []
        for each in self.freed.old if before and after else ():
            grows = max(self.freed.growth(dims, each) for dims in before)
            if grows > 1 and grows != max(self.freed.growth(dims, each) for dims in after):
                mixed.append(each)
        return mixed


def _data_shapes(values: Values) -> list[tuple[Dim, ...]]:
    tensors = (tensor for value in values for _, tensor in tensors_in("", value))
    return [tensor.dims for tensor in tensors if tensor.dims is not None and not _holds_sizes(tensor)]


def _holds_sizes(tensor: Tensor) -> bool:
    return tensor.elements is not None and tensor.dtype is not None and tensor.dtype.is_integer


def _holds_merged(operands: Values, merged: Merged, each: Symbol) -> bool:
    return any(size in merged and each in symbols_of(size) for dims in _data_shapes(operands) for size in dims)


def _distinct(readings: list[_Reading], finished: list[str]) -> list[_Reading]:
    """Readings that agree on all that is still to be read have the same future, so only the best goes on."""
    alike: dict[object, list[_Reading]] = {}
    for reading in readings:
        for name in finished:
            reading.own.pop(name, None)
        alike.setdefault(frozenset(reading.own.items()), []).append(reading)
    return [_best(group) for group in alike.values()]


def _best(readings: list[_Reading]) -> _Reading:
    best, *others = sorted(readings, key=lambda reading: reading.cost)
    if others and others[0].cost == best.cost and (best.mattered or others[0].mattered):
        differing = (mine for mine in best.rewrites if mine not in others[0].rewrites)
        best.doubt = best.doubt or next((rewrite.node for rewrite in differing), best.fork)
    return best
