"""Bounded searches for legal sizes over a shape program. Finding none proves nothing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from shapelens.symbolic.comparisons import ge
from shapelens.symbolic.constraints import Constraints, Contradiction
from shapelens.symbolic.facts import may_equal
from shapelens.symbolic.formulas import Dim, Origin, Symbol, Truth, by_order, symbols_of
from shapelens.symbolic.logic import negate, parts_of
from shapelens.symbolic.program import Program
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
    start, used = values[varied[0].name], {each.name for each in program.symbols}
    landmarks = {abs(step[1]) for step in program.steps if step[0] == "int"} | set(values.values())
    candidates = set(range(start - NEARBY, start + NEARBY + 1))
    for landmark in landmarks:
        if landmark < LARGEST_LANDMARK:
            candidates.update(range(landmark - AROUND_LANDMARK, landmark + AROUND_LANDMARK + 1))
    ordered = sorted(value for value in candidates if value and all(may_equal(each, value) for each in varied))

    def first_legal(tried: list[int]) -> int | None:
        for at in range(0, len(tried), BATCH):
            batch = tried[at : at + BATCH]
            sizes = {name: [value] * len(batch) for name, value in values.items() if name in used}
            columns = program.run_many(sizes | {each.name: batch for each in varied}, len(batch))
            for row, value in enumerate(batch):
                if all(columns[check][row] != 0 for check in checks):
                    return value
        return None

    below = [value for value in reversed(ordered) if value < start]
    above = [value for value in ordered if value > start or (value == start and len(varied) > 1)]
    return first_legal(below), first_legal(above)


def nearest_legal(conditions: Sequence[Truth], values: Mapping[str, int]) -> dict[str, int] | None:
    return next(iter(nearby_legal(conditions, values)), None)


def nearby_legal(conditions: Sequence[Truth], values: Mapping[str, int]) -> list[dict[str, int]]:
    """Sizes close to these at which no condition fails, closest first.

    Each way to mend the first failing condition is tried. The others are then mended in turn by symbols that have not
    moved yet, so that sizes which must agree follow each other.
    """
    search = _Mending(conditions)
    if (failing := search.failing(values)) is None:
        return [dict(values)]
    found = (search.completed({**values, **move}, set(move)) for move in search.moves(failing, values, set()))
    return sorted(filter(None, found), key=lambda sizes: _distance(sizes, values))


def _distance(sizes: Mapping[str, int], start: Mapping[str, int]) -> int:
    return sum(abs(size - start[name]) for name, size in sizes.items())


class _Mending:
    def __init__(self, conditions: Sequence[Truth]) -> None:
        self._program = Program.requiring(conditions)
        self._names = {each: {found.name for found in symbols_of(each)} for each in conditions}

    def failing(self, sizes: Mapping[str, int]) -> Truth | None:
        return next((check.condition for check in self._program.failed(self._program.run(sizes))), None)

    def completed(self, sizes: dict[str, int], moved: set[str]) -> dict[str, int] | None:
        while (failing := self.failing(sizes)) is not None:
            move = min(self.moves(failing, sizes, moved), key=lambda each: _distance(each, sizes), default=None)
            if move is None:
                return None
            sizes.update(move)
            moved.update(move)
        return sizes

    def moves(self, failing: Truth, sizes: Mapping[str, int], moved: set[str]) -> list[dict[str, int]]:
        """One symbol changed, or else several set to one value, as for a square image."""
        unknowns = sorted(symbols_of(failing), key=by_order)
        free = [each for each in unknowns if each.name in sizes and each.name not in moved][:MAX_VARIED]
        for count in range(1, len(free) + 1):
            if found := [
                move for group in combinations(free, count) for move in self._set(group, failing, sizes, moved)
            ]:
                return found
        return []

    def _set(
        self, group: tuple[Symbol, ...], failing: Truth, sizes: Mapping[str, int], moved: set[str]
    ) -> list[dict[str, int]]:
        """A move must also keep each condition that no later move could mend."""
        names = {each.name for each in group}
        final = (each for each, used in self._names.items() if not used.isdisjoint(names) and used <= names | moved)
        found = nearest_values(Program.requiring((failing, *final)), sizes, *group)
        return [dict.fromkeys(names, value) for value in found if value is not None]


def example(conditions: Iterable[Truth]) -> dict[str, int] | None:
    """Small sizes at which all the conditions hold; None if the bounded search finds none."""
    wanted = list(conditions)
    try:
        constraints = Constraints(dict.fromkeys(wanted))
    except Contradiction:
        return None
    whole = Program.requiring(wanted)
    free = [each for each in constraints.conditions() if constraints.ties.keys().isdisjoint(symbols_of(each))]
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
