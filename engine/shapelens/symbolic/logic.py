"""And, or and not. A part that divides by zero is discarded where another part decides the whole."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, cast

from shapelens.symbolic import comparisons
from shapelens.symbolic.arithmetic import remembered
from shapelens.symbolic.formulas import Condition, Truth, find, intern, walk

MAX_COMPARED = 16
OPPOSITE = {"and": "or", "or": "and", "==": "!=", "!=": "=="}


def condition(kind: str, args: tuple[Any, ...]) -> Condition:
    found = find((kind, args))
    return intern((kind, args), Condition(kind, args)) if found is None else cast(Condition, found)


def all_of(*truths: Truth) -> Truth:
    return _combine("and", truths)


def any_of(*truths: Truth) -> Truth:
    return _combine("or", truths)


def implies(premise: Truth, conclusion: Truth) -> Truth:
    return conclusion if premise is True else any_of(negate(premise), conclusion)


def negate(truth: Truth) -> Truth:
    return _negated(truth) if isinstance(truth, Condition) else not truth


def parts_of(truth: Truth, kind: str = "and") -> tuple[Truth, ...]:
    return truth.args if isinstance(truth, Condition) and truth.kind == kind else (truth,)


@remembered
def _negated(truth: Condition) -> Truth:
    if truth.kind == ">=":
        return comparisons.lt(truth.args[0], 0)
    if truth.kind in ("==", "!="):
        return condition(OPPOSITE[truth.kind], truth.args)
    return _combine(OPPOSITE[truth.kind], map(negate, truth.args))


def _combine(kind: str, truths: Iterable[Truth]) -> Truth:
    deciding = kind == "or"
    parts: dict[Condition, None] = {}
    for truth in truths:
        if not isinstance(truth, Condition):
            if bool(truth) is deciding:
                return deciding
        elif truth.kind == kind:
            parts.update(dict.fromkeys(truth.args))
        else:
            parts[truth] = None
    if len(parts) < 2:
        return next(iter(parts), not deciding)
    return _junction(kind, frozenset(parts))


@remembered
def _junction(kind: str, parts: frozenset[Condition]) -> Truth:
    deciding = kind == "or"
    # Parts that may divide by zero come last, so that the text is safe to run from left to right.
    ordered = sorted(parts, key=lambda part: (part.partial, part.kind in ("and", "or"), part.order))
    kept: list[Condition] = []
    for part in ordered:
        if part.kind == OPPOSITE[kind]:
            if parts.isdisjoint(part.args):
                kept.append(part)
            continue
        related = [other for other in kept[-MAX_COMPARED:] if other.symbols == part.symbols]
        if any(comparisons.covers(part, other) if deciding else comparisons.excludes(part, other) for other in related):
            return deciding
        if not deciding and (other := _mirror(part, related)) is not None:
            return all_of(comparisons.eq(part.args[0], 0), *(parts - {part, other}))
        if not any(_absorbs(other, part, deciding) for other in related):
            kept = [other for other in kept if other not in related or not _absorbs(part, other, deciding)]
            kept.append(part)
    return kept[0] if len(kept) == 1 else condition(kind, tuple(kept))


def _mirror(part: Condition, others: list[Condition]) -> Condition | None:
    """The `x <= 0` that makes an equality of `x >= 0`. One on a min or a max would be split in two again."""
    if part.kind != ">=" or any(each.kind in ("min", "max") for each in walk(part.args)):
        return None
    return next((other for other in others if other.kind == ">=" and other.args[0] + part.args[0] == 0), None)


def _absorbs(kept: Condition, dropped: Condition, in_or: bool) -> bool:
    return not kept.partial and (comparisons.entails(dropped, kept) if in_or else comparisons.entails(kept, dropped))
