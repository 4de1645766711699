"""Puts a function's nodes in dependency order, whatever their order in the file."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from operator import attrgetter

from shapelens.errors import ModelFileError
from shapelens.ir.closures import free_variables
from shapelens.ir.graph import OMITTED, Function, Node


def in_dependency_order(nodes: list[Node], reads: Callable[[Node], Iterable[str]] = attrgetter("inputs")) -> list[Node]:
    """Takes linear time, and moves a node only as far forward as its first reader needs it."""
    if _is_ordered(nodes, reads):
        return nodes
    producers = {name: node for node in nodes for name in node.outputs}
    producers.pop(OMITTED, None)
    ordered: list[Node] = []
    placed: dict[Node, bool] = {}
    for root in nodes:
        if root in placed:
            continue
        placed[root] = False
        stack = [(root, iter(reads(root)))]
        while stack:
            node, names = stack[-1]
            for name in names:
                producer = producers.get(name)
                if producer is None or placed.get(producer):
                    continue
                if producer in placed:
                    raise ModelFileError(
                        f'The graph has a cycle through "{producer.name or name}", so it cannot run; export it again.'
                    )
                placed[producer] = False
                stack.append((producer, iter(reads(producer))))
                break
            else:
                stack.pop()
                placed[node] = True
                ordered.append(node)
    return ordered


def order_closures(functions: Mapping[str, Function], everywhere: Container[str]) -> None:
    """A node that names a function reads what that function captures. The first function is the main one."""
    free = free_variables(functions, everywhere)
    if escaped := next(iter(free.values())):
        raise ModelFileError(
            f'The model reads "{escaped[0]}" outside the graph that defines it, so it cannot run; export it again.'
        )

    def reads(node: Node) -> Iterator[str]:
        for name in node.inputs:
            yield from free[functions[name]] if name in functions else (name,)

    for function in functions.values() if any(free.values()) else ():
        function.nodes = in_dependency_order(function.nodes, reads)


def _is_ordered(nodes: list[Node], reads: Callable[[Node], Iterable[str]]) -> bool:
    """Nearly every file is, and this costs a third of sorting it."""
    later: set[str] = set()
    for node in reversed(nodes):
        later.update(node.outputs)
        later.discard(OMITTED)
        if not later.isdisjoint(reads(node)):
            return False
    return True
