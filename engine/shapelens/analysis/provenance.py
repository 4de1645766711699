"""Where a number in a value came from, one step back at a time, through calls as well."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from shapelens.analysis.markers import Marked, Place, Use, item_at, number_at, numbers_in, symbols_within
from shapelens.analysis.trace import Activation, Outcome, Site, callers_first
from shapelens.ir.graph import Function, Model, Node
from shapelens.ir.values import UNKNOWN, Closures, Items, Value
from shapelens.rules.context import Need
from shapelens.symbolic import Expr, Origin
from shapelens.symbolic.rewrite import Rewriter

MAX_CLOSURE_NODES = 16


class Slot(NamedTuple):
    """One number in one value, in one context."""

    activation: Activation
    name: str
    place: Place


class Maker(NamedTuple):
    node: Node
    outcome: Outcome
    position: int
    """Of the node in its function."""


class Provenance:
    def __init__(self, model: Model, root: Activation) -> None:
        self.model, self.root = model, root
        self._positions: dict[Function, dict[str, int]] = {}
        self._marked: dict[tuple[Outcome, bool], Marked] = {}
        self._sites: dict[Activation, dict[Node, list[Site]]] = {}

    @cached_property
    def activations(self) -> list[Activation]:
        return callers_first(self.root, lambda site: True)

    @cached_property
    def _callers(self) -> dict[Activation, tuple[Activation, Node]]:
        """The function that first made each call, and its node; loops and built-ins in between are skipped."""
        callers: dict[Activation, tuple[Activation, Node]] = {}
        for activation in self.activations:
            for site in activation.sites:
                caller = (activation, site.node) if isinstance(activation.target, Function) else callers[activation]
                for arm in site.arms:
                    callers.setdefault(arm.callee, caller)
        return callers

    def value(self, activation: Activation, name: str) -> Value:
        return activation.values[name] if activation.values else UNKNOWN

    def number(self, slot: Slot) -> Any:
        return number_at(self.value(slot.activation, slot.name), slot.place)

    def maker(self, activation: Activation, name: str) -> Maker | None:
        function = activation.target
        if not isinstance(function, Function):
            return None
        if function not in self._positions:
            self._positions[function] = {out: at for at, node in enumerate(function.nodes) for out in node.outputs}
        at = self._positions[function].get(name)
        if at is None or at >= len(activation.outcomes):
            return None
        return Maker(function.nodes[at], activation.outcomes[at], at)

    def marked(self, node: Node, outcome: Outcome, elements: bool = False) -> Marked:
        if (outcome, elements) not in self._marked:
            self._marked[outcome, elements] = Marked(self.model, node, outcome, elements=elements)
        return self._marked[outcome, elements]

    def slots(self, activation: Activation, node: Node, uses: Iterable[Use]) -> list[Slot]:
        return [Slot(activation, node.inputs[use.operand], use.place) for use in uses]

    def formula(self, slot: Slot) -> tuple[Marked, Any] | None:
        """The slot's number in terms of markers for its node's operands."""
        maker = self.maker(slot.activation, slot.name)
        if maker is None or self._callees(slot.activation, maker.node):
            return None
        marked = self.marked(maker.node, maker.outcome, slot.place.is_element)
        number = number_at(marked.run.results[maker.node.outputs.index(slot.name)], slot.place)
        return None if number is None else (marked, number)

    def sources(self, slot: Slot) -> list[Slot]:
        """The numbers that this one is computed from."""
        maker = self.maker(slot.activation, slot.name)
        if maker is None:
            return self._passed_in(slot)
        if (found := self.formula(slot)) is not None:
            sources = self.slots(slot.activation, maker.node, found[0].behind(found[1]))
        else:
            sources = self._returned(slot, maker.node)
        return sources or self._sharing_symbols(slot, slot.activation, self._handed_over(slot.activation, maker.node))

    def _sharing_symbols(self, slot: Slot, activation: Activation, names: Iterable[str]) -> list[Slot]:
        """Where markers show nothing, a formula's symbols still came from somewhere among the operands."""
        number = self.number(slot)
        wanted = {each for each in symbols_within(number) if each.origin is not Origin.DATA}
        if not wanted:
            return []
        held = [
            (Slot(activation, name, at), each)
            for name in names
            for at, each in numbers_in(self.value(activation, name))
        ]
        found = []
        for source, each in sorted(held, key=lambda pair: pair[1] != number):
            if not wanted.isdisjoint(symbols := symbols_within(each)):
                found.append(source)
                wanted -= symbols
        return found

    def deciders(self, slot: Slot) -> list[Slot]:
        """The elements that pick how this number is computed: a rule's axes, and the condition of a branch."""
        if (maker := self.maker(slot.activation, slot.name)) is None:
            return []
        if (found := self.formula(slot)) is not None:
            return self.slots(slot.activation, maker.node, found[0].fixed)
        if not self._callees(slot.activation, maker.node):
            return []
        return [
            Slot(slot.activation, name, place)
            for name in self._handed_over(slot.activation, maker.node)
            if not isinstance(value := self.value(slot.activation, name), Items)
            for place, _ in numbers_in(value)
            if place.is_element and (dtype := getattr(value, "dtype", None)) is not None and dtype.is_bool
        ]

    def behind_need(self, activation: Activation, node: Node, outcome: Outcome, need: Need) -> list[Slot]:
        """The operands' numbers that a requirement is about."""
        marked = self.marked(node, outcome)
        alike = [each for each in marked.run.needs if each.message == need.message]
        firsts = ((marker, uses[0]) for marker, uses in marked.uses.items())
        originals = {marker: number_at(outcome.operands[use.operand], use.place) for marker, use in firsts}
        restore = Rewriter({marker: size for marker, size in originals.items() if isinstance(size, int | Expr)})
        for each in alike:
            try:
                if restore(each.condition) is need.condition:
                    return self.slots(activation, node, marked.behind(each.condition))
            except ArithmeticError:
                continue
        return self.slots(activation, node, marked.behind(alike[0].condition)) if len(alike) == 1 else []

    def _callees(self, activation: Activation, node: Node) -> list[Activation]:
        if activation not in self._sites:
            self._sites[activation] = {}
            for site in activation.sites:
                self._sites[activation].setdefault(site.node, []).append(site)
        found: dict[Activation, None] = {}
        sites = list(self._sites[activation].get(node, ()))
        for site in sites:
            for arm in site.arms:
                if arm.callee not in found and not isinstance(arm.callee.target, Function):
                    sites += arm.callee.sites
                found[arm.callee] = None
        return [each for each in found if isinstance(each.target, Function)]

    def _returned(self, slot: Slot, node: Node) -> list[Slot]:
        found = []
        for callee in self._callees(slot.activation, node):
            assert isinstance(callee.target, Function)
            outputs = callee.target.outputs
            at = len(outputs) - len(node.outputs) + node.outputs.index(slot.name)
            if at >= 0 and number_at(self.value(callee, outputs[at]), slot.place) is not None:
                found.append(Slot(callee, outputs[at], slot.place))
        # A loop that never ran, or whose sizes were solved, starts from its operands.
        return found or self._equal_operand(slot, slot.activation, list(node.inputs), 0)

    def _passed_in(self, slot: Slot) -> list[Slot]:
        function = slot.activation.target
        if slot.activation not in self._callers or not isinstance(function, Function):
            return []
        caller, node = self._callers[slot.activation]
        if slot.name not in function.inputs:
            return [] if slot.name in self.model.weights else [slot._replace(activation=caller)]
        from_end = len(function.inputs) - function.inputs.index(slot.name)
        names = list(self._handed_over(caller, node))
        return self._equal_operand(slot, caller, names, from_end) or self._sharing_symbols(slot, caller, names)

    def _equal_operand(self, slot: Slot, caller: Activation, names: list[str], from_end: int) -> list[Slot]:
        """The operand that holds the slot's tensor, trying first the one in the same position."""
        wanted = item_at(self.value(slot.activation, slot.name), slot.place.path)
        in_position = names[-from_end:][:1] if 0 < from_end <= len(names) else []
        for name in (*in_position, *names):
            if item_at(self.value(caller, name), slot.place.path) == wanted:
                return [Slot(caller, name, slot.place)]
        same_place = (Slot(caller, name, slot.place) for name in in_position)
        return [each for each in same_place if self.number(each) is not None]

    def _handed_over(self, activation: Activation, node: Node) -> Iterator[str]:
        """A call's operands, with each closure replaced by the operands that it was made from."""
        waiting, opened = list(reversed(node.inputs)), 0
        while waiting:
            name = waiting.pop()
            if not isinstance(self.value(activation, name), Closures):
                yield name
            elif opened < MAX_CLOSURE_NODES and (maker := self.maker(activation, name)) is not None:
                opened += 1
                waiting += reversed(maker.node.inputs)
