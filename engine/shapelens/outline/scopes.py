"""Finds the scope of each drawn row: from the file where that can be trusted, else from weights and the data's flow.

MindSpore gives a node the scope of the first node that used the same primitive object, so a scope that an operator
has claimed before may be stale. Some exporters write no scopes at all, but name their weights by module.
"""

from __future__ import annotations

import functools
import re
from collections import Counter
from typing import NamedTuple, TypeAlias

from shapelens.ir.graph import Node
from shapelens.outline.rows import OPERATOR, Port, Row

MAX_DEPTH = 24

_DIGITS = re.compile(r"\d+")
_MODULE_NAME = re.compile(r"[^\W\d]\w*(\.\w+)+")


class Step(NamedTuple):
    name: str
    kind: str = ""
    """The class of the cell, where the file says."""


Path: TypeAlias = tuple[Step, ...]


def template(name: str) -> str:
    """What names such as `layers.0` and `layers.1` have in common."""
    return _DIGITS.sub("#", name)


class Scopes:
    def __init__(self, rows: list[Row]) -> None:
        self._rows = [row for row in rows if row.role == OPERATOR]
        self._flows = {row: [port.maker for port in row.flow()] for row in self._rows}
        self._cells: dict[str, list[str]] = {}
        """The classes along each dotted name that the file's scopes spell, by its template."""
        self._claims: dict[str, Path] = {}
        self._may_be_stale = bool(rows) and rows[0].analysis.model.format == "mindir"
        self._template = functools.cache(template)

    def claim(self, node: Node | None) -> Path | None:
        """The scope that the file gives the node, if any."""
        if node is None or not node.scope:
            return None
        text = node.scope.rpartition("/")[0] if self._may_be_stale else node.scope
        path = self._claims.get(text)
        if path is None:
            path = self._claims[text] = self._parse(text)
        return path

    def _parse(self, text: str) -> Path:
        parts = [part for part in text.split("/") if part][:MAX_DEPTH]
        if "Default" not in parts:
            return tuple(map(Step, parts))
        steps = [Step(*part.rsplit("-", 1)) for part in parts if part != "Default"]
        self._cells.setdefault(template(".".join(step.name for step in steps)), [step.kind for step in steps])
        return _numbered(steps)

    def paths(self) -> dict[Row, Path]:
        claims = {row: self.claim(row.node) for row in self._rows}
        known = self._trusted(claims)
        if len(known) == len(claims) or not any(known.values()):
            return known

        # Backwards: the scope that holds all that reads a row, and that of the first thing that does.
        sinks: dict[Row, Path] = {}
        nexts: dict[Row, Path] = {}
        for row in reversed(self._rows):
            own = known.get(row)
            following = nexts.get(row, ()) if own is None else own
            if own is None:
                own = _through_class(sinks.get(row, ()), claims[row]) or sinks.get(row, ())
            for source in self._flows[row]:
                sinks[source] = _common(sinks[source], own) if source in sinks else own
                nexts[source] = following

        readers: dict[Row, list[Row]] = {row: [] for row in self._rows if row not in known}
        for row in self._rows:
            if row not in known:
                sources = [known[each] for each in sorted(self._flows[row], key=_position) if each in known]
                if sources:
                    known[row] = self._infer(claims[row], sources, sinks.get(row, ()), nexts.get(row))
            for source in self._flows[row]:
                readers.get(source, []).append(row)

        # What reads only the model's inputs goes with its readers.
        for row in reversed(self._rows):
            if row not in known:
                shared = functools.reduce(_common, [known[each] for each in readers[row]] or [()])
                known[row] = _through_class(shared, claims[row]) or self._outermost_block(shared)
        return known

    def _outermost_block(self, path: Path) -> Path:
        return next((path[: at + 1] for at, step in enumerate(path) if "#" in self._template(step.name)), ())

    def _trusted(self, claims: dict[Row, Path | None]) -> dict[Row, Path]:
        weights = {row: [each for port in row.operands for each in port.weights] for row in self._rows}
        readers = Counter(weight for own in weights.values() for weight in own)
        claimed: set[tuple[Path, str]] = set()
        trusted: dict[Row, Path] = {}
        for row, claim in claims.items():
            path = None
            if weights[row] and (claim is None or self._may_be_stale):
                own = (self._module(weight, claim) for weight in weights[row] if readers[weight] == 1)
                path = next((each for each in own if each is not None), None)
            if path is None and claim is not None and not (self._may_be_stale and (claim, row.op) in claimed):
                path = claim
                claimed.add((claim, row.op))
            if path is not None:
                trusted[row] = path
        if self._may_be_stale:
            for row in self._strays(trusted, claims, weights):
                del trusted[row]
        return trusted

    def _strays(
        self, trusted: dict[Row, Path], claims: dict[Row, Path | None], weights: dict[Row, list[Port]]
    ) -> set[Row]:
        """Rows that claim a layer with weights, though nothing next to them does. The node that gave it is gone."""
        layers = {path for row, path in trusted.items() if weights[row]}
        strays = {row for row, path in trusted.items() if path and path in layers and not weights[row]}
        for row, sources in self._flows.items():
            for source in sources:
                for one, other in ((row, source), (source, row)):
                    if one in strays and (claims.get(other) or ())[: len(trusted[one])] == trusted[one]:
                        strays.discard(one)
        return strays

    def _module(self, weight: Port, claim: Path | None) -> Path | None:
        """The scope that a weight's name spells."""
        label = weight.row.analysis.model.label(weight.name)
        module = label.rpartition(".")[0]
        kinds = self._cells.get(template(module))
        parts = module.split(".")[:MAX_DEPTH]
        if module and kinds is not None and len(kinds) == len(parts):
            return _numbered(list(map(Step, parts, kinds)))
        return _numbered(list(map(Step, parts))) if claim is None and _MODULE_NAME.fullmatch(label) else None

    def _infer(self, claim: Path | None, sources: list[Path], sink: Path, following: Path | None) -> Path:
        ahead = _through_class(sink, claim)
        before = sources[-1]
        behind = _through_class(before, claim)
        # A node that joins two results, as a residual Add does, ends a block and does not begin the next.
        may_enter = len(sources) == 1 or any(each[: len(ahead)] == ahead for each in sources)
        if ahead and may_enter and (not behind or (ahead == claim != behind and len(sources) == 1)):
            return ahead
        if behind:
            return behind
        shared = _common(before, before[:-1] if following is None else following)
        depth = len(shared)
        if depth == len(before) or "#" not in (block := self._template(before[depth].name)):
            return shared
        # It lies between two numbered blocks, or after the last.
        if claim is not None:
            alike = {(self._template(step.name), step.kind) for step in claim}
            while depth < len(before) and (self._template(before[depth].name), before[depth].kind) in alike:
                depth += 1
            return before[:depth]
        if len(sink) > depth and self._template(sink[depth].name) == block and len(sources) == 1:
            return sink[: depth + 1]
        return before[: depth + 1] if len(before) > depth + 1 else shared


def _position(row: Row) -> int:
    return row.index


def _numbered(steps: list[Step]) -> Path:
    """`layers`, `0` reads `layers.0`, and a container that computes nothing is no step of its own."""
    path: list[Step] = []
    for step in steps:
        if step.name.isdigit() and path:
            container = path[-1]
            if container.kind in ("", "CellList") and not container.name.rpartition(".")[2].isdigit():
                path.pop()
            step = Step(f"{container.name}.{step.name}", step.kind)
        path.append(step)
    return tuple(path)


def _common(first: Path, second: Path) -> Path:
    if first is second:
        return first
    for depth, step in enumerate(first):
        if depth == len(second) or step != second[depth]:
            return first[:depth]
    return first


def _through_class(path: Path, claim: Path | None) -> Path:
    """The path as far as its innermost cell of the class that the claim ends in. A stale claim often has that right."""
    if claim and claim[-1].kind:
        for depth in range(len(path), 0, -1):
            if path[depth - 1].kind == claim[-1].kind:
                return path[:depth]
    return ()
