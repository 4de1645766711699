"""An analysis at numbers, done again with symbols in their place, to learn how the sizes matter."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from shapelens.analysis.markers import numbers_in
from shapelens.analysis.names import identifier, unused
from shapelens.analysis.result import Analysis, analyse
from shapelens.ir.graph import Declared
from shapelens.ir.traversal import tensors_in
from shapelens.ir.values import Scalar, Tensor, Value
from shapelens.request import FREE, Request
from shapelens.symbolic import Dim, Origin, Symbol, substitute

MAX_FREED_APART = 256
"""Past this many sizes, equal ones share a symbol: the search for a remedy could not move them all one by one."""


class InputSize(NamedTuple):
    key: str
    axis: int
    size: Dim
    declared: int | str | None


class General(NamedTuple):
    analysis: Analysis
    sizes: dict[str, int]
    """What its symbols were."""


def _input_tensors(analysis: Analysis) -> Iterator[tuple[str, Tensor, Declared | None]]:
    for name, value in analysis.inputs.items():
        for key, tensor in tensors_in(name, value):
            declared = analysis.model.declared.get(name)
            for index in key.removeprefix(name).split("#")[1:]:
                declared = declared.items[int(index)] if declared and declared.items else None
            if tensor.dims is not None:
                yield key, tensor, declared


def input_sizes(analysis: Analysis) -> list[InputSize]:
    return [
        InputSize(key, axis, size, declared.shape[axis] if declared and declared.shape else None)
        for key, tensor, declared in _input_tensors(analysis)
        for axis, size in enumerate(tensor.shape)
    ]


def _request(analysis: Analysis, texts: Mapping[tuple[str, int], str]) -> Request:
    """The request that gives the analysis's inputs, but for the sizes in `texts`."""
    shapes = {
        key: ",".join(texts.get((key, axis), str(size)) for axis, size in enumerate(tensor.shape))
        for key, tensor, _ in _input_tensors(analysis)
    }
    return Request(shapes, values=_contents(analysis))


def _contents(analysis: Analysis) -> dict[str, str]:
    """The inputs whose elements the request fixes, in whichever way."""
    found = {}
    for name, value in analysis.inputs.items():
        parts: list[tuple[str, Value]] = [*tensors_in(name, value)]
        for key, part in parts or [(name, value)]:
            elements = [number for place, number in numbers_in(part) if place.is_element and not place.path]
            if (
                elements
                and isinstance(part, Tensor | Scalar)
                and all(isinstance(each, int | float) for each in elements)
            ):
                found[key] = json.dumps(elements)
    return found


def generalised(analysis: Analysis) -> General:
    """Frees each number that the user chose: where the file leaves the size open, or declares another."""
    before = input_sizes(analysis)
    filled = _contents(analysis)
    chosen = [
        each for each in before if isinstance(each.size, int) and each.size != each.declared and each.key not in filled
    ]
    if not chosen:
        return General(analysis, {})
    texts = {each[:2]: FREE for each in chosen} if len(chosen) <= MAX_FREED_APART else _tied(analysis, chosen)
    again, pairs = _analysed_with(analysis, before, texts)
    values = {size: old.size for old, size in reversed(pairs) if isinstance(size, Symbol)}
    # The file's names may tie sizes that the user set apart, and then those need names of their own.
    if apart := [old for old, size in pairs if substitute(size, values) != old.size]:
        texts, taken = {old[:2]: str(size) for old, size in pairs}, set(again.symbols)
        for old in apart:
            texts[old[:2]] = _new_name(analysis, old, taken)
        again, pairs = _analysed_with(analysis, before, texts)
    return General(
        again, {size.name: old.size for old, size in pairs if isinstance(size, Symbol) and isinstance(old.size, int)}
    )


def _tied(analysis: Analysis, chosen: list[InputSize]) -> dict[tuple[str, int], str]:
    """One name for the sizes that are equal and on the same axis."""
    taken, firsts = set(analysis.symbols), {(each.axis, each.size): each for each in reversed(chosen)}
    names = {place: _new_name(analysis, first, taken) for place, first in firsts.items()}
    return {each[:2]: names[each.axis, each.size] for each in chosen}


def _new_name(analysis: Analysis, size: InputSize, taken: set[str]) -> str:
    taken.add(name := unused(identifier(f"{analysis.model.label(size.key)}_{size.axis}"), taken))
    return name


def _analysed_with(
    analysis: Analysis, before: list[InputSize], texts: Mapping[tuple[str, int], str]
) -> tuple[Analysis, list[tuple[InputSize, Dim]]]:
    """The analysis with `texts` for some sizes, and what each of those became."""
    again = analyse(analysis.model, _request(analysis, texts))
    return again, [(old, new.size) for old, new in zip(before, input_sizes(again), strict=True) if old[:2] in texts]


def pinned(analysis: Analysis, sizes: Mapping[str, int]) -> Request:
    """The request for the analysis's inputs at these values of their symbols."""
    values: dict[Symbol, Dim] = {
        each: sizes[name] for name, each in analysis.symbols.items() if name in sizes and each.origin is Origin.INPUT
    }
    return _request(analysis, {each[:2]: str(substitute(each.size, values)) for each in input_sizes(analysis)})


def declared_values(analysis: Analysis) -> dict[Symbol, int]:
    """The symbols that stand where the file declares a number, with that number."""
    return {
        each.size: each.declared
        for each in reversed(input_sizes(analysis))
        if isinstance(each.size, Symbol) and isinstance(each.declared, int)
    }
