"""Floats that are computed from sizes, such as `h / 2` before it is rounded."""

from __future__ import annotations

from dataclasses import dataclass

from shapelens.symbolic import Dim


@dataclass(slots=True, frozen=True)
class Real:
    numerator: Dim
    denominator: Dim = 1
