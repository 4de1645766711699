"""Puts changes together into the few lines that a person wants to read."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from shapelens.comparison.graph import Vertex
from shapelens.comparison.result import Detail, Group, Kind, NodeChange

_MAX_OPERATORS = 6
_MAX_DETAILS = 4
_NUMBER = re.compile(r"\d+")


def block_groups(kind: Kind, changes: dict[Vertex, NodeChange]) -> Iterator[Group]:
    """Connected nodes are a block, and equal blocks are one group."""
    blocks: dict[tuple[tuple[str, int], ...], list[list[NodeChange]]] = {}
    for block in _connected(changes):
        blocks.setdefault(tuple(Counter(change.op for change in block).items()), []).append(block)
    for counts, equal in blocks.items():
        names = [op if count == 1 else f"{count} {op}" for op, count in counts[:_MAX_OPERATORS]]
        rest = sum(count for _, count in counts[_MAX_OPERATORS:])
        text = ", ".join(names) + (f" and {rest:,} more" if rest else "")
        if len(equal) > 1:
            text = f"{len(equal):,} {text}" if len(equal[0]) == 1 else f"{len(equal):,} × ({text})"
        yield Group(kind, text, one_name([_place(block) for block in equal]), tuple(c for each in equal for c in each))


def change_groups(changes: Iterable[NodeChange]) -> Iterator[Group]:
    alike: dict[tuple[str, ...], list[NodeChange]] = {}
    for change in changes:
        alike.setdefault((change.op, *dict.fromkeys(map(_phrase, change.details))), []).append(change)
    for (op, *phrases), members in alike.items():
        moved = [d.distance.relative for change in members for d in change.details if d.distance and d.distance.share]
        text = ", ".join(phrases[:_MAX_DETAILS]) + (", …" if len(phrases) > _MAX_DETAILS else "")
        if moved:
            least, most = percent(min(moved)), percent(max(moved))
            text += f" (values off by {most})" if least == most else f" (values off by {least} to {most})"
        count = f"{len(members):,} " if len(members) > 1 else ""
        yield Group("changed", f"{count}{op}: {text}", one_name([change.name for change in members]), tuple(members))


def percent(share: float) -> str:
    if share >= 100:
        return "over 10,000%"
    return f"{share * 100:,.0f}%" if share >= 0.1 else f"{share * 100:.2g}%" if share >= 1e-6 else "under 0.0001%"


def _phrase(detail: Detail) -> str:
    """Without what differs from layer to layer, such as a weight's name."""
    arrow = f"{detail.before or 'unset'} → {detail.after or 'unset'}"
    match detail.aspect:
        case "operator":
            return f"replaces {detail.before}"
        case "precision":
            return arrow
        case "wiring":
            return f"{detail.name} is connected elsewhere"
        case "weight":
            return "other weights" if detail.before == detail.after else f"weight {arrow}"
        case _:
            return f"other values in {detail.name}" if detail.before == detail.after else f"{detail.name} {arrow}"


def _connected(changes: dict[Vertex, NodeChange]) -> Iterator[list[NodeChange]]:
    position = {vertex: at for at, vertex in enumerate(changes)}
    seen: set[Vertex] = set()
    for start in changes:
        if start in seen:
            continue
        seen.add(start)
        block = [start]
        for vertex in block:
            for other in (*vertex.edges.values(), *(reader for reader, _ in vertex.readers)):
                if other in changes and other not in seen:
                    seen.add(other)
                    block.append(other)
        yield [changes[vertex] for vertex in sorted(block, key=position.__getitem__)]


def _place(block: list[NodeChange]) -> str:
    """The deepest scope that holds most of the block, since exporters misplace some nodes."""
    paths = [change.scope.split("/") for change in block if change.scope]
    counts = Counter("/".join(path[:depth]) for path in paths for depth in range(1, len(path) + 1))
    holders = [scope for scope, count in counts.items() if count > max(len(block) // 2, 1)]
    return max(holders, key=len, default=block[0].name)


def _common_path(names: Sequence[str]) -> str:
    columns = zip(*(name.split("/") for name in names), strict=False)
    return "/".join(steps[0] for steps in takewhile(lambda steps: len(set(steps)) == 1, columns))


def one_name(names: list[str]) -> str:
    """One name for all: `*` stands for the numbers in which they differ."""
    if len(set(names)) == 1:
        return names[0]
    if len({_NUMBER.sub("*", name) for name in names}) == 1:
        columns = iter(zip(*(_NUMBER.findall(name) for name in names), strict=True))
        return _NUMBER.sub(lambda found: found[0] if len(set(next(columns))) == 1 else "*", names[0])
    if (common := _common_path([_NUMBER.sub("*", name) for name in names])).strip("/"):
        return f"{common}/…"
    return f"{names[0]} and {len(names) - 1:,} more"
