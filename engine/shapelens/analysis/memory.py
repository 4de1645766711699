"""The memory that a model needs: weights, inputs, outputs, and the peak of temporaries over all of its calls."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from shapelens.analysis.budget import largest_legal
from shapelens.analysis.liveness import Sizer, live_bytes
from shapelens.analysis.trace import Activation
from shapelens.errors import RequestError
from shapelens.ir.graph import CALL, Function
from shapelens.symbolic import Dim, Origin, TooComplex, evaluate, maximum, symbol, symbols_of, total
from shapelens.symbolic.polynomial import Polynomial, terms_of

if TYPE_CHECKING:
    from shapelens.analysis.result import Analysis

FEW_BYTES = 4096
MAX_PEAKS_COMPARED = 16
MAX_PEAKS_IN_FORMULA = 6
MAX_PEAKS_IN_CALLS = 1000
"""Each level of calls can multiply the candidates for the peak."""
MAX_PEAKS_IN_ALL_CALLS = 20_000
"""Each trip of a loop compares the candidates of all later trips again."""

_UNKNOWN_BYTES = symbol("unknown", origin=Origin.DATA)


class Memory:
    def __init__(self, analysis: Analysis, sizer: Sizer, weights: int) -> None:
        self._analysis = analysis
        self._sizer = sizer
        self.weights = weights
        self.inputs = _bytes_in(map(sizer, analysis.inputs.values()))
        self.outputs = _bytes_in(map(sizer, analysis.outputs.values()))

    @cached_property
    def _by_activation(self) -> tuple[list[Dim], list[Dim]]:
        try:
            return self._live_and_peaks()
        except TooComplex:
            return [], [_UNKNOWN_BYTES]

    def _live_and_peaks(self) -> tuple[list[Dim], list[Dim]]:
        """Loops and branches are chains of jumps, and each jump frees all that it does not pass on."""
        analysis = self._analysis
        peaks: dict[Activation, list[Dim]] = {}
        after_jumps: dict[Activation, list[Dim]] = {}
        live: list[Dim] = []
        spare = MAX_PEAKS_IN_ALL_CALLS
        for activation in reversed(analysis.paths.of):
            calls = [(site.node, arm.callee) for site in activation.sites if site.shown for arm in site.arms]
            excess = sum(len(peaks[callee]) + len(after_jumps[callee]) - MAX_PEAKS_COMPARED for _, callee in calls)
            spare -= max(excess, 0)
            if excess > MAX_PEAKS_IN_CALLS or spare < 0:
                raise TooComplex
            function = activation.target if isinstance(activation.target, Function) else None
            table, is_root = analysis.model.operators, activation is analysis.root
            live = live_bytes(table, self._sizer, activation, function, is_root=is_root) if function else []
            at_calls = dict(zip(function.nodes, live, strict=False)) if function and calls else {}
            own, later = list(live), list[Dim]()
            for node, callee in calls:
                if function is None:
                    own += peaks[callee]
                    later += after_jumps[callee]
                elif not is_root and node.op.name == CALL and analysis.scopes.ends(function, node):
                    passed = total(self._sizer(each) for each in callee.arguments if id(each) not in self._weight_ids)
                    later += [*(passed + peak for peak in peaks[callee]), *after_jumps[callee]]
                else:
                    own += [at_calls.get(node, 0) + peak for peak in (*peaks[callee], *after_jumps[callee])]
            peaks[activation], after_jumps[activation] = _highest(own), _highest(later) if later else []
        return live, peaks[analysis.root]

    @cached_property
    def _weight_ids(self) -> set[int]:
        return {id(self._analysis.values.get(name)) for name in self._analysis.model.weights}

    @property
    def live(self) -> list[Dim]:
        """The bytes of temporaries while each node of the main function runs."""
        return self._by_activation[0]

    @property
    def peaks(self) -> list[Dim]:
        """The peak of temporaries is the greatest of these; which one depends on the sizes."""
        return self._by_activation[1]

    @cached_property
    def temporaries(self) -> Dim | None:
        """None where too many `peaks` may be the greatest for one formula to help. `at` still gives the number."""
        return _greatest(self.peaks)

    @property
    def telling_temporaries(self) -> Dim | None:
        """Without the peaks that are ahead only by a few constant bytes, and so only where a size is 0."""
        terms = {peak: terms_of(peak) for peak in self.peaks[:MAX_PEAKS_COMPARED]}
        growing = {peak: {key: factor for key, factor in each.items() if key} for peak, each in terms.items()}

        def outgrows(one: Dim, other: Dim) -> bool:
            is_steeper = growing[one] != growing[other] and _at_least(growing[one], growing[other])
            is_ahead_at_one = sum(terms[one].values()) >= sum(terms[other].values())
            return is_steeper and is_ahead_at_one and terms[other].get((), 0) - terms[one].get((), 0) <= FEW_BYTES

        kept = [peak for peak in terms if not any(outgrows(other, peak) for other in terms)]
        return _greatest([*kept, *self.peaks[MAX_PEAKS_COMPARED:]])

    @property
    def total(self) -> Dim | None:
        if self.temporaries is None:
            return None
        return _bytes_in((self.weights, self.inputs, self.outputs, self.temporaries))

    def at(self, /, **sizes: int) -> int:
        ends = evaluate(self.inputs, sizes) + evaluate(self.outputs, sizes)
        return self.weights + ends + max(evaluate(peak, sizes) for peak in self.peaks)

    def largest(self, budget: int) -> tuple[str, int | None]:
        """The free size, and the largest legal value of it at which the total fits the budget, if one does."""
        used = {each for size in (self.inputs, self.outputs, *self.peaks) for each in symbols_of(size)}
        if len(used) != 1:
            names = ", ".join(sorted(each.name for each in used))
            found = f"{names} are free; set all but one with --dim" if used else "none is"
            raise RequestError(f"A budget needs exactly one free size, and {found}.")
        (free,) = used

        def fits(size: int) -> bool:
            try:
                return self.at(**{free.name: size}) <= budget
            except ArithmeticError:
                return True

        return free.name, largest_legal(self._analysis, free, fits)


def _greatest(peaks: list[Dim]) -> Dim | None:
    try:
        return maximum(*peaks) if len(peaks) <= MAX_PEAKS_IN_FORMULA else None
    except TooComplex:
        return None


def _bytes_in(parts: Iterable[Dim]) -> Dim:
    try:
        return total(parts)
    except TooComplex:
        return _UNKNOWN_BYTES


def _highest(candidates: Iterable[Dim]) -> list[Dim]:
    """Without those that another is plainly at least as large as, term by term."""
    distinct = dict.fromkeys(candidates)
    greatest = max((each for each in distinct if type(each) is int), default=0)
    kept: list[tuple[Dim, Polynomial]] = [(0, {})]
    for each in (each for each in distinct if type(each) is not int or each == greatest):
        recent, terms = kept[-MAX_PEAKS_COMPARED:], terms_of(each)
        if not any(_at_least(other, terms) for _, other in reversed(recent)):
            kept[-MAX_PEAKS_COMPARED:] = [*(pair for pair in recent if not _at_least(terms, pair[1])), (each, terms)]
    return [each for each, _ in kept]


def _at_least(large: Polynomial, small: Polynomial) -> bool:
    if any(large.get(monomial, 0) < factor for monomial, factor in small.items()):
        return False
    differing = [monomial for monomial, factor in large.items() if factor != small.get(monomial, 0)]
    grows = all(large[each] > small.get(each, 0) and all(atom.low >= 0 for atom in each) for each in differing)
    return grows and small.keys() <= large.keys()
