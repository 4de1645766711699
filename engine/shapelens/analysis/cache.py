"""A decoder's cache: the inputs that come back as outputs, a few tokens longer."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from shapelens.analysis.liveness import Sizer
from shapelens.ir.graph import producers_of
from shapelens.ir.traversal import tensors_in
from shapelens.ir.values import Tensor
from shapelens.rules import control
from shapelens.rules.layout.parts import concat, join_sequence
from shapelens.symbolic import Dim, total

if TYPE_CHECKING:
    from shapelens.analysis.result import Analysis

_TENSES = re.compile(r"past|present|key_values", re.IGNORECASE)
_MIN_RANK = 3


class Cache(NamedTuple):
    pairs: dict[str, str]
    """The output that each input comes back as."""
    bytes_per_token: Dim
    """For one sequence of the batch."""
    past: Dim
    present: Dim

    @property
    def shared(self) -> Dim:
        """Its bytes where the runtime writes the present over the past."""
        return self.present

    @property
    def unshared(self) -> Dim:
        return self.past + self.present


def cache_of(analysis: Analysis, sizer: Sizer) -> Cache | None:
    pairs: dict[str, str] = {}
    per_token, past, present = [], [], []
    for name, key, after in _candidates(analysis):
        before = analysis.inputs[name]
        if name in pairs or not isinstance(before, Tensor) or before.dtype is not after.dtype:
            continue
        if (axis := _token_axis(analysis, name, before, after)) is not None:
            pairs[name] = key
            per_token.append(sizer(before.with_size(0, 1).with_size(axis, 1)))
            past.append(sizer(before))
            present.append(sizer(after))
    return Cache(pairs, total(per_token), total(past), total(present)) if pairs else None


def _candidates(analysis: Analysis) -> Iterator[tuple[str, str, Tensor]]:
    """Inputs and outputs whose names differ only in tense, and outputs that one node makes straight from an input."""
    model = analysis.model
    by_stem = {_stem(model.label(name)): name for name in analysis.inputs if "past" in model.label(name).lower()}
    for key, value in analysis.outputs.items():
        if isinstance(value, Tensor) and (name := by_stem.get(_stem(model.label(key)))):
            yield name, key, value
    makers = producers_of(model.main.nodes)
    pending, seen = list(model.main.outputs), set()
    while pending:
        if (key := pending.pop()) in seen or (node := makers.get(key)) is None:
            continue
        seen.add(key)
        row = model.operators.find(node.op)
        if row and row.rule in (control.identity, control.make_tuple):
            pending += node.inputs if row.rule is control.make_tuple else node.inputs[:1]
        elif row and row.rule in (concat, join_sequence) and node.inputs:
            parts = (
                makers[node.inputs[0]].inputs
                if model.operators.packs_outputs and node.inputs[0] in makers
                else node.inputs
            )
            if parts and parts[0] in analysis.inputs and not all(each in analysis.inputs for each in parts):
                yield from ((parts[0], key, tensor) for _, tensor in tensors_in(key, analysis.values[key]))


def _stem(label: str) -> str:
    return re.sub(r"[\W_]+", "", _TENSES.sub("", label))


def _token_axis(analysis: Analysis, name: str, before: Tensor, after: Tensor) -> int | None:
    if before.dims is None or after.dims is None or before.rank != after.rank or before.rank < _MIN_RANK:
        return None
    simplify, declared = analysis.contract.simplify, analysis.model.declared.get(name)
    axes = [at for at, (a, b) in enumerate(zip(before.dims, after.dims, strict=True)) if simplify(a) != simplify(b)]
    if not axes and declared:
        # A cache of fixed length does not grow at these sizes, but the file still names its axis.
        axes = [at for at, size in enumerate(declared.shape or ()) if "past" in str(size)]
    # Heads come before tokens, so growth on axis 1 of four is an image's channels, unless the name says otherwise.
    first = 1 if before.rank == _MIN_RANK or "past" in analysis.model.label(name).lower() else 2
    return axes[0] if len(axes) == 1 and axes[0] >= first else None
