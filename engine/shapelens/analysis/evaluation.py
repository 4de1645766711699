"""An analysis at other sizes, by running its shape program."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from shapelens.analysis.contract import in_force
from shapelens.analysis.names import listed
from shapelens.analysis.requirements import Problem, Requirement
from shapelens.errors import RequestError
from shapelens.ir.traversal import map_value, ordered_symbols, tensors_in
from shapelens.ir.values import VARYING, Tensor, Unknown
from shapelens.symbolic import Dim, Origin, Symbol, Truth, evaluate, symbols_of
from shapelens.symbolic.facts import may_equal
from shapelens.symbolic.formulas import by_order
from shapelens.symbolic.program import Program
from shapelens.symbolic.rewrite import Rewriter
from shapelens.symbolic.search import nearest_legal

if TYPE_CHECKING:
    from shapelens.analysis.result import Analysis, TensorInfo


class _Shape(NamedTuple):
    tensor: Tensor
    source: Any
    steps: tuple[int, ...] | None
    cases: tuple[tuple[int, _Shape], ...]
    """Where the rank depends on sizes: each shape that it may be, after the step of its condition."""


class ShapeProgram(Program):
    """The checks of an analysis, and on first use the sizes of all its tensors."""

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis.symbols.values())
        self.analysis = analysis
        self.requirements: dict[tuple[int, bool], list[Requirement]] = {}
        """The requirements behind each check, by its `holds` and `warning`."""
        for each in analysis.requirements:
            key = self.add(condition := in_force(each)), each.warning
            if condition is not True:
                if key not in self.requirements:
                    self.require(condition, each.node.key, each.message, each.details, warning=each.warning)
                self.requirements.setdefault(key, []).append(each)
        for tie in analysis.ties:
            self.require(tie, message=f"the file declares {tie}, which runtimes do not check", warning=True)

    @cached_property
    def shapes(self) -> tuple[list[_Shape], dict[str, int]]:
        """The distinct shapes as they are at any size, legal or not, and which of them each tensor has."""
        shapes: list[_Shape] = []
        places: dict[tuple[int, str], int] = {}
        by_key: dict[str, int] = {}
        infos = self.analysis.tensors
        for name, value in self.analysis.values.items():
            for key, tensor in tensors_in(name, value):
                by_key[key] = places.setdefault((id(tensor), infos[key].source), len(shapes))
                if by_key[key] == len(shapes):
                    shapes.append(self._shape(tensor, infos[key].source))
        return shapes, by_key

    def _shape(self, tensor: Tensor, source: Any) -> _Shape:
        if tensor.dims is not None:
            return _Shape(tensor, source, tuple(map(self.add, tensor.dims)), ())
        cases = [(self.add(when), self._shape(each, source)) for when, each in tensor.cases if isinstance(each, Tensor)]
        return _Shape(tensor, source, None, tuple(cases))


class Evaluation:
    """Shapes and the verdict at some sizes. A symbol that is not set leaves what depends on it as None."""

    def __init__(self, program: ShapeProgram, sizes: Mapping[str, int]) -> None:
        self._program, self._analysis = program, program.analysis
        self._general_shapes, self._places = program.shapes
        known = {each.name: each for each in program.symbols if each is not VARYING}
        self.sizes = {name: self._checked(known, name, size) for name, size in sizes.items()}
        if any(self._value(fact) == 0 for fact in self._analysis.assumed):
            raise RequestError(f"These sizes break the assumption {listed(map(str, self._analysis.assumed))}.")
        self._results = program.run(self.sizes)
        self._failed = program.failed(self._results)

    def _checked(self, known: Mapping[str, Symbol], name: str, size: Any) -> int:
        if name not in known:
            free = ordered_symbols(self._analysis.values.values(), sizes_only=True)
            names = dict.fromkeys([*self._analysis.symbols, *(each.name for each in free if each is not VARYING)])
            raise RequestError(
                f'There is no free dimension "{name}"; the dimensions are {listed(names) or "all fixed"}.'
            )
        try:
            number = operator.index(size)
        except TypeError:
            raise RequestError(f'"{name}" must be a whole number, not {size!r}.') from None
        if not may_equal(known[name], number):
            reason = "no size is negative" if number < 0 <= known[name].low else "this analysis assumes otherwise"
            raise RequestError(f'"{name}" cannot be {number}: {reason}.')
        return int(number)

    def _value(self, formula: Dim | Truth) -> int | None:
        try:
            return evaluate(formula, self.sizes)
        except (KeyError, ArithmeticError):
            return None

    @cached_property
    def _shapes(self) -> list[_Shape]:
        return [
            next((case for when, case in shape.cases if self._results[when]), shape) if shape.cases else shape
            for shape in self._general_shapes
        ]

    @property
    def ok(self) -> bool:
        """No requirement is known to fail."""
        return self._analysis.ok and all(check.warning for check in self._failed)

    @cached_property
    def problems(self) -> list[Problem]:
        """The first node that fails, since later ones are not reached, and then the warnings."""
        at_sizes = Rewriter({each: self.sizes[each.name] for each in self._program.symbols if each.name in self.sizes})

        def shown(detail: Any) -> Any:
            try:
                return at_sizes(detail)
            except ArithmeticError:
                return detail

        found = []
        errors = [check for check in self._failed if not check.warning]
        for check in (*errors[:1], *(check for check in self._failed if check.warning)):
            if (behind := self._program.requirements.get((check.holds, check.warning))) is None:
                found.append(Problem("warning", check.message))
            else:
                each = behind[0]
                operands = tuple(map_value(operand, shown) for operand in each.operands)
                severity: Any = "warning" if check.warning else "error"
                found.append(Problem(severity, each.describe(shown), each.node, operands, each))
        found += [
            each for each in self._analysis.problems if each.node is None or all(each.node is not p.node for p in found)
        ]
        return sorted(found, key=lambda problem: problem.severity != "error")

    @cached_property
    def tensors(self) -> dict[str, TensorInfo]:
        """As in the analysis. Sizes after a node that fails are only what their formulas give."""
        from shapelens.analysis.result import TensorInfo

        size_at = self._results.__getitem__
        infos = [
            TensorInfo(tensor.dtype, steps and tuple(map(size_at, steps)), source, tensor.layout)
            for tensor, source, steps, _ in self._shapes
        ]
        return dict(zip(self._places, map(infos.__getitem__, self._places.values()), strict=True))

    @cached_property
    def unevaluated(self) -> dict[str, str]:
        """Each result that has no shape in numbers, and why."""
        reasons = list(map(self._why_open, self._shapes))
        found = {key: reason for key, place in self._places.items() if (reason := reasons[place])}
        causes: dict[str, str] = {}
        for node in self._analysis.model.nodes() if self._analysis.gaps else ():
            gap = self._analysis.gaps.get(node)
            cause = f"{gap.reason} ({node.op.name})" if gap else next(filter(None, map(causes.get, node.inputs)), None)
            for name in node.outputs if cause else ():
                value = self._analysis.values.get(name)
                if cause and (isinstance(value, Unknown) or (isinstance(value, Tensor) and value.dims is None)):
                    found[name] = causes[name] = cause
        return found

    def _why_open(self, shape: _Shape) -> str | None:
        if shape.steps is None:
            return "its rank is unknown"
        for size, step in zip(shape.tensor.shape, shape.steps, strict=True):
            if self._results[step] is None:
                missing = sorted((each for each in symbols_of(size) if each.name not in self.sizes), key=by_order)
                if VARYING in missing:
                    return "its size differs between calls"
                if from_data := [each.name for each in missing if each.origin is Origin.DATA]:
                    return f"{listed(from_data)} depends on the data"
                return f"{listed(each.name for each in missing)} is not set" if missing else f"{size} divides by zero"
        return None

    @cached_property
    def nearest(self) -> dict[str, int] | None:
        """Legal sizes close to these, which are these if they are legal; None if the bounded search finds none."""
        analysis = self._analysis
        return nearest_legal([*analysis.constraints, *analysis.assumed], self.sizes) if analysis.ok else None
