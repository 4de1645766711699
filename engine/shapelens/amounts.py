"""Counts and sizes as people write them: 4.1G, 64 MB, 2 GiB."""

from __future__ import annotations

import math
import re
from decimal import Decimal

PREFIXES = ("", "k", "M", "G", "T", "P")
_AMOUNT = re.compile(r"(\d{1,20}(?:\.\d+)?(?:e\d{1,2})?)\s*(?:([kmgtp])(i)?)?\s*(b|bytes?|flops?)?", re.IGNORECASE)


def parse_amount(written: object, *, in_bytes: bool) -> int | None:
    """None for anything else, and for `7B` as a count, which some read as billions."""
    if type(written) is int or (type(written) is float and math.isfinite(written)):
        return int(written) if written >= 0 else None
    found = _AMOUNT.fullmatch(written.strip()) if isinstance(written, str) else None
    if found is None:
        return None
    number, prefix, binary, unit = found.groups("")
    if unit and unit.lower().startswith("b") != in_bytes:
        return None
    power = [each.lower() for each in PREFIXES].index(prefix.lower())
    return int(Decimal(number) * (1024 if binary else 1000) ** power)


def amount_text(value: float, unit: str = "") -> str:
    """Three digits and a prefix. A count may be too large for a float."""
    power = next((power for power in range(len(PREFIXES)) if value < 999.5 * 1000**power), None)
    if power is None:
        return f"{Decimal(value):.3g} {unit}".rstrip()
    return f"{value / 1000**power:.3g} {PREFIXES[power]}{unit}".rstrip()
