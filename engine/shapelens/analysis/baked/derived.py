"""Numbers that a trace worked out from the old size, such as the divisor of a mean.

No shape shows them, so each sum is followed to the constants that it meets, and each constant factor to the next sum.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Mapping
from typing import Any, TypeAlias

from shapelens.analysis.baked.contents import Contents
from shapelens.analysis.baked.counts import may_precede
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
from shapelens.analysis.baked.scaling import Scaling
from shapelens.analysis.baked.search import sites_by_node
from shapelens.analysis.baked.sizes import Freed
from shapelens.analysis.result import Analysis
from shapelens.analysis.trace import Activation, Outcome, Site
from shapelens.ir.graph import Function, Node
from shapelens.ir.values import UNKNOWN, Shape
from shapelens.nesting import run_nested
from shapelens.rules import control
from shapelens.rules.math import activations, elements, reduction
from shapelens.rules.table import CONTROL, PLUMBING
from shapelens.symbolic import Symbol, symbols_of

_MAX_VISITS = 16
"""Of one function with the same arguments. A recursion could bring it new marks for ever."""
_NO_DIVISOR = "it sums along that axis, and exporters drop a division by a size of 1; export the model at a larger size"
_COUNT_BLIND = (elements.MINIMUM, elements.MAXIMUM, elements.AND, elements.OR)

Walk: TypeAlias = Generator[Any, Any, Marks]


def find_derived(analysis: Analysis, old: Mapping[Symbol, int]) -> Findings:
    """For a model whose shapes already follow these symbols."""
    search = _Search(analysis, Freed(old))
    run_nested(search.enter(analysis.root, ()))
    search.findings.obstacle = search.findings.obstacle or next(iter(search.scaling.doubts.values()), None)
    return search.findings


class _Search:
    def __init__(self, analysis: Analysis, freed: Freed) -> None:
        self._scopes, self._table, self._freed = analysis.scopes, analysis.model.operators, freed
        self._runs = Runs(analysis.model)
        self.findings = Findings(list(freed.old))
        self.scaling = Scaling(self._runs, freed, Contents(analysis.model, self._runs, freed), self.findings)
        self._marks: dict[str, Marks] = {}
        self._returned: dict[Activation, dict[frozenset[Total | Number], Marks]] = {}

    def enter(self, activation: Activation, given: Marks) -> Walk:
        """Every argument is taken to have all the marks, and so is every result."""
        known, key, target = self._returned.setdefault(activation, {}), frozenset(given), activation.target
        if key not in known and len(known) < _MAX_VISITS:
            known[key] = given
            if isinstance(target, Function):
                self._marks.update(dict.fromkeys(target.inputs, given))
                known[key] = yield from self._run(target, activation)
            else:
                known[key] = yield from self._call(activation.sites, given)
        return known.get(key, given)

    def _call(self, sites: Iterable[Site], given: Marks) -> Walk:
        returned = given
        for arm in (arm for site in sites for arm in site.arms):
            returned = blurred((*returned, *(yield self.enter(arm.callee, given))))
        return returned

    def _run(self, function: Function, activation: Activation) -> Walk:
        sites = sites_by_node(activation)
        rewrites: list[Rewrite] = []
        at_hand = [*self._scopes.read_by([function.name]), *function.inputs][1:]
        for node, outcome in zip(function.nodes, activation.outcomes, strict=False):
            if not node.inputs or not node.outputs:
                continue
            marks, family = self._marks_of(node.inputs), self._table.family(node.op)
            if node.key in sites:
                marks = yield from self._call(sites[node.key], blurred(marks))
            elif family in ("reduction", "matrix", "pooling"):
                marks = self._summed(node, outcome, marks)
                at_hand.append(node.inputs[0])
            elif family == "elementwise":
                marks, rewrite = self.scaling.step(node, outcome, [self._marks.get(name, ()) for name in node.inputs])
                rewrites += filter(None, [rewrite])
            elif self._table.rule_of(node.op) is activations.softmax:
                marks = latest((*self._passed(node, marks), self._shares(node, outcome)))
            else:
                marks = self._passed(node, marks)
            self._marks.update(dict.fromkeys(filter(None, node.outputs), marks))
        self.findings.add(function, rewrites)
        self.findings.close(function, rewrites, {name: activation.values.get(name, UNKNOWN) for name in at_hand})
        return self._marks_of(function.outputs)

    def _marks_of(self, names: Iterable[str]) -> Marks:
        return latest(mark for name in self._scopes.read_by(names) for mark in self._marks.get(name, ()))

    def _passed(self, node: Node, marks: Marks) -> Marks:
        family = self._table.family(node.op)
        if family == "indexing":
            return self._marks_of(node.inputs[:1])
        if family in ("layout", "quantisation") or self._table.rule_of(node.op) is control.identity:
            return marks
        return blurred(marks if family in (PLUMBING, CONTROL) else totals_in(marks) if family == "activation" else ())

    def _summed(self, node: Node, outcome: Outcome, marks: Marks) -> Marks:
        total, earlier, numbers = self._total(node, outcome), totals_in(marks), numbers_among(marks)
        if total and total.kind != "mean":
            # Gemm and its like have a factor of their own.
            own = [each for each in node.op.attributes.values() if isinstance(each, float) and each != 1]
            for number in (*numbers, *(Number(node, "", each, abs(each)) for each in own)):
                if may_precede(self._freed, total, number):
                    self.scaling.refuse(number)
        result = dims_of(outcome.results[0])
        if total and total.kind == "sum" and (ones := self._were_one(without(total.summed, result))):
            self.scaling.doubts[node] = Obstacle(ones, node, _NO_DIVISOR)
            total = total._replace(doubted=node)
        if self._table.family(node.op) != "reduction":
            # Attention's result keeps the axis that it sums along, and would mark all the layers that follow.
            gone = [each for each in earlier if (moving := each.moving(self._freed)) and moving.isdisjoint(result)]
            return latest((*blurred(each for each in gone if each.kind != "mean"), *filter(None, [total])))
        if total is None:
            return blurred(marks)
        joined = [
            total._replace(summed=each.summed + total.summed, doubted=total.doubted or each.doubted)
            for each in earlier
            if each.kind == total.kind
        ]
        return latest((*numbers, *(each for each in earlier if each.kind != total.kind), *(joined or [total])))

    def _shares(self, node: Node, outcome: Outcome) -> Total:
        """A softmax divides by a sum of its own, so a sum that it weights is already a mean."""
        axis = self._runs.axis(node, outcome.operands, "axes")
        return Total("other", dims_of(outcome.operands[0])[-1 if axis is None else axis :][:1], is_plain=False)

    def _were_one(self, sizes: Shape) -> list[Symbol]:
        return [
            each
            for each, was in self._freed.old.items()
            if was == 1 and any(each in symbols_of(size) for size in sizes)
        ]

    def _total(self, node: Node, outcome: Outcome) -> Total | None:
        family, operation = self._table.family(node.op), self._runs.operation(node, outcome.operands)
        operand = read = dims_of(outcome.operands[0])
        if self._table.rule_of(node.op) is reduction.accumulate:
            axis = self._runs.axis(node, outcome.operands)
            return Total("other", operand if axis is None else operand[axis:][:1])
        if family == "matrix":
            # Each element of the result takes a multiply-add for each place that is summed.
            read = next((work.factors for work in outcome.work if work.kind == "macs"), operand)
        summed = without(read, dims_of(outcome.results[0]))
        if not summed or operation in _COUNT_BLIND:
            return None
        if family == "pooling" or operation is elements.MEAN:
            return Total("mean", summed)
        return Total(
            "sum" if family == "matrix" or operation is elements.ADD else "other", summed, without(operand, summed)
        )
