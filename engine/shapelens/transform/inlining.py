"""Copies of local functions in the place of their calls."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from shapelens.formats.editing import Editor
from shapelens.ir.graph import CALL, OMITTED, Function, Model, Node
from shapelens.transform.graphs import pruned, with_main

MAX_COPIED_NODES = 200_000


def with_calls_expanded(editor: Editor) -> Model | None:
    """None where no call of the main function can be expanded, or the copies would be too many."""
    model, identity = editor.model, editor.identity
    if identity is None:
        return None
    copiable = {name: each for name, each in model.functions.items() if _is_copiable(model, each)}

    def copy(call: Node, body: Function) -> Iterator[Node]:
        names = dict(zip(body.inputs, call.inputs[1:], strict=False))
        for node in body.nodes:
            inputs = tuple(names.get(name, name) for name in node.inputs)
            outputs = tuple(name and editor.new_name(model.label(name)) for name in node.outputs)
            names.update(zip(node.outputs, outputs, strict=True))
            name = node.name and editor.new_name(node.name)
            yield replace(node, name=name, inputs=inputs, outputs=outputs, scope=call.scope)
        for name, result in zip(call.outputs, body.outputs, strict=False):
            if name != OMITTED:
                yield editor.node(identity, (names.get(result, result),), name, call.scope)

    nodes, stack, copied = [], [iter(model.main.nodes)], 0
    while stack and copied <= MAX_COPIED_NODES:
        node = next(stack[-1], None)
        if node is None:
            stack.pop()
        elif node.op.name == CALL and (body := copiable.get(node.inputs[0])):
            copied += len(body.nodes) + 1
            stack.append(copy(node, body))
        else:
            nodes.append(node)
    return pruned(with_main(model, replace(model.main, nodes=nodes))) if copied and not stack else None


def _is_copiable(model: Model, function: Function) -> bool:
    """Its operators must mean the same under the model's opsets, and have no bodies that read its values."""
    return all(
        node.op.name == CALL
        or (node.op.version == model.opsets.get(node.op.domain) and model.functions.keys().isdisjoint(node.inputs))
        for node in function.nodes
    )
