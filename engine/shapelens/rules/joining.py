"""One value that stands for several, as after a branch or for the items of a list."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

from shapelens.ir.traversal import map_value, symbols_in
from shapelens.ir.values import (
    MAX_CASES,
    NEVER,
    UNKNOWN,
    VARYING,
    Builtin,
    Cases,
    Closure,
    Closures,
    Element,
    Items,
    Repeated,
    Scalar,
    Tensor,
    Value,
)
from shapelens.rules.context import FreshSize
from shapelens.symbolic import (
    Condition,
    Dim,
    Expr,
    Origin,
    TooComplex,
    Truth,
    all_of,
    any_of,
    bounds,
    negate,
    select,
    symbols_of,
)

Blend: TypeAlias = Callable[[Element, Element, bool], Element]
"""Stands for two numbers that differ. The flag is true for sizes, which must give a size."""


def merge(a: Value, b: Value, blend: Blend) -> Value:
    """What `a` and `b` have in common, with `blend` for the numbers in which they differ."""
    if a is b or b is NEVER:
        return a
    if a is NEVER:
        return b
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        return _merge_tensors(a, b, blend)
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return Scalar(a.dtype, _element(a.value, b.value, blend)) if a.dtype is b.dtype else Scalar(None)
    if isinstance(a, Items) and isinstance(b, Items) and len(a.items) == len(b.items):
        return Items(_merge_all(a.items, b.items, blend), a.is_list)
    if isinstance(a, Items | Repeated) and isinstance(b, Items | Repeated):
        a, b = as_repeated(a), as_repeated(b)
        return Repeated(common([a.element, b.element]), _size(a.length, b.length, blend))
    if isinstance(a, Closures) and isinstance(b, Closures):
        return _merge_closures(a, b, blend)
    return a if a == b else UNKNOWN


def _merge_all(a: Sequence[Value], b: Sequence[Value], blend: Blend) -> tuple[Value, ...]:
    return tuple([merge(x, y, blend) for x, y in zip(a, b, strict=True)])


def _merge_tensors(a: Tensor, b: Tensor, blend: Blend) -> Tensor:
    dtype = a.dtype if a.dtype is b.dtype else None
    if a.dims is None or b.dims is None or len(a.dims) != len(b.dims):
        return Tensor(dtype, None)
    elements = None
    if dtype and a.elements is not None and b.elements is not None and a.dims == b.dims:
        elements = tuple([_element(x, y, blend) for x, y in zip(a.elements, b.elements, strict=True)])
    dims = tuple([_size(x, y, blend) for x, y in zip(a.dims, b.dims, strict=True)])
    layout = a.layout if a.layout == b.layout else None
    return Tensor(dtype, dims, elements, layout, a.extremes if a.extremes == b.extremes else None)


def _merge_closures(a: Closures, b: Closures, blend: Blend) -> Value:
    if len(a.options) != len(b.options):
        return UNKNOWN
    options: list[tuple[Truth, Closure | Builtin]] = []
    for (when, x), (other_when, y) in zip(a.options, b.options, strict=True):
        if when is not other_when or len(x.bound) != len(y.bound):
            return UNKNOWN
        bound = _merge_all(x.bound, y.bound, blend)
        if isinstance(x, Closure) and isinstance(y, Closure) and x.function is y.function:
            options.append((when, Closure(x.function, _merge_all(x.captured, y.captured, blend), bound)))
        elif isinstance(x, Builtin) and isinstance(y, Builtin) and x.routine is y.routine:
            options.append((when, Builtin(x.routine, bound)))
        else:
            return UNKNOWN
    return Closures(tuple(options))


def _size(a: Dim, b: Dim, blend: Blend) -> Dim:
    size = a if a == b else blend(a, b, True)
    assert isinstance(size, int | Expr)
    return size


def _element(a: Element, b: Element, blend: Blend) -> Element:
    if a == b:
        return a
    return blend(a, b, False) if all(isinstance(each, int | Expr | Condition) for each in (a, b)) else None


def common(values: Iterable[Value]) -> Value:
    """What all the values share, with `VARYING` for the sizes in which they differ."""
    shared: Value = NEVER
    for value in values:
        shared = merge(shared, value, lambda a, b, is_size: VARYING if is_size else None)
    return shared


def as_repeated(sequence: Items | Repeated) -> Repeated:
    return sequence if isinstance(sequence, Repeated) else Repeated(common(sequence.items), len(sequence.items))


def one_of(element: Value, fresh: FreshSize) -> Value:
    """One item of a `Repeated`, with a symbol of its own for each size that varies."""
    if VARYING not in symbols_in(element):
        return element
    return map_value(element, lambda each: fresh() if each is VARYING else each)


def choice(*arms: tuple[Truth, Value]) -> Value:
    """The function value that is each arm's under its condition."""
    options: dict[int, tuple[Truth, Closure | Builtin]] = {}
    for condition, function in arms:
        if condition is False:
            continue
        if not isinstance(function, Closures):
            return UNKNOWN
        for inner, each in function.options:
            if (both := all_of(condition, inner)) is not False:
                options[id(each)] = (any_of(options[id(each)][0], both) if id(each) in options else both, each)
    return Closures(tuple(options.values()))


def join(arms: Sequence[tuple[Truth, Value]], fresh: FreshSize, *, apart: bool = False) -> Value:
    """The value that is each arm's under its condition. Exactly one condition holds.

    It keeps the arms as its cases if their ranks or lengths differ, and with `apart` also if their sizes do.
    """
    live = [(when, value) for when, value in arms if when is not False and value is not NEVER]
    if not live:
        return NEVER
    result = live[-1][1]
    if all(value is result for _, value in live):
        return result
    if isinstance(result, Closures):
        try:
            return choice(*live)
        except TooComplex:
            return UNKNOWN
    if isinstance(result, Items):
        rows = [value.items for _, value in live if isinstance(value, Items) and len(value.items) == len(result.items)]
        if len(rows) == len(live):
            conditions = [when for when, _ in live]
            columns = [list(zip(conditions, column, strict=True)) for column in zip(*rows, strict=True)]
            items = tuple([join(column, fresh, apart=apart) for column in columns])
            if not apart or items in rows or not all(isinstance(item, Scalar) for item in items):
                return Items(items, result.is_list)
            return replace(as_repeated(Items(items)), cases=_cases(live))
    for when, value in reversed(live[:-1]):
        result = merge(value, result, functools.cache(functools.partial(_either, when, fresh)))
    if isinstance(result, Tensor):
        shapes = [value.dims for _, value in live if isinstance(value, Tensor)]
        if result.dims is None or (apart and result.dims not in shapes):
            return replace(result, cases=_cases(live))
    return replace(result, cases=_cases(live)) if isinstance(result, Repeated) else result


def _cases(arms: Sequence[tuple[Truth, Value]]) -> Cases:
    """The arms, if they are few, sizes choose between them, and each has a known rank or length."""
    try:
        found = [
            (both, each)
            for when, value in arms
            for inner, each in getattr(value, "cases", ()) or [(True, value)]
            if (both := all_of(when, inner)) is not False
        ]
    except TooComplex:
        return ()
    known = all(isinstance(each, Items) or (isinstance(each, Tensor) and each.dims is not None) for _, each in found)
    by_sizes = not any(depends_on_data(when) for when, _ in found)
    return tuple(found) if known and by_sizes and len(found) <= MAX_CASES else ()


def _either(when: Truth, fresh: FreshSize, a: Element, b: Element, is_size: bool) -> Element:
    assert isinstance(a, int | Expr | Condition)
    assert isinstance(b, int | Expr | Condition)
    # Conditionals on data would nest once for each branch in a chain, and say nothing more for it.
    if not (depends_on_data(when) and (depends_on_data(a) or depends_on_data(b))):
        try:
            if isinstance(a, bool | Condition) and isinstance(b, bool | Condition):
                return any_of(all_of(when, a), all_of(negate(when), b))
            if not isinstance(a, Condition) and not isinstance(b, Condition):
                return select(when, a, b)
        except TooComplex:
            pass
    if not is_size or isinstance(a, Condition) or isinstance(b, Condition):
        return None
    (low_a, high_a), (low_b, high_b) = bounds(a), bounds(b)
    high = None if high_a is None or high_b is None else max(high_a, high_b)
    return fresh(at_least=max(0, min(low_a or 0, low_b or 0)), at_most=high)


def depends_on_data(formula: Dim | Truth) -> bool:
    return any(each.origin is Origin.DATA for each in symbols_of(formula))
