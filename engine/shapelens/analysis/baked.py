"""Constants that hold an input's size from the day of export, and the formula that each should be instead."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from shapelens.analysis.chain import chain_of
from shapelens.analysis.freeing import declared_values
from shapelens.analysis.fresh import FreshSymbols
from shapelens.analysis.markers import Place, numbers_in, with_numbers
from shapelens.analysis.outcomes import Outcomes
from shapelens.analysis.provenance import Provenance, Slot
from shapelens.analysis.reshaping import followed_sizes
from shapelens.analysis.result import Analysis
from shapelens.analysis.trace import Activation, Outcome
from shapelens.ir.graph import Function, Node
from shapelens.ir.values import UNKNOWN, Tensor, Value
from shapelens.symbolic import Dim, Expr, Symbol, substitute, symbols_of


class Baked(NamedTuple):
    node: Node
    """The node that takes the number as a size."""
    operand: int
    place: Place
    """Where the number is in that operand: `at` in a tensor, `path` in a tuple."""
    constant: str
    """The name of the value or weight that holds it."""
    number: int
    follows: Dim
    """What it would be had the size been left free."""
    silent: bool
    """The node runs at other sizes too, since a -1 takes up the difference, and gives another shape than was meant."""
    ambiguous: bool
    """Another number in the same constant could be the baked one."""


def baked_sizes(analysis: Analysis) -> list[Baked]:
    """For an analysis with symbols where the file declares numbers."""
    if not (declared := declared_values(analysis)):
        return []
    found: dict[tuple[Node, int, Place], Baked] = {}
    taken = {each.name for each in (*analysis.symbols.values(), *analysis.data_symbols)}
    outcomes = Outcomes(analysis.model, FreshSymbols(analysis.model, taken, {}), stored_shapes_apply=False)
    for activation in analysis.paths.of:
        if isinstance(activation.target, Function) and activation.outcomes:
            for each in _Search(analysis, declared, activation, outcomes).run(activation.target.nodes):
                found.setdefault((each.node, each.operand, each.place), each)
    return list(found.values())


class _Search:
    """Runs one call's nodes, and mends each baked number as it shows, so that later nodes see the sizes meant."""

    def __init__(
        self, analysis: Analysis, declared: Mapping[Symbol, Dim], original: Activation, outcomes: Outcomes
    ) -> None:
        self.analysis, self.declared, self.original, self.outcomes = analysis, declared, original, outcomes
        self.run_so_far = Activation(original.target, original.arguments, 0, _Mended(original.values))
        self.provenance = Provenance(analysis.model, self.run_so_far)
        self.found: dict[Node, dict[tuple[int, Place], Baked]] = {}
        self.harmless: set[Outcome] = set()

    def run(self, nodes: list[Node]) -> list[Baked]:
        done = self.run_so_far.outcomes
        while len(done) < len(nodes):
            node = nodes[len(done)]
            done.append(outcome := self._apply(node, self.original.outcomes[len(done)]))
            self.run_so_far.values.update(zip(node.outputs, outcome.results, strict=True))
            if outcome in self.harmless:
                continue
            new = [each for each in self._in_reshape(node, outcome) if self._is_new(each)]
            new = new or [each for each in self._behind_needs(node, outcome) if self._is_new(each)]
            if not new:
                self.harmless.add(outcome)
            for each in new:
                self.found.setdefault(each.node, {})[each.operand, each.place] = each
            if new:
                makers = (self.provenance.maker(self.run_so_far, each.node.key) for each in new)
                del done[min(maker.position for maker in makers if maker) :]
        return [each for node in nodes for each in self.found.get(node, {}).values()]

    def _is_new(self, baked: Baked) -> bool:
        return (baked.operand, baked.place) not in self.found.get(baked.node, ())

    def _apply(self, node: Node, original: Outcome) -> Outcome:
        operands = [self.run_so_far.values[name] for name in node.inputs]
        for (at, place), baked in self.found.get(node, {}).items():
            operands[at] = _with_number(operands[at], place, baked.follows)
        if tuple(operands) == original.operands:
            return original
        interned = tuple(map(self.outcomes.intern, operands))
        key = (node.op, len(node.outputs), *map(id, interned))
        outcome = self.outcomes.known.get(key) or self.outcomes.begin(node, interned, key)
        return outcome if isinstance(outcome, Outcome) else Outcome(interned, (UNKNOWN,) * len(node.outputs))

    def _at_export(self, size: Any) -> int | None:
        try:
            number = substitute(size, self.declared)
        except ZeroDivisionError:
            return None
        return number if type(number) is int else None

    def _in_reshape(self, node: Node, outcome: Outcome) -> Iterator[Baked]:
        """A reshape shows as a node whose second operand is its result's shape, with as many elements as the first."""
        if len(outcome.operands) < 2 or not outcome.results:
            return
        (x, shape, *_), y = outcome.operands, outcome.results[0]
        if not isinstance(x, Tensor) or not isinstance(y, Tensor) or not x.dims or not y.dims:
            return
        if all(self.declared.keys().isdisjoint(symbols_of(size)) for size in x.dims):
            return
        asked = [(place, number) for place, number in numbers_in(shape) if place.is_element]
        if len(asked) != y.rank or any(n not in (-1, 0, size) for (_, n), size in zip(asked, y.dims, strict=True)):
            return
        before, after = ([n for size in dims if (n := self._at_export(size))] for dims in (x.dims, y.dims))
        if (len(before), len(after)) != (x.rank, y.rank) or math.prod(before) != math.prod(after):
            return
        numbers = [number for _, number in asked]
        # A 0 copies the size that is there already.
        targets = [size if number == 0 else number for number, size in zip(numbers, y.dims, strict=True)]
        for at, follows, ambiguous in followed_sizes(x.dims, before, targets, after, self._at_export):
            if numbers[at] != 0 and (constant := self._constant(Slot(self.run_so_far, node.inputs[1], asked[at][0]))):
                yield Baked(node, 1, asked[at][0], constant, after[at], follows, -1 in numbers, ambiguous)

    def _constant(self, slot: Slot) -> str | None:
        links = list(chain_of(self.provenance, [slot]).values())
        if self.original is not self.analysis.root:
            passed_in = [link.slot._replace(activation=self.original) for link in links if link.node is None]
            links += chain_of(self.analysis.provenance, passed_in).values()
        return next((link.slot.name for link in links if link.root == "constant" and link.slot.place.is_element), None)

    def _behind_needs(self, node: Node, outcome: Outcome) -> Iterator[Baked]:
        """A node that wants a free size to equal a number which an earlier node took from a constant."""
        for need in outcome.needs:
            condition = need.condition
            if (
                isinstance(condition, bool)
                or condition.kind == ">="
                or self.declared.keys().isdisjoint(condition.symbols)
            ):
                continue
            slots = self.provenance.behind_need(self.run_so_far, node, outcome, need)
            numbers = {slot: self.provenance.number(slot) for slot in slots}
            free = {self._at_export(number): number for number in numbers.values() if isinstance(number, Expr)}
            for slot, number in numbers.items():
                if type(number) is int and number in free and (baked := self._taken_from_constant(slot, free[number])):
                    yield baked

    def _taken_from_constant(self, slot: Slot, follows: Dim) -> Baked | None:
        links = chain_of(self.provenance, [slot])
        link = links[slot]
        while link.node is not None and (
            same := [links[each] for each in link.sources if links[each].number == link.number]
        ):
            source = same[0].slot
            if source.place.is_element and not link.slot.place.is_element and source.name in link.node.inputs:
                operand, constant = link.node.inputs.index(source.name), self._constant(source)
                return (
                    Baked(link.node, operand, source.place, constant, link.number, follows, False, False)
                    if constant
                    else None
                )
            link = same[0]
        return None


class _Mended(dict[str, Value]):
    def __init__(self, original: Mapping[str, Value]) -> None:
        super().__init__(original)
        self._original = original

    def __missing__(self, name: str) -> Value:
        """Weights and other functions' constants are looked up on first use."""
        return self._original[name]


def _with_number(value: Value, place: Place, number: Dim) -> Value:
    return with_numbers(value, lambda at, old: number if at == place else old)
