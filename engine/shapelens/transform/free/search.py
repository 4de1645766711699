"""Chooses among the ways of following the freed sizes, by carrying each forward until the model rules it out."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from shapelens.analysis import Analysis
from shapelens.analysis.outcomes import rerun
from shapelens.formats.editing import Editor
from shapelens.ir.graph import Node
from shapelens.ir.values import NEVER, UNKNOWN, Value
from shapelens.rules.arguments import Values
from shapelens.rules.table import CONTROL, PLUMBING
from shapelens.symbolic import Symbol
from shapelens.transform.free.mixing import mixed_sizes, objection
from shapelens.transform.free.placement import Merged, is_reshape
from shapelens.transform.free.rewrites import Rewrite, blame
from shapelens.transform.free.sizes import Freed
from shapelens.transform.free.ways import Way, Ways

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
    def cost(self) -> tuple[int, int, int]:
        return self.mixings, sum(each.kind == "tile" for each in self.rewrites), len(self.rewrites)


class Search:
    def __init__(self, analysis: Analysis, freed: Freed, editor: Editor | None) -> None:
        self.model = analysis.model
        self.freed = freed
        self.analysed = analysis.values
        self.values = dict(analysis.values)
        self.ways = Ways(self.model, editor, freed, self.values)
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
            if not node.inputs:
                continue
            self.obstacle = None
            readings = [after for reading in readings for after in self._step(reading, node)]
            if not readings:
                sizes, reason = self.obstacle or (list(self.freed.old), "its result has no axis for that size")
                raise blame(self.model, sizes, node, reason)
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

    def _step(self, reading: _Reading, node: Node) -> list[_Reading]:
        operands = tuple([reading.own.get(name) or self.values.get(name, UNKNOWN) for name in node.inputs])
        differs = not reading.own.keys().isdisjoint(node.inputs)
        if self.model.operators.family(node.op) == CONTROL:
            unchanged = all(self.analysed.get(name) == value for name, value in zip(node.inputs, operands, strict=True))
            for name in node.outputs:
                result = self.analysed.get(name, UNKNOWN)
                reading.own[name] = result if unchanged and result is not NEVER else UNKNOWN
            reading.mattered |= differs
            return [reading]
        ways = self.ways.of(node, operands, reading.merged)
        open_ways = self._open(reading, ways)
        open_ways = open_ways or self._open(reading, self.ways.with_tiled_constants(node, operands, reading.merged))
        readings = []
        for way, results, mixings in open_ways:
            after = reading if len(open_ways) == 1 else replace(reading, own=dict(reading.own), fork=node)
            after.own.update(zip(node.outputs, results, strict=True))
            after.merged = {**after.merged, **way.merged} if way.merged else after.merged
            after.rewrites += way.rewrites
            after.mixings += mixings
            is_blind = is_reshape(self.model, way.node) or self.model.operators.family(node.op) in _SHAPE_BLIND_FAMILIES
            after.mattered |= differs and not is_blind
            readings.append(after)
        return readings

    def _open(self, reading: _Reading, ways: Iterable[Way]) -> list[tuple[Way, Values, int]]:
        """The ways that nothing rules out, each with its results and its count of mixings."""
        found = []
        for way in ways:
            outcome = rerun(self.model, way.node, way.operands)
            mixed = mixed_sizes(self.model, self.freed, way, outcome.results)
            obstacles = [
                (sizes, need.describe()) for need in outcome.needs if (sizes := self.freed.blocked_by(need[0]))
            ]
            for each in self.freed.old:
                if why := objection(self.model, self.freed, way, outcome.results, reading.merged, each, each in mixed):
                    obstacles.append(([each], why))
            if obstacles:
                self.obstacle = self.obstacle or obstacles[0]
            else:
                found.append((way, outcome.results, len(mixed)))
        return found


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
    if (
        others
        and others[0].cost == best.cost
        and (best.mattered or others[0].mattered or best.merged != others[0].merged)
    ):
        differing = (mine for mine in best.rewrites if mine not in others[0].rewrites)
        best.doubt = best.doubt or next((rewrite.node for rewrite in differing), best.fork)
    return best
