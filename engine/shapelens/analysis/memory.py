"""How many bytes are alive as a model runs its nodes in the file's order."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from shapelens.analysis.budget import largest_legal
from shapelens.analysis.trace import Activation
from shapelens.errors import RequestError
from shapelens.ir.graph import CALL, Function
from shapelens.ir.values import VARYING, Items, Repeated, Tensor, Value
from shapelens.rules import control
from shapelens.rules.table import PLUMBING, Row, Rule
from shapelens.symbolic import Dim, Origin, TooComplex, ceil_div, evaluate, maximum, product, symbol, symbols_of, total
from shapelens.symbolic.polynomial import Polynomial, terms_of

if TYPE_CHECKING:
    from shapelens.analysis.result import Analysis

MAX_PEAKS_COMPARED = 16
MAX_PEAKS_IN_FORMULA = 6
MAX_PEAKS_IN_CALLS = 1000
"""Each level of calls can multiply the candidates for the peak."""

_HOLDERS = (control.make_tuple, *control.CLOSURE_RULES)
_UNKNOWN_BYTES = symbol("unknown", origin=Origin.DATA)

_Buffers: TypeAlias = "int | list[_Buffers]"
"""An index into a function's buffers, nested as the value's tuples are."""


class Sizer:
    """The bytes in a value, as they read at legal sizes; what is unknown counts 0."""

    def __init__(self, simplify: Callable[[Dim], Dim]) -> None:
        self._simplify = simplify
        self._known: dict[int, tuple[Value, Dim]] = {}
        self.met_unknown = False

    def __call__(self, value: Value) -> Dim:
        if id(value) not in self._known:
            try:
                self._known[id(value)] = (value, self._bytes(value))
            except TooComplex:
                self._known[id(value)], self.met_unknown = (value, 0), True
        return self._known[id(value)][1]

    def _bytes(self, value: Value) -> Dim:
        if isinstance(value, Items):
            return total(map(self, value.items))
        if isinstance(value, Repeated):
            return self(value.element) * self._simplify(value.length)
        if not isinstance(value, Tensor):
            return 0
        if value.dims is None or value.dtype is None or not value.dtype.bits or VARYING in value.dims:
            self.met_unknown = True
            return 0
        count = product(map(self._simplify, value.dims))
        bits = 8 if value.dtype.is_bool else value.dtype.bits
        return count * (bits // 8) if bits % 8 == 0 else ceil_div(count * bits, 8)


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
        for activation in reversed(analysis.paths.of):
            calls = [(site.node, arm.callee) for site in activation.sites if site.shown for arm in site.arms]
            count = sum(len(peaks[callee]) + len(after_jumps[callee]) for _, callee in calls)
            if count > MAX_PEAKS_IN_CALLS + MAX_PEAKS_COMPARED * len(calls):
                raise TooComplex
            function = activation.target if isinstance(activation.target, Function) else None
            live = self._live(activation, function) if function else []
            at_calls = dict(zip(function.nodes, live, strict=False)) if function and calls else {}
            own, later = list(live), list[Dim]()
            for node, callee in calls:
                if function is None:
                    own += peaks[callee]
                    later += after_jumps[callee]
                elif activation is not analysis.root and node.op.name == CALL and analysis.scopes.ends(function, node):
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
        try:
            return maximum(*self.peaks) if len(self.peaks) <= MAX_PEAKS_IN_FORMULA else None
        except TooComplex:
            return None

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

    def _live(self, activation: Activation, function: Function) -> list[Dim]:
        """Plumbing makes no buffer; it only keeps others alive for its own users."""
        table, sizes, first, last = self._analysis.model.operators, list[Dim](), list[int](), list[int]()
        held: dict[str, _Buffers] = {}
        rules = {op: _passing_rule(table.find(op)) for op in {node.op for node in function.nodes}}

        def allocate(value: Value, step: int) -> _Buffers:
            if isinstance(value, Items):
                return [allocate(item, step) for item in value.items]
            sizes.append(self._sizer(value))
            first.append(step)
            last.append(step)
            return len(sizes) - 1

        for step, (node, outcome) in enumerate(zip(function.nodes, activation.outcomes, strict=False)):
            rule, operands = rules[node.op], [held.get(name, []) for name in node.inputs]
            if rule is None:
                for buffer in _flat(operands):
                    last[buffer] = step
                for name, value in zip(node.outputs, outcome.results, strict=True):
                    held[name] = allocate(value, step)
            elif rule is control.identity:
                held[node.key] = operands[0] if operands else []
            elif rule in _HOLDERS:
                held[node.key] = operands
            elif rule is control.get_item and operands:
                index, items = getattr(outcome.operands[-1], "value", None), operands[0]
                if isinstance(index, int) and isinstance(items, list) and -len(items) <= index < len(items):
                    items = items[index]
                held[node.key] = items
        for buffer in _flat([held.get(name, []) for name in function.outputs]):
            last[buffer] = len(function.nodes) - 1
            if activation is self._analysis.root:
                sizes[buffer] = 0
        changes: list[list[Dim]] = [[] for _ in range(len(function.nodes) + 1)]
        negated = {size: -size for size in set(sizes)}
        for size, born, dead in zip(sizes, first, last, strict=True):
            changes[born].append(size)
            changes[dead + 1].append(negated[size])
        live: list[Dim] = [0]
        sums: dict[tuple[Dim, ...], Dim] = {}
        for change in changes[:-1]:
            terms = (live[-1], *change)
            if (found := sums.get(terms)) is None:
                found = sums[terms] = total(terms)
            live.append(found)
        return live[1:] if activation.outcomes else []


def _passing_rule(row: Row | None) -> Rule | None:
    """None for an operator that makes buffers of its own."""
    if row and (row.family == PLUMBING or row.rule in (control.identity, control.get_item, *_HOLDERS)):
        return row.rule
    return None


def _bytes_in(parts: Iterable[Dim]) -> Dim:
    try:
        return total(parts)
    except TooComplex:
        return _UNKNOWN_BYTES


def _flat(buffers: list[_Buffers]) -> Iterable[int]:
    pending, seen = list(buffers), set()
    while pending:
        each = pending.pop()
        if isinstance(each, int):
            yield each
        elif id(each) not in seen:
            seen.add(id(each))
            pending += each


def _highest(candidates: Iterable[Dim]) -> list[Dim]:
    """Without those that another is plainly at least as large as, term by term."""
    kept: list[tuple[Dim, Polynomial]] = [(0, {})]
    for each in dict.fromkeys(candidates):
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
