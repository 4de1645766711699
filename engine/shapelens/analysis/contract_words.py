"""The contract in plain words."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import count, islice
from typing import Any

from shapelens.symbolic import Condition, Dim, Origin, Symbol, any_of, broadcastable, eq, le
from shapelens.symbolic.constraints import Constraints
from shapelens.symbolic.facts import bounds
from shapelens.symbolic.formulas import size_of
from shapelens.symbolic.polynomial import linear_form
from shapelens.symbolic.solutions import Solutions, Span
from shapelens.symbolic.text import comparison_sides

MAX_LISTED = 6
SHOWN_BANDS = 3

_VERBS = {"==": "is", "!=": "is not", ">=": "is at least", "<=": "is at most", ">": "is more than"}


def sentences(constraints: Constraints[Any], left_out: Callable[[Condition], bool] = lambda _: False) -> list[str]:
    alike: dict[tuple[str, str], list[str]] = {}
    for unknown, solutions in constraints.solved():
        if unknown.origin is not Origin.DATA:
            for phrase in _phrases(unknown, solutions):
                alike.setdefault(phrase, []).append(unknown.name)
    for unknown, value in constraints.tied():
        if unknown.origin is not Origin.DATA:
            phrase = _both(str(value)) if isinstance(value, int) else (f"equals {value}", f"equal {value}")
            alike.setdefault(phrase, []).append(unknown.name)
    found = [f"{listed(names)} {phrase[len(names) > 1]}" for phrase, names in alike.items()]
    on_inputs = (each for each in constraints.others if all(one.origin is not Origin.DATA for one in each.symbols))
    return [*found, *(condition_words(each) for each in on_inputs if not left_out(each))]


def listed(items: Iterable[object], joiner: str = "and") -> str:
    *first, last = map(str, items)
    if len(first) > MAX_LISTED:
        first, last = first[: MAX_LISTED - 1], f"{len(first) - MAX_LISTED + 2} more"
    return f"{', '.join(first)} {joiner} {last}" if first else last


def _phrases(unknown: Symbol, solutions: Solutions) -> list[tuple[str, str]]:
    """What to say of one symbol, and of several."""
    low, high, period, bands, extra = solutions
    if low is not None and (extra or (period > 1 and (len(bands) > 1 or bands[0][0] < bands[0][1]))):
        return [_both(_enumerated(solutions, low))]
    if low == high:
        return [] if low is None else [_both(str(low))]
    phrases = []
    if period > 1 and unknown.divisor % period:
        more = f"{bands[0][0]} more than " if bands[0][0] else ""
        phrases.append((f"is {more}a multiple of {period}", f"are {more}multiples of {period}"))
        if period == 2:
            phrases[0] = _both("odd" if more else "even")
    own_low, own_high = bounds(unknown)
    low = own_low if solutions.starts_at_once(unknown) else low
    if low != own_low and high != own_high:
        phrases.append(_both(f"between {low} and {high}"))
    elif low != own_low or high != own_high:
        phrases.append(_both(f"at least {low}" if low != own_low else f"at most {high}"))
    return phrases


def _both(text: str) -> tuple[str, str]:
    return f"is {text}", f"are {text}"


def _span(span: Span) -> str:
    return str(span[0]) if span[0] == span[1] else f"{span[0]} to {span[1]}"


def _enumerated(solutions: Solutions, low: int) -> str:
    _, high, period, bands, extra = solutions
    if period == 1:
        return listed([*map(_span, extra), f"at least {low}" if high is None else _span((low, high))], "or")
    if len(bands) > 1 and bands[0][0] == 0 and bands[-1][1] == period - 1:
        bands = (*bands[1:-1], (bands[-1][0], period + bands[0][1]))
    every = (
        (base + first, base + last) for base in count(low - low % period - period, period) for first, last in bands
    )
    wanted = max(SHOWN_BANDS, 2 * len(bands))
    shown = [(max(first, low), last) for first, last in islice((span for span in every if span[1] >= low), wanted)]
    if high is not None and high <= shown[-1][1]:
        return listed(map(_span, (*extra, *((first, min(last, high)) for first, last in shown if first <= high))), "or")
    end = "" if high is None else f" up to {high}"
    return f"{', '.join(map(_span, (*extra, *shown)))} and so on every {period}{end}"


def condition_words(condition: Condition) -> str:
    if pair := _broadcast_pair(condition):
        return f"{pair[0]} and {pair[1]} are equal, or one of them is 1"
    if condition.kind == "or" and (empty := [part for part in condition.args if _says_empty(part)]):
        rest = any_of(*(part for part in condition.args if part not in empty))
        if isinstance(rest, Condition):
            return (
                f"{condition_words(rest)}, unless {listed((min(map(str, part.symbols)) for part in empty), 'or')} is 0"
            )
    if condition.kind == "or" and len(condition.args) == 2:
        for one, other in (condition.args, condition.args[::-1]):
            if one.kind == other.kind == "==" and (sized := one.args[0] + 1).size < one.args[0].size:
                target = min(sized - other.args[0], sized + other.args[0], key=size_of)
                if size_of(target) < other.args[0].size:
                    return f"{sized} is 1 or {target}"
    if condition.kind in ("and", "or"):
        parts = (
            f"({condition_words(part)})" if part.kind in ("and", "or") else condition_words(part)
            for part in condition.args
        )
        return f" {condition.kind} ".join(parts)
    form = linear_form(condition.args[0])
    if form and form[1].kind == "%" and not form[2] and condition.kind != ">=":
        return f"{form[1].args[0]} {_VERBS[condition.kind]} a multiple of {form[1].args[1]}"
    left, sign, right = comparison_sides(condition)
    return f"{left} {'equals' if sign == '==' and not right.lstrip('-').isdigit() else _VERBS[sign]} {right}"


def _broadcast_pair(condition: Condition) -> tuple[Dim, Dim] | None:
    if condition.kind != "or" or len(condition.args) != 3:
        return None
    sides = [part.args[0] + 1 for part in condition.args if part.kind == "=="]
    pairs = ((first, second) for at, first in enumerate(sides) for second in sides[at + 1 :])
    found = (pair for pair in pairs if broadcastable(*pair) is condition)
    return min(found, key=lambda pair: sum(map(size_of, pair)), default=None)


def _says_empty(condition: Condition) -> bool:
    unknown = min(condition.symbols, key=str)
    return unknown.low == 0 and condition in (eq(unknown, 0), le(unknown, 0))
