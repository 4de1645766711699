"""Turns a request's `dims` and `assume` into replacements for symbols, so that formulas simplify under them."""

from __future__ import annotations

from collections.abc import ItemsView, Mapping
from dataclasses import dataclass, field
from math import gcd

from shapelens.analysis.names import require_usable
from shapelens.errors import RequestError
from shapelens.ir.data import MAX_COUNT
from shapelens.request import FREE, Request
from shapelens.symbolic import (
    Condition,
    Dim,
    Origin,
    Symbol,
    bounds,
    parse_condition,
    parse_dim,
    substitute,
    symbol,
    symbols_of,
)
from shapelens.symbolic.logic import parts_of


@dataclass(slots=True)
class Settings:
    names: tuple[str, ...]
    """The inputs' symbols before any is replaced."""
    replacements: dict[Symbol, Dim] = field(default_factory=dict)
    assumed: list[Condition] = field(default_factory=list)
    """The assumptions that no symbol can carry as a range or a remainder."""
    pending: dict[str, Symbol] = field(default_factory=dict)
    """Names that no input has. They must turn out to be sizes that depend on the data."""

    def pairs(self) -> ItemsView[Symbol, Dim]:
        return self.replacements.items()

    def replace(self, old: Symbol, new: Dim) -> None:
        self.replacements = {each: substitute(size, {old: new}) for each, size in self.pairs()}
        self.replacements.setdefault(old, new)


def settle(request: Request, known: Mapping[str, Symbol], spelled: Mapping[str, str]) -> Settings:
    """`spelled` gives the symbol for each of the file's names, such as `batch_size` for "batch size"."""
    settings, symbols = Settings(tuple(known)), dict(known)

    def existing(name: str) -> Symbol:
        if name not in symbols:
            symbols[name] = settings.pending[name] = symbol(name, origin=Origin.DATA)
        return symbols[name]

    def current(name: str) -> Dim:
        return settings.replacements.get(existing(name), symbols[name])

    for name, text in request.dims.items():
        old = existing(spelled.get(name, name))
        # An input's contents may really be -1.
        if text == FREE or (text == -1 and old.origin is Origin.INPUT):
            continue

        def renamed(other: str, like: Symbol = old) -> Dim:
            require_usable(other)
            low, high = bounds(like)
            symbols.setdefault(other, symbol(other, low=low, high=high, origin=like.origin))
            return current(other)

        new = parse_dim(str(text), renamed)
        if old in symbols_of(new) and new is not old:
            raise RequestError(f'The dimension "{name}" cannot be set to "{text}", which depends on it.')
        if isinstance(new, int) and not old.low <= new <= min(old.high, MAX_COUNT):
            raise RequestError(f'The dimension "{name}" cannot be {new}.')
        settings.replace(old, new)

    facts = [(text, part) for text in request.assume for part in parts_of(parse_condition(text, current))]
    for _, fact in facts:
        if isinstance(fact := substitute(fact, settings.replacements), Condition) and (found := _as_replacement(fact)):
            settings.replace(*found)
    for text, fact in facts:
        if (left := substitute(fact, settings.replacements)) is False:
            raise RequestError(f'The assumption "{text}" contradicts the sizes or the other assumptions.')
        if isinstance(left, Condition):
            settings.assumed.append(left)
    return settings


def _as_replacement(fact: Condition) -> tuple[Symbol, Dim] | None:
    """A symbol and what it becomes, where that says all that the fact does."""
    if fact.kind not in (">=", "=="):
        return None
    difference = fact.args[0]
    for each in sorted(fact.symbols, key=lambda found: found.name, reverse=True):
        for sign in (1, -1):
            other = each - sign * difference
            if each in symbols_of(other):
                continue
            if fact.kind == "==" and (bounds(other)[0] or 0) >= each.low and bounds(other)[0] is not None:
                return (each, other) if isinstance(other, int) or _is_plain(each) else None
            if fact.kind == ">=" and isinstance(other, int):
                low, high = bounds(each)
                low, high = (other, high) if sign > 0 else (low, other)
                return each, _narrowed(each, low, high, each.divisor, each.remainder)
    return _remainder_fact(fact)


def _is_plain(each: Symbol) -> bool:
    return each.divisor == 1 and bounds(each)[1] is None


def _remainder_fact(fact: Condition) -> tuple[Symbol, Dim] | None:
    if fact.kind != "==" or len(fact.symbols) != 1:
        return None
    (each,), difference = fact.symbols, fact.args[0]
    atom = difference if difference.kind == "%" else difference.args[0] if len(difference.args) == 1 else None
    if atom is None or atom.kind != "%" or atom.args[0] is not each or not isinstance(atom - difference, int):
        return None
    divisor, remainder = atom.args[1], atom - difference
    if not isinstance(divisor, int) or divisor < 1:
        return None
    shared = gcd(divisor, each.divisor)
    steps = (remainder - each.remainder) // shared * pow(each.divisor // shared, -1, divisor // shared)
    return each, _narrowed(each, *bounds(each), divisor * each.divisor // shared, each.remainder + steps * each.divisor)


def _narrowed(each: Symbol, low: int | None, high: int | None, divisor: int, remainder: int) -> Dim:
    made = symbol(each.name, low=low, high=high, divisor=divisor, remainder=remainder, origin=each.origin)
    if made.low > made.high:
        raise RequestError(f'The assumptions leave no size for "{each.name}".')
    return int(made.low) if made.low == made.high else made
