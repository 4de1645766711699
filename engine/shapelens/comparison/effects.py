"""Finds the nodes whose shape or dtype merely follows a change, and the change that each follows."""

from __future__ import annotations

from shapelens.analysis.wording import value_text
from shapelens.comparison.changes import name_of
from shapelens.comparison.graph import Graph, Vertex
from shapelens.comparison.result import Effect, NodeChange
from shapelens.comparison.sizes import Sizes
from shapelens.comparison.view import View
from shapelens.ir.values import UNKNOWN, Items, Tensor, Value


def effects_of(
    graph: Graph, view: View, sizes: Sizes, causes: dict[Vertex, NodeChange], *, dtypes: bool
) -> list[Effect]:
    """`graph` is the new model's, and `causes` has the changed, added and removed vertices of both."""
    before, after = sizes.before, sizes.after
    verdicts: dict[tuple[int, int], bool] = {}
    blame: dict[Vertex, NodeChange | None] = {}
    effects = []

    def agree(old: Value, new: Value) -> bool:
        """Tuples share their items, so each pair is compared once, however often it is held."""
        if (verdict := verdicts.get(key := (id(old), id(new)))) is None:
            if isinstance(old, Items) and isinstance(new, Items):
                verdict = len(old.items) == len(new.items) and all(map(agree, old.items, new.items))
            else:
                verdict = _tensors_agree(old, new, sizes, dtypes)
            verdicts[key] = verdict
        return verdict

    def difference(old: Vertex, new: Vertex) -> tuple[Value, Value] | None:
        names = zip(old.node.outputs, new.node.outputs, strict=False) if old.node and new.node else [(old.key, new.key)]
        for old_name, new_name in names:
            values = before.values.get(old_name, UNKNOWN), after.values.get(new_name, UNKNOWN)
            if not agree(*values):
                return values
        return None

    for new in graph.vertices:
        old = new.partner
        inherited = [blame[source] for source in new.edges.values() if source in blame] if blame else []
        if old is None:
            blame[new] = inherited[0] if inherited else causes.get(new)
            continue
        values = difference(old, new)
        if values is None:
            # A shape that is read as numbers changes nothing here, but may further on.
            if (new in causes or inherited) and _has_elements(after.values.get(new.key)):
                blame[new] = causes.get(new) or inherited[0]
            continue
        removed = (causes.get(source) for source in old.edges.values() if not source.partner)
        cause = blame[new] = causes.get(new) or next(filter(None, (*inherited, *removed)), None)
        if new.node and new not in causes:
            texts = value_text(before, values[0]), value_text(after, values[1])
            effects.append(Effect(new.op, name_of(new, view), old.key, new.key, *texts, cause))
            if cause:
                cause.effects += 1
    return effects


def _has_elements(value: Value | None) -> bool:
    return not isinstance(value, Tensor) or value.elements is not None


def _tensors_agree(old: Value, new: Value, sizes: Sizes, dtypes: bool) -> bool:
    """What is unknown on either side is no difference."""
    if not (isinstance(old, Tensor) and isinstance(new, Tensor)):
        return True
    if dtypes and old.dtype and new.dtype and old.dtype is not new.dtype:
        return False
    if old.dims is None or new.dims is None:
        return True
    return old.rank == new.rank and all(map(sizes.same, old.dims, new.dims))
