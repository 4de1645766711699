"""Recursion that costs no Python stack, since a model's calls nest as deep as it is long."""

from collections.abc import Generator
from typing import Any, TypeVar, cast

T = TypeVar("T")


def run_nested(first: Generator[Any, Any, T]) -> T:
    """Runs a generator that yields the generators it needs and is sent what they return."""
    stack, result = [first], None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
    return cast(T, result)
