"""The abstract inputs of a model, from what the file declares and what a request says."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from shapelens.analysis.assumptions import Settings, settle
from shapelens.analysis.contents import parse_contents
from shapelens.analysis.fresh import is_small
from shapelens.analysis.names import assign, identifier, require_usable, role_of, unused
from shapelens.errors import ModelFileError, RequestError
from shapelens.ir.data import MAX_COUNT, MAX_RANK, is_possible
from shapelens.ir.graph import Declared, Model
from shapelens.ir.traversal import ordered_symbols, substitute_in
from shapelens.ir.values import (
    NONE,
    U_MONAD,
    UNKNOWN,
    VARYING,
    Element,
    Items,
    Repeated,
    Scalar,
    Tensor,
    Value,
)
from shapelens.request import FREE, Request, split_shape
from shapelens.symbolic import Dim, Origin, ParseError, Symbol, eq, parse_dim, symbol, symbols_of
from shapelens.types import DType

MAX_DECLARED_FORMULA = 500
"""Longer text for a size is only a name."""

_UNDECLARED = Declared("other")


@dataclass(slots=True)
class Inputs:
    values: dict[str, Value]
    settings: Settings
    ties: dict[str, list[tuple[str, int]]] = field(default_factory=dict)
    """For each dimension name that the file uses more than once, its (input, axis) places."""
    warnings: list[str] = field(default_factory=list)
    as_declared: bool = True
    """No size differs from the file's, so the shapes that it stores still apply."""


def inputs_of(model: Model, request: Request) -> Inputs:
    return _Builder(model, request).build()


def _leaves(key: str, declared: Declared) -> Iterator[tuple[str, Declared]]:
    if declared.items is not None:
        for index, item in enumerate(declared.items):
            yield from _leaves(f"{key}#{index}", item)
    elif declared.kind != "monad":
        yield key, declared if declared.element is None else replace(declared.element, kind=declared.kind)


class _Builder:
    def __init__(self, model: Model, request: Request) -> None:
        self.model, self.request = model, request
        self.leaves: dict[str, Declared] = {}
        self.labels: dict[str, str] = {}
        for name in model.main.inputs:
            for key, leaf in _leaves(name, model.declared.get(name, _UNDECLARED)):
                self.leaves[key], self.labels[key] = leaf, model.label(name) + key.removeprefix(name)
                if leaf.shape and (len(leaf.shape) > MAX_RANK or not is_possible(leaf.shape)):
                    raise ModelFileError(
                        f'The input "{self.labels[key]}" has more than {MAX_RANK} dimensions or 2**63 elements, '
                        "so the model is damaged; export it again."
                    )
        self.asked = {key: split_shape(text) for key, text in assign(request.shapes, self.labels).items()}
        self.contents = assign(request.values, self.labels)
        self.warnings: list[str] = []
        self.file_names = {size for leaf in self.leaves.values() for size in leaf.shape or () if isinstance(size, str)}
        self.followed: dict[str, Dim] = {}
        self.taken: set[str] = set()

    def build(self) -> Inputs:
        given = {key: [self._asked_size(key, text) for text in sizes] for key, sizes in self.asked.items()}
        ties = self._follow_ties(given)
        sizes = {key: given[key] if key in given else self._declared_sizes(key) for key in self.leaves}
        self._name_anonymous(sizes)
        leaves = {key: self._leaf(key, sizes[key]) for key in self.leaves}
        values = {n: self._assemble(n, self.model.declared.get(n, _UNDECLARED), leaves) for n in self.model.main.inputs}
        known = {each.name: each for each in ordered_symbols(values.values())}
        spelled = {text: each.name for text, each in self.followed.items() if isinstance(each, Symbol)}
        settings = settle(self.request, known, {text: name for text, name in spelled.items() if text not in known})
        values = {name: self._settled(name, value, settings.replacements) for name, value in values.items()}
        pinned = any(each.origin is Origin.INPUT and not isinstance(size, Symbol) for each, size in settings.pairs())
        as_declared = not pinned and all(self._is_declared(key, found) for key, found in given.items())
        return Inputs(values, settings, ties, self.warnings, as_declared)

    def _symbol(self, name: str) -> Symbol:
        require_usable(name)
        self.taken.add(name)
        return symbol(name)

    def _asked_size(self, key: str, text: str) -> Dim | None:
        try:
            size = None if text == FREE else parse_dim(text, self._symbol)
        except ParseError:
            if text not in self.file_names:
                raise
            size = self._symbol(identifier(text))
        if isinstance(size, int) and not 0 <= size <= MAX_COUNT:
            raise RequestError(f'"{self.labels[key]}" cannot have a size of {size}; write {FREE} for a free dimension.')
        return size

    def _follow_ties(self, given: Mapping[str, list[Dim | None]]) -> dict[str, list[tuple[str, int]]]:
        """A size given for one place of a named dimension holds for the places that the request leaves open."""
        places: dict[str, list[tuple[str, int]]] = {}
        for key, leaf in self.leaves.items():
            sizes = given.get(key)
            if sizes is not None and leaf.shape is not None and len(sizes) != len(leaf.shape):
                raise RequestError(
                    f'The input "{self.labels[key]}" has {len(leaf.shape)} dimensions, not {len(sizes)}; '
                    f"the file declares [{','.join(FREE if size is None else str(size) for size in leaf.shape)}]."
                )
            for axis, declared in enumerate(leaf.shape or ()):
                size = None if sizes is None else sizes[axis]
                if isinstance(declared, str):
                    places.setdefault(declared, []).append((key, axis))
                    if size is not None and eq(first := self.followed.setdefault(declared, size), size) is False:
                        self._warn(key, axis, size, f'the file ties it to "{declared}", which is {first} elsewhere')
                elif isinstance(size, int) and declared not in (None, size) and self.model.operators.checks_declared:
                    self._warn(key, axis, size, f"the runtime takes only the declared {declared} until you export it")
        return {name: found for name, found in places.items() if len(found) > 1}

    def _warn(self, key: str, axis: int, size: Dim, reason: str) -> None:
        self.warnings.append(f'input "{self.labels[key]}" has size {size} on axis {axis}, but {reason}')

    def _declared_sizes(self, key: str) -> list[Dim | None] | None:
        shape = self.leaves[key].shape
        return None if shape is None else [self._named(size) if isinstance(size, str) else size for size in shape]

    def _named(self, text: str) -> Dim:
        """A file's text for a size is a formula only if it is over names that stand alone somewhere."""
        if text not in self.followed and not text.isidentifier() and len(text) <= MAX_DECLARED_FORMULA:
            try:
                names = {each.name for each in symbols_of(parse_dim(text, symbol))}
                if names and names <= self.file_names:
                    return parse_dim(text, self._named)
            except ParseError:
                pass
        if text not in self.followed:
            self.followed[text] = self._symbol(unused(identifier(text), self.taken))
        return self.followed[text]

    def _name_anonymous(self, sizes: Mapping[str, list[Dim | None] | None]) -> None:
        open_inputs = {key: found for key, found in sizes.items() if found and None in found}
        alone = len(open_inputs) == 1
        for key, found in open_inputs.items():
            leaf, before, prefix = self.leaves[key], tuple(found), identifier(self.labels[key])
            for axis, size in enumerate(before):
                if size is not None:
                    continue
                if leaf.shape is not None and isinstance(text := leaf.shape[axis], str):
                    found[axis] = self._named(text)
                elif leaf.kind in ("list", "tuple"):
                    found[axis] = VARYING
                else:
                    role = role_of(leaf, before, axis, alone=alone)
                    name = role if role and alone and role not in self.taken else f"{prefix}_{role or axis}"
                    found[axis] = self._symbol(unused(name, self.taken))

    def _leaf(self, key: str, sizes: list[Any] | None) -> Value:
        leaf = self.leaves[key]
        if leaf.kind == "scalar":
            elements = self._elements(key, leaf.dtype, ())
            return Scalar(leaf.dtype, elements[0] if elements else None)
        if leaf.kind == "none":
            return NONE
        if leaf.kind in ("other", "optional") and key not in self.asked and key not in self.contents:
            return UNKNOWN
        dims = None if sizes is None else tuple(sizes)
        if leaf.kind in ("list", "tuple"):
            length = self._symbol(unused(f"{identifier(self.labels[key])}_length", self.taken))
            return Repeated(Tensor(leaf.dtype, dims), length)
        return Tensor(leaf.dtype, dims, self._elements(key, leaf.dtype, dims), leaf.layout)

    def _elements(self, key: str, dtype: DType | None, dims: tuple[Dim, ...] | None) -> tuple[Element, ...] | None:
        if key in self.contents:
            return parse_contents(self.labels[key], self.contents[key], dtype)
        # A vector that is short only at this batch size is data; one that is always short is a setting.
        if dtype is None or dims is None or not is_small(dtype, dims) or (dims and dims != self.leaves[key].shape):
            return None
        prefix, count = identifier(self.labels[key]), Tensor(dtype, dims).size
        assert isinstance(count, int)
        names = [unused(prefix if count == 1 else f"{prefix}_{index}", self.taken) for index in range(count)]
        self.taken.update(names)
        if dtype.is_bool:
            return tuple(eq(symbol(name, high=1, origin=Origin.VALUE), 1) for name in names)
        return tuple(symbol(name, low=None if dtype.is_signed else 0, origin=Origin.VALUE) for name in names)

    def _assemble(self, key: str, declared: Declared, leaves: Mapping[str, Value]) -> Value:
        if declared.items is None:
            return leaves.get(key, U_MONAD)
        items = (self._assemble(f"{key}#{index}", item, leaves) for index, item in enumerate(declared.items))
        return Items(tuple(items), declared.kind == "list")

    def _settled(self, name: str, value: Value, replacements: Mapping[Symbol, Dim]) -> Value:
        try:
            value = substitute_in(value, replacements)
        except ZeroDivisionError:
            raise RequestError(f'The shape of "{self.labels.get(name, name)}" divides by zero.') from None
        if not isinstance(value, Tensor):
            return value
        if not is_possible(value.dims or ()):
            raise RequestError(f'"{self.labels[name]}" cannot have the shape {list(value.shape)}.')
        if name not in self.contents or value.elements is None:
            return value
        count = len(value.elements)
        if value.dims is None or (value.rank == 1 and not isinstance(value.shape[0], int)):
            return replace(value, dims=() if value.dims is None and "[" not in self.contents[name] else (count,))
        if value.size != count:
            raise RequestError(
                f'"{self.labels[name]}" has the shape {list(value.shape)}, but {count} values are given.'
            )
        return value

    def _is_declared(self, key: str, sizes: list[Dim | None]) -> bool:
        shape = self.leaves[key].shape
        return shape is not None and all(
            size == declared if isinstance(declared, int) else not isinstance(size, int)
            for size, declared in zip(sizes, shape, strict=True)
        )
