"""What each model costs, side by side."""

from __future__ import annotations

import functools
from collections.abc import Callable

from shapelens.analysis import Analysis
from shapelens.analysis.liveness import Sizer
from shapelens.analysis.memory import Memory
from shapelens.comparison.result import CostChange
from shapelens.comparison.sizes import Size, Sizes, value_at
from shapelens.symbolic import Dim, Symbol, substitute, symbols_of

_SIZE_FROM_DATA = 128
_FORMULAS = ("macs", "flops", "activation_bytes")


def cost_changes(sizes: Sizes) -> tuple[list[CostChange], Size]:
    """Also gives the size that the numbers are for. The new model's formulas are over the old one's names."""
    before, after = sizes.before, sizes.after
    changes = []
    for name, field in (("parameters", "learned"), ("weight_bytes", "bytes")):
        old, new = (sum(getattr(each, field) for each in side.cost.parameters) for side in (before, after))
        changes.append(CostChange(name, str(old), str(new), (old, new), False))
    if not (before.ok and after.ok):
        return changes, {}

    size = {} if sizes.typical is None else sizes.with_new_inputs(sizes.typical)
    old_data, new_data = _from_data(before), _from_data(after)
    as_old: dict[Symbol, Dim] = dict(zip(new_data, old_data, strict=False))
    if sizes.typical is not None and len(old_data) == len(new_data):
        size.update({each.name: int(max(each.low, min(each.high, _SIZE_FROM_DATA))) for each in old_data})

    def translated(formula: Dim) -> Dim | None:
        found: Dim | None = sizes.translated(substitute(formula, as_old))
        return found

    is_partial = bool(before.cost.partial or after.cost.partial)
    for name in _FORMULAS:
        one, other = getattr(before.cost.total, name), translated(getattr(after.cost.total, name))
        if other is not None:
            numbers = _both(value_at(one, size), value_at(other, size))
            changes.append(CostChange(name, str(one), str(other), numbers, is_partial))
    # The peak is a maximum of many formulas, which is of use only as a number.
    if peaks := _both(_peak(before, lambda formula: formula, size), _peak(after, translated, size)):
        changes.append(CostChange("peak_temporary_bytes", str(peaks[0]), str(peaks[1]), peaks, is_partial))
    return changes, size


def _from_data(analysis: Analysis) -> list[Symbol]:
    """The sizes from data that the cost depends on, in the order in which the model finds them."""
    used = {each for name in _FORMULAS for each in symbols_of(getattr(analysis.cost.total, name))}
    return [each for each in analysis.data_symbols if each in used]


def _both(before: int | None, after: int | None) -> tuple[int, int] | None:
    return None if before is None or after is None else (before, after)


def _peak(analysis: Analysis, translated: Callable[[Dim], Dim | None], size: Size) -> int | None:
    """Each size is made a number first, since sums of numbers are far cheaper than sums of formulas."""

    @functools.cache
    def number(formula: Dim) -> Dim:
        value = value_at(translated(analysis.contract.simplify(formula)), size)
        return formula if value is None else value

    peaks = Memory(analysis, Sizer(number), weights=0).peaks
    return peaks[0] if len(peaks) == 1 and isinstance(peaks[0], int) else None
