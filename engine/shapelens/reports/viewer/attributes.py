"""A node's attributes, with the constant inputs that newer versions of a format have in their place."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from shapelens.ir.values import NONE, Constant, Monad, Undecided, Value
from shapelens.outline.rows import CONSTANT, PLUMBING, Row
from shapelens.reports.viewer.texts import attribute_text, contents_text
from shapelens.rules.sources import Input, Operands, Source
from shapelens.rules.table import Rule
from shapelens.types import DType

_NOISE = frozenset({"input_names", "output_names"})


class _Watched(Sequence[Value]):
    """Inputs that note which of them are read."""

    def __init__(self, values: list[Value]) -> None:
        self._values = values
        self.read: list[int] = []

    def __len__(self) -> int:
        return len(self._values)

    def __getitem__(self, index: Any) -> Any:
        found, places = self._values[index], range(len(self._values))[index]
        self.read += places if isinstance(places, range) else [places]
        return found


def attributes_of(row: Row, *, with_inputs: bool) -> dict[str, str]:
    if row.node is None or row.role == CONSTANT:
        return {}
    op = row.node.op
    texts = {name: attribute_text(value) for name, value in op.attributes.items() if name not in _NOISE}
    binding = row.analysis.model.operators.find(op)
    if not with_inputs or binding is None or row.role == PLUMBING or len(row.inputs) < 2:
        return texts
    ports = [port for port in row.inputs if port is None or type(port.value) is not Monad]
    values = [NONE if port is None else port.value for port in ports]
    constant = [port is not None and all(each.maker.role > PLUMBING for each in port.sees) for port in ports]
    for name, default in _settings(binding.rule):
        source, inputs = binding.arguments.get(name, default), _Watched(values)
        # The analysis has reported whatever is wrong with the node.
        with suppress(Undecided, LookupError, TypeError, ValueError):
            found = source.find(Operands(op, inputs, len(row.outputs))) if isinstance(source, Source) else None
            # What the table makes of a constant is the rule's business, except for the dtype that a number means.
            is_dtype = isinstance(found, Constant) and isinstance(found.value, DType)
            given = any(constant[at] and (is_dtype or found is values[at]) for at in inputs.read)
            if found is not None and given and (text := contents_text(found)) is not None:
                texts.setdefault(source.names[0] if isinstance(source, Input) and source.names else name, text)
    return texts


@functools.cache
def _settings(rule: Rule) -> list[tuple[str, Source | None]]:
    """A rule's parameters that are not tensors, each with where it is found unless the table says otherwise."""
    parameters = list(inspect.signature(rule).parameters.values())[1:]
    return [
        (each.name, Input(place) if each.default is each.empty else None)
        for place, each in enumerate(parameters)
        if "Tensor" not in str(each.annotation) and "Value" not in str(each.annotation)
    ]
