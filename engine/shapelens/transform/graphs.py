"""Changes to a model's structure that the transforms share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from shapelens.ir.graph import Function, Model, Node, producers_of
from shapelens.rules.table import CONTROL, PLUMBING


def with_functions(model: Model, functions: Iterable[Function]) -> Model:
    by_name = {function.name: function for function in functions}
    return replace(model, main=by_name[model.main.name], functions=by_name)


def with_main(model: Model, main: Function) -> Model:
    return with_functions(model, (model.functions | {main.name: main}).values())


def with_nodes(model: Model, change: Callable[[Node], Iterable[Node]]) -> Model:
    """Each node replaced by those that `change` gives for it."""
    functions = model.functions.values()
    return with_functions(
        model, [replace(f, nodes=[new for node in f.nodes for new in change(node)]) for f in functions]
    )


def renamed(model: Model, aliases: Mapping[str, str]) -> Model:
    """Every reader of an alias reads what it stands for, which may be an alias too."""
    resolved = dict(aliases)

    def resolve(name: str) -> str:
        chain = []
        while name in resolved:
            chain.append(name)
            name = resolved[name]
        resolved.update(dict.fromkeys(chain, name))
        return name

    def change(node: Node) -> list[Node]:
        return [
            node if aliases.keys().isdisjoint(node.inputs) else replace(node, inputs=tuple(map(resolve, node.inputs)))
        ]

    functions = with_nodes(model, change).functions.values()
    return with_functions(model, [replace(each, outputs=tuple(map(resolve, each.outputs))) for each in functions])


def needed_names(model: Model) -> set[str]:
    """Every value, weight and function that the outputs rest on. Side effects count, since monads tie them in."""
    producers = producers_of(model.nodes())
    needed, waiting = set(), [model.main.name]
    while waiting:
        name = waiting.pop()
        if name not in needed:
            needed.add(name)
            if name in producers:
                waiting += producers[name].inputs
            elif name in model.functions:
                waiting += model.functions[name].outputs
    return needed - {""}


def pruned(model: Model) -> Model:
    """Without the nodes, functions and weights that no output needs."""
    needed = needed_names(model)
    functions = [function for name, function in model.functions.items() if name in needed or function is model.main]
    model = with_nodes(with_functions(model, functions), lambda node: [] if needed.isdisjoint(node.outputs) else [node])
    return replace(model, weights={name: weight for name, weight in model.weights.items() if name in needed})


def maybe_optional(model: Model) -> set[str]:
    """Analysis sees an optional as what it holds, but to a runtime these values have another type."""
    found = {name for node in model.nodes() if node.op.name == "Optional" for name in node.outputs}
    found.update(name for name in model.main.inputs if getattr(model.declared.get(name), "kind", "") == "optional")
    for node in model.nodes() if found else ():
        family = model.operators.family(node.op)
        if family == CONTROL or (family == PLUMBING and not found.isdisjoint(node.inputs)):
            found.update(node.outputs)
    return found
