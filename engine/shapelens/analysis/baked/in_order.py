"""Indexing by `arange(batch)` is exported as constant indices. Those that name every element in order are a reshape."""

from __future__ import annotations

import math
from collections.abc import Callable

from shapelens.analysis.baked.contents import Contents
from shapelens.analysis.baked.runs import Runs
from shapelens.analysis.baked.sizes import Freed
from shapelens.ir.graph import Node, Operator
from shapelens.ir.values import UNKNOWN, Tensor, Value
from shapelens.rules.arguments import Values
from shapelens.rules.indexing.gathering import gather, gather_nd
from shapelens.rules.indexing.scattering import scatter_nd
from shapelens.types import INT64

_DATA_INPUT: dict[object, int] = {gather: 0, gather_nd: 0, scatter_nd: 2}


def as_reshape(
    runs: Runs, freed: Freed, contents: Contents, node: Node, operands: Values, value_of: Callable[[str], Value]
) -> tuple[Node, Values] | None:
    """The reshape that does the node's work at the old sizes, with its operands."""
    rule = runs.table.rule_of(node.op)
    if (at := _DATA_INPUT.get(rule)) is None or len(operands) < 2 or (rule is scatter_nd and len(operands) != 3):
        return None
    indexed, places, data = operands[0], operands[1], operands[at]
    if not isinstance(indexed, Tensor) or not isinstance(places, Tensor) or not isinstance(data, Tensor):
        return None
    if not any(map(freed.moves, data.dims or ())) or not places.dims or any(map(freed.moves, places.dims)):
        return None
    result = indexed if rule is scatter_nd else next(iter(runs(node, operands).results), UNKNOWN)
    shape, given, target = (freed.old_shape(each) for each in (indexed, data, result))
    if not shape or not given or not target or math.prod(given) != math.prod(target):
        return None
    if runs.is_set(node, operands, "batch_axes") or runs.is_set(node, operands, "combines"):
        return None
    if (indices := contents.indices(node.inputs[1], value_of)) is None or not indices.size:
        return None
    import numpy as np

    # As many elements come out as go in, so a Gather has as many indices as its axis has places.
    axes = (indices.size,) if rule is gather else shape[: indices.shape[-1]]
    if math.prod(axes) * len(axes) != indices.size:
        return None
    if not np.array_equal(indices.reshape(-1, len(axes)).T, np.indices(axes).reshape(len(axes), -1)):
        return None
    # Every format has an operator of this name.
    op = Operator("Reshape", version=node.op.version)
    reshape = Node(node.name, op, (node.inputs[at], node.inputs[1]), node.outputs, node.scope)
    return reshape, (data, Tensor(INT64, (len(target),), target))
