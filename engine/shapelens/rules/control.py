"""Plumbing, closures and calls.

A rule that calls a function is a generator: it yields a `Call` and is sent the results, so the interpreter keeps its
own stack however deep the model's calls go.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from shapelens.ir.values import (
    U_MONAD,
    UNKNOWN,
    Builtin,
    Closures,
    Items,
    Monad,
    Repeated,
    Scalar,
    Tensor,
    Undecided,
    Value,
)
from shapelens.rules.arguments import Values, elements_in
from shapelens.rules.cases import in_case
from shapelens.rules.context import Context
from shapelens.rules.joining import as_repeated, choice, join, one_of
from shapelens.symbolic import Condition, Dim, Expr, Truth, all_of, eq, ge, lt, ne, negate


class Call(NamedTuple):
    callee: Value
    arguments: Values = ()
    tail: bool = False
    """The caller returns the results unchanged."""
    probe: bool = False
    """Only asks what the results would be; the model does not make this call."""
    times: Dim = 1


Calling: TypeAlias = Generator[Call, Values, Values]


def identity(ctx: Context, x: Value, may_change: bool = False) -> Value:
    """A tensor that `may_change` may have been written in place since it was made, so its contents are not known."""
    return x.like() if may_change and isinstance(x, Tensor) else x


def update_state(ctx: Context, state: Value) -> Value:
    return state if isinstance(state, Monad) else U_MONAD


def make_tuple(ctx: Context, items: Values, is_list: bool = False) -> Value:
    return Items(items, is_list)


def get_item(ctx: Context, sequence: Value, index: Dim) -> Value:
    """The item at `index`, which counts from the end if it is negative."""
    if isinstance(sequence, Repeated):
        sequence = in_case(ctx, sequence)
    if not isinstance(sequence, Items | Repeated):
        return UNKNOWN
    length = len(sequence.items) if isinstance(sequence, Items) else sequence.length
    ctx.require(all_of(ge(index, -length), lt(index, length)), "index {} is out of range for {} items", index, length)
    if isinstance(sequence, Items) and isinstance(index, int):
        return sequence.items[index]
    if isinstance(sequence, Items) and all(isinstance(item, Closures) for item in sequence.items):
        return choice(*((eq(index % length, place), item) for place, item in enumerate(sequence.items)))
    return one_of(as_repeated(sequence).element, ctx.data_size)


def truth_of(ctx: Context, value: Value) -> Truth:
    """Whether a condition holds, as a new symbol where that is unknown."""
    try:
        elements = elements_in(value)
    except Undecided:
        elements = ()
    if len(elements) == 1:
        if isinstance(element := elements[0], Condition):
            return element
        if isinstance(element, Expr):
            return ne(element, 0)
        if isinstance(element, int | float):
            return bool(element)
    return eq(ctx.data_size(at_most=1), 1)


def builtin(routine: Callable[..., Calling], *bound: Value) -> Closures:
    return Closures(((True, Builtin(routine, bound)),))


def partial(ctx: Context, function: Value, arguments: Values) -> Value:
    if not isinstance(function, Closures):
        return UNKNOWN
    return Closures(tuple((when, replace(each, bound=each.bound + arguments)) for when, each in function.options))


def switch(ctx: Context, condition: Value, if_true: Value, if_false: Value) -> Value:
    holds = truth_of(ctx, condition)
    return join([(holds, if_true), (negate(holds), if_false)], ctx.data_size)


def switch_layer(ctx: Context, index: Dim, functions: Values) -> Value:
    return get_item(ctx, Items(functions), index)


def call(ctx: Context, callee: Value, arguments: Values) -> Calling:
    return (yield Call(callee, arguments, tail=True))


def branch(ctx: Context, if_true: Value, if_false: Value, condition: Value) -> Calling:
    if isinstance(condition, Tensor) and condition.dims is not None:
        ctx.require(eq(condition.size, 1), "the condition has {} elements, not one", condition.size)
    return (yield Call(switch(ctx, condition, if_true, if_false), tail=True))


def gradient(ctx: Context, function: Value) -> Value:
    """J(f) gives f's result and a function from its gradient to those of the free variables and the arguments."""
    return builtin(_forward, function)


def _forward(ctx: Context, function: Value, *arguments: Value) -> Calling:
    results = yield Call(function, arguments)
    return (Items((results[0], builtin(_backward, Items(arguments)))),)


def _backward(ctx: Context, arguments: Items, *_: Value) -> Calling:
    ctx.uncounted()
    yield from ()
    return (Items((UNKNOWN, *map(_gradient_of, arguments.items))),)


def _gradient_of(value: Value) -> Value:
    if isinstance(value, Tensor):
        return value.like()
    if isinstance(value, Items):
        return Items(tuple(map(_gradient_of, value.items)), value.is_list)
    return Scalar(value.dtype) if isinstance(value, Scalar) else UNKNOWN


CLOSURE_RULES = (partial, switch, switch_layer)
"""They make or choose a function value, and compute nothing."""
