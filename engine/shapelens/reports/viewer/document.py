"""Writes a document: a head with the wiring as columns of numbers, and parts with everything else."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from shapelens.analysis import Analysis
from shapelens.analysis.cost import CONVENTION, NONE
from shapelens.analysis.usual_sizes import starting_sizes, ties
from shapelens.ir.traversal import ordered_symbols
from shapelens.outline.inlining import sheet_of
from shapelens.outline.rows import OPERATOR, PLUMBING, Group, Row, Sheet
from shapelens.outline.scopes import Path as ScopePath
from shapelens.reports.viewer.details import NODES_PER_PART, details_part
from shapelens.reports.viewer.findings import findings
from shapelens.reports.viewer.groups import nest, outermost_first
from shapelens.reports.viewer.kinds import Kinds
from shapelens.reports.viewer.structure import Structure
from shapelens.reports.viewer.types import Types
from shapelens.symbolic import symbols_of

if TYPE_CHECKING:
    from shapelens.comparison import Diff

_TELLING_FAMILIES = ("convolution", "matrix", "normalisation")
"""A group takes the colour of the first of these that it holds."""


def write_document(analysis: Analysis, folder: Path) -> None:
    sheet = sheet_of(analysis)
    document = _Document(analysis, sheet)
    document.write(folder, _costs(analysis, sheet.rows))


def write_diff_document(diff: Diff, folder: Path) -> None:
    """The new model's graph, with what was removed from the old one put back in."""
    from shapelens.reports.viewer.merging import Merged

    merged = Merged(diff)
    document = _Document(diff.after, merged.sheet, merged.paths)
    document.write(folder, {"diff": merged.to_json()})


class _Document:
    def __init__(self, analysis: Analysis, sheet: Sheet, paths: Mapping[Row, ScopePath] | None = None) -> None:
        self._analysis, self._sheet = analysis, sheet
        self._kinds = Kinds()
        self._types = Types(analysis.program)
        self._values: list[int] = []
        for index, row in enumerate(sheet.rows):
            row.index, row.kind = index, self._kinds.number(row)
            for port in row.outputs:
                port.index = len(self._values)
                self._values.append(self._types.number(row.analysis, port.value))
        nest(sheet, paths)
        self._runs = Structure(sheet).runs
        self._groups = outermost_first(sheet.root)
        for index, group in enumerate(self._groups):
            group.index = index
            for member in group.members:
                if isinstance(member, Row):
                    member.group = group
                else:
                    member.parent = group

    def write(self, folder: Path, extra: dict[str, Any]) -> None:
        rows = self._sheet.rows
        folder.mkdir(parents=True, exist_ok=True)
        parts: list[str] = []

        def save(name: str, part: object) -> None:
            parts.append(name)
            (folder / name).write_bytes(_encoded(part))

        save("raw.json", [[port.index for port in row.inputs if port] for row in rows])
        save("main.json", self._main_nodes())
        for number, start in enumerate(range(0, len(rows), NODES_PER_PART)):
            save(f"nodes-{number}.json", details_part(rows[start : start + NODES_PER_PART]))
        save("head.json", self._head() | extra | {"parts": list(parts)})

    def _main_nodes(self) -> list[int]:
        """The drawn row for each node of the main function. A constant that nothing reads takes the one before it."""
        hosts = {row.node: row.host.index for row in self._sheet.rows if row.node}
        nodes = self._analysis.model.main.nodes
        last = 0
        return [last := hosts.get(node, last) for node in nodes]

    def _head(self) -> dict[str, Any]:
        analysis, sheet, types = self._analysis, self._sheet, self._types
        rows, program = sheet.rows, analysis.program
        by_key = {row.node.key: row.index for row in rows if row.node and row.analysis is analysis}
        together = ties(analysis, program)
        in_outputs = {each.name for each in ordered_symbols(analysis.outputs.values(), sizes_only=True)}
        from_data = sorted(types.symbols, key=lambda name: name not in in_outputs)
        return {
            **findings(analysis, sheet, by_key),
            "nodesPerPart": NODES_PER_PART,
            "kinds": [{"op": op, "family": family, "caption": caption} for op, family, caption in self._kinds.table],
            "nodes": {
                "kind": [row.kind for row in rows],
                "role": [row.role for row in rows],
                "group": [max(row.host.group.index, 0) for row in rows],
                "host": [row.host.index - row.index for row in rows],
                "hint": [row.hint for row in rows],
                "outputs": [len(row.outputs) for row in rows],
                "flow": [[port.index for port in row.flow()] if row.role < PLUMBING else () for row in rows],
            },
            "values": self._values,
            "adopted": [
                (port.index, port.maker.index) for row in rows for port in row.outputs if port.maker is not row
            ],
            "triggers": [
                (group.index, port.index)
                for group in self._groups
                for port in group.trigger
                if port.maker.role < PLUMBING
            ],
            "runs": {
                what: [[member.index for member in run] for run in self._runs if isinstance(run[0], kind)]
                for what, kind in (("node", Row), ("group", Group))
            },
            "groups": {
                "parent": [group.parent.index if group.parent else -1 for group in self._groups],
                "name": [group.name for group in self._groups],
                "kind": [group.kind for group in self._groups],
                "frame": [group.frame for group in self._groups],
                "family": self._families(),
            },
            "types": types.table,
            "dims": list(types.dims),
            "sizes": list(dict.fromkeys([*analysis.symbols, *from_data])),
            "ties": together,
            "start": starting_sizes(analysis, program, together),
            "followers": [
                (name, program.add(size), sorted(each.name for each in symbols_of(size)))
                for name, size in analysis.followers.items()
            ],
            "checkNodes": _check_nodes(analysis, by_key),
            "program": program.to_json(),
        }

    def _families(self) -> list[str]:
        of_kind = [family for _, family, _ in self._kinds.table]
        families = [""] * len(self._groups)
        for group in reversed(self._groups):
            inside = Counter(
                families[each.index] if isinstance(each, Group) else of_kind[each.kind]
                for each in group.members
                if isinstance(each, Group) or each.role == OPERATOR
            )
            telling = (family for family in _TELLING_FAMILIES if family in inside)
            families[group.index] = (
                "control" if group.frame else next(telling, max(inside, key=inside.__getitem__, default="other"))
            )
        return families


def _check_nodes(analysis: Analysis, by_key: Mapping[str, int]) -> list[list[int]]:
    """For each check, the nodes that need it to hold."""
    program = analysis.program
    behind = (program.requirements.get((check.holds, check.warning), ()) for check in program.checks)
    return [list(dict.fromkeys(by_key.get(each.node.key, -1) for each in needs)) or [-1] for needs in behind]


def _costs(analysis: Analysis, rows: list[Row]) -> dict[str, Any]:
    """Nodes share their amounts, so each node names one of a few: parameters, and the steps for FLOPs and bytes."""
    cost, add = analysis.cost, analysis.program.add
    amounts = {NONE: 0}
    of_node = cost.nodes.get
    numbers = [amounts.setdefault(of_node(row.node, NONE), len(amounts)) if row.node else 0 for row in rows]
    *table, total = [(each.parameters, add(each.flops), add(each.activation_bytes)) for each in (*amounts, cost.total)]
    return {
        "cost": {"amounts": table, "nodes": numbers, "total": total, "gaps": cost.partial, "convention": CONVENTION}
    }


def _encoded(part: object) -> bytes:
    try:
        return orjson.dumps(part, option=orjson.OPT_NON_STR_KEYS)
    except orjson.JSONEncodeError:
        # orjson is far faster, but stops at 64 bits, which a count of parameters or a bound can pass.
        return json.dumps(part).encode()
