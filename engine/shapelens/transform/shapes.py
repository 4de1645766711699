"""Declares a model's inputs, and stores every other shape, as an analysis found them."""

from __future__ import annotations

from dataclasses import replace

from shapelens.analysis import Analysis
from shapelens.analysis.names import identifier
from shapelens.ir.data import is_possible
from shapelens.ir.graph import Declared, Model, producers_of
from shapelens.ir.values import NONE, U_MONAD, VARYING, Items, Repeated, Scalar, Tensor, Value
from shapelens.symbolic import Dim
from shapelens.transform.graphs import maybe_optional

MAX_FORMULA_LENGTH = 80
"""A longer formula is stored as a free size."""

_OTHER = Declared("other")


def with_inferred_shapes(analysis: Analysis, *, simplify: bool = True) -> Model:
    """`simplify` uses the whole model's contract, which a part of it need not keep to."""
    model = analysis.model
    describe = _Describer(analysis, simplify)
    inputs = {name: describe.input(name) for name in model.main.inputs}
    # What the file stores for a value that we cannot infer still holds if its inputs were only narrowed.
    stored_apply = all(_narrows(new, model.declared.get(name)) for name, new in inputs.items())
    optional = maybe_optional(model)
    declared = {}
    for function in model.functions.values():
        for name in (*function.inputs, *producers_of(function.nodes)):
            stored = model.declared.get(name)
            if stored is not None and not stored_apply:
                stored = _without_sizes(stored)
            found = _combined(describe(analysis.values[name]), stored) if name in analysis.values else stored
            if found is not None and (stored is not None or (found is not _OTHER and name not in optional)):
                declared[name] = found
    return replace(model, declared=declared | {name: found for name, found in inputs.items() if found is not _OTHER})


class _Describer:
    """Abstract values as declarations. A dimension that the file names keeps the file's spelling."""

    def __init__(self, analysis: Analysis, simplify: bool) -> None:
        self._analysis = analysis
        self._simplify = simplify
        declared = filter(None, map(analysis.model.declared.get, analysis.model.main.inputs))
        texts = [size for each in declared for size in each.shape or () if isinstance(size, str)]
        self._spellings = {identifier(text): text for text in texts if identifier(text) not in texts}
        self._known: dict[int, tuple[Value, Declared]] = {}

    def __call__(self, value: Value) -> Declared:
        if id(value) not in self._known:
            self._known[id(value)] = value, self._describe(value)
        return self._known[id(value)][1]

    def input(self, name: str) -> Declared:
        """As the request gives it: the contract's ties and limits are not the caller's to learn from a name."""
        value, stored = self._analysis.inputs[name], self._analysis.model.declared.get(name)
        if not isinstance(value, Tensor) or value.dims is None:
            return _combined(self(value), stored)
        return _combined(Declared("tensor", value.dtype, tuple(map(self._size, value.dims))), stored)

    def _describe(self, value: Value) -> Declared:
        if isinstance(value, Tensor):
            shape = self._analysis.info(value).shape if self._simplify else value.dims
            return Declared("tensor", value.dtype, None if shape is None else tuple(map(self._size, shape)))
        if isinstance(value, Scalar):
            return Declared("scalar", value.dtype)
        if isinstance(value, Items):
            return Declared("list" if value.is_list else "tuple", items=tuple(map(self, value.items)))
        if isinstance(value, Repeated):
            return Declared("list", element=self(value.element))
        return Declared("monad") if value == U_MONAD else Declared("none") if value == NONE else _OTHER

    def _size(self, size: Dim | None) -> int | str | None:
        if size is None or isinstance(size, int):
            return size if is_possible([size]) else None
        text = str(size)
        return (
            self._spellings.get(text, text) if len(text) <= MAX_FORMULA_LENGTH and VARYING not in size.symbols else None
        )


def _combined(found: Declared, stored: Declared | None) -> Declared:
    """What was inferred, with what the file stores where nothing was."""
    if stored is None:
        return found
    if found.kind == "other" or (stored.kind == "optional" and found.kind == "none"):
        return stored
    if stored.kind == "optional":
        return replace(stored, element=_combined(found, stored.element))
    if found.items is not None and stored.items is not None and len(found.items) == len(stored.items):
        return replace(found, items=tuple(map(_combined, found.items, stored.items)))
    if found.element is not None and stored.kind in ("list", "tuple"):
        return Declared(stored.kind, element=_combined(found.element, stored.element))
    if found.kind == stored.kind == "tensor" and (found.dtype is None or found.shape is None):
        return Declared("tensor", found.dtype or stored.dtype, stored.shape if found.shape is None else found.shape)
    return found


def _narrows(new: Declared, old: Declared | None) -> bool:
    if old is None or new == old:
        return True
    if old.shape is None or new.shape is None:
        return old.kind == "tensor" and old.shape is None
    return all(size == was or not isinstance(was, int) for size, was in zip(new.shape, old.shape, strict=True))


def _without_sizes(stored: Declared) -> Declared:
    items = stored.items and tuple(map(_without_sizes, stored.items))
    return replace(stored, shape=None, items=items, element=stored.element and _without_sizes(stored.element))
