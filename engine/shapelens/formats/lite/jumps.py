"""Lowers Lite's jumps to plain calls: a function that ends in a tail call returns that call's results."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from shapelens.ir.graph import CALL, Function, Node

CLOSURE_OPERATORS = frozenset({"PartialFusion", "Switch", "SwitchLayer"})


def lower_jumps(functions: dict[str, Function], main: Function, results: tuple[str, ...]) -> None:
    """`results` are the model's outputs: those of main's tail call, or those of the subgraph where the jumps end."""
    jumps = {name: jump for name, function in functions.items() if (jump := _tail_call(function))}
    jumpers = defaultdict(list)
    for name, jump in jumps.items():
        for target in _targets(functions[name], jump):
            jumpers[target].append(name)

    ends = [function for name, function in functions.items() if name not in jumps]
    wanted = set(results)
    for function in ends:
        if results and (function is main or wanted <= set(function.outputs)):
            function.outputs = results
    names_its_jump = main.name in jumps and wanted == set(jumps[main.name].outputs) == set(main.outputs)

    # A jump's outputs may be dummies, so their number comes from the function that finally returns.
    counts = {function.name: len(function.outputs) for function in ends}
    reached = list(counts)
    for target in reached:
        for name in jumpers[target]:
            if name not in counts:
                counts[name] = counts[target]
                reached.append(name)
    for name, jump in jumps.items():
        count = counts.get(name, len(jump.outputs))
        extra = (f"{name}.result{index}" for index in range(len(jump.outputs), count))
        jump.outputs = functions[name].outputs = (*jump.outputs[:count], *extra)
    if names_its_jump and len(results) == len(main.outputs):
        main.outputs = results


def _tail_call(function: Function) -> Node | None:
    calls = (node for node in reversed(function.nodes) if node.op.name == CALL and node.op.attributes["is_tail_call"])
    return next(calls, None)


def _targets(function: Function, call: Node) -> Iterator[str]:
    """The subgraphs that a call may run, as far as its own subgraph shows."""
    wanted = set(call.inputs[:1])
    for node in reversed(function.nodes):
        if node.op.name in CLOSURE_OPERATORS and not wanted.isdisjoint(node.outputs):
            if node.op.name == "PartialFusion":
                yield node.inputs[0]
            else:
                wanted.update(node.inputs[1:])
