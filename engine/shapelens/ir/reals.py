"""Floats that are computed from sizes, such as `h / 2` before it is rounded."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from shapelens.symbolic import Dim


@dataclass(slots=True, frozen=True)
class Real:
    numerator: Dim
    denominator: Dim = 1

    def map(self, rewrite: Callable[[Dim], Dim]) -> Real | float | None:
        """The same number with each of its formulas rewritten."""
        return Real(rewrite(self.numerator), rewrite(self.denominator))
