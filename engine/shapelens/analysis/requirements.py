"""What a model requires of its inputs, node by node, and the problems among those requirements."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from operator import itemgetter
from typing import Literal, NamedTuple

from shapelens.analysis.fresh import Birth
from shapelens.analysis.paths import Fork, Path, Paths
from shapelens.analysis.trace import Activation
from shapelens.ir.graph import Node
from shapelens.rules.arguments import Values
from shapelens.rules.context import Need
from shapelens.rules.joining import depends_on_data
from shapelens.symbolic import (
    Origin,
    Symbol,
    TooComplex,
    Truth,
    all_of,
    any_of,
    bounds,
    ge,
    implies,
    le,
    substitute,
    symbols_of,
)
from shapelens.symbolic.logic import parts_of

MAX_COINS = 3


class Requirement(NamedTuple):
    """Where `path` holds, `condition` must. It is False for a node that fails whatever the free sizes are."""

    node: Node
    condition: Truth
    path: Truth
    warning: bool
    """It is inside a branch that depends on data, so breaking it need not fail."""
    message: str
    details: tuple[object, ...]
    operands: Values
    activation: Activation

    def describe(self, show: Callable[[object], object] = lambda detail: detail) -> str:
        return Need(self.condition, self.message, self.details).describe(show)


class Problem(NamedTuple):
    severity: Literal["error", "warning"]
    message: str
    node: Node | None = None
    operands: Values = ()
    requirement: Requirement | None = None


def requirements_of(paths: Paths, births: Mapping[Symbol, Birth]) -> list[Requirement]:
    """In the order in which the nodes run."""
    timed: list[tuple[float, Requirement]] = []
    on_path: dict[Path, list[tuple[float, Requirement]]] = {}
    by_coin = _asked_on_the_way(paths) if births else {}
    for activation, ways in paths.of.items():
        for path in ways:
            warning = not path.certain
            found: list[tuple[float, Requirement]] = [
                (time, Requirement(node, need[0], path.condition, warning, need[1], need[2], o.operands, activation))
                for time, node, o in activation.notable
                for need in o.needs
            ]
            if births:
                found += [
                    (time, each._replace(condition=condition))
                    for time, each in found
                    if (condition := _whatever_the_data(each.condition, births, by_coin)) is not True
                ]
            timed += found
            if path.fork is not None:
                on_path.setdefault(path, []).extend(found)
    timed += _required_by_every_branch(paths.forks, on_path)
    if len(paths.of) > 1:
        timed.sort(key=itemgetter(0))
    return [requirement for _, requirement in timed]


def _asked_on_the_way(paths: Paths) -> dict[Symbol, dict[Truth, None]]:
    """For each symbol that decides a branch on data, what the inputs must satisfy for the arm that it picks."""
    asked: dict[Symbol, dict[Truth, None]] = {}
    for activation, ways in paths.of.items():
        for path in ways:
            if path.fork is not None and path.fork.parent.certain and len(coins := symbols_of(path.guard)) == 1:
                with suppress(TooComplex):
                    needs = _conjunction(need.condition for _, _, each in activation.notable for need in each.needs)
                    if needs is not True:
                        taken = all_of(path.condition, path.guard)
                        asked.setdefault(next(iter(coins)), {})[implies(taken, needs)] = None
    return asked


def _whatever_the_data(
    condition: Truth, births: Mapping[Symbol, Birth], by_coin: Mapping[Symbol, Iterable[Truth]]
) -> Truth:
    """What the input sizes must allow, if any data is to meet a condition on sizes from data."""
    sizes = [each for each in symbols_of(condition) if each.origin is Origin.DATA]
    with suppress(TooComplex, ZeroDivisionError):
        if 0 < len(sizes) <= MAX_COINS and all(bounds(each) == (0, 1) for each in sizes):
            # After a branch on data, a size is one of a few, and each needs its arm to have run.
            condition = all_of(condition, *(asked for each in sizes for asked in by_coin.get(each, ())))
            ways = (dict(zip(sizes, sides, strict=True)) for sides in itertools.product((0, 1), repeat=len(sizes)))
            return any_of(*(substitute(condition, way) for way in ways))
        if len(sizes) == 1 and sizes[0].low == 0 and sizes[0] in births:
            return _empty_or_not(condition, sizes[0], births[sizes[0]])
    return True


def _empty_or_not(condition: Truth, size: Symbol, birth: Birth) -> Truth:
    """The input sizes can decide that much: NonZero of nothing is empty, and Unique of something is not."""
    if birth.at_least is None or birth.at_most is None:
        return True
    filled = substitute(condition, {size: size + 1})
    empty = all_of(le(birth.at_least, 0), substitute(condition, {size: 0}))
    found = any_of(empty, all_of(ge(birth.at_most, 1), depends_on_data(filled) or filled))
    return depends_on_data(found) or found


def _required_by_every_branch(
    forks: list[Fork], on_path: dict[Path, list[tuple[float, Requirement]]]
) -> list[tuple[float, Requirement]]:
    """Data may pick any arm of a branch, but sizes at which all of them fail are illegal."""
    passes = {path: [each.condition for _, each in found] for path, found in on_path.items()}
    examples = {path: min(found, key=_failing_first) for path, found in on_path.items() if found}
    required: list[tuple[float, Requirement]] = []
    for fork in reversed(forks):
        inside = [examples[arm] for arm in fork.arms if arm in examples]
        if not inside:
            continue
        by_sizes = all(each.origin is Origin.INPUT for arm in fork.arms for each in symbols_of(arm.guard))
        if by_sizes and fork.parent.fork is None:
            continue
        try:
            arms = [_conjunction(passes.get(arm, ())) for arm in fork.arms]
            if by_sizes:
                condition = all_of(*(implies(arm.guard, holds) for arm, holds in zip(fork.arms, arms, strict=True)))
            else:
                condition = _factored_choice(arms) if fork.complete else True
        except TooComplex:
            continue
        if condition is True:
            continue
        time, example = min(inside, key=_failing_first)
        passes.setdefault(fork.parent, []).append(condition)
        examples[fork.parent] = min((time, example), examples.get(fork.parent, (time, example)), key=_failing_first)
        if fork.parent.certain and not by_sizes:
            message = f"{example.message}, and every other branch fails too"
            whole = example._replace(condition=condition, path=fork.parent.condition, warning=False, message=message)
            required.append((time - 0.5, whole))
    return required


def _failing_first(timed: tuple[float, Requirement]) -> tuple[bool, float]:
    return timed[1].condition is not False, timed[0]


def _conjunction(conditions: Iterable[Truth]) -> Truth:
    distinct = dict.fromkeys(conditions)
    return all_of(*(each for each in distinct if all(s.origin is Origin.INPUT for s in symbols_of(each))))


def _factored_choice(arms: list[Truth]) -> Truth:
    possible = [parts_of(arm) for arm in arms if arm is not False]
    if not possible:
        return False
    shared = [part for part in possible[0] if all(part in other for other in possible)]
    return all_of(*shared, any_of(*(all_of(*(part for part in parts if part not in shared)) for parts in possible)))


def problems_of(requirements: Iterable[Requirement]) -> list[Problem]:
    """The requirements that are already broken. One on a path that the free sizes decide is left to the contract."""
    problems: dict[Node, Problem] = {}
    for each in requirements:
        if each.condition is not False:
            continue
        if not each.warning and each.path is True:
            if each.node not in problems or problems[each.node].severity == "warning":
                problems[each.node] = Problem("error", each.describe(), each.node, each.operands, each)
        elif each.warning or _depends_on_values(each.path):
            where = "in a branch that depends on data" if each.warning else f"where {each.path}"
            problems.setdefault(
                each.node, Problem("warning", f"{each.describe()}, {where}", each.node, each.operands, each)
            )
    return list(problems.values())


def _depends_on_values(path: Truth) -> bool:
    return any(each.origin is Origin.VALUE for each in symbols_of(path))
