"""Carries out the chosen rewrites, and says what they were or what stood in the way."""

from __future__ import annotations

import ast
from dataclasses import replace

from shapelens.analysis.baked.findings import Findings, Obstacle, Rewrite
from shapelens.analysis.wording import node_text
from shapelens.errors import ShapelensError
from shapelens.formats.editing import Editor
from shapelens.ir.graph import CONSTANT, Function, Model, Node, producers_of
from shapelens.ir.values import Scalar, Tensor, Value
from shapelens.rules import control
from shapelens.rules.arguments import elements_in
from shapelens.rules.layout.reshaping import reshape
from shapelens.symbolic import Dim
from shapelens.transform.graphs import pruned, with_functions

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%"}


class CannotFree(ShapelensError):
    """There is no right rewrite, or more than one."""


def blame(model: Model, obstacle: Obstacle) -> CannotFree:
    sizes, node, reason, blamed = obstacle
    producers = producers_of(model.nodes())
    constants = []
    for name in node.inputs:
        if name in producers and model.operators.rule_of(producers[name].op) is control.identity:
            name = producers[name].inputs[0]
        producer = producers.get(name)
        if name in model.weights or (producer and producer.op.name == CONSTANT and _has_shape(producer)):
            constants.append(f'"{model.label(name)}"')
    constants = [f'"{model.label(blamed)}"'] if blamed else constants
    holding = f" with the constant {' and '.join(dict.fromkeys(constants))}" if constants else ""
    return CannotFree(
        f"{' and '.join(each.name for each in sizes)} cannot be freed at {node_text(model, node)}{holding}: {reason}."
    )


def _has_shape(constant: Node) -> bool:
    """MindIR passes flags and axes as constants too."""
    return not isinstance(constant.op.attributes["value"], int | float | str | None)


def apply(editor: Editor, findings: Findings) -> tuple[Model, list[str]]:
    """The rewritten model, and a sentence for each rewrite."""
    model = editor.model
    functions = [_rewritten(editor, each, findings) for each in model.functions.values()]
    sentences = [
        f'{node_text(model, node)}: "{model.label(node.inputs[at])}" {_change(rewrite, _as_written(model, rewrite))}'
        for rewrites in findings.rewrites.values()
        for (node, at), rewrite in rewrites.items()
    ]
    return pruned(with_functions(model, functions)), sentences


def _rewritten(editor: Editor, function: Function, findings: Findings) -> Function:
    model, at_hand = editor.model, findings.at_hand.get(function, {})
    by_node: dict[Node, list[Rewrite]] = {}
    for rewrite in findings.rewrites.get(function, {}).values():
        by_node.setdefault(rewrite.node, []).append(rewrite)
    if by_node and not editor.may_inline(function):
        raise blame(model, Obstacle(findings.sizes, next(iter(by_node)), "it lies in a function that cannot be copied"))
    builder, made_here = _SizeBuilder(editor), producers_of(function.nodes)
    for name in (name for name in at_hand if name not in made_here):
        builder.learn(name, at_hand[name])
    nodes = []
    for original in function.nodes:
        node = original
        for rewrite in by_node.get(original, ()):
            try:
                new = _new_input(editor, builder, rewrite)
            except LookupError:
                reason = f"{_text(_as_written(model, rewrite))} cannot be computed from the inputs"
                raise blame(model, Obstacle(findings.sizes, node, reason)) from None
            node, at = rewrite.runs_as if rewrite.kind == "reshape" else node, rewrite.position
            node = replace(node, inputs=(*node.inputs[:at], new, *node.inputs[at + 1 :]))
        nodes += [*editor.take_added(), node]
        for name in node.outputs:
            builder.learn(name, at_hand.get(name))
    return replace(function, nodes=nodes)


def _new_input(editor: Editor, builder: _SizeBuilder, rewrite: Rewrite) -> str:
    sizes = [size if isinstance(size, int) else builder.size(str(size)) for size in _as_written(editor.model, rewrite)]
    if rewrite.kind == "number" and isinstance(rewrite.before, Tensor | Scalar):
        return editor.fraction(sizes[0], sizes[1], rewrite.before)
    if rewrite.kind == "range":
        return editor.column_up_to(editor.as_size(sizes[0]))
    if rewrite.kind == "tile":
        tiled = editor.add(CONSTANT, value=rewrite.single) if rewrite.single else rewrite.node.inputs[rewrite.position]
        return editor.add("Tile", tiled, editor.sizes(sizes))
    return editor.sizes(sizes)


def _change(rewrite: Rewrite, sizes: tuple[Dim, ...]) -> str:
    if rewrite.kind == "tile":
        return f"{'held equal items, and one' if rewrite.single else ''} is now repeated {_text(sizes)} times".lstrip()
    if rewrite.kind == "reshape":
        return f"named every element in order, so the node is now a Reshape to {_text(sizes)}"
    if rewrite.kind == "range":
        return f"numbered the items, and now counts up to {sizes[0]}"
    if rewrite.kind == "number":
        top, bottom = (str(size) if str(size).removeprefix("-").isalnum() else f"({size})" for size in sizes)
        return f"was {elements_in(rewrite.before)[0]:g} and is now {sizes[0] if sizes[1] == 1 else f'{top}/{bottom}'}"
    return f"was {_text(elements_in(rewrite.before))} and is now {_text(sizes)}"


def _as_written(model: Model, rewrite: Rewrite) -> tuple[Dim, ...]:
    """A reshape works out one size for itself, so it is left the hardest."""
    sizes = list(rewrite.sizes)
    free = [axis for axis, size in enumerate(sizes) if not isinstance(size, int)]
    if free and (rewrite.kind == "reshape" or model.operators.rule_of(rewrite.node.op) is reshape):
        sizes[max(reversed(free), key=lambda axis: (not str(sizes[axis]).isidentifier(), axis))] = -1
    return tuple(sizes)


def _text(sizes: tuple[object, ...]) -> str:
    return f"[{', '.join(map(str, sizes))}]"


class _SizeBuilder:
    """Adds the nodes that compute a formula, from the tensors whose axes it has been shown."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._axes: dict[str, tuple[str, int]] = {}
        self._built: dict[str, str] = {}

    def learn(self, name: str, value: Value | None) -> None:
        for axis, size in enumerate(value.dims or () if isinstance(value, Tensor) else ()):
            if not isinstance(size, int):
                self._axes.setdefault(ast.unparse(ast.parse(str(size))), (name, axis))

    def size(self, formula: str) -> str:
        return self._build(ast.parse(formula, mode="eval").body)

    def _build(self, tree: ast.expr) -> str:
        text = ast.unparse(tree)
        if text not in self._built:
            if text in self._axes:
                self._built[text] = self._editor.size_of(*self._axes[text])
            elif text.removeprefix("-").isdecimal():
                self._built[text] = self._editor.number(int(text))
            elif isinstance(tree, ast.BinOp):
                sign = _SIGNS[type(tree.op)]
                self._built[text] = self._editor.arithmetic(sign, self._build(tree.left), self._build(tree.right))
            else:
                raise LookupError(text)
        return self._built[text]
