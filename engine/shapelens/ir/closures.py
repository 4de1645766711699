"""What functions read of one another's values."""

from __future__ import annotations

from collections.abc import Container, Mapping

from shapelens.errors import ModelFileError
from shapelens.ir.graph import Function

MAX_CAPTURED = 1_000_000
"""A value counts once for each function that it passes through, which can be the square of the file's size."""


def free_variables(functions: Mapping[str, Function], everywhere: Container[str]) -> dict[Function, tuple[str, ...]]:
    """The values of other functions that each one reads, itself or through the functions that it names."""
    defined: dict[Function, set[str]] = {}
    free: dict[Function, dict[str, None]] = {function: {} for function in functions.values()}
    users: dict[Function, dict[Function, None]] = {function: {} for function in functions.values()}
    pending: list[tuple[Function, str]] = []
    for function in functions.values():
        own = defined[function] = {*function.inputs, *(name for node in function.nodes for name in node.outputs)}
        for name in (*(name for node in function.nodes for name in node.inputs), *function.outputs):
            if name in functions:
                users[functions[name]][function] = None
            elif name not in own and name not in everywhere:
                pending.append((function, name))
    captured = 0
    while pending:
        function, name = pending.pop()
        if name not in defined[function] and name not in free[function]:
            free[function][name] = None
            pending += [(user, name) for user in users[function]]
            if (captured := captured + 1) > MAX_CAPTURED:
                raise ModelFileError(
                    f"The model's functions capture more than the limit of {MAX_CAPTURED:,} values; flatten it."
                )
    return {function: tuple(names) for function, names in free.items()}
