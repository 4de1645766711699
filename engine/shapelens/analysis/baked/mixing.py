"""Whether a node follows the freed sizes. Some run at any size, but at a new one no longer do what the model did."""

from __future__ import annotations

from typing import NamedTuple

from shapelens.analysis.baked.findings import Way
from shapelens.analysis.baked.margins import filled_up, spanned
from shapelens.analysis.baked.marks import dims_of
from shapelens.analysis.baked.placement import Merged
from shapelens.analysis.baked.runs import Runs
from shapelens.analysis.baked.sizes import Freed
from shapelens.analysis.baked.tiling import ALONG_ONE_AXIS, JOINS
from shapelens.analysis.trace import Outcome
from shapelens.ir.traversal import tensors_in
from shapelens.ir.values import UNKNOWN, Items, Scalar, Tensor, Value
from shapelens.rules.arguments import Values
from shapelens.rules.indexing import scattering
from shapelens.rules.indexing.gathering import gather_nd
from shapelens.rules.table import PLUMBING
from shapelens.symbolic import Dim, Symbol, symbols_of

_PICKS = "it picks items by numbers that may have been made for the old size"
_FILLS_UP = "it pads the end of that axis by an amount that may have been worked out for the old size"
_SPANS = "its window is as large as that axis was, and may have been meant to cover it"
_MIXES = "it would mix up items that were kept apart"


class Verdict(NamedTuple):
    results: Values
    mixed: list[Symbol]
    """The freed sizes with which the results grow otherwise than the operands, as when one is summed over."""
    unmet: tuple[list[Symbol], str] | None
    """The freed sizes that the node holds to their old values, and how."""
    filled_up: list[Dim]
    spanned: list[Dim]


class Judge:
    def __init__(self, runs: Runs, freed: Freed) -> None:
        self._runs, self._freed = runs, freed
        self._verdicts: dict[Outcome, Verdict] = {}

    def verdict(self, way: Way) -> Verdict:
        outcome, freed = self._runs(way.node, way.operands), self._freed
        if outcome not in self._verdicts:
            before, after = _data(way.operands), _data(outcome.results)
            sizes = freed.old if before and after and self._runs.table.family(way.node.op) != PLUMBING else ()
            mixed = [each for each in sizes if 1 < _growth(freed, before, each) != _growth(freed, after, each)]
            unmet = ((held, need.describe()) for need in outcome.needs if (held := freed.blocked_by(need.condition)))
            padded = filled_up(self._runs, way.node, way.operands)
            covered = spanned(self._runs, freed, way.node, way.operands)
            self._verdicts[outcome] = Verdict(outcome.results, mixed, next(unmet, None), padded, covered)
        return self._verdicts[outcome]

    def obstacle(self, way: Way, merged: Merged) -> tuple[list[Symbol], str] | None:
        """The sizes that this way rules out, and why."""
        verdict = self.verdict(way)
        objections = (([each], why) for each in self._freed.old if (why := self._objection(way, verdict, merged, each)))
        return verdict.unmet or next(objections, None)

    def _objection(self, way: Way, verdict: Verdict, merged: Merged, size: Symbol) -> str:
        """Why the node cannot be trusted to follow this size, if so. A size that was 1 is taken for a batch."""
        freed, operands, mixed = self._freed, way.operands, size in verdict.mixed
        was, family, rule = freed.old[size], self._runs.table.family(way.node.op), self._runs.table.rule_of(way.node.op)
        if any(size in symbols_of(each) for each in verdict.filled_up):
            return _FILLS_UP
        if any(size in symbols_of(each) for each in verdict.spanned):
            return _SPANS
        if rule in ALONG_ONE_AXIS and (follows := self._keeps_places(way, size)) is not None:
            return "" if follows else _PICKS
        if rule is gather_nd and _counts_items(operands, size):
            return ""
        if mixed and family in ("indexing", "layout") and rule not in JOINS:
            return _PICKS if was == 1 or any(_may_reach(was, each) for each in operands[1:]) else ""
        if not (mixed or family == "indexing"):
            return ""
        holds_merged = any(dim in merged and size in symbols_of(dim) for each in _data(operands) for dim in each.shape)
        if mixed or _growth(freed, _data(operands[:1]), size) == 1:
            return _MIXES if mixed and holds_merged and was == 1 else ""
        growing = [each for each in _data(operands[1:]) if _growth(freed, [each], size) > 1]
        if was != 1:
            # Places in a flattened tensor are worked out with strides, and a trace leaves those as plain numbers.
            return (
                _PICKS if growing and any(dim in merged for each in _data(operands[:1]) for dim in each.shape) else ""
            )
        # Indices name items of the batch unless they pick within each item, and then they have the result's shape.
        results = _data(verdict.results)
        within_items = not holds_merged and all(each.dims == result.dims for each in growing for result in results)
        return _PICKS if rule in scattering.SCATTERS or (growing and not within_items) else ""

    def _keeps_places(self, way: Way, size: Symbol) -> bool | None:
        """On the axes that it does not index, a place stays itself. None if the size is on the one that it does."""
        x, axis = dims_of(way.operands[0]), self._runs.axis(way.node, way.operands)
        places = dims_of(self._runs.argument(way.node, way.operands, "indices") or (*way.operands, UNKNOWN)[1])
        holding = [at for at, each in enumerate(x) if size in symbols_of(each)]
        if axis is None or not holding or axis % len(x) in holding or len(places) != len(x):
            return None
        return all(self._freed.agree(x[at], places[at]) for at in holding)


def _counts_items(operands: Values, size: Symbol) -> bool:
    """Whether the indices begin with a column that counts through the first axis, and that axis is this size."""
    columns = getattr(operands[-1], "columns", None)
    return columns is not None and columns[0] == (0, size - 1) and dims_of(operands[0])[:1] == (size,)


def _data(values: Values) -> list[Tensor]:
    """The tensors of known rank that are not lists of sizes."""
    tensors = (tensor for value in values for _, tensor in tensors_in("", value))
    return [each for each in tensors if each.dims is not None and (each.elements is None or not _is_integer(each))]


def _is_integer(tensor: Tensor) -> bool:
    return tensor.dtype is not None and tensor.dtype.is_integer


def _growth(freed: Freed, tensors: list[Tensor], size: Symbol) -> float:
    return max((freed.growth(tensor.shape, size) for tensor in tensors), default=1)


def _may_reach(size: int, positions: Value) -> bool:
    """Whether indices or bounds could have meant the end of an axis of this size."""
    if isinstance(positions, Items):
        return any(_may_reach(size, item) for item in positions.items)
    if isinstance(positions, Scalar):
        return positions.value in (size - 1, size)
    if not isinstance(positions, Tensor) or not _is_integer(positions):
        return False
    return positions.elements is None or any(each in (size - 1, size) for each in positions.elements)
