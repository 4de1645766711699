"""One value for each name, joined over all the contexts in which its function runs."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping, Sequence

from shapelens.analysis.paths import MAX_PATHS, Path
from shapelens.analysis.trace import Activation
from shapelens.ir.graph import Function
from shapelens.ir.values import VARYING, Value
from shapelens.rules.joining import common, join
from shapelens.symbolic import Dim, TooComplex, Truth, all_of, any_of


def by_function(paths: Mapping[Activation, Collection[Path]]) -> dict[Function, list[Activation]]:
    found: dict[Function, list[Activation]] = {}
    for activation, ways in paths.items():
        if isinstance(activation.target, Function) and ways and activation.values:
            found.setdefault(activation.target, []).append(activation)
    return found


def flat_values(paths: Mapping[Activation, Collection[Path]]) -> dict[str, Value]:
    """A size that differs between contexts is a conditional where the inputs pick the context, else `VARYING`."""
    values: dict[str, Value] = {}
    for activations in by_function(paths).values():
        own = activations[0].values
        if len(activations) > 1:
            guards = _exclusive_guards([paths[each] for each in activations])
            own = {name: _joined([each.values[name] for each in activations], guards) for name in own}
        # Callers come first, and a free variable belongs to the caller that defines it.
        values.update({name: value for name, value in own.items() if name not in values} if values else own)
    return values


def _joined(values: list[Value], guards: list[Truth] | None) -> Value:
    if guards is None:
        return common({id(value): value for value in values}.values())
    return join(list(zip(guards, values, strict=True)), _varying)


def _varying(*, at_least: Dim | None = 0, at_most: Dim | None = None) -> Dim:
    return VARYING


def _exclusive_guards(contexts: Sequence[Collection[Path]]) -> list[Truth] | None:
    if len(contexts) > MAX_PATHS or not all(path.certain for ways in contexts for path in ways):
        return None
    try:
        guards = [any_of(*(path.condition for path in ways)) for ways in contexts]
        return guards if all(all_of(a, b) is False for a, b in itertools.combinations(guards, 2)) else None
    except TooComplex:
        return None
