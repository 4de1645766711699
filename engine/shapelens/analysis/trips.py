"""How often a loop runs and in which state it ends, as formulas of what it starts with."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from shapelens.analysis.fresh import FreshSymbols
from shapelens.analysis.widening import Widening
from shapelens.ir.traversal import substitute_in
from shapelens.rules.arguments import Values
from shapelens.rules.joining import depends_on_data
from shapelens.symbolic import (
    Condition,
    Dim,
    Symbol,
    TooComplex,
    Truth,
    all_of,
    ge,
    maximum,
    minimum,
    select,
    substitute,
    symbols_of,
)
from shapelens.symbolic.logic import parts_of

MAX_LISTED_TRIPS = 12
"""A size that doubles or halves has no closed form here. It is spelled out for this many trips, and open after."""


class Ending(NamedTuple):
    trips: Dim
    state: Values
    samples: list[tuple[Truth, Values]]
    """Later trips whose requirements the first does not show, each with the condition under which it happens."""


def end_of_loop(
    state: Widening, start: Values, calls: list[Values], again: Truth, fresh: FreshSymbols
) -> Ending | None:
    """`calls` are the states that a general trip goes on with, which it does while `again` holds."""
    trip = state.trip
    if trip is None:
        return None
    try:
        trips = _count_trips(again, trip) if fresh.is_older(again, state.first_symbol) else None
        listed = _first_trips(state, start, calls[0], again, fresh) if len(calls) == 1 else []
        if trips is None and not listed:
            return None
        final: dict[Symbol, Dim] = {each: each for each in listed[0][1]} if listed else {}
        for goes_on, numbers in reversed(listed):
            final = {each: select(goes_on, later, numbers[each]) for each, later in final.items()}
        samples: list[tuple[Truth, Values]] = []
        reached: Truth = True
        for index, (goes_on, numbers) in enumerate(listed):
            if (reached := all_of(reached, goes_on)) is not False and index:
                samples.append((reached, _with(state.pattern, numbers)))
        if trips is not None:
            final[trip] = trips
            # What a counter can break, it breaks by the last trip.
            if (runs := ge(trips, 2)) is not False:
                samples.append((runs, _with(state.pattern, {trip: trips - 1})))
        return Ending(final[trip], _with(state.pattern, final), samples)
    except (TooComplex, ZeroDivisionError):
        return None


def _with(values: Values, numbers: Mapping[Symbol, Dim]) -> Values:
    return tuple([substitute_in(value, numbers) for value in values])


def _first_trips(
    state: Widening, start: Values, following: Values, again: Truth, fresh: FreshSymbols
) -> list[tuple[Truth, dict[Symbol, Dim]]]:
    """Whether each trip goes on, and what the open numbers are in it, for those that do not depend on data."""
    assert state.trip is not None
    numbers, steps = state.open_numbers(start), state.open_numbers(following)
    followed = numbers.keys() & steps.keys()
    while lost := {
        each for each in followed if set(fresh.born_since(state.first_symbol, symbols_of(steps[each]))) - followed
    }:
        followed -= lost
    if not followed:
        return []
    steps = {each: steps[each] for each in followed} | {state.trip: state.trip + 1}
    numbers = {each: numbers[each] for each in followed} | {state.trip: 0}
    listed = []
    for _ in range(MAX_LISTED_TRIPS + 1):
        try:
            goes_on = substitute(again, numbers)
            if depends_on_data(goes_on):
                break
            listed.append((goes_on, numbers))
            numbers = {each: substitute(step, numbers) for each, step in steps.items()}
        except TooComplex:
            break
        if goes_on is False:
            break
    return listed


def _count_trips(again: Truth, trip: Symbol) -> Dim | None:
    """The first trip at which `again` is false, where it compares the trip with limits that do not change."""
    limits, fixed = [], []
    for part in parts_of(again):
        if trip not in symbols_of(part):
            fixed.append(part)
            continue
        assert isinstance(part, Condition)
        if part.kind not in (">=", "!="):
            return None
        start = substitute(part.args[0], {trip: 0})
        step = substitute(part.args[0], {trip: 1}) - start
        if not isinstance(step, int) or part.args[0] != start + step * trip:
            return None
        if part.kind == ">=" and step < 0:
            limits.append(start // -step + 1)
        elif part.kind == "!=" and abs(step) == 1 and ge(-step * start, 0) is True:
            limits.append(-step * start)
        else:
            return None
    return select(all_of(*fixed), maximum(minimum(*limits), 0), 0) if limits else None
