"""Who calls whom, whatever the inputs are."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from shapelens.analysis.closure_flow import Callee, ClosureFlow
from shapelens.analysis.scopes import Scopes
from shapelens.ir.graph import Function, Model, Node


class CallSite(NamedTuple):
    node: Node
    caller: Function
    targets: tuple[Callee, ...]
    arguments: tuple[str, ...]
    """What the call adds after each target's bound arguments."""
    indirect: bool
    """What it calls comes from a parameter, from another call, or from an operator that we cannot follow."""
    open: bool
    """It may call something besides its targets."""


class Calls:
    def __init__(self, model: Model) -> None:
        self.model = model
        scopes = Scopes(model)
        self._flow = ClosureFlow(model, scopes)
        self.free_variables = scopes.free_variables
        self.sites: dict[Node, CallSite] = {
            node: self._site(function, node)
            for function in model.functions.values()
            for node in function.nodes
            if node in self._flow.sites
        }
        self.callers: dict[Function, list[CallSite]] = {function: [] for function in model.functions.values()}
        for site in self.sites.values():
            for function in dict.fromkeys(target.function for target in site.targets):
                self.callers[function].append(site)

    def _site(self, caller: Function, node: Node) -> CallSite:
        called, arguments = self._flow.sites[node]
        facts = [fact for name in called for fact in self._flow.facts.get(name, ())]
        found = [fact for fact in facts if isinstance(fact, Callee)]
        targets = sorted({each._replace(passed=False) for each in found}, key=lambda t: (t.function.name, *t[1:]))
        is_open = len(found) < len(facts)
        return CallSite(node, caller, tuple(targets), arguments, is_open or any(each.passed for each in found), is_open)

    def arguments(self, function: Function) -> dict[str, list[tuple[CallSite, str]]]:
        """For each parameter, the value behind it at each call."""
        found: dict[str, dict[tuple[Node, str], None]] = {parameter: {} for parameter in function.inputs}
        for site in self.callers[function]:
            for target in (each for each in site.targets if each.function is function):
                for parameter, name in zip(function.inputs, target.bound + site.arguments, strict=False):
                    found[parameter][site.node, name] = None
        return {parameter: [(self.sites[node], name) for node, name in pairs] for parameter, pairs in found.items()}

    @property
    def has_indirect_calls(self) -> bool:
        return any(site.indirect for site in self.sites.values())

    @cached_property
    def escaping(self) -> set[Function]:
        """The functions that leave their maker as a closure: with bound arguments or with free variables."""
        return {
            fact.function
            for facts in self._flow.facts.values()
            for fact in facts
            if isinstance(fact, Callee) and fact.passed and (fact.bound or self.free_variables[fact.function])
        } | {
            target.function
            for name in self.model.main.outputs
            for target in self._flow.facts.get(name, ())
            if isinstance(target, Callee) and (target.bound or self.free_variables[target.function])
        }

    @cached_property
    def cycles(self) -> list[list[Function]]:
        """The groups of functions that call each other, and those that call themselves."""
        callers = {function: [site.caller for site in sites] for function, sites in self.callers.items()}
        callees: dict[Function, list[Function]] = {function: [] for function in callers}
        for function, found in callers.items():
            for caller in found:
                callees[caller].append(function)
        # Kosaraju: searched against the edges, latest finisher first, each function reaches just its own group.
        seen: set[Function] = set()
        order = [each for start in callees for each in _finishing(start, callees, seen)]
        seen.clear()
        groups = [list(_finishing(start, callers, seen))[::-1] for start in reversed(order)]
        return [group for group in groups if len(group) > 1 or (group and group[0] in callers[group[0]])]


def _finishing(start: Function, edges: Mapping[Function, list[Function]], seen: set[Function]) -> Iterator[Function]:
    """The functions that `start` newly reaches, each after all that it reaches itself."""
    stack = [] if start in seen else [(start, iter(edges[start]))]
    seen.add(start)
    while stack:
        following = next((each for each in stack[-1][1] if each not in seen), None)
        if following is None:
            yield stack.pop()[0]
        else:
            seen.add(following)
            stack.append((following, iter(edges[following])))
