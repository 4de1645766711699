"""Compares two models of one format, node by node."""

from __future__ import annotations

from collections.abc import Iterator

from shapelens.comparison.changes import Inspector, name_of, precision_of
from shapelens.comparison.contents import Files
from shapelens.comparison.effects import effects_of
from shapelens.comparison.graph import INPUT, Fixed, Graph, Labels, Vertex
from shapelens.comparison.grouping import block_groups, change_groups
from shapelens.comparison.interface import Interface
from shapelens.comparison.matching import Pair, match
from shapelens.comparison.result import Diff, Layer, NodeChange, Precision
from shapelens.comparison.view import View, float_view, may_differ_in_precision, plain_view
from shapelens.ir.data import TensorData


def compare_nodes(diff: Diff, interface: Interface) -> None:
    """Fills in the parts of `diff` that concern nodes."""
    with Files() as files:
        matched = _matched(diff, interface, files)
    _fill_in(diff, interface, matched)
    matched.old.unlink()
    matched.new.unlink()


def _matched(diff: Diff, interface: Interface, files: Files) -> _Matched:
    """As layers of another precision where that is what changed, and else as the nodes are."""
    models = diff.before.model, diff.after.model
    if may_differ_in_precision(*models):
        matched = _Matched(float_view(models[0]), float_view(models[1]), interface, files)
        if any(map(_changes_precision, matched.changed.values())):
            conversions = matched.before.conversions, matched.after.conversions
            left = sorted(matched.left_in_float(), key=lambda layer: -layer.parameters)
            diff.precision = Precision(conversions, tuple(left))
            return matched
    return _Matched(plain_view(models[0]), plain_view(models[1]), interface, files)


def _fill_in(diff: Diff, interface: Interface, matched: _Matched) -> None:
    removed, added, changed = matched.removed, matched.added, matched.changed
    diff.removed, diff.added, diff.changed = list(removed.values()), list(added.values()), list(changed.values())
    diff.pairs = {
        old.key: old.partner.key
        for old in matched.old.vertices
        if old.partner and (old.node or old.op == INPUT)
        if old.key not in matched.before.keys and old.partner.key not in matched.after.keys
    }
    causes = removed | added | changed
    diff.effects = effects_of(matched.new, matched.after, interface.sizes, causes, dtypes=diff.precision is None)
    diff.groups = [*block_groups("added", added), *block_groups("removed", removed), *change_groups(diff.changed)]
    diff.groups.sort(key=lambda group: (not _changes_precision(group.changes[0]), -len(group.changes)))
    if uncompared := matched.inspector.uncompared:
        diff.notes.append(f"The values of {len(uncompared):,} of the weights are missing or could not be decoded.")


def _changes_precision(change: NodeChange) -> bool:
    return any(detail.aspect == "precision" for detail in change.details)


class _Matched:
    def __init__(self, before: View, after: View, interface: Interface, files: Files) -> None:
        self.before, self.after = before, after
        labels = Labels()
        self.old, self.new = Graph(before.model, labels, files), Graph(after.model, labels, files)
        match(self.old, self.new, self.ports(interface))
        self.inspector = inspector = Inspector(before, after, files)
        self.removed = {
            old: inspector.change("removed", old, None, []) for old in self.old.vertices if old.node and not old.partner
        }
        self.added: dict[Vertex, NodeChange] = {}
        self.changed: dict[Vertex, NodeChange] = {}
        for new in self.new.vertices:
            if new.partner and (details := inspector.details(new.partner, new)):
                self.changed[new] = inspector.change("changed", new.partner, new, details)
            elif new.node and not new.partner:
                self.added[new] = inspector.change("added", None, new, [])

    def ports(self, interface: Interface) -> Iterator[Pair]:
        for pairs, olds, news in (
            (interface.inputs, self.old.inputs, self.new.inputs),
            (interface.outputs, self.old.outputs, self.new.outputs),
        ):
            yield from ((olds[old.key], news[new.key]) for old, new in pairs if old and new)

    def left_in_float(self) -> Iterator[Layer]:
        for vertex in self.new.vertices:
            if vertex.node is None or (vertex in self.changed and _changes_precision(self.changed[vertex])):
                continue
            storage = self.after.model.operators.storage(vertex.node.op)
            learnt = (each for at, each in enumerate(vertex.operands) if not storage or at not in storage.derived)
            constants = (each for each in learnt if isinstance(each, Fixed))
            for matrix in (each for each in constants if isinstance(each.value, TensorData)):
                precision = precision_of(matrix, self.after)
                if sum(size > 1 for size in matrix.value.shape) > 1 and "float" in precision:
                    key = self.after.keys.get(vertex.key, vertex.key)
                    yield Layer(vertex.op, name_of(vertex, self.after), key, precision, matrix.value.count)
                    break
