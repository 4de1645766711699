"""Finds the inputs that a user means, and gives anonymous dimensions names that people can read."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import TypeVar

from shapelens.errors import RequestError
from shapelens.ir.graph import Declared

T = TypeVar("T")

_RESERVED = {"min", "max", "abs", "broadcast", "scale", "varying"}
_MAX_LISTED = 12
_MAX_IMAGE_CHANNELS = 4


def identifier(text: str) -> str:
    """The nearest name that a formula can hold."""
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", text)).strip("_") or "n"
    if not name.isidentifier():
        name = "n_" + re.sub(r"\W", "_", name, flags=re.ASCII)
    return f"{name}_" if keyword.iskeyword(name) or name in _RESERVED else name


def require_usable(name: str) -> None:
    if keyword.iskeyword(name) or name in _RESERVED:
        raise RequestError(f'"{name}" has a meaning in formulas; give the dimension another name.')


def unused(name: str, taken: Collection[str]) -> str:
    count, found = 1, name
    while found in taken:
        count += 1
        found = f"{name}_{count}"
    return found


def listed(names: Iterable[str]) -> str:
    shown = list(names)
    rest = len(shown) - _MAX_LISTED
    return ", ".join(shown[:_MAX_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def assign(settings: Mapping[str, T], labels: Mapping[str, str]) -> dict[str, T]:
    """Each setting under the names of the inputs that it is for. A name wins over a glob that also matches."""
    exact: dict[str, T] = {}
    by_glob: dict[str, T] = {}
    for pattern, setting in settings.items():
        found = [pattern] if pattern in labels else [name for name, label in labels.items() if label == pattern]
        found = found or [name for name, label in labels.items() if _plain(label) == _plain(pattern)]
        if not pattern and len(labels) == 1:
            found = list(labels)
        if len(found) == 1:
            if exact.setdefault(found[0], setting) != setting:
                raise RequestError(f'The input "{labels[found[0]]}" is set twice, under two of its names.')
            continue
        if found:
            raise RequestError(f'Several inputs are called "{pattern}"; name one of {listed(found)}.')
        found = [name for name, label in labels.items() if fnmatchcase(label, pattern) or fnmatchcase(name, pattern)]
        if not labels:
            raise RequestError("The model has no inputs to set.")
        if not found:
            what = f'no input "{pattern}"' if pattern else f"{len(labels)} inputs, so write NAME=..."
            raise RequestError(f"The model has {what}; its inputs are {listed(labels.values())}.")
        by_glob.update(dict.fromkeys(found, setting))
    return by_glob | exact


def _plain(name: str) -> str:
    """Keyboards differ in how they type an accent, a wide bracket or a space."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).strip("'\"")


def role_of(declared: Declared, sizes: tuple[object, ...], axis: int, *, alone: bool) -> str | None:
    """What an axis most likely is, judging by rank and dtype; None where a word would mislead."""
    rank = len(sizes)
    channels_last = declared.layout in ("NHWC", "NDHWC") or (_few(sizes[-1]) and not _few(sizes[min(1, rank - 1)]))
    if axis == 0:
        return "batch" if rank > 1 else None
    # Among several inputs, caches and masks have this rank too, so only a colour image is taken for one.
    is_image = (
        rank == 4
        and sizes[-1 if channels_last else 1] == 3
        and sizes[2] is None
        and sizes[1 if channels_last else 3] is None
    )
    if rank in (4, 5) and (alone or is_image):
        spatial = ("d", "h", "w")[5 - rank :]
        return ((*spatial, "c") if channels_last else ("c", *spatial))[axis - 1]
    is_tokens = rank == 2 and declared.dtype is not None and not declared.dtype.is_float
    return "seq" if axis == 1 and (is_tokens or (rank == 3 and isinstance(sizes[2], int))) else None


def _few(size: object) -> bool:
    return isinstance(size, int) and size <= _MAX_IMAGE_CHANNELS
