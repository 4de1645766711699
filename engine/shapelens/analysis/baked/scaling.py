"""Where totals meet constants: at the nodes that work on each element."""

from __future__ import annotations

import math

from shapelens.analysis.baked.contents import Contents
from shapelens.analysis.baked.counts import EVERYDAY, Meaning, is_count, may_follow, sole_meaning
from shapelens.analysis.baked.findings import Findings, Rewrite
from shapelens.analysis.baked.marks import (
    Marks,
    Number,
    Total,
    blurred,
    dims_of,
    latest,
    numbers_among,
    totals_in,
    without,
)
from shapelens.analysis.baked.runs import Runs
from shapelens.analysis.baked.sizes import Freed
from shapelens.analysis.trace import Outcome
from shapelens.ir.constants import lift
from shapelens.ir.graph import Node
from shapelens.ir.traversal import symbols_in
from shapelens.ir.values import Tensor
from shapelens.rules.math.elements import ADD, DIVIDE, MULTIPLY, NEGATIVE, SUBTRACT, Operation
from shapelens.symbolic import product
from shapelens.types import FLOAT16

_HALF_PRECISION = 1e-3
_SUSPECT = "{:g} may have been worked out from the old size; export the model with that dimension dynamic"


class Scaling:
    def __init__(self, runs: Runs, freed: Freed, contents: Contents, findings: Findings) -> None:
        self._runs, self._freed, self._contents, self._findings = runs, freed, contents, findings
        self.unconfirmed: dict[Node, Number] = {}
        """A mean times its count may be chance, as with a percentage, until a division by the count less 1 follows."""

    def refuse(self, number: Number) -> None:
        self._findings.block(number.node, _SUSPECT.format(number.value), constant=number.constant)

    def step(self, node: Node, outcome: Outcome, given: list[Marks]) -> tuple[Marks, Rewrite | None]:
        """The marks of the result, from those of each operand."""
        operation = self._runs.operation(node, outcome.operands)
        marks, scales = latest(mark for each in given for mark in each), operation in (MULTIPLY, DIVIDE)
        for at, (name, operand) in enumerate(
            zip(node.inputs, outcome.operands, strict=True) if marks or scales else ()
        ):
            value = self._contents.number(name, operand)
            # Ones in a numerator make a reciprocal, and a tensor of them is a mask or an untrained scale.
            if not value or (value == 1 and (product(dims_of(operand)) != 1 or (operation is DIVIDE and not at))):
                continue
            number = Number(node, name, value, 1 / abs(value) if operation is DIVIDE and at else abs(value))
            if isinstance(operand, Tensor) and operand.dtype is FLOAT16:
                number = number._replace(tolerance=_HALF_PRECISION)
            if scales:
                return self._scaled(number, at, operation is DIVIDE, outcome, marks)
            self._check_against(number, totals_in(marks))
        if operation is NEGATIVE:
            return marks, None
        if operation in (ADD, SUBTRACT) and all(map(totals_in, given[:2])):
            return tuple(totals_in(marks)), None
        return blurred((*(numbers_among(marks) if scales else ()), *self._left(operation, outcome, given))), None

    def _left(self, operation: Operation, outcome: Outcome, given: list[Marks]) -> list[Total]:
        """A total that is spread along its axis again is used up, unless it is a term that has yet to be divided."""
        result, is_term = dims_of(outcome.results[0]), operation in (ADD, SUBTRACT)
        totals = [
            total
            for operand, marks in zip(outcome.operands, given, strict=True)
            for total in totals_in(marks)
            if (is_term and total.kind == "sum")
            or total.moving(self._freed).isdisjoint(without(result, dims_of(operand)))
        ]
        singles = (each for each in outcome.operands if product(dims_of(each)) == 1)
        by_size = operation in (MULTIPLY, DIVIDE) and any(self._freed.old.keys() & symbols_in(each) for each in singles)
        by_total = operation is DIVIDE and any(
            total.moving(self._freed) for each in given[1:] for total in totals_in(each)
        )
        return [each._replace(kind="mean") for each in totals] if by_size or by_total else totals

    def _check_against(self, number: Number, totals: list[Total]) -> None:
        """For a count that is compared with a total or taken from it, perhaps as a logarithm or a root's exponent."""
        value = number.factor
        factors = () if value in EVERYDAY else (1 / value, value, math.exp(-value))
        # The error of a logarithm grows when it is undone.
        readings = [number._replace(factor=each, tolerance=number.tolerance * 10) for each in factors]
        if any(is_count(self._freed, total, each) for total in totals if total.kind != "mean" for each in readings):
            self.refuse(number)

    def _scaled(
        self, number: Number, at: int, divides: bool, outcome: Outcome, marks: Marks
    ) -> tuple[Marks, Rewrite | None]:
        is_numerator = divides and not at
        totals = [each for each in totals_in(marks) if may_follow(self._freed, each, number)]
        if not totals:
            return blurred(totals_in(marks)) if is_numerator else latest((*marks, number)), None
        meaning, before = sole_meaning(self._freed, totals, number), outcome.operands[at]
        own, other = dims_of(before), dims_of(outcome.operands[1 - at])
        is_single = product(own) == 1 and len(own) <= len(other) and number.constant in self._contents.constants
        if meaning is None or is_numerator or not is_single:
            self.refuse(number)
            return (), None
        top, bottom = (meaning.bottom, meaning.top) if divides else (meaning.top, meaning.bottom)
        sizes = (-top if number.value < 0 else top, bottom)
        after = latest(self._after(each, meaning, number) if each in totals else each for each in totals_in(marks))
        return after, Rewrite(number.node, at, sizes, "number", before, lift(sizes), number.node)

    def _after(self, total: Total, meaning: Meaning, number: Number) -> Total:
        if meaning.bottom == 1:
            self.unconfirmed[number.node] = number
            return Total("sum", meaning.counted, total.beside, undone_by=number.node)
        if total.undone_by and meaning.bottom == product(total.summed) - 1:
            self.unconfirmed.pop(total.undone_by, None)
        rest = total._replace(summed=without(total.summed, meaning.counted))
        return rest if rest.moving(self._freed) else Total("mean", total.summed, total.beside)
