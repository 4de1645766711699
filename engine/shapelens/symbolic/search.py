"""Bounded searches for legal sizes over a shape program. Finding none proves nothing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from shapelens.symbolic.comparisons import ge
from shapelens.symbolic.constraints import Constraints, Contradiction
from shapelens.symbolic.facts import may_equal
from shapelens.symbolic.formulas import Dim, Origin, Symbol, Truth, by_order, symbols_of
from shapelens.symbolic.logic import negate, parts_of
from shapelens.symbolic.program import Check, Program
from shapelens.symbolic.rewrite import evaluate

NEARBY = 1024
AROUND_LANDMARK = 32
LARGEST_LANDMARK = 1 << 31
BATCH = 128
MAX_VARIED = 4
STARTING_SIZES = (1, 2, 64)


def nearest_values(program: Program, values: Mapping[str, int], *varied: Symbol) -> tuple[int | None, int | None]:
    """The closest values below and above the present one at which no check on `varied` fails; None if none is found.

    It tries every value nearby, and then those around the program's constants and the other symbols' values, which
    is where a distant limit or tie lies. Warnings do not count, and 0 is never offered. Several symbols all take the
    same value. The browser has the same search.
    """
    checks = [
        check.holds
        for check in program.checks
        if not check.warning and not symbols_of(check.condition).isdisjoint(varied)
    ]
    start = values[varied[0].name]
    landmarks = {abs(step[1]) for step in program.steps if step[0] == "int"} | set(values.values())
    candidates = set(range(start - NEARBY, start + NEARBY + 1))
    for landmark in landmarks:
        if landmark < LARGEST_LANDMARK:
            candidates.update(range(landmark - AROUND_LANDMARK, landmark + AROUND_LANDMARK + 1))
    ordered = sorted(value for value in candidates if value and all(may_equal(each, value) for each in varied))

    def first_legal(tried: list[int]) -> int | None:
        for at in range(0, len(tried), BATCH):
            batch = tried[at : at + BATCH]
            sizes = {name: [value] * len(batch) for name, value in values.items()}
            columns = program.run_many(sizes | {each.name: batch for each in varied}, len(batch))
            for row, value in enumerate(batch):
                if all(columns[check][row] != 0 for check in checks):
                    return value
        return None

    below = [value for value in reversed(ordered) if value < start]
    return first_legal(below), first_legal(
        [value for value in ordered if value > start or (value == start and len(varied) > 1)]
    )


def _nearer(start: int, values: Iterable[int | None]) -> int | None:
    return min((value for value in values if value is not None), key=lambda value: abs(value - start), default=None)


def _failing(program: Program, values: Mapping[str, int]) -> list[Check]:
    return [check for check in program.failed(program.run(values)) if not check.warning]


def nearest_legal(program: Program, values: Mapping[str, int]) -> dict[str, int] | None:
    """Sizes close to these at which no check fails, found by mending one failing check at a time."""
    sizes = dict(values)
    for _ in range(len(sizes) + 1):
        if not (failing := _failing(program, sizes)):
            return sizes
        free = [each for each in sorted(symbols_of(failing[0].condition), key=by_order) if each.name in sizes]
        if not (moves := _single_moves(program, sizes, free) or _joint_moves(program, sizes, free)):
            return None
        sizes.update(min(moves, key=lambda move: sum(abs(value - sizes[name]) for name, value in move.items())))
    return None


def _single_moves(program: Program, sizes: Mapping[str, int], free: list[Symbol]) -> list[dict[str, int]]:
    found = ((each.name, _nearer(sizes[each.name], nearest_values(program, sizes, each))) for each in free[:MAX_VARIED])
    return [{name: value} for name, value in found if value is not None]


def _joint_moves(program: Program, sizes: Mapping[str, int], free: list[Symbol]) -> list[dict[str, int]]:
    """All the symbols set to one value, as for a square image or sizes that must agree."""
    moves = []
    for group in dict.fromkeys((tuple(free), *combinations(free[:MAX_VARIED], 2))):
        if len(group) > 1:
            start = sizes[group[0].name]
            if (value := _nearer(start, nearest_values(program, sizes, *group))) is not None:
                moves.append({each.name: value for each in group})
    return moves


def example(conditions: Iterable[Truth]) -> dict[str, int] | None:
    """Small sizes at which all the conditions hold; None if the bounded search finds none."""
    wanted = list(conditions)
    try:
        constraints = Constraints(dict.fromkeys(wanted))
    except Contradiction:
        return None
    free, whole = Program(), Program()
    for condition in wanted:
        whole.require(condition)
    for condition in constraints.conditions():
        if constraints.ties.keys().isdisjoint(symbols_of(condition)):
            free.require(condition)
    solved = {each: solutions.narrowed(each) for each, solutions in constraints.solved()}
    for least in STARTING_SIZES:
        start = {each.name: _first(solved.get(each, each), least) for each in whole.symbols}
        if (sizes := nearest_legal(free, start)) is not None:
            sizes.update({each.name: evaluate(value, sizes) for each, value in constraints.tied()})
            results = whole.run(sizes)
            if all(results[check.holds] for check in whole.checks):
                return sizes
    return None


def _first(unknown: Dim, least: int) -> int:
    if isinstance(unknown, int):
        return unknown
    return int(min(max(least + (unknown.remainder - least) % unknown.divisor, unknown.low), unknown.high))


def counterexample(given: Sequence[Truth], claimed: Iterable[Truth]) -> dict[str, int] | None:
    """Sizes, none of them 0, at which all of `given` hold and one of `claimed` does not, if the search finds any."""
    known = set(given)
    doubtful = [claim for claim in claimed if claim not in known]
    unknowns = sorted({each for truth in (*given, *doubtful) for each in symbols_of(truth)}, key=by_order)
    not_empty = [ge(each, 1) for each in unknowns if each.origin is Origin.INPUT]
    for claim in doubtful:
        for way in parts_of(negate(claim), "or"):
            if (sizes := example((*given, *not_empty, way))) is not None:
                return sizes
    return None
