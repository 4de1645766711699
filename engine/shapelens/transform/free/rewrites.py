"""Carries out the chosen rewrites, and says what they were or what stood in the way."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from shapelens.analysis.wording import node_text
from shapelens.errors import ShapelensError
from shapelens.formats.editing import Editor
from shapelens.ir.data import TensorData
from shapelens.ir.graph import CONSTANT, Model, Node, producers_of
from shapelens.ir.values import Tensor, Value
from shapelens.rules import control
from shapelens.rules.arguments import elements_in
from shapelens.symbolic import Dim, Symbol
from shapelens.transform.free.placement import is_reshape
from shapelens.transform.free.sizes import Freed
from shapelens.transform.graphs import pruned, rule_of, with_main

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%"}


class CannotFree(ShapelensError):
    """There is no right rewrite, or more than one."""


Kind: TypeAlias = Literal["sizes", "reshape", "tile"]


class Rewrite(NamedTuple):
    """The node's input at `position` becomes `sizes`; or the node a reshape to them; or the input is tiled so often."""

    node: Node
    position: int
    sizes: tuple[Dim, ...]
    kind: Kind
    before: Value
    first_input: Value
    single: TensorData | None = None
    """What to tile, where the input is itself that constant tiled for the old size."""


def blame(model: Model, sizes: Iterable[Symbol], node: Node, reason: str) -> CannotFree:
    producers = producers_of(model.nodes())
    constants = []
    for name in node.inputs:
        if name in producers and rule_of(model, producers[name]) is control.identity and producers[name].inputs:
            name = producers[name].inputs[0]
        producer = producers.get(name)
        if name in model.weights or (producer and producer.op.name == CONSTANT and _has_shape(producer)):
            constants.append(f'"{model.label(name)}"')
    holding = f" with the constant {' and '.join(constants)}" if constants else ""
    return CannotFree(
        f"{' and '.join(each.name for each in sizes)} cannot be freed at {node_text(model, node)}{holding}: {reason}."
    )


def _has_shape(constant: Node) -> bool:
    """MindIR passes flags and axes as constants too."""
    return not isinstance(constant.op.attributes["value"], int | float | str | None)


def apply(
    editor: Editor, freed: Freed, rewrites: list[Rewrite], inputs: Mapping[str, Value]
) -> tuple[Model, list[str]]:
    model = editor.model
    by_node: dict[Node, list[Rewrite]] = {}
    for rewrite in rewrites:
        by_node.setdefault(rewrite.node, []).append(rewrite)
    builder = _SizeBuilder(editor)
    for name, value in inputs.items():
        builder.learn(name, value)
    nodes, sentences = [], []
    for original in model.main.nodes:
        node = original
        for rewrite in by_node.get(original, ()):
            sizes, at = _as_written(model, rewrite), rewrite.position
            if at and rewrite.kind != "tile":
                builder.learn(node.inputs[0], rewrite.first_input)
            try:
                new = editor.sizes([size if isinstance(size, int) else builder.size(str(size)) for size in sizes])
            except LookupError:
                raise blame(model, freed.old, node, f"{_text(sizes)} cannot be computed from the inputs") from None
            sentences.append(f'{node_text(model, node)}: "{model.label(node.inputs[at])}" {_change(rewrite, sizes)}')
            if rewrite.kind == "tile":
                tiled = editor.add(CONSTANT, value=rewrite.single) if rewrite.single else node.inputs[at]
                new = editor.add("Tile", tiled, new)
            elif rewrite.kind == "reshape":
                node = replace(editor.node("Reshape", node.inputs[:2], node.key, node.scope), name=node.name)
            node = replace(node, inputs=(*node.inputs[:at], new, *node.inputs[at + 1 :]))
        nodes += [*editor.take_added(), node]
    return pruned(with_main(model, replace(model.main, nodes=nodes))), sentences


def _change(rewrite: Rewrite, sizes: tuple[Dim, ...]) -> str:
    if rewrite.kind == "tile":
        return f"{'held equal items, and one' if rewrite.single else ''} is now repeated {_text(sizes)} times".lstrip()
    if rewrite.kind == "reshape":
        return f"took every element in order, so the node is now a Reshape to {_text(sizes)}"
    return f"was {_text(elements_in(rewrite.before))} and is now {_text(sizes)}"


def _as_written(model: Model, rewrite: Rewrite) -> tuple[Dim, ...]:
    """A reshape works out one size for itself, so it is left the hardest."""
    sizes = list(rewrite.sizes)
    free = [axis for axis, size in enumerate(sizes) if not isinstance(size, int)]
    if free and (rewrite.kind == "reshape" or is_reshape(model, rewrite.node)):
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
