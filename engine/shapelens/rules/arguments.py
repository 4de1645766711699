"""Turns abstract values into what a rule's annotations ask for.

One argument can be a number, a tuple, a tensor or a computed value, depending on format and release. A rule asks for
`int`, `Ints`, `Dim`, `Dims`, `float`, `Floats`, `bool`, `str`, `DType`, `Tensor`, `Tensors`, `Value` or `Values`, each
optionally `| None`, and gets that whatever the file holds. Any other annotation gets the plain Python value.
"""

from __future__ import annotations

import typing
from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeAlias

from shapelens.ir.constants import plain
from shapelens.ir.values import (
    MAX_ELEMENTS,
    NONE,
    Constant,
    Element,
    Items,
    Repeated,
    Scalar,
    Tensor,
    Undecided,
    Unknown,
    Value,
)
from shapelens.rules.context import Context
from shapelens.symbolic import Dim, Expr
from shapelens.types import DType

Ints: TypeAlias = tuple[int, ...]
Dims: TypeAlias = tuple[Dim, ...]
Floats: TypeAlias = tuple[float, ...]
Tensors: TypeAlias = tuple[Tensor, ...]
Values: TypeAlias = tuple[Value, ...]

Converter: TypeAlias = Callable[[Context, Value], Any]


def as_tensor(ctx: Context, value: Value) -> Tensor:
    """A number becomes a tensor of rank 0, and a tuple of numbers one of rank 1."""
    if isinstance(value, Tensor):
        return value
    if isinstance(value, Scalar):
        return Tensor(value.dtype, (), (value.value,))
    if isinstance(value, Unknown):
        return Tensor(None, None)
    if isinstance(value, Items):
        rows = [as_tensor(ctx, item) for item in value.items]
        if not rows:
            return Tensor(None, (0,), ())
        if all(row.dims == rows[0].dims and row.dtype is rows[0].dtype for row in rows):
            known = all(row.elements is not None for row in rows)
            elements = tuple(element for row in rows for element in row.elements or ())
            fits = known and len(elements) <= MAX_ELEMENTS
            return Tensor(rows[0].dtype, (len(rows), *rows[0].shape), elements if fits else None)
    raise Undecided("an argument is not a tensor")


def as_values(ctx: Context, value: Value) -> Values:
    if isinstance(value, Items):
        return value.items
    if isinstance(value, Repeated | Unknown):
        raise Undecided("the length of a sequence is unknown")
    return (value,)


def as_tensors(ctx: Context, value: Value) -> Tensors:
    return tuple([as_tensor(ctx, item) for item in as_values(ctx, value)])


def elements_in(value: Value) -> tuple[Element, ...]:
    """The numbers in a scalar, a tensor or a nested tuple, flat; None for each that is unknown."""
    if isinstance(value, Tensor):
        if value.elements is not None:
            return value.elements
        size = value.size
        if isinstance(size, int) and size <= MAX_ELEMENTS:
            return (None,) * size
    elif isinstance(value, Scalar):
        return (value.value,)
    elif isinstance(value, Items):
        return tuple([element for item in value.items for element in elements_in(item)])
    raise Undecided("the length of an argument is unknown")


def as_dims(ctx: Context, value: Value) -> Dims:
    return tuple([e if type(e) is int or isinstance(e, Expr) else _dim(ctx, e) for e in elements_in(value)])


def _dim(ctx: Context, element: Element) -> Dim:
    if isinstance(element, int) or (isinstance(element, float) and element.is_integer()):
        return int(element)
    return ctx.data_size(at_least=None)


def as_floats(ctx: Context, value: Value) -> Floats:
    return tuple([float(_number(element)) for element in elements_in(value)])


def as_ints(ctx: Context, value: Value) -> Ints:
    return tuple([int(_number(element)) for element in elements_in(value)])


def _number(element: Element) -> int | float:
    if not isinstance(element, int | float):
        raise Undecided("an argument that must be a fixed number depends on sizes or data")
    return element


def _one(convert: Converter) -> Converter:
    def only(ctx: Context, value: Value) -> Any:
        found = convert(ctx, Scalar(None) if isinstance(value, Unknown) else value)
        if len(found) != 1:
            raise Undecided(f"an argument holds {len(found)} numbers where one is expected")
        return found[0]

    return only


as_dim = _one(as_dims)
as_int = _one(as_ints)


def as_str(ctx: Context, value: Value) -> str:
    text = plain(value)
    if not isinstance(text, str | bytes):
        raise Undecided("an argument is not text")
    return text if isinstance(text, str) else text.decode(errors="replace")


def as_dtype(ctx: Context, value: Value) -> DType:
    if isinstance(value, Constant) and isinstance(value.value, DType):
        return value.value
    raise Undecided("a dtype is unknown")


def _members(annotation: object) -> frozenset[object]:
    is_union = typing.get_origin(annotation) in (UnionType, typing.Union)
    return frozenset(typing.get_args(annotation) if is_union else [annotation])


_CONVERTERS: dict[frozenset[object], Converter] = {
    _members(Tensor): as_tensor,
    _members(Tensors): as_tensors,
    _members(Value): lambda ctx, value: value,
    _members(Values): as_values,
    _members(int): as_int,
    _members(Ints): as_ints,
    _members(Dim): as_dim,
    _members(Dims): as_dims,
    _members(float): _one(as_floats),
    _members(Floats): as_floats,
    _members(bool): lambda ctx, value: bool(as_int(ctx, value)),
    _members(str): as_str,
    _members(DType): as_dtype,
}


@cache
def converter_for(annotation: object) -> Converter:
    members = _members(annotation)
    convert = _CONVERTERS.get(members - {NoneType}, lambda ctx, value: plain(value))
    if NoneType not in members:
        return convert
    return lambda ctx, value: None if is_none(value) else convert(ctx, value)


def is_none(value: Value) -> bool:
    return type(value) is Constant and value == NONE
