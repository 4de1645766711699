"""The contents of a `shapelens.toml`."""

from __future__ import annotations

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from shapelens.amounts import parse_amount
from shapelens.errors import RequestError, ShapelensError
from shapelens.request import Request
from shapelens.types import DTYPES

T = TypeVar("T")

BUDGET_UNITS = {"flops": "", "parameters": "", "memory": "B", "size": "B"}
MAX_SIZES = 50
_KINDS = {dict: "a table", list: "a list of names", int: "a whole number", bool: "true or false", str: "text"}


class ChecksError(ShapelensError):
    """The checks are not written as they must be."""


@dataclass(frozen=True, slots=True)
class Device:
    """What the target accepts. None is no limit."""

    operators: frozenset[str] | None = None
    dtypes: frozenset[str] | None = None
    max_opset: int | None = None
    max_rank: int | None = None
    static_shapes: bool = False


@dataclass(frozen=True, slots=True)
class Checks:
    against: str | None = None
    """The alias of the version whose callers must not break."""
    sizes: Mapping[str, Request] = field(default_factory=dict)
    """Named sizes that must stay legal, and at which the budgets hold."""
    budget: Mapping[str, int] = field(default_factory=dict)
    device: Device = Device()

    def __bool__(self) -> bool:
        return self != Checks()

    @classmethod
    def from_toml(cls, text: str) -> Checks:
        try:
            data = tomllib.loads(text.removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            raise ChecksError(f"The checks are not valid TOML: {error}.") from None
        _only(data, ("against", "sizes", "budget", "device"), "The checks have")
        return cls(
            _alias(_typed(data, "against", str)),
            _sizes(_typed(data, "sizes", dict) or {}),
            _budget(_typed(data, "budget", dict) or {}),
            _device(_typed(data, "device", dict) or {}),
        )


def _only(table: Mapping[str, object], known: Collection[str], owner: str) -> None:
    """A misspelt check would otherwise pass for ever."""
    for name in table:
        if name not in known:
            raise ChecksError(f'{owner} no setting "{name}"; the settings are {", ".join(known)}.')


def _typed(table: Mapping[str, Any], name: str, kind: type[T]) -> T | None:
    value = table.get(name)
    items = value if isinstance(value, list) else ()
    if value is not None and (type(value) is not kind or not all(type(item) is str for item in items)):
        raise ChecksError(f'"{name}" must be {_KINDS[kind]}.')
    return value


def _alias(written: str | None) -> str | None:
    if written is not None and not written.strip():
        raise ChecksError('"against" is empty; name an alias, or remove the line.')
    return written and written.strip()


def _sizes(table: Mapping[str, Any]) -> dict[str, Request]:
    if len(table) > MAX_SIZES:
        raise ChecksError(f"There are {len(table)} sets of sizes, and the limit is {MAX_SIZES}.")
    sizes = {}
    for name, written in table.items():
        try:
            sizes[name] = Request.from_options([written]) if isinstance(written, str) else Request.from_json(written)
        except RequestError as error:
            raise ChecksError(f"In [sizes.{name}]: {error}") from None
    return sizes


def _budget(table: Mapping[str, Any]) -> dict[str, int]:
    _only(table, BUDGET_UNITS, "[budget] has")
    budget = {}
    for name, written in table.items():
        limit = parse_amount(written, in_bytes=bool(BUDGET_UNITS[name]))
        if limit is None:
            raise ChecksError(
                f'The budget {name} = {written!r} is no amount; write it as in "2.5G{BUDGET_UNITS[name]}".'
            )
        budget[name] = limit
    return budget


def _device(table: Mapping[str, Any]) -> Device:
    _only(table, Device.__slots__, "[device] has")
    operators, dtypes = _typed(table, "operators", list), _typed(table, "dtypes", list)
    known = [dtype.name for dtype in DTYPES]
    for name in dtypes or ():
        if name.lower() not in known:
            raise ChecksError(f'There is no dtype "{name}"; the dtypes are {", ".join(known)}.')
    return Device(
        None if operators is None else frozenset(operators),
        None if dtypes is None else frozenset(map(str.lower, dtypes)),
        _typed(table, "max_opset", int),
        _typed(table, "max_rank", int),
        bool(_typed(table, "static_shapes", bool)),
    )
