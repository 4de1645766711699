"""Branches that would keep a file from loading.

onnxruntime checks both sides of an If against the declared shapes. Once sizes are pinned, the side that is not taken
may not fit them, as with the Squeeze that PyTorch guards by a test for a size of 1.
"""

from __future__ import annotations

from shapelens.analysis import Analysis
from shapelens.analysis.fresh import FreshSymbols
from shapelens.analysis.interpreter import Interpreter
from shapelens.analysis.trace import returns
from shapelens.ir.graph import Function, Node
from shapelens.ir.values import UNKNOWN, Value
from shapelens.nesting import run_nested
from shapelens.rules import control
from shapelens.transform.fold import number_in


def conditions_to_fold(analysis: Analysis) -> dict[str, Value]:
    """Those that are decided, and whose other side may fail."""
    model, values = analysis.model, analysis.values
    interpreter = None
    found = {}
    for node in model.nodes() if len(model.functions) > 1 else ():
        if model.operators.rule_of(node.op) is not control.branch:
            continue
        condition = values.get(node.inputs[2], UNKNOWN)
        if (holds := number_in(condition)) is None or (other := model.functions.get(node.inputs[bool(holds)])) is None:
            continue
        interpreter = interpreter or Interpreter(model, FreshSymbols(model, (), {}), stored_shapes_apply=False)
        if _may_fail(analysis, interpreter, node, other):
            found[node.inputs[2]] = condition
    return found


def _may_fail(analysis: Analysis, interpreter: Interpreter, node: Node, side: Function) -> bool:
    # The bodies inside it may have sides of their own, which a run would pass over.
    if side.inputs or any(name in analysis.model.functions for each in side.nodes for name in each.inputs):
        return True
    captured = tuple([analysis.values.get(name, UNKNOWN) for name in analysis.scopes.free_variables[side]])
    run = run_nested(interpreter.enter(node, interpreter.frame(side), captured))
    return not all(returns(outcome.results) for outcome in run.outcomes)
