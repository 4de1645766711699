"""What callers notice: inputs, outputs and legal sizes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Literal

from shapelens.analysis import Analysis, analyse
from shapelens.analysis.wording import node_text, value_text
from shapelens.comparison.ports import (
    Port,
    PortPair,
    axis_order,
    have_one_rank,
    paired_inputs,
    paired_outputs,
    passes_by_name,
)
from shapelens.comparison.result import InterfaceChange
from shapelens.comparison.sizes import Size, Sizes, is_open, value_at
from shapelens.errors import RequestError
from shapelens.ir.values import Repeated, Scalar, Tensor, Unknown, Value
from shapelens.request import Request
from shapelens.symbolic import Dim, Truth, eq, ge, symbols_of

_MAX_TIES_TRIED = 8

Subject = Literal["input", "output"]


class Interface:
    def __init__(self, before: Analysis, after: Analysis) -> None:
        self.before = before
        self.after = after
        self.inputs = paired_inputs(before.model, before.inputs, after.model, after.inputs)
        self.outputs = paired_outputs(before.model, before.outputs, after.model, after.outputs)
        self.sizes = Sizes(before, after, self.inputs)
        self.undecided: list[str] = []
        """The outputs whose shapes could not be compared."""

    def changes(self) -> list[InterfaceChange]:
        found = [*self.ports("input", self.inputs), *self.legal_sizes(), *self.ports("output", self.outputs)]
        return sorted(found, key=lambda change: not change.breaking)

    def ports(self, subject: Subject, pairs: list[PortPair]) -> Iterator[InterfaceChange]:
        models = self.before.model, self.after.model
        by_name, is_one_format = passes_by_name(*models), models[0].format == models[1].format
        is_complete = all(old and new for old, new in pairs)
        unchanged: set[tuple[int, int]] = set()
        for old, new in pairs:
            if old and new:
                if by_name and old.label != new.label:
                    yield InterfaceChange(subject, old.label, f'is now called "{new.label}"', True)
                elif old.position != new.position and is_complete and is_one_format:
                    text = f"moved from position {old.position} to {new.position}"
                    yield InterfaceChange(subject, old.label, "has another position" if by_name else text, not by_name)
                if (values := (id(old.value), id(new.value))) not in unchanged:
                    undecided = len(self.undecided)
                    yield from (found := list(self.port(subject, old, new)))
                    if not found and len(self.undecided) == undecided:
                        unchanged.add(values)
            elif old:
                yield InterfaceChange(subject, old.label, "was removed", True)
            elif new:
                yield InterfaceChange(subject, new.label, f"was added: {value_text(self.after, new.value)}", True)

    def port(self, subject: Subject, old: Port, new: Port) -> Iterator[InterfaceChange]:
        one, other = _element(old.value), _element(new.value)
        texts = value_text(self.before, old.value), value_text(self.after, new.value)
        text = " → ".join(texts)
        if isinstance(one, Unknown) or isinstance(other, Unknown):
            if subject == "output" and self.before.ok and self.after.ok:
                self.undecided.append(old.label)
            return
        dtypes = [value.dtype for value in (one, other) if isinstance(value, Tensor | Scalar) and value.dtype]
        if type(old.value) is not type(new.value) or len(set(dtypes)) > 1:
            yield InterfaceChange(subject, old.label, text, True, self.shown(self.sizes.typical))
        elif isinstance(one, Tensor) and isinstance(other, Tensor):
            differs, breaking, size = self.shapes(subject, old.label, one, other)
            if breaking or (differs and texts[0] != texts[1]):
                yield InterfaceChange(subject, old.label, text, breaking, self.shown(size))

    def shapes(self, subject: Subject, label: str, old: Tensor, new: Tensor) -> tuple[bool, bool, Size | None]:
        """Whether they differ, whether callers break, and a size at which they do."""
        sizes = self.sizes
        if old.dims is None or new.dims is None:
            if subject == "output":
                self.undecided.append(label)
            return subject == "input" and old.dims != new.dims, new.dims is not None, None
        order = axis_order(self.before.model, self.after.model, old, new) if have_one_rank(old, new) else ()
        if order != tuple(range(old.rank)) or old.rank != new.rank:
            return True, True, sizes.typical or sizes.breaking(sizes.old_legal, [False])
        axes = list(zip(old.dims, new.dims, strict=True))
        if subject == "output":
            if any(is_open(one) != is_open(other) for one, other in axes):
                self.undecided.append(label)
            claims = self.agreements([(one, other) for one, other in axes if not is_open(one) and not is_open(other)])
            size = sizes.breaking(sizes.both_legal, claims)
            breaking = size is not None or False in claims
            return breaking, breaking, size
        # Runtimes do not check that dimensions with one name are equal, so only a number can refuse a caller.
        fixed = [(one, other) for one, other in axes if isinstance(other, int)]
        size = sizes.breaking(sizes.old_legal, claims := self.agreements(fixed))
        differs = any(one != other and (isinstance(one, int) or isinstance(other, int)) for one, other in axes)
        return differs, size is not None or False in claims, size

    def agreements(self, axes: Iterable[tuple[Dim, Dim]]) -> list[Truth]:
        return [eq(old, size) for old, new in axes if (size := self.sizes.translated(new)) is not None]

    def legal_sizes(self) -> Iterator[InterfaceChange]:
        sizes, before, after = self.sizes, self.before, self.after
        if not before.ok:
            if after.ok:
                yield InterfaceChange(
                    "sizes", "", "the old model fails at these sizes, and the new one does not", False
                )
            return
        if not after.ok:
            size = sizes.breaking(sizes.old_legal, [False])
            yield InterfaceChange("sizes", "", _failure(after), True, self.shown(size))
            return
        # A size that a declared shape refuses is reported for that input.
        given = sizes.old_legal if False in sizes.fits else [*sizes.old_legal, *sizes.fits]
        narrower = sizes.breaking(given, sizes.new_legal)
        reason = None if narrower is None else self.failure_at(narrower)
        if narrower is None:
            failures = ((size, self.failure_at(size)) for size in self.untied_sizes())
            narrower, reason = next((each for each in failures if each[1]), (None, None))
        old_words, new_words = ("; ".join(side.contract.words) or "any size" for side in (before, after))
        if narrower is not None:
            text = f"fewer are legal: {new_words} (was: {old_words})" + (f"; {reason}" if reason else "")
            yield InterfaceChange("sizes", "", text, True, self.shown(narrower))
        elif sizes.breaking([*sizes.new_legal, *sizes.fits], sizes.old_legal) is not None:
            yield InterfaceChange("sizes", "", f"more are legal: {new_words} (was: {old_words})", False)

    def untied_sizes(self) -> Iterator[Size]:
        """Where the new file gives two dimensions one name, only a run with them apart shows if they must agree."""
        sizes = self.sizes
        named = [(old, new) for old, new in sizes.axes if not isinstance(new, int)]
        fixed = self.agreements([(old, new) for old, new in sizes.axes if isinstance(new, int)])
        ties = [tie for tie in dict.fromkeys(self.agreements(named)) if tie is not True]
        for tie in ties[:_MAX_TIES_TRIED]:
            # A size of 1 would broadcast.
            for least in ([ge(each, 2) for each in symbols_of(tie)], []):
                if (size := sizes.breaking([*sizes.old_legal, *fixed, *least], [tie])) is not None:
                    yield size
                    break

    def failure_at(self, size: Size) -> str | None:
        shapes = {}
        for old, new in self.inputs:
            one, other = old and old.value, new and new.value
            if new and isinstance(one, Tensor) and isinstance(other, Tensor) and have_one_rank(one, other):
                order = axis_order(self.before.model, self.after.model, one, other)
                shapes[new.label] = [value_at(one.shape[order.index(axis)], size) for axis in range(one.rank)]
        try:
            analysis = analyse(self.after.model, Request.of(shapes, values=self.after.request.values))
        except RequestError:
            return None
        return None if analysis.ok else _failure(analysis)

    def shown(self, size: Size | None) -> dict[str, tuple[int, ...]] | None:
        return None if size is None else self.sizes.shapes_at(size, self.inputs)


def _element(value: Value) -> Value:
    return value.element if isinstance(value, Repeated) else value


def _failure(analysis: Analysis) -> str:
    problem = analysis.problems[0]
    where = f" at {node_text(analysis.model, problem.node)}" if problem.node else ""
    return f"the new model fails{where}: {problem.message}"
