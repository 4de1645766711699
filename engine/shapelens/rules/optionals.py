"""Values that may be absent."""

from __future__ import annotations

from shapelens.ir.values import (
    NONE,
    Tensor,
    Unknown,
    Value,
)
from shapelens.rules.context import Context
from shapelens.types import BOOL


def optional(ctx: Context, value: Value | None) -> Value:
    return NONE if value is None else value


def has_element(ctx: Context, value: Value | None) -> Tensor:
    return Tensor(BOOL, (), None if isinstance(value, Unknown) else (value is not None,))


def get_element(ctx: Context, value: Value | None) -> Value:
    if value is None:
        ctx.fail("the optional value is empty")
    return value
