"""A model's learned numbers, and the node that each belongs to."""

from __future__ import annotations

from typing import NamedTuple

from shapelens.analysis.calls import Calls
from shapelens.analysis.tied_weights import tied_copies
from shapelens.ir.constants import elements_of
from shapelens.ir.data import TensorData
from shapelens.ir.graph import CONSTANT, Model, Node
from shapelens.ir.values import MAX_ELEMENTS
from shapelens.rules import control
from shapelens.rules.table import CONTROL, PLUMBING
from shapelens.types import INT32


class Parameter(NamedTuple):
    name: str
    learned: int
    """How many numbers it holds, unpacked; 0 for a setting such as a shape or a scale, and for a tied copy."""
    bytes: int
    user: Node | None
    """The first node that computes with it."""


def parameters_of(model: Model) -> list[Parameter]:
    constants = {name: weight.data for name, weight in model.weights.items()}
    for node in model.nodes():
        if node.op.name == CONSTANT and isinstance(data := node.op.attributes.get("value"), TensorData):
            constants[node.key] = data
    users = _first_users(model, constants)
    learned = {name: _learned(model, name, data, users.get(name)) for name, data in constants.items()}
    packed: dict[str, int] = {}
    storages = {op: model.operators.storage(op) for op in {node.op for node in model.nodes()}}
    for node in model.nodes():
        if storage := storages[node.op]:
            learned.update((name, 0) for at in storage.derived for name in node.inputs[at : at + 1] if name in learned)
            for name in () if storage.packed is None else node.inputs[storage.packed :][:1]:
                if name in constants:
                    packed[name], learned[name] = _unpacked(node, constants[name])
    for name in tied_copies(model, constants, learned, packed, users):
        learned[name] = 0
    return [Parameter(name, learned[name], _bytes(data), users.get(name)) for name, data in constants.items()]


def _unpacked(node: Node, data: TensorData) -> tuple[int, int]:
    """The bits of each number, and how many there are without the padding of the last block."""
    bits, rows, columns = (node.op.attributes.get(name) for name in ("bits", "N", "K"))
    bits = bits if isinstance(bits, int) and bits > 0 else 4
    if isinstance(rows, int) and isinstance(columns, int):
        return bits, rows * columns
    return bits, _bytes(data) * 8 // bits


def _bytes(data: TensorData) -> int:
    return data.stored_bytes if data.dtype is None or not data.dtype.bits else data.dtype.bytes_for(data.count)


def _learned(model: Model, name: str, data: TensorData, user: Node | None) -> int:
    weight = model.weights.get(name)
    if data.dtype is None or data.dtype.is_bool or not data.shape:
        return 0
    if data.dtype.is_integer:
        is_bias = data.dtype is INT32 and user is not None and _takes_quantised(model, user)
        return data.count if data.dtype.bits <= 8 or name in model.quantisation or is_bias else 0
    if weight is not None:
        return data.count
    # A short constant vector that is spread out before any use is a table of frequencies or offsets.
    is_spread = user is not None and model.operators.family(user.op) == "layout"
    is_table = is_spread and max(data.shape) == data.count <= MAX_ELEMENTS
    return 0 if is_table or elements_of(data) is not None else data.count


def _takes_quantised(model: Model, node: Node) -> bool:
    return model.operators.storage(node.op) is not None and model.operators.family(node.op) != "attention"


def _first_users(model: Model, constants: dict[str, TensorData]) -> dict[str, Node]:
    """Follows each constant through plumbing and into the functions that it is passed to."""
    passed_to: dict[str, list[str]] = {}
    direct: dict[str, Node] = {}
    rows = {op: model.operators.find(op) for op in {node.op for node in model.nodes()}}
    for node in model.nodes():
        row = rows[node.op]
        if row is None or row.family not in (PLUMBING, CONTROL):
            for name in node.inputs:
                direct.setdefault(name, node)
        elif row.rule in (control.identity, control.make_tuple):
            for name in node.inputs[: 1 if row.rule is control.identity else None]:
                passed_to.setdefault(name, []).append(node.key)
    if len(model.functions) > 1:
        for site in Calls(model).sites.values():
            for target in site.targets:
                for argument, parameter in zip(target.bound + site.arguments, target.function.inputs, strict=False):
                    passed_to.setdefault(argument, []).append(parameter)
    sources: dict[str, list[str]] = {}
    for name, targets in passed_to.items():
        for each in targets:
            sources.setdefault(each, []).append(name)
    users: dict[str, Node] = {}
    for name, node in direct.items():
        pending = [name]
        while pending:
            if (each := pending.pop()) not in users:
                users[each] = node
                pending += sources.get(each, ())
    return {name: users[name] for name in constants if name in users}
