"""Parameters, arithmetic and bytes, as formulas of the input sizes."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from shapelens.analysis.cache import Cache, cache_of
from shapelens.analysis.liveness import Sizer
from shapelens.analysis.memory import Memory
from shapelens.analysis.names import listed
from shapelens.analysis.parameters import Parameter, parameters_of
from shapelens.analysis.trace import Activation, Outcome, Site
from shapelens.ir.graph import Function, Node
from shapelens.rules.joining import depends_on_data
from shapelens.rules.table import CONTROL, PLUMBING
from shapelens.symbolic import Dim, Origin, TooComplex, maximum, product, select, symbols_of, total

if TYPE_CHECKING:
    from shapelens.analysis.result import Analysis

CONVENTION = (
    "A multiply-add (MAC) is two FLOPs. Elementwise operators and bias additions count one FLOP for each result, "
    "reductions one for each input, pools one for each window element, softmax and normalisations five for each "
    "element, and moving data none. Parameters are learned numbers: unpacked, without scales, a tied copy once. "
    "Totals take the costliest side of a branch that depends on data. "
    "Memory assumes the file's node order, with no fusion, no reuse in place and no views; a call keeps its "
    "arguments alive until it returns."
)


class Amount(NamedTuple):
    parameters: int = 0
    macs: Dim = 0
    flops: Dim = 0
    """Includes two for each multiply-add."""
    activation_bytes: Dim = 0
    """The results that are written."""

    def times(self, factor: Dim) -> Amount:
        if factor == 1:
            return self
        return Amount(self.parameters, self.macs * factor, self.flops * factor, self.activation_bytes * factor)


NONE = Amount()
MAX_SCOPE_DEPTH = 64


class Cost:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._sizer = Sizer(analysis.contract.simplify)
        self._of_outcome: dict[Outcome, Amount] = {}
        self._uncounted: set[str] = set()
        self._sums: dict[tuple[Amount, ...], Amount] = {}
        self._too_complex = False

    @cached_property
    def parameters(self) -> list[Parameter]:
        return parameters_of(self._analysis.model)

    @cached_property
    def memory(self) -> Memory:
        return Memory(self._analysis, self._sizer, sum(each.bytes for each in self.parameters))

    @cached_property
    def cache(self) -> Cache | None:
        return cache_of(self._analysis, self._sizer)

    @cached_property
    def nodes(self) -> dict[Node, Amount]:
        """Over all of a node's runs. Nodes that cost nothing are left out."""
        parts: dict[Node, list[Amount]] = {}
        for each in self.parameters:
            if each.user is not None and each.learned:
                parts.setdefault(each.user, []).append(Amount(each.learned))
        for activation, paths in self._analysis.paths.of.items():
            runs = total(select(path.condition, count, 0) for path, count in paths.items())
            for node, amount in self._own(activation):
                parts.setdefault(node, []).append(self._times(amount, runs))
        return {node: found[0] if len(found) == 1 else self.sum(found) for node, found in parts.items()}

    @cached_property
    def scopes(self) -> dict[str, Amount]:
        """Each scope with all that is inside it, after its parent."""
        parts: dict[str, list[Amount]] = {}
        by_scope: dict[str, list[Amount]] = {}
        for node in self._analysis.model.nodes():
            if node in self.nodes:
                by_scope.setdefault(node.enclosing_scope, []).append(self.nodes[node])
        for scope, amounts in by_scope.items():
            steps = scope.split("/")[:MAX_SCOPE_DEPTH] if scope else []
            for depth in range(1, len(steps) + 1):
                parts.setdefault("/".join(steps[:depth]), []).extend(amounts)
        places = {scope: place for place, scope in enumerate(parts)}

        def within_parents(scope: str) -> list[int]:
            return [places[prefix] for prefix in itertools.accumulate(scope.split("/"), "{}/{}".format)]

        return {scope: self.sum(parts[scope]) for scope in sorted(parts, key=within_parents)}

    @cached_property
    def total(self) -> Amount:
        """One run of the model."""
        whole: dict[Activation, Amount] = {}
        for activation in reversed(self._analysis.paths.of):
            own = (amount for _, amount in self._own(activation))
            whole[activation] = self.sum(
                [*own, *(self._of_site(site, whole) for site in activation.sites if site.shown)]
            )
        return whole[self._analysis.root]._replace(parameters=sum(each.learned for each in self.parameters))

    @cached_property
    def partial(self) -> list[str]:
        """Why the totals leave something out; empty where they are whole."""
        # Working out the total is what finds the operators that are not counted.
        analysis, formulas, uncounted = self._analysis, self.total[1:], self._uncounted
        activations = analysis.paths.of
        unknown = {node.op.name for node in analysis.gaps}
        from_data = {each.name for formula in formulas for each in symbols_of(formula) if each.origin is Origin.DATA}
        reasons = {
            "the model rejects these sizes": not analysis.ok,
            f"shapes are unknown at {_listed(unknown)}": unknown,
            f"the work of {_listed(uncounted)} is not counted": uncounted,
            "a loop of unknown length counts once": any(s.times is None for each in activations for s in each.sites),
            f"it depends on the data through {_listed(from_data)}": from_data,
            "some sizes are unknown": (self._sizer.met_unknown and not unknown) or self._too_complex,
        }
        return [reason for reason, holds in reasons.items() if holds]

    def sum(self, amounts: Iterable[Amount]) -> Amount:
        """Equal layers have equal sums, so each is worked out once."""
        if (found := self._sums.get(parts := tuple(amounts))) is None:
            found = self._sums[parts] = self._added(parts)
        return found

    def _added(self, amounts: Iterable[Amount]) -> Amount:
        counted = Counter(amounts).items()
        try:
            return Amount(
                sum(each.parameters * count for each, count in counted),
                *(total([each[field] * count for each, count in counted]) for field in range(1, len(NONE))),
            )
        except TooComplex:
            self._too_complex = True
            return NONE

    def _times(self, amount: Amount, factor: Dim) -> Amount:
        try:
            return amount.times(factor)
        except TooComplex:
            self._too_complex = True
            return amount

    def _pairs(self, activation: Activation) -> Iterable[tuple[Node, Outcome]]:
        if isinstance(activation.target, Function):
            return zip(activation.target.nodes, activation.outcomes, strict=False)
        return [(node, outcome) for _, node, outcome in activation.notable]

    def _own(self, activation: Activation) -> list[tuple[Node, Amount]]:
        known, found = self._of_outcome, []
        for node, outcome in self._pairs(activation):
            amount = known.get(outcome)
            if amount is None:
                amount = known[outcome] = self._measure(node, outcome)
            if amount is not NONE:
                found.append((node, amount))
        return found

    def _measure(self, node: Node, outcome: Outcome) -> Amount:
        if any(work.kind == "uncounted" for work in outcome.work):
            self._uncounted.add(node.op.name)
        if self._analysis.model.operators.family(node.op) in (PLUMBING, CONTROL):
            return NONE
        simplify = self._analysis.contract.simplify
        try:
            macs, flops = (
                total(product(map(simplify, work.factors)) for work in outcome.work if work.kind == kind)
                for kind in ("macs", "flops")
            )
            amount = Amount(0, macs, 2 * macs + flops, total(map(self._sizer, outcome.results)))
        except TooComplex:
            self._too_complex = True
            return NONE
        return NONE if amount == NONE else amount

    def _of_site(self, site: Site, whole: dict[Activation, Amount]) -> Amount:
        if not site.arms:
            return NONE
        amount = whole[site.arms[-1].callee]
        for arm in site.arms[-2::-1]:
            pairs = list(zip(whole[arm.callee][1:], amount[1:], strict=True))
            try:
                if any(each.optional for each in site.arms):
                    amount = Amount(0, *(a + b for a, b in pairs))
                elif depends_on_data(arm.guard):
                    amount = Amount(0, *(b + maximum(a - b, 0) for a, b in pairs))
                else:
                    amount = Amount(0, *(b + select(arm.guard, a - b, 0) for a, b in pairs))
            except TooComplex:
                self._too_complex = True
        return amount if site.times is None else self._times(amount, site.times)


def _listed(names: set[str]) -> str:
    return listed(sorted(names))
