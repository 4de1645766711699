"""Operators that are there to report, check or stop."""

from __future__ import annotations

from shapelens.ir.values import UNKNOWN, Constant, Items, Scalar, Tensor, Value
from shapelens.rules.arguments import Values
from shapelens.rules.context import Context
from shapelens.symbolic import Condition, Expr
from shapelens.types import INT32


def report(ctx: Context, size: int) -> Tensor:
    """Prints or logs. The result only orders side effects."""
    return Tensor(INT32, (size,))


def join_text(ctx: Context, pieces: Values) -> Value:
    """Text stays in pieces, so that the sizes in it can be shown at any input size."""
    return Items(pieces)


def _pieces(value: Value) -> list[object]:
    if isinstance(value, Items):
        return [piece for item in value.items for piece in _pieces(item)]
    if isinstance(value, Constant):
        return [str(value.value)]
    return [value.value if isinstance(value, Scalar) and isinstance(value.value, int | Expr) else "?"]


def stop(ctx: Context, kind: str, message: Values) -> Value:
    """The model's own check has failed."""
    pieces = _pieces(Items(message))
    ctx.fail("the model raises {}: " + "{}" * len(pieces), kind, *pieces)


def check(ctx: Context, condition: Tensor, result: Value = UNKNOWN) -> Value:
    for holds in condition.elements or ():
        if isinstance(holds, bool | Condition):
            ctx.require(holds, "the model's own assertion fails")
    return result
