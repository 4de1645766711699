"""Types from text. `str(type)` is the way back."""

from __future__ import annotations

import re

from shapelens.types.lattice import FUNCTION, MAX_NESTING, Family, InvalidType, Type, type_of_id

_OTHER_NAMES = {"mstype": "TypeType"}
_END = ""


def parse_type(text: str) -> Type:
    """Read text such as `Tuple[Tensor[Float32],Function[(Int64,Bool) None]]`. Spaces are free."""
    tokens = [_END, *reversed(re.findall(r"\w+|\S", text))]
    parsed = _one(tokens, 0)
    _expect(tokens, _END)
    return parsed


def _one(tokens: list[str], depth: int) -> Type:
    if depth > MAX_NESTING:
        raise InvalidType(f"Types nest at most {MAX_NESTING} deep.")
    name = tokens.pop()
    if name == _END:
        raise InvalidType("The text ends where a type is due.")
    named = type_of_id(_OTHER_NAMES.get(name, name))
    if tokens[-1] != "[" or not isinstance(named, Family):
        return named
    tokens.pop()
    if named is not FUNCTION:
        return named[_several(tokens, "]", depth + 1)]
    _expect(tokens, "(")
    parts = [*_several(tokens, ")", depth + 1), _one(tokens, depth + 1)]
    _expect(tokens, "]")
    return named[parts]


def _several(tokens: list[str], closing: str, depth: int) -> list[Type]:
    parts = [] if tokens[-1] == closing else [_one(tokens, depth)]
    while tokens[-1] == ",":
        tokens.pop()
        parts.append(_one(tokens, depth))
    _expect(tokens, closing)
    return parts


def _expect(tokens: list[str], wanted: str) -> None:
    found = tokens.pop()
    if found != wanted:
        raise InvalidType(f"The type's text has {found or 'its end'} where {wanted or 'its end'} is due.")
