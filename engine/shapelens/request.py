"""What to assume about a model's inputs. The library, the command and the REST API all say it this way."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from shapelens.errors import RequestError
from shapelens.ir.data import MAX_RANK

ShapeLike: TypeAlias = str | Sequence[int | str | None]
Shapes: TypeAlias = Mapping[str, ShapeLike] | ShapeLike
"""Shapes by input, or one bare shape for a model with one input."""

FREE = "?"

_FREE_SPELLINGS = {"?", "-1", "none", "null"}
_NUMBERS_APART = re.compile(r"(-?\d+|\?)((\s*[xX×]\s*|\s+)(-?\d+|\?))+")
_TYPE_NAME = re.compile(r"^(torch\.Size(?=\()|[a-z]+\d*(?=\[))")
# converter_lite puts semicolons between inputs, and trtexec commas.
_BETWEEN_PAIRS = re.compile(r"[;；]|(?<=[\d\]?]),(?=\s*[^\W\d][\w./]*\s*[:=](?!=))")
_ASSIGNMENT = re.compile(r"(?<![<>=!])[=＝](?!=)")


@dataclass(frozen=True, slots=True)
class Request:
    shapes: Mapping[str, str] = field(default_factory=dict)
    """By an input's short name, its name in the file, a glob, or "" for the only input."""
    dims: Mapping[str, int | str] = field(default_factory=dict)
    values: Mapping[str, str] = field(default_factory=dict)
    assume: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        shapes: Shapes | None = None,
        dims: Mapping[str, int | str] | None = None,
        values: Mapping[str, object] | None = None,
        assume: str | Iterable[str] | None = None,
    ) -> Request:
        """The request in one spelling, from any of those that people use."""
        if not isinstance(shapes, Mapping):
            shapes = {} if shapes is None else {"": shapes}
        facts = (assume,) if isinstance(assume, str) else tuple(assume or ())
        return cls(
            {name.strip(): ",".join(split_shape(shape)) for name, shape in shapes.items()},
            {name.strip(): _size(name, size) for name, size in (dims or {}).items()},
            {name.strip(): _text(value) for name, value in (values or {}).items()},
            tuple(fact.strip() for fact in facts if fact.strip()),
        )

    @classmethod
    def from_options(
        cls,
        shapes: Iterable[str] = (),
        dims: Iterable[str] = (),
        values: Iterable[str] = (),
        assume: Iterable[str] = (),
    ) -> Request:
        """From `NAME=TEXT` options, as typed on a command line."""
        named_dims = _pairs("--dim", (part for each in dims for part in _split_outside_brackets(each) if part.strip()))
        if "" in named_dims:
            raise RequestError(f'--dim "{named_dims[""]}" names no dimension; write it as in --dim batch=1.')
        return cls.of(_pairs("--shape", shapes), named_dims, _pairs("--value", values), assume)

    @classmethod
    def from_json(cls, data: object) -> Request:
        if data is None:
            return cls()
        if not isinstance(data, dict):
            raise RequestError("A request is an object with the fields shapes, dims, values and assume.")
        if unknown := data.keys() - {"shapes", "dims", "values", "assume"}:
            raise RequestError(f'A request has no field "{min(unknown)}"; its fields are shapes, dims, values, assume.')
        for name in ("shapes", "dims", "values"):
            if not isinstance(data.get(name), dict | None):
                raise RequestError(f'"{name}" must be an object that maps names to {name}.')
        facts = data.get("assume")
        if not isinstance(facts, str | None) and not (isinstance(facts, list) and all(type(f) is str for f in facts)):
            raise RequestError('"assume" must be a list of conditions, such as ["h <= 1024"].')
        return cls.of(**data)

    def to_json(self) -> dict[str, Any]:
        return {
            "shapes": dict(self.shapes),
            "dims": dict(self.dims),
            "values": dict(self.values),
            "assume": list(self.assume),
        }


def split_shape(shape: ShapeLike) -> tuple[str, ...]:
    """The text of each dimension, with `FREE` for one that is left open."""
    if isinstance(shape, str):
        text = unicodedata.normalize("NFKC", shape).replace("\u2212", "-").strip()
        text = _unwrapped(_unwrapped(_TYPE_NAME.sub("", text)))
        if _NUMBERS_APART.fullmatch(text) and not re.search(r"\d\s+-(?!1\b)", text):
            parts = re.findall(r"-?\d+|\?", text)
        else:
            parts = _split_outside_brackets(text.removesuffix(",")) if text else []
    elif isinstance(shape, Iterable) and not isinstance(shape, Mapping | bytes):
        parts = [_spelled(size) for size in shape]
    else:
        raise RequestError(f"{shape!r} is not a shape; write it as in 2,3,h,w.")
    if len(parts) > MAX_RANK:
        raise RequestError(f"A shape has {len(parts)} dimensions, and the limit is {MAX_RANK}.")
    sizes = tuple(part.strip().strip("'\"") for part in parts)
    if not all(sizes):
        raise RequestError(f'The shape "{shape}" has an empty dimension; write {FREE} for one that is free.')
    return tuple(FREE if size.lower() in _FREE_SPELLINGS else size for size in sizes)


def _spelled(size: object) -> str:
    """As text, NaN would read as a dimension's name."""
    if not isinstance(size, float):
        return str(size)
    if not size.is_integer():
        raise RequestError(f"A size cannot be {size}; give a whole number, or {FREE} for one that is free.")
    return str(int(size))


def _unwrapped(text: str) -> str:
    """Without the brackets around the whole of it, which `(h + 1)//2,(w + 1)` does not have."""
    if text[:1] + text[-1:] not in ("[]", "()", "{}"):
        return text
    depth = 0
    for character in text[:-1]:
        depth += (character in "([{") - (character in ")]}")
        if depth == 0:
            return text
    return text[1:-1].strip()


def _split_outside_brackets(text: str) -> list[str]:
    parts, depth, start = [], 0, 0
    for at, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        if character in ",，、" and depth == 0:
            parts.append(text[start:at])
            start = at + 1
    return [*parts, text[start:]]


def _pairs(option: str, words: Iterable[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for word in (part for each in words for part in _BETWEEN_PAIRS.split(each.strip().rstrip(";"))):
        if assignment := _ASSIGNMENT.search(word):
            name, text = word[: assignment.start()], word[assignment.end() :]
        else:
            name, _, text = word.replace("：", ":").rpartition(":")
        name, text = name.strip(), text.strip()
        if pairs.setdefault(name, text) != text:
            raise RequestError(f'{option} is given twice for "{name or "the input"}": {pairs[name]} and {text}.')
    return pairs


def _size(name: str, size: object) -> int | str:
    if isinstance(size, bool | list | dict) or not (text := _spelled(size).strip()):
        raise RequestError(f'The dimension "{name}" needs a number or a formula.')
    text = unicodedata.normalize("NFKC", text) if text.isdecimal() else text
    if re.fullmatch(r"-?[0-9]{1,19}", text):
        return int(text)
    return FREE if text.lower() in _FREE_SPELLINGS else text


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return json.dumps(value, default=lambda array: array.tolist() if hasattr(array, "tolist") else str(array))
