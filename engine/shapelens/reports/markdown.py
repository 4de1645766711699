"""Markdown for a pull request, in which text from a model stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from shapelens.text import printable

_MARKUP = re.compile(r"([\\`*_\[\]<>|~&$#!])")
_LINKED = re.compile(r"@|#(?=\d)|:(?=//)|(?<=www)\.", re.IGNORECASE)


def plain(text: str) -> str:
    """Never markup or another cell. Forges link mentions and addresses after escaping, so those are split."""
    return _LINKED.sub("\\g<0>\u200b", _MARKUP.sub(r"\\\1", printable(" ".join(text.split()))))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    lines = [header, ["---"] * len(header), *(list(map(plain, row)) for row in rows)]
    return [f"| {' | '.join(cells)} |" for cells in lines]
