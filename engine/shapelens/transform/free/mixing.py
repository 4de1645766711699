"""Nodes that run at any size, but at a new one no longer do what the model did."""

from __future__ import annotations

from shapelens.ir.graph import Model
from shapelens.ir.traversal import tensors_in
from shapelens.ir.values import Items, Scalar, Tensor, Value
from shapelens.rules.arguments import Values
from shapelens.rules.indexing import scattering
from shapelens.rules.table import PLUMBING
from shapelens.symbolic import Symbol, symbols_of
from shapelens.transform.free.placement import Merged
from shapelens.transform.free.sizes import Freed
from shapelens.transform.free.ways import Way
from shapelens.transform.graphs import rule_of

_PICKS = "it picks items by numbers that may have been made for the old size"
_MIXES = "it would mix up items that were kept apart"


def mixed_sizes(model: Model, freed: Freed, way: Way, results: Values) -> list[Symbol]:
    """The freed sizes with which the results grow otherwise than the operands, as when one is summed over."""
    before, after = _data(way.operands), _data(results)
    if not before or not after or model.operators.family(way.node.op) == PLUMBING:
        return []
    return [each for each in freed.old if 1 < _growth(freed, before, each) != _growth(freed, after, each)]


def objection(model: Model, freed: Freed, way: Way, results: Values, merged: Merged, size: Symbol, mixed: bool) -> str:
    """Why the node cannot be trusted to follow this size; empty if it can. A size that was 1 is taken for a batch."""
    was, family, operands = freed.old[size], model.operators.family(way.node.op), way.operands
    if mixed and family in ("indexing", "layout") and way.node.op.name != "Concat":
        return _PICKS if was == 1 or any(_may_reach(was, each) for each in operands[1:]) else ""
    if was != 1 or not (mixed or family == "indexing"):
        return ""
    holds_merged = any(dim in merged and size in symbols_of(dim) for each in _data(operands) for dim in each.shape)
    if mixed or _growth(freed, _data(operands[:1]), size) == 1:
        return _MIXES if mixed and holds_merged else ""
    # Indices name items of the batch unless they pick within each item, and then they have the result's shape.
    growing = [each for each in _data(operands[1:]) if _growth(freed, [each], size) > 1]
    within_items = not holds_merged and all(each.dims == result.dims for each in growing for result in _data(results))
    scatters = getattr(rule_of(model, way.node), "__module__", None) == scattering.__name__
    return _PICKS if scatters or (growing and not within_items) else ""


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
