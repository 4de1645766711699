"""The requirement of a runtime that takes no empty input, whatever the operators would make of one."""

from __future__ import annotations

from shapelens.analysis.trace import Activation, Outcome
from shapelens.ir.graph import Model
from shapelens.ir.values import Tensor
from shapelens.rules.context import Need
from shapelens.symbolic import ge

_MESSAGE = 'the input "{}" has size {} on axis {}, and the runtime takes no empty input'
_BEFORE_ANY_NODE = -1


def require_filled_inputs(model: Model, root: Activation) -> None:
    """Adds it to the first node that reads each input."""
    unread, found = set(model.main.inputs), []
    for node, outcome in zip(model.main.nodes, root.outcomes, strict=True):
        if not unread:
            break
        needs = tuple(
            Need(filled, _MESSAGE, (model.label(name), size, axis))
            for name, value in zip(node.inputs, outcome.operands, strict=True)
            if name in unread and isinstance(value, Tensor)
            for axis, size in enumerate(value.dims or ())
            if (filled := ge(size, 1)) is not True
        )
        unread.difference_update(node.inputs)
        if needs:
            found.append((_BEFORE_ANY_NODE, node, Outcome(outcome.operands, outcome.results, needs)))
    root.notable[:0] = found
