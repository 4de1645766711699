"""Pairs the inputs and outputs of two models, as their callers would."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import NamedTuple

from shapelens.ir.graph import Model
from shapelens.ir.values import Items, Monad, Tensor, Unknown, Value

_TO_CHANNELS_FIRST = (0, 3, 1, 2)
_TO_CHANNELS_LAST = (0, 2, 3, 1)


class Port(NamedTuple):
    """An input or output, or one item of a tuple that is one."""

    key: str
    """The name of the value that holds it."""
    label: str
    position: int
    value: Value


PortPair = tuple[Port | None, Port | None]


def paired_inputs(before: Model, olds: Mapping[str, Value], after: Model, news: Mapping[str, Value]) -> list[PortPair]:
    return _paired(before, after, _ports(before, olds, False), _ports(after, news, False))


def paired_outputs(before: Model, olds: Mapping[str, Value], after: Model, news: Mapping[str, Value]) -> list[PortPair]:
    for model, values in ((before, olds), (after, news)):
        if model.operators.packs_outputs and any(isinstance(value, Unknown) for value in values.values()):
            # An unknown result may be a tuple of any length.
            return list(zip(_ports(before, olds, True), _ports(after, news, True), strict=False))
    return _paired(before, after, _ports(before, olds, True), _ports(after, news, True))


def passes_by_name(before: Model, after: Model) -> bool:
    return before.format == after.format == "onnx"


def _ports(model: Model, values: Mapping[str, Value], are_outputs: bool) -> list[Port]:
    leaves = [(key, suffix, leaf) for key, value in values.items() for suffix, leaf in _leaves(value, "")]
    if are_outputs and model.format == "mindir":
        return [Port(key, str(at), at, leaf) for at, (key, _, leaf) in enumerate(leaves)]
    return [Port(key, model.label(key) + suffix, at, leaf) for at, (key, suffix, leaf) in enumerate(leaves)]


def _leaves(value: Value, suffix: str) -> Iterator[tuple[str, Value]]:
    if isinstance(value, Items) and not value.is_list:
        for index, item in enumerate(value.items):
            yield from _leaves(item, f"{suffix}#{index}")
    elif not isinstance(value, Monad):
        yield suffix, value


def _paired(before: Model, after: Model, olds: list[Port], news: list[Port]) -> list[PortPair]:
    """By name where names tell, and by position otherwise."""
    by_label = {port.label: port for port in news}
    same_labels = sorted(port.label for port in olds) == sorted(port.label for port in news)
    trusts_names = before.format != after.format or passes_by_name(before, after)
    if not (trusts_names or same_labels or len(olds) != len(news)):
        by_label = {}
    pairs: list[PortPair] = [(port, by_label.pop(port.label, None)) for port in olds]
    taken = {new.position for _, new in pairs if new}
    left = [port for port in news if port.position not in taken]
    if not passes_by_name(before, after) or len(left) == len(olds) - len(taken):
        others = iter(left)
        pairs = [(old, new or next(others, None)) for old, new in pairs]
        left = list(others)
    return [*pairs, *zip_longest((), left)]


def have_one_rank(old: Tensor, new: Tensor) -> bool:
    return old.dims is not None and new.dims is not None and old.rank == new.rank


def axis_order(before: Model, after: Model, old: Tensor, new: Tensor) -> tuple[int, ...]:
    """The new axis for each old one. Lite's converter makes images NHWC, whatever their source had."""
    plain, formats = tuple(range(old.rank)), (before.format, after.format)
    if old.rank != 4 or formats.count("lite") != 1:
        return plain

    def clashes(order: tuple[int, ...]) -> int:
        sizes = zip(old.shape, (new.shape[axis] for axis in order), strict=True)
        return sum(one != other and (isinstance(one, int) or isinstance(other, int)) for one, other in sizes)

    moved = _TO_CHANNELS_FIRST if formats[1] == "lite" else _TO_CHANNELS_LAST
    return min((moved, plain) if "NHWC" in (old.layout, new.layout) else (plain, moved), key=clashes)
