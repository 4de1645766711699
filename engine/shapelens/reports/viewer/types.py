"""The document's table of distinct types, whose sizes are steps of the shape program."""

from __future__ import annotations

from typing import Any

from shapelens.analysis import Analysis
from shapelens.analysis.wording import value_text
from shapelens.ir.values import NEVER, VARYING, Items, Repeated, Tensor, Value
from shapelens.symbolic import Dim, symbols_of
from shapelens.symbolic.program import Program

NO_STEP = -1
_LONGEST_TEXT = 60


class Types:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.table: list[dict[str, Any]] = []
        self.dims: dict[tuple[str, int], int] = {}
        """Each size as it reads at legal sizes, with the step that computes it at any."""
        self.symbols: dict[str, None] = {}
        self._by_value: dict[int, int] = {}
        self._by_entry: dict[tuple[object, ...], int] = {}

    def number(self, analysis: Analysis, value: Value) -> int:
        number = self._by_value.get(id(value))
        if number is None:
            entry = {name: field for name, field in self._entry(analysis, value).items() if field is not None}
            number = self._by_value[id(value)] = self._by_entry.setdefault(tuple(entry.items()), len(self.table))
            if number == len(self.table):
                self.table.append(entry)
        return number

    def _entry(self, analysis: Analysis, value: Value) -> dict[str, Any]:
        if isinstance(value, Tensor):
            dims = None if value.dims is None else tuple(self._dim(analysis, size) for size in value.dims)
            return {"dtype": value.dtype and value.dtype.name, "dims": dims, "layout": value.layout}
        text = value_text(analysis, value)
        if len(text) > _LONGEST_TEXT and isinstance(value, Items | Repeated):
            text = f"tuple of {len(value.items)}" if isinstance(value, Items) else "list"
        return {"text": text[:_LONGEST_TEXT], "unreached": value is NEVER or None}

    def _dim(self, analysis: Analysis, size: Dim) -> int:
        entry = "varies", NO_STEP
        if VARYING not in symbols_of(size):
            entry = str(analysis.contract.simplify(size)), self._program.add(size)
            self.symbols.update(dict.fromkeys(sorted(each.name for each in symbols_of(size))))
        return self.dims.setdefault(entry, len(self.dims))
