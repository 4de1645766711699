"""Checks that a file's names fit together, and puts each node where its readers can see it."""

from __future__ import annotations

from collections import Counter
from itertools import chain

from shapelens.errors import ModelFileError
from shapelens.formats.order import in_dependency_order, order_closures
from shapelens.ir.data import Weight
from shapelens.ir.graph import CONSTANT, OMITTED, Function, Node


def link(functions: list[Function], weights: list[Weight], file_name: str) -> None:
    """The first function is the main one."""
    shared = [function.name for function in functions] + [weight.name for weight in weights]
    everywhere = set(shared)
    defined = set(everywhere)
    count = len(shared)
    outside: set[str] = set()
    for function in functions:
        if not function.outputs:
            raise ModelFileError(f"{file_name} has a graph without an output; export the model again.")
        own, early = _names(function, everywhere)
        if not early.isdisjoint(own):
            function.nodes = in_dependency_order(function.nodes)
        outside |= early.union(function.outputs) - own - everywhere
        defined |= own
        count += len(function.inputs) + len(function.nodes)
    if len(defined) != count:
        _drop_repeated_constants(functions, shared, file_name)
    if OMITTED in defined and (functions[0].name or len(functions) > 1):
        raise ModelFileError(f"{file_name} has a value or graph without a name; export the model again.")
    if dangling := outside - defined:
        raise ModelFileError(
            f'{file_name} uses "{min(dangling)}", which it does not define, so it is cut short or damaged; '
            "copy or export it again."
        )
    if outside or len(defined) != count:
        everywhere |= _share_constants(functions)
    if not outside <= everywhere:
        order_closures({function.name: function for function in functions}, everywhere)


def _names(function: Function, everywhere: set[str]) -> tuple[set[str], set[str]]:
    """The names that the function defines, and those that it reads before it has defined them."""
    own = set(function.inputs)
    early: set[str] = set()
    has_all, add = own.issuperset, own.update
    for node in function.nodes:
        if not has_all(node.inputs):
            early.update([name for name in node.inputs if name not in own and name not in everywhere])
        add(node.outputs)
    return own, early


def _drop_repeated_constants(functions: list[Function], shared: list[str], file_name: str) -> None:
    """Early releases write a constant again for each of its readers. Any other repeated name is a fault."""
    first: dict[str, Node] = {}

    def is_repeat(node: Node) -> bool:
        earlier = first.setdefault(node.outputs[0], node)
        return earlier is not node and earlier.op is node.op and node.op.name == CONSTANT

    for function in functions:
        function.nodes = [node for node in function.nodes if not is_repeat(node)]
    names = Counter(chain(shared, *(f.inputs for f in functions), (n.outputs[0] for f in functions for n in f.nodes)))
    name, times = names.most_common(1)[0]
    if times > 1:
        raise ModelFileError(f'{file_name} defines "{name}" {times} times; export the model again.')


def _share_constants(functions: list[Function]) -> set[str]:
    """The file writes a constant in any one graph that reads it, so the ones that others read move to main."""
    homes = {node.outputs[0]: f for f in functions for node in f.nodes if node.op.name == CONSTANT}
    borrowed = {
        name
        for function in functions
        for name in chain(function.outputs, *(node.inputs for node in function.nodes))
        if homes.get(name, function) is not function
    }
    moved = [node for function in functions for node in function.nodes if node.outputs[0] in borrowed]
    for function in functions:
        function.nodes = [node for node in function.nodes if node.outputs[0] not in borrowed]
    functions[0].nodes[:0] = moved
    return borrowed
