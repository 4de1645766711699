"""Cuts a part out of a model: what lies between chosen tensors, or one scope."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

from shapelens.analysis.names import listed
from shapelens.analysis.scopes import Scopes
from shapelens.errors import RequestError
from shapelens.formats.editing import editor_for
from shapelens.ir.graph import CONSTANT, Declared, Model, Node, producers_of
from shapelens.ir.traversal import tensors_in
from shapelens.ir.values import NEVER, UNKNOWN, Monad, Scalar, Tensor, Unknown, Value
from shapelens.rules import control
from shapelens.transform.fold import constants_for, foldable
from shapelens.transform.graphs import needed_names, pruned, with_main
from shapelens.transform.scopes import keys_in_scope


def cut_between(model: Model, values: Mapping[str, Value], inputs: Sequence[str], outputs: Sequence[str]) -> Model:
    """No `outputs` means the model's own. Any of its inputs that the part still needs stays an input."""
    part = _Part(model, values)
    starts = list(dict.fromkeys(map(part.find, inputs)))
    ends = list(dict.fromkeys(map(part.find, outputs))) or model.main.outputs
    model = part.between(starts, ends, part.downstream(starts) if starts else set(model.main.nodes))
    if unused := [name for name in starts if name not in model.main.inputs]:
        raise RequestError(f'No output of the part depends on "{model.label(unused[0])}"; choose a tensor before them.')
    return model


def cut_scope(model: Model, values: Mapping[str, Value], scope: str, paths: Mapping[str, Sequence[str]]) -> Model:
    """`paths` gives the scope of each node that computes on data, by its key."""
    part = _Part(model, values)
    main = model.main
    live = part.downstream(main.inputs)
    keys = keys_in_scope(scope, paths)
    inside = set()
    for node in filter(live.__contains__, main.nodes):
        if node.key in keys or (
            model.operators.rule_of(node.op) in (control.get_item, control.identity) and node.inputs[0] in keys
        ):
            inside.add(node)
            keys.update(node.outputs)
    read_outside = {*main.outputs}
    for node in reversed(main.nodes):
        # A node whose result only the scope reads, such as a Shape, is no reader; nor is one that orders effects.
        is_idle = read_outside.isdisjoint(node.outputs) or isinstance(values.get(node.key), Monad)
        if node not in inside and not is_idle:
            read_outside.update(part.scopes.read_by(node.inputs))
    made = [name for node in main.nodes if node in inside for name in node.outputs if name in read_outside]
    ends = [
        name
        for name in made
        if any(tensors_in(name, values.get(name, UNKNOWN))) or isinstance(values.get(name), Unknown)
    ]
    if not ends:
        raise RequestError(f'No tensor leaves the scope "{scope}" at these sizes; choose a wider one.')
    outer = [name for node in main.nodes if node in live and node not in inside for name in node.outputs]
    return part.between([name for name in outer if part.is_data(name)], ends, inside)


class _Part:
    def __init__(self, model: Model, values: Mapping[str, Value]) -> None:
        self.model = model
        self.values = values
        self.editor = editor_for(self.model)
        self.scopes = Scopes(self.model)

    def downstream(self, names: Iterable[str]) -> set[Node]:
        reached, nodes = set(names), set()
        for node in self.model.main.nodes:
            if not reached.isdisjoint(self.scopes.read_by(node.inputs)) and not isinstance(
                self.values.get(node.key), Monad
            ):
                reached.update(filter(None, node.outputs))
                nodes.add(node)
        return nodes

    def is_data(self, name: str) -> bool:
        """Sizes and tuples make poor inputs, so what computes them joins the part."""
        value = self.values.get(name)
        if not isinstance(value, Tensor):
            return isinstance(value, Unknown)
        return value.elements is None or not value.dtype or value.dtype.is_float

    def find(self, wanted: str) -> str:
        """A tensor of the main function by its name, its label, its key in a report, or its node's name."""
        model, main = self.model, self.model.main
        names = [*main.inputs, *producers_of(main.nodes)]
        found = [name for name in names if name == wanted] or [name for name in names if model.label(name) == wanted]
        found = found or [
            name for node in main.nodes if wanted and node.name == wanted for name in node.outputs if name
        ]
        whole, _, index = wanted.rpartition("#")
        if not found and whole and index.isdecimal():
            whole = self.find(whole)
            found = [node.key for node in main.nodes if self._item_taken(node) == (whole, int(index))][:1]
        if len(found) == 1:
            return found[0]
        if found:
            raise RequestError(f'"{wanted}" could be {listed(found)}; name one of these.')
        if any(wanted in (name, model.label(name)) for name in producers_of(model.nodes())):
            raise RequestError(
                f'"{wanted}" is inside a branch or loop; choose a tensor outside it, or fold the branch.'
            )
        near = get_close_matches(wanted, [model.label(name) for name in names])
        hint = f"the nearest names are {listed(near)}" if near else "`shapelens infer --all` lists them"
        raise RequestError(f'The model has no tensor "{wanted}"; {hint}.')

    def _item_taken(self, node: Node) -> tuple[str, object] | None:
        index = self.values.get(node.inputs[1]) if self.model.operators.rule_of(node.op) is control.get_item else None
        return (node.inputs[0], index.value) if isinstance(index, Scalar) else None

    def between(self, starts: Sequence[str], ends: Sequence[str], inside: set[Node]) -> Model:
        main, editor, given = self.model.main, self.editor, set(starts)
        made = {name for node in inside for name in node.outputs}
        plain_values = foldable(self.model, self.values)
        nodes: list[Node] = []
        for node in main.nodes:
            value = self.values.get(node.key)
            if not given.isdisjoint(node.outputs):
                outputs = tuple(editor.new_name("unused") if name in given else name for name in node.outputs)
                nodes.append(replace(node, outputs=outputs))
            elif node in inside:
                nodes.append(node)
            elif isinstance(value, Monad) and made.isdisjoint(node.inputs):
                # The effects that it waits for are left behind.
                nodes.append(editor.node(CONSTANT, (), node.key, value=value))
            elif isinstance(value, Monad):
                made.add(node.key)
                nodes.append(node)
            else:
                nodes += constants_for(editor, node, plain_values) or [node]
        declared = dict(self.model.declared)
        if len(ends) > 1 and editor.make_tuple:
            items = tuple(declared.get(name, Declared("other")) for name in ends)
            ends = [editor.add(editor.make_tuple, *ends)]
            declared[ends[0]] = Declared("tuple", items=items)
        part = replace(main, nodes=nodes + editor.take_added(), outputs=tuple(ends))
        model = pruned(with_main(self.model, part))
        needed = needed_names(model)
        inputs = tuple(name for name in dict.fromkeys([*starts, *main.inputs]) if name in needed)
        for name in inputs:
            if name not in declared and name not in main.inputs and self.values.get(name) is not NEVER:
                raise RequestError(
                    f'The type of "{model.label(name)}" is unknown, so it cannot be an input; cut earlier.'
                )
        return with_main(replace(model, declared=declared), replace(model.main, inputs=inputs))
