"""Chooses among the ways of following the freed sizes, by carrying each forward until the model rules it out.

The analysis says what each call passes. That is out of date once there is a new rewrite, so the search then ends its
round at the next call, and starts again with an analysis of the mended model.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from shapelens.analysis.baked.findings import Findings, Rewrite, Way
from shapelens.analysis.baked.mixing import Judge
from shapelens.analysis.baked.placement import Merged, is_reshape
from shapelens.analysis.baked.readings import Reading, best_of, distinct
from shapelens.analysis.baked.runs import Runs
from shapelens.analysis.baked.sizes import Freed
from shapelens.analysis.baked.ways import Ways
from shapelens.analysis.result import Analysis, analyse
from shapelens.analysis.trace import Activation, Site
from shapelens.ir.graph import OMITTED, Function, Node
from shapelens.ir.values import NEVER, UNKNOWN, Value
from shapelens.nesting import run_nested
from shapelens.rules.arguments import Values
from shapelens.rules.table import CONTROL, PLUMBING
from shapelens.symbolic import Symbol

MAX_READINGS = 256
SPARE_STEPS = 30_000
"""More readings are carried for this many steps in all, as through the few nodes that build a mask."""
MAX_READINGS_ONCE_BLOCKED = 16
"""By then the search only names constants."""
MAX_ROUNDS = 64

_AMBIGUOUS = "the size could go on more than one of its axes; export the model with that dimension dynamic"
_LOST = "it may hold the old size, at a place where that cannot be followed"
_SHAPE_BLIND_FAMILIES = (PLUMBING, "elementwise", "quantisation")

Walk: TypeAlias = Generator[Any, Any, Merged | None]
"""Gives what is merged once it is done, or None if the round is over."""


def find_rewrites(analysis: Analysis, old: Mapping[Symbol, int]) -> Findings:
    """What would let the model follow these symbols, which stand where it was exported with the `old` numbers."""
    search = _Search(analysis, Freed(old))
    findings, root = search.findings, analysis.root
    for _ in range(MAX_ROUNDS):
        findings.has_news, findings.at_hand = False, {}
        if run_nested(search.enter(root, {})) is not None:
            return findings
        root = analyse(findings.mended(analysis.model), analysis.request).root
    findings.block(search.last_call, "too many calls follow a constant that holds the old size")
    return findings


def sites_by_node(activation: Activation) -> dict[str, list[Site]]:
    sites: dict[str, list[Site]] = {}
    for site in activation.sites:
        sites.setdefault(site.node.key, []).append(site)
    return sites


class _Search:
    last_call: Node

    def __init__(self, analysis: Analysis, freed: Freed) -> None:
        self.model, self.scopes, self.freed = analysis.model, analysis.scopes, freed
        self.runs = Runs(self.model)
        self.ways = Ways(self.model, self.runs, freed)
        self.judge = Judge(self.runs, freed)
        self.findings = Findings(list(freed.old))
        self._spare_steps = SPARE_STEPS
        self._entered: set[Activation] = set()

    def enter(self, activation: Activation, merged: Merged) -> Walk:
        if activation in self._entered:
            return merged
        self._entered.add(activation)
        if not isinstance(activation.target, Function):
            return (yield from self.follow(activation.sites, merged))
        if not activation.outcomes:
            return merged
        return (yield from _Call(self, activation, self.model.functions[activation.target.name], merged).run())

    def follow(self, sites: Iterable[Site], merged: Merged) -> Walk:
        for arm in (arm for site in sites for arm in site.arms):
            # A branch on the size itself, taken at the old one alone or only at others, was written for those sizes.
            if not self.freed.splits(arm.guard):
                found: Merged | None = yield self.enter(arm.callee, merged)
                if found is None or self.findings.has_news:
                    return None
                merged = found
        return merged

    def gives_up(self, readings: list[Reading], node: Node) -> bool:
        """Whether these are too many readings to carry past the node."""
        if len(readings) > MAX_READINGS:
            self._spare_steps -= len(readings)
            if self._spare_steps < 0:
                self.findings.block(readings[0].fork or node, _AMBIGUOUS)
        return self.findings.obstacle is not None and len(readings) > MAX_READINGS_ONCE_BLOCKED


class _Call:
    """The search through one call of a function."""

    def __init__(self, search: _Search, activation: Activation, function: Function, merged: Merged) -> None:
        self._search, self._findings, self._function = search, search.findings, function
        self._analysed = activation.values
        self._sites = sites_by_node(activation)
        self._values: dict[str, Value] = {}
        self._readings = [Reading(merged=merged)]
        self._settled: list[Rewrite] = []

    def run(self) -> Walk:
        function, search = self._function, self._search
        last_reader = {
            name: node for node in function.nodes for name in (*node.outputs, *search.scopes.read_by(node.inputs))
        }
        for name in search.scopes.read_by(function.outputs):
            last_reader.pop(name, None)
        for node in function.nodes:
            if not node.inputs:
                continue
            if self._sites and node.key in self._sites:
                if not (yield from self._call(node)):
                    return None
            elif self._ran_alike(node):
                continue
            else:
                self._step(node)
            if len(self._readings) > 1:
                self._narrow(node, last_reader)
            if len(self._readings) == 1 or search.gives_up(self._readings, node):
                self._settle()
        self._settle()
        names = [*search.scopes.read_by([function.name]), *function.inputs][1:]
        names += [
            rewrite.runs_as.inputs[0]
            for rewrite in self._settled
            if rewrite.position and rewrite.kind not in ("tile", "range")
        ]
        self._findings.close(function, self._settled, {name: self._value(name) for name in names})
        return self._readings[0].merged

    def _value(self, name: str) -> Value:
        return self._values.get(name) or self._analysed[name]

    def _is_as_analysed(self, reading: Reading, node: Node) -> bool:
        names = self._search.scopes.read_by(node.inputs)
        return all((reading.own.get(name) or self._value(name)) == self._analysed[name] for name in names)

    def _as_analysed(self, node: Node) -> Values:
        return tuple([UNKNOWN if (value := self._analysed[name]) is NEVER else value for name in node.outputs])

    def _call(self, node: Node) -> Generator[Any, Any, bool]:
        """False if the round is over."""
        self._search.last_call = node
        if not all(self._is_as_analysed(reading, node) for reading in self._readings):
            self._settle()
        if self._findings.has_news:
            return False
        merged = yield from self._search.follow(self._sites[node.key], self._readings[0].merged)
        if merged is None:
            return False
        added = {size: parts for size, parts in merged.items() if size not in self._readings[0].merged}
        for reading in self._readings:
            reading.merged = {**reading.merged, **added}
            reading.own.update(_named(node, self._as_analysed(node)))
        return True

    def _ran_alike(self, node: Node) -> bool:
        """Most nodes are the same for every reading and leave no choice, so they are run once. False for any other."""
        first = self._readings[0]
        if self._search.runs.table.family(node.op) == CONTROL or not first.own.keys().isdisjoint(node.inputs):
            return False
        if any(reading.merged != first.merged for reading in self._readings[1:]):
            return False
        ways = self._open_ways(first, node)
        if len(ways) != 1 or ways[0].rewrites or ways[0].merged:
            return False
        self._values.update(_named(node, self._search.judge.verdict(ways[0]).results))
        return True

    def _step(self, node: Node) -> None:
        runs = self._search.runs
        if runs.table.family(node.op) == CONTROL:
            for reading in self._readings:
                results = self._as_analysed(node) if self._is_as_analysed(reading, node) else ()
                reading.own.update(_named(node, results or (UNKNOWN,) * len(node.outputs)))
                reading.mattered |= not reading.own.keys().isdisjoint(node.inputs)
            return
        choices = [(reading, self._open_ways(reading, node)) for reading in self._readings]
        if not any(ways for _, ways in choices):
            choices = [(reading, [self._blocked_way(reading, node)]) for reading in self._readings]
        self._readings = []
        for reading, ways in choices:
            differs = not reading.own.keys().isdisjoint(node.inputs)
            for way in ways:
                after = reading if len(ways) == 1 else replace(reading, own=dict(reading.own), fork=node)
                verdict = self._search.judge.verdict(way)
                after.own.update(_named(node, verdict.results))
                after.merged = {**after.merged, **way.merged} if way.merged else after.merged
                after.rewrites += way.rewrites
                after.mixings += len(verdict.mixed)
                if (
                    differs
                    and not is_reshape(runs, way.node)
                    and runs.table.family(node.op) not in _SHAPE_BLIND_FAMILIES
                ):
                    after.mattered = True
                self._readings.append(after)

    def _operands(self, reading: Reading, node: Node) -> Values:
        return tuple([reading.own.get(name) or self._value(name) for name in node.inputs])

    def _open_ways(self, reading: Reading, node: Node) -> list[Way]:
        """The ways that nothing rules out."""
        ways, obstacle, merged = self._search.ways, self._search.judge.obstacle, reading.merged
        operands = self._operands(reading, node)
        return [way for way in ways.of(node, operands, merged, self._value) if not obstacle(way, merged)] or [
            way for way in ways.tiling.to_match(node, operands, merged) if not obstacle(way, merged)
        ]

    def _blocked_way(self, reading: Reading, node: Node) -> Way:
        """Notes why there is no way on, and takes the first anyway, since later constants are still worth naming."""
        operands = self._operands(reading, node)
        ways = self._search.ways.of(node, operands, reading.merged, self._value)
        sizes, reason = (ways and self._search.judge.obstacle(ways[0], reading.merged)) or (None, _LOST)
        self._findings.block(node, reason, sizes)
        return ways[0] if ways else Way(node, operands, (), {})

    def _narrow(self, node: Node, last_reader: Mapping[str, Node]) -> None:
        first, *others = self._readings
        for name in set(node.outputs) - {OMITTED}:
            if all(reading.own[name] == first.own[name] for reading in others):
                for reading in self._readings:
                    self._values[name] = reading.own.pop(name)
        names = (*self._search.scopes.read_by(node.inputs), *node.outputs)
        self._readings = distinct(self._readings, [name for name in names if last_reader.get(name) is node])

    def _settle(self) -> None:
        """Goes on with the best reading alone."""
        reading = self._readings[0]
        if len(self._readings) > 1:
            reading = best_of([replace(each, mattered=True) for each in self._readings])
        if reading.doubt:
            self._findings.block(reading.doubt, _AMBIGUOUS)
        self._values.update(reading.own)
        self._settled += reading.rewrites
        self._findings.add(self._function, reading.rewrites)
        self._readings = [Reading(merged=reading.merged)]


def _named(node: Node, results: Values) -> dict[str, Value]:
    return {name: value for name, value in zip(node.outputs, results, strict=True) if name != OMITTED}
