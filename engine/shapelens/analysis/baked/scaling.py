"""Where totals meet constants: at the nodes that work on each element."""

from __future__ import annotations

import math
from collections.abc import Iterator

from shapelens.analysis.baked.contents import Contents
from shapelens.analysis.baked.counts import EVERYDAY, Meaning, is_count, may_follow, sole_meaning
from shapelens.analysis.baked.findings import Findings, Obstacle, Rewrite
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
from shapelens.types import BOOL, FLOAT16

_HALF_PRECISION = 1e-3
_SUSPECT = "{:g} may have been worked out from the old size; export the model with that dimension dynamic"


class Scaling:
    def __init__(self, runs: Runs, freed: Freed, contents: Contents, findings: Findings) -> None:
        self._runs, self._freed, self._contents, self._findings = runs, freed, contents, findings
        self._uses: dict[str, dict[bool, Number]] = {}
        self.doubts: dict[Node | None, Obstacle] = {}
        """What stands in the way unless the right division follows."""

    def refuse(self, number: Number) -> None:
        self._findings.obstacle = self._findings.obstacle or self._suspicion(number)

    def step(self, node: Node, outcome: Outcome, given: list[Marks]) -> tuple[Marks, Rewrite | None]:
        """The marks of the result, from those of each operand."""
        operation = self._runs.operation(node, outcome.operands)
        marks, scales = latest(mark for each in given for mark in each), operation in (MULTIPLY, DIVIDE)
        if node.key in self._contents.constants and self._contents.number(node.key, outcome.results[0]) is None:
            # Analysis does not work out a constant such as `Pow(11, 0.5)`, so the numbers in it stand for it.
            inside = (each for _, each in self._numbers(node, outcome, operation) if abs(each.value) not in EVERYDAY)
            return latest((*marks, *(each._replace(factor=1 / abs(each.value)) for each in inside))), None
        for name, each in zip(node.inputs, given, strict=True):
            for number in numbers_among(each) if name in self._contents.constants else ():
                self._check_against(number, totals_in(marks))
        for at, number in self._numbers(node, outcome, operation) if marks or scales else ():
            if scales:
                return self._scaled(number, at, operation is DIVIDE, outcome, marks)
            self._check_against(number, totals_in(marks))
        if operation.gives is BOOL:
            # No divisor changes a sign.
            for total in totals_in(marks) if 0 in map(self._contents.number, node.inputs, outcome.operands) else ():
                self.doubts.pop(total.doubted, None)
            return (), None
        if operation is NEGATIVE:
            return marks, None
        if operation in (ADD, SUBTRACT) and all(map(totals_in, given[:2])):
            return tuple(totals_in(marks)), None
        totals = self._not_spread(operation, outcome, given)
        if scales and self._averages(operation, outcome, given):
            totals = [self._averaged(each) for each in totals]
        return blurred((*(numbers_among(marks) if scales else ()), *totals)), None

    def _numbers(self, node: Node, outcome: Outcome, operation: Operation) -> Iterator[tuple[int, Number]]:
        for at, (name, operand) in enumerate(zip(node.inputs, outcome.operands, strict=True)):
            value = self._contents.number(name, operand)
            # A 1 in a numerator makes a reciprocal, and a tensor of ones is a mask or an untrained scale.
            if value and not (value == 1 and (product(dims_of(operand)) != 1 or (operation is DIVIDE and not at))):
                number = Number(node, name, value, 1 / abs(value) if operation is DIVIDE and at else abs(value))
                is_half = isinstance(operand, Tensor) and operand.dtype is FLOAT16
                yield at, number._replace(tolerance=_HALF_PRECISION) if is_half else number

    def _not_spread(self, operation: Operation, outcome: Outcome, given: list[Marks]) -> list[Total]:
        """A total that is spread along its axis again is used up, unless it is a term that has yet to be divided."""
        result, is_term = dims_of(outcome.results[0]), operation in (ADD, SUBTRACT)
        return [
            total
            for operand, marks in zip(outcome.operands, given, strict=True)
            for total in totals_in(marks)
            if (is_term and total.kind == "sum")
            or total.moving(self._freed).isdisjoint(without(result, dims_of(operand)))
        ]

    def _averages(self, operation: Operation, outcome: Outcome, given: list[Marks]) -> bool:
        """Whether the node scales by a count that the model works out, from its sizes or as another total."""
        singles = (each for each in outcome.operands if product(dims_of(each)) == 1)
        divisors = [total for marks in given[1:] for total in totals_in(marks)] if operation is DIVIDE else []
        by_size = any(self._freed.old.keys() & symbols_in(each) for each in singles)
        return by_size or any(total.moving(self._freed) for total in divisors)

    def _averaged(self, total: Total) -> Total:
        self.doubts.pop(total.doubted, None)
        return Total("mean", total.summed, total.beside)

    def _suspicion(self, number: Number) -> Obstacle:
        return Obstacle(self._findings.sizes, number.node, _SUSPECT.format(number.value), number.constant)

    def _check_against(self, number: Number, totals: list[Total]) -> None:
        """For a count that is compared with a total or taken from it, perhaps as a logarithm or a root's exponent."""
        value = number.factor
        factors = [each for each in (1 / value, value, math.exp(-value)) if each < 0.9 and value not in EVERYDAY]
        # The error of a logarithm grows when it is undone.
        readings = [number._replace(factor=each, tolerance=number.tolerance * 10) for each in factors]
        if any(is_count(self._freed, total, each) for total in totals if total.kind != "mean" for each in readings):
            self.refuse(number)

    def _scaled(
        self, number: Number, at: int, divides: bool, outcome: Outcome, marks: Marks
    ) -> tuple[Marks, Rewrite | None]:
        is_numerator = divides and not at
        totals = [each for each in totals_in(marks) if may_follow(self._freed, each, number)]
        # A count that is also used where no sum shows it, as in a gradient, must not be rewritten in one place only.
        uses = self._uses.setdefault(f"{number.factor:.5g}", {})
        uses[bool(totals)] = number
        if len(uses) > 1:
            self.refuse(uses[False])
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
            # A mean times its count may be a percentage. In a variance, a division by the count less 1 follows.
            self.doubts[number.node] = self._suspicion(number)
            return Total("sum", meaning.counted, total.beside, doubted=number.node)
        rest = total._replace(summed=without(total.summed, meaning.counted))
        return rest if rest.moving(self._freed) else self._averaged(total)
