"""One graph for two versions of a model."""

from __future__ import annotations

from typing import Any

from shapelens.comparison import Diff
from shapelens.outline.inlining import sheet_of
from shapelens.outline.rows import INPUT, OUTPUT, PLUMBING, Port, Row, Sheet
from shapelens.outline.scopes import Path, Scopes
from shapelens.reports.diff import sections_of, summary

_MOST_LINES = 200


class Merged:
    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        before, after = sheet_of(diff.before), sheet_of(diff.after)
        self._old, self._new = _by_key(before), _by_key(after)
        self._twins = {
            self._old[old]: self._new[new] for old, new in diff.pairs.items() if old in self._old and new in self._new
        }
        ends = ([row for row in sheet.rows if row.role == OUTPUT] for sheet in (before, after))
        self._twins.update(zip(*ends, strict=False))
        self._items: dict[Row, list[Port]] = {}
        for row in (*before.rows, *after.rows):
            for port in (port for port in row.outputs if port.maker is not row):
                self._items.setdefault(port.maker, []).append(port)

        removed = [self._old[each.before] for each in diff.removed if each.before in self._old]
        if diff.compares_nodes:
            removed += [row for row in before.rows if row.role in (INPUT, OUTPUT) and row not in self._twins]
        self._removed = set(removed)
        self.paths = self._paths(Scopes(before.rows).paths(), Scopes(after.rows).paths())
        self.sheet = after._replace(rows=self._merge(before, after))

    def _paths(self, old: dict[Row, Path], new: dict[Row, Path]) -> dict[Row, Path]:
        """A removed node goes where the rest of its scope went. Its old name may now be another block's."""
        moved: dict[Path, Path] = {(): ()}
        for row, path in old.items():
            now = new.get(self._twins.get(row, row))
            for depth in range(1, len(path) + 1) if now is not None else ():
                moved.setdefault(path[:depth], (now or ())[:depth])
        paths = dict(new)
        for row, path in old.items():
            depth = max(depth for depth in range(len(path) + 1) if path[:depth] in moved)
            gone = [step._replace(name=f"old {step.name}") for step in path[depth : depth + 1]]
            paths[row] = (*moved[path[:depth]], *gone, *path[depth + 1 :])
        return paths

    def _merge(self, before: Sheet, after: Sheet) -> list[Row]:
        kept = set(self._removed)
        pending = list(kept)
        for row in pending:
            if row.role >= PLUMBING:
                row.inputs, row.operands = [], []
            row.operands = list(map(self._in_new, row.operands))
            row.inputs = list(row.operands)
            for port in row.operands:
                for needed in (port.row, port.maker):
                    if needed.analysis is not self._diff.after and needed not in kept:
                        needed.host = row.host if needed.role >= PLUMBING else needed
                        kept.add(needed)
                        pending.append(needed)
        for old, new in self._twins.items():
            for port in (port for port in old.flow() if port.maker in self._removed):
                new.former += (port,)
                new.inputs.append(port)
                port.row.host = port.maker
                kept.add(port.row)

        places: dict[Row, tuple[int, int]] = {row: (index, 0) for index, row in enumerate(after.rows)}
        last = after.rows[0] if after.rows else None
        for order, row in enumerate(before.rows, start=1):
            if row in kept:
                sources = [port.maker for port in row.operands if port.maker in places]
                anchor = max(sources, key=places.__getitem__, default=last)
                places[row] = (places[anchor][0] if anchor else 0, order)
                row.group = anchor.group if anchor and row.role not in (INPUT, OUTPUT) else after.root
                if row.role >= PLUMBING and (row.host not in kept or row.host.role >= PLUMBING):
                    row.host = last.host if last else row
            last = self._twins.get(row, last)
        return sorted(places, key=places.__getitem__)

    def _in_new(self, port: Port) -> Port:
        twin = self._twins.get(port.maker)
        if twin is None or not twin.outputs:
            return port
        own, others = (self._items.get(row) or row.outputs for row in (port.maker, twin))
        return others[min(own.index(port) if port in own else 0, len(others) - 1)]

    def to_json(self) -> dict[str, Any]:
        """Call it once the rows are numbered."""
        diff = self._diff
        status = {row.index: "removed" for row in self._removed}
        fields: dict[int, list[tuple[str, str, str]]] = {}
        for effect in (each for each in diff.effects if each.after in self._new):
            node = self._new[effect.after].index
            status[node], fields[node] = "affected", [("result", effect.type_before, effect.type_after)]
        if diff.compares_nodes:
            paired = set(self._twins.values())
            ports = (row for row in self.sheet.rows if row.role in (INPUT, OUTPUT) and row.analysis is diff.after)
            status.update((row.index, "added") for row in ports if row not in paired)
        nodes = {}
        for change in (*diff.added, *diff.removed, *diff.changed):
            row = self._old.get(change.before or "") if change.kind == "removed" else self._new.get(change.after or "")
            if row is not None:
                nodes[change], status[row.index] = row.index, change.kind
                own = [
                    (each.name or each.aspect, each.before or "none", each.after or "none") for each in change.details
                ]
                fields[row.index] = own + fields.get(row.index, [])
        return {
            "summary": summary(diff),
            "breaking": diff.breaking,
            "notes": diff.notes,
            "sections": [
                {"title": section.title, "rows": section.rows[:_MOST_LINES]}
                for section in sections_of(diff)
                if section.title != "Nodes"
            ],
            "changes": [
                {
                    "status": group.kind,
                    "text": group.text,
                    "where": group.where,
                    "nodes": [nodes[each] for each in group.changes if each in nodes],
                }
                for group in diff.groups
            ],
            "status": status,
            "fields": fields,
        }


def _by_key(sheet: Sheet) -> dict[str, Row]:
    return {port.name: row for row in sheet.rows if row.role != OUTPUT for port in row.outputs[:1]}
