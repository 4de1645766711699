"""Replaces what an analysis decided with constants, and a decided branch with the side that it takes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from shapelens.formats.editing import Editor, editor_for
from shapelens.ir.constants import plain
from shapelens.ir.graph import CALL, CONSTANT, Declared, Function, Model, Node, Operator, producers_of
from shapelens.ir.values import UNKNOWN, Monad, Scalar, Tensor, Undecided, Value
from shapelens.rules import control
from shapelens.rules.table import CONTROL, PLUMBING
from shapelens.transform.graphs import maybe_optional, pruned, renamed, with_functions, with_main, with_nodes

_HOLDERS = (PLUMBING, CONTROL)
_VIEWS = ("layout", "indexing")


def fold(model: Model, values: Mapping[str, Value]) -> Model:
    editor = editor_for(model)
    model = _without_decided_branches(model, values)
    plain_values = foldable(model, values)
    model = with_nodes(model, lambda node: constants_for(editor, node, plain_values) or [node])
    return _tidied(model, editor)


def fold_branches(model: Model, conditions: Mapping[str, Value]) -> Model:
    """Only the branches on these conditions."""
    return _tidied(_without_decided_branches(model, conditions), editor_for(model))


def _tidied(model: Model, editor: Editor) -> Model:
    model = _inlined(pruned(_with_direct_calls(model)), editor)
    if len(model.functions) == len(editor.model.functions):
        return model
    # The stored type of a function value names functions, which may be gone.
    return replace(model, declared={name: each for name, each in model.declared.items() if _is_plain(each)})


def foldable(model: Model, values: Mapping[str, Value]) -> dict[str, Value]:
    """The values that a constant may stand for. One that is written in place would carry over to the next run."""
    kept = maybe_optional(model) | _maybe_written(model, values)
    return {name: value for name, value in values.items() if name not in kept}


def _maybe_written(model: Model, values: Mapping[str, Value]) -> set[str]:
    """The tensors that a node with side effects is given, and all that may share their memory."""
    monads = {name for name, value in values.items() if isinstance(value, Monad)}
    sharing: dict[str, list[str]] = defaultdict(list)
    waiting: list[str] = []
    for node in model.nodes() if monads else ():
        family = model.operators.family(node.op)
        if family != PLUMBING and not monads.isdisjoint(node.inputs):
            waiting += node.inputs
        # Depend and the views hand on only their first input.
        is_identity = model.operators.rule_of(node.op) is control.identity
        for name in node.inputs[:1] if is_identity or family in _VIEWS else node.inputs if family in _HOLDERS else ():
            for source in model.functions[name].outputs if name in model.functions else (name,):
                sharing[source].append(node.key)
                sharing[node.key].append(source)
    found = set(monads)
    while waiting:
        if (name := waiting.pop()) not in found and not isinstance(values.get(name), Scalar):
            found.add(name)
            waiting += sharing[name]
    return {name for name in found if isinstance(values.get(name), Tensor)}


def _is_plain(declared: Declared) -> bool:
    return declared.kind != "other" and all(map(_is_plain, declared.items or ()))


def constants_for(editor: Editor, node: Node, values: Mapping[str, Value]) -> list[Node]:
    """Constant nodes for all of the node's outputs, or none where it has to stay."""
    names = list(filter(None, node.outputs))
    constants = [editor.attribute_for(values.get(name, UNKNOWN)) for name in names]
    if node.op.name == CONSTANT or any(constant is None for constant in constants):
        return []
    # Only these tie side effects to the outputs.
    if any(isinstance(values.get(name), Monad) for name in node.inputs) or _orders_effects(editor.model, node):
        return []
    return [editor.node(CONSTANT, (), name, value=constant) for name, constant in zip(names, constants, strict=True)]


def fix_inputs(model: Model, inputs: Mapping[str, Value]) -> tuple[Model, list[str]]:
    """Inputs whose contents are given become constants, since the shapes that follow hold for no other contents."""
    given = {name: value for name, value in inputs.items() if number_in(value, any_count=True) is not None}
    if not given:
        return model, []
    editor = editor_for(model)
    constants = {name: found for name, value in given.items() if (found := editor.attribute_for(value)) is not None}
    nodes = [editor.node(CONSTANT, (), name, value=constant) for name, constant in constants.items()]
    left = tuple(name for name in model.main.inputs if name not in constants)
    return with_main(model, replace(model.main, inputs=left, nodes=nodes + model.main.nodes)), list(constants)


def _orders_effects(model: Model, node: Node) -> bool:
    is_dependency = model.operators.rule_of(node.op) is control.identity and len(node.inputs) > 1
    return is_dependency or model.operators.family(node.op) == CONTROL


def number_in(value: Value, *, any_count: bool = False) -> int | float | None:
    try:
        found = plain(value)
    except Undecided:
        return None
    if isinstance(value, Tensor) and isinstance(found, tuple) and found and (any_count or len(found) == 1):
        found = found[0]
    return found if isinstance(found, int | float) else None


def _without_decided_branches(model: Model, values: Mapping[str, Value]) -> Model:
    producers = producers_of(model.nodes())
    aliases: dict[str, str] = {}

    def number(name: str) -> int | float | None:
        return number_in(values.get(name, UNKNOWN))

    def decide(node: Node) -> list[Node]:
        rule, inputs = model.operators.rule_of(node.op), node.inputs
        if rule is control.branch and (holds := number(inputs[2])) is not None:
            return [Node(node.name, Operator(CALL), (inputs[0 if holds else 1],), node.outputs, node.scope)]
        if rule is control.switch and (holds := number(inputs[0])) is not None:
            aliases[node.key] = inputs[1 if holds else 2]
        elif rule is control.switch_layer and isinstance(index := number(inputs[0]), int):
            choices = producers.get(inputs[1])
            if (
                choices
                and model.operators.rule_of(choices.op) is control.make_tuple
                and 0 <= index < len(choices.inputs)
            ):
                aliases[node.key] = choices.inputs[index]
        return [] if node.key in aliases else [node]

    return renamed(with_nodes(model, decide), aliases)


def _with_direct_calls(model: Model) -> Model:
    """A call of a partial application becomes a call of its function."""
    producers = producers_of(model.nodes())

    def direct(node: Node) -> list[Node]:
        while node.op.name == CALL and (callee := producers.get(node.inputs[0])):
            if model.operators.rule_of(callee.op) is not control.partial:
                break
            node = replace(node, inputs=(*callee.inputs, *node.inputs[1:]))
        return [node]

    return with_nodes(model, direct)


def _inlined(model: Model, editor: Editor) -> Model:
    """A function that only one call names takes that call's place."""
    uses = Counter(name for node in model.nodes() for name in node.inputs)
    uses.update(name for function in model.functions.values() for name in function.outputs)
    bodies: dict[Node, Function] = {}
    for node in model.nodes():
        body = model.functions.get(node.inputs[0]) if node.op.name == CALL else None
        if body is None or body is model.main or uses[body.name] > 1 or not editor.may_inline(body):
            continue
        if (len(body.inputs), len(body.outputs)) == (len(node.inputs) - 1, len(node.outputs)):
            bodies[node] = body
    aliases: dict[str, str] = {}

    def in_place_of(call: Node, body: Function) -> Iterator[Node]:
        aliases.update(zip(body.inputs, call.inputs[1:], strict=True))
        yield from body.nodes
        for name, result in zip(call.outputs, body.outputs, strict=True):
            if name and editor.identity:
                yield editor.node(editor.identity, (result,), name, call.scope)
            elif name:
                aliases[name] = result

    def flattened(function: Function) -> Function:
        nodes, stack = [], [iter(function.nodes)]
        while stack:
            node = next(stack[-1], None)
            if node is None:
                stack.pop()
            elif node in bodies:
                stack.append(in_place_of(node, bodies[node]))
            else:
                nodes.append(node)
        return replace(function, nodes=nodes)

    gone = set(bodies.values())
    functions = [flattened(function) for function in model.functions.values() if function not in gone]
    return pruned(renamed(with_functions(model, functions), aliases))
