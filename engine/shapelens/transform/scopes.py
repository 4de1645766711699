"""Finds the nodes of the scope that a user means."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from shapelens.analysis.names import listed
from shapelens.errors import RequestError

_CELL_CLASS = re.compile(r"-[^/-]+(?=/|$)")


def keys_in_scope(scope: str, paths: Mapping[str, Sequence[str]]) -> set[str]:
    """`layers.1`, `layers/1` and MindSpore's `layers-CellList/1-Block` are alike, and leading steps may be left out."""
    dotted = {key: _dotted(path) for key, path in paths.items()}
    for spelling in (scope, _CELL_CLASS.sub("", scope)):
        wanted = _dotted(step for step in spelling.split("/") if step not in ("", "Default"))
        matches: dict[str, set[str]] = {}
        for key, path in dotted.items():
            before, found, _ = f".{path}.".partition(f".{wanted}.")
            if found and wanted:
                matches.setdefault((before + found).strip("."), set()).add(key)
        if wanted in matches or len(matches) == 1:
            return matches.get(wanted) or matches.popitem()[1]
        if matches:
            raise RequestError(f'"{scope}" could be the scope {listed(sorted(matches))}; name one of these.')
    outer = {_dotted(path[:depth]) for path in set(map(tuple, paths.values())) for depth in range(1, len(path) + 1)}
    near = get_close_matches(scope, outer, cutoff=0.5) or sorted(outer, key=lambda name: (name.count("."), name))
    hint = f"it has {listed(near)}" if near else "it has none, so cut between tensors"
    raise RequestError(f'The model has no scope "{scope}"; {hint}.')


def _dotted(steps: Iterable[str]) -> str:
    """A container's items repeat its name, as in `body/body.0`."""
    names, outer = [], ""
    for step in steps:
        names.append(step.removeprefix(f"{outer}."))
        outer = step
    return ".".join(names)
