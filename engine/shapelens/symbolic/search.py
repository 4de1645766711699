"""The nearest legal value of one symbol, by a bounded search over a shape program. The browser does the same."""

from __future__ import annotations

from collections.abc import Mapping

from shapelens.symbolic.facts import may_equal
from shapelens.symbolic.formulas import Symbol, symbols_of
from shapelens.symbolic.program import Program

NEARBY = 1024
AROUND_LANDMARK = 32
LARGEST_LANDMARK = 1 << 31
BATCH = 128


def nearest_values(program: Program, values: Mapping[str, int], varied: Symbol) -> tuple[int | None, int | None]:
    """The closest values below and above the present one at which no check on `varied` fails; None if none is found.

    It tries every value nearby, and then those around the program's constants and the other symbols' values, which
    is where a distant limit or tie lies. Warnings do not count, and 0 is never offered.
    """
    checks = [check.holds for check in program.checks if not check.warning and varied in symbols_of(check.condition)]
    start = values[varied.name]
    landmarks = {abs(step[1]) for step in program.steps if step[0] == "int"} | set(values.values())
    candidates = set(range(start - NEARBY, start + NEARBY + 1))
    for landmark in landmarks:
        if landmark < LARGEST_LANDMARK:
            candidates.update(range(landmark - AROUND_LANDMARK, landmark + AROUND_LANDMARK + 1))
    ordered = sorted(value for value in candidates if value and may_equal(varied, value))

    def first_legal(tried: list[int]) -> int | None:
        for at in range(0, len(tried), BATCH):
            batch = tried[at : at + BATCH]
            sizes = {name: [value] * len(batch) for name, value in values.items()}
            columns = program.run_many({**sizes, varied.name: batch}, len(batch))
            for row, value in enumerate(batch):
                if all(columns[check][row] != 0 for check in checks):
                    return value
        return None

    below = [value for value in reversed(ordered) if value < start]
    return first_legal(below), first_legal([value for value in ordered if value > start])
