"""What each model costs, side by side."""

from __future__ import annotations

from shapelens.analysis import Analysis
from shapelens.comparison.result import CostChange
from shapelens.comparison.sizes import Size, Sizes, value_at
from shapelens.symbolic import Dim

_STORED = ("parameters", "weight_bytes")


def cost_changes(sizes: Sizes, size: Size) -> list[CostChange]:
    """The new model's formulas are over the old one's dimension names."""
    before, after = _costs(sizes.before), _costs(sizes.after)
    is_partial = bool(sizes.before.cost.partial or sizes.after.cost.partial)
    changes = []
    for name, old in before.items():
        new = sizes.translated(after[name])
        if old is None or new is None:
            continue
        one, other = value_at(old, size), value_at(new, size)
        numbers = None if one is None or other is None else (one, other)
        changes.append(CostChange(name, str(old), str(new), numbers, is_partial and name not in _STORED))
    return changes


def _costs(analysis: Analysis) -> dict[str, Dim | None]:
    cost = analysis.cost
    stored = sum(each.learned for each in cost.parameters), sum(each.bytes for each in cost.parameters)
    found: dict[str, Dim | None] = dict(zip(_STORED, stored, strict=True))
    for name in ("macs", "flops", "activation_bytes"):
        found[name] = getattr(cost.total, name) if analysis.ok else None
    found["peak_temporary_bytes"] = cost.memory.temporaries if analysis.ok else None
    return found
