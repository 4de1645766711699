"""Compares two analysed models."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from shapelens import progress
from shapelens.analysis import Analysis
from shapelens.analysis.names import listed
from shapelens.comparison.costs import cost_changes
from shapelens.comparison.interface import Interface
from shapelens.comparison.nodes import compare_nodes
from shapelens.comparison.result import Detail, Diff
from shapelens.ir.graph import Model

_OTHER_RELEASE = "Releases of MindSpore differ in what they store as attributes and as inputs, which reads as a change."


def diff(before: Analysis, after: Analysis) -> Diff:
    """Both should be analysed under the same request; their inputs' dimensions need not have the same names."""
    progress.begin("Comparing")
    interface = Interface(before, after)
    found = Diff(before, after, compares_nodes=before.model.format == after.model.format)
    found.interface = interface.changes()
    if found.compares_nodes:
        compare_nodes(found, interface)
        found.metadata = list(_metadata(before.model, after.model))
        old, new = (Counter(node.op.name for node in side.model.nodes()) for side in (before, after))
        if found.changed and before.model.format == "mindir" and _release(before.model) != _release(after.model):
            found.notes.append(_OTHER_RELEASE)
        found.operators = {op: (old[op], new[op]) for op in sorted(old | new) if old[op] != new[op]}
    else:
        found.notes.append("The formats differ, so only the interface, the legal sizes and the cost are compared.")
    found.costs, found.cost_size = cost_changes(interface.sizes)
    found.undecided = interface.undecided
    if not before.ok:
        found.notes.append(f"The old model rejects these sizes: {before.problems[0].message}.")
    if interface.undecided:
        found.notes.append(f"The shapes of these outputs are not known well enough: {listed(interface.undecided)}.")
    if unknown := sorted({*before.operators_without_rule, *after.operators_without_rule}):
        found.notes.append(f"What these operators require of the sizes is unknown: {listed(unknown)}.")
    return found


def _release(model: Model) -> int | None:
    return next((node.op.version for node in model.nodes() if node.op.version), None)


def _metadata(before: Model, after: Model) -> Iterator[Detail]:
    old, new = (
        model.metadata | {f"opset {domain or 'ai.onnx'}": str(version) for domain, version in model.opsets.items()}
        for model in (before, after)
    )
    return (Detail("metadata", key, old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key))
