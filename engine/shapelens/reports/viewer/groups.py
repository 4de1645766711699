"""Builds the tree of groups from frames and scopes, without the levels that would show nothing new."""

from __future__ import annotations

import re
from collections.abc import Mapping

from shapelens.ir.graph import Node
from shapelens.outline.rows import INPUT, MARKER, OUTPUT, PLUMBING, Group, Row, Sheet
from shapelens.outline.scopes import Path, Scopes

_GENERATED = re.compile(r"[A-Z][A-Za-z]*_\d+|\d+|.*:.*")


def nest(sheet: Sheet, paths: Mapping[Row, Path] | None = None) -> None:
    """Fills in the members of the root and of every group under it."""
    scopes = Scopes(sheet.rows)
    if paths is None:
        paths = scopes.paths()
    made: dict[tuple[Group, Path], Group] = {}
    prefixes: dict[Group, Path] = {}

    def group_at(frame: Group, path: Path) -> Group:
        if (frame, path) not in made:
            prefix = prefixes.get(frame, ())
            skipped = len(prefix) if path[: len(prefix)] == prefix else 0
            group = frame
            for depth in range(skipped + 1, len(path) + 1):
                if (frame, path[:depth]) not in made:
                    made[frame, path[:depth]] = Group(group, *path[depth - 1])
                group = made[frame, path[:depth]]
            made[frame, path] = group
        return made[frame, path]

    for frame in sheet.frames:
        assert frame.parent is not None
        prefixes[frame] = scopes.claim(frame.call) or prefixes.get(frame.parent, ())
        frame.parent = group_at(frame.parent, prefixes[frame])

    listed = {sheet.root}

    def list_in_parents(group: Group) -> None:
        while group not in listed and group.parent is not None:
            listed.add(group)
            group.parent.members.append(group)
            group = group.parent

    for row in sheet.rows:
        if row.role < PLUMBING:
            group = group_at(row.group, paths[row]) if row in paths else row.group
            group.members.append(row)
            if row.node is not None and not row.node.scope and not paths.get(row):
                row.hint = row.hint or _telling(row.node)
            if group not in listed:
                list_in_parents(group)
    for frame in sheet.frames:
        if frame.frame == "branch":
            list_in_parents(frame)
    for group in reversed(outermost_first(sheet.root)):
        _simplify(group)


def _telling(node: Node) -> str:
    """A node's name, unless it is only its operator's with a number."""
    name = node.name.removeprefix("node_").lstrip("/")
    return "" if name[:3].lower() == node.op.name[:3].lower() or _GENERATED.fullmatch(name) else name


def outermost_first(root: Group) -> list[Group]:
    groups = [root]
    for group in groups:
        groups += [member for member in group.members if type(member) is Group]
    return groups


def _simplify(group: Group) -> None:
    """A scope with one member is that member, and one that holds all of its parent's work is no level either."""
    for index, member in enumerate(group.members):
        if type(member) is Group and not member.frame and len(member.members) == 1:
            only = group.members[index] = member.members[0]
            if isinstance(only, Row):
                only.hint = only.hint or member.name
            elif not only.frame and any(map(str.isdigit, member.name)) and not only.name.startswith(member.name):
                only.name, only.kind = member.name, member.kind or only.kind
    work = [each for each in group.members if isinstance(each, Group) or each.role not in (INPUT, OUTPUT, MARKER)]
    if len(work) == 1 and isinstance(work[0], Group) and not work[0].frame:
        at = group.members.index(work[0])
        group.members[at : at + 1] = work[0].members
