"""Recovers `if` and `while` from calls between functions, as far as the text of each function shows them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from shapelens.analysis.scopes import Scopes
from shapelens.ir.graph import CALL, Function, Model, Node, producers_of
from shapelens.rules import control

_CARRYING_RULES = (*control.CLOSURE_RULES, control.identity, control.make_tuple, control.gradient)


class Target(NamedTuple):
    function: Function
    arguments: tuple[str, ...] | None
    """None for the body of an operator, which makes the arguments itself."""


class Jump(NamedTuple):
    """A node that runs functions: one, or one of several by `condition`."""

    targets: list[Target]
    condition: str | None
    caller: Function
    is_tail: bool


class ControlFlow:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.jumps: dict[Node, Jump] = {}
        self.repeats: dict[Function, list[Node]] = {}
        """The calls that go back to each function while it is still running."""
        self.loops: dict[Function, set[Function]] = {}
        """The functions in each loop, by the one at its head."""
        self.whiles: set[Function] = set()
        """The heads of the loops in which nothing is left to do after going round."""
        self.joins: dict[Function, int] = {}
        """The functions in which several branches carry on, each with how many do."""
        self._passed: dict[str, list[str]] = defaultdict(list)
        """The arguments behind each parameter."""
        self._sites: dict[Function, list[Node]] = defaultdict(list)
        self._owners = {name: function for function in model.functions.values() for name in function.inputs}
        if len(model.functions) > 1:
            scopes = Scopes(model)
            for function in model.functions.values():
                self._find_jumps(function, scopes)
            self._find_loops_and_joins()

    def _find_jumps(self, function: Function, scopes: Scopes) -> None:
        functions = self._model.functions
        producers = producers_of(function.nodes)
        for node in function.nodes:
            if node.op.name == CALL and node.inputs:
                targets, condition = self._resolve(node.inputs[0], node.inputs[1:], producers)
            elif (
                node.inputs
                and node.inputs[0] in functions
                and (rule := self._model.operators.rule_of(node.op)) not in _CARRYING_RULES
            ):
                bodies = [functions[name] for name in node.inputs if name in functions]
                targets = [Target(body, () if rule is control.branch else None) for body in bodies]
                condition = node.inputs[-1] if rule is control.branch else None
            else:
                continue
            if targets:
                is_tail = scopes.ends(function, node) or bool(node.op.attributes.get("is_tail_call"))
                self.jumps[node] = Jump(targets, condition, function, is_tail and node.op.name == CALL)
                self._sites[function].append(node)
                for target in targets:
                    for parameter, argument in zip(target.function.inputs, target.arguments or (), strict=False):
                        self._passed[parameter].append(argument)

    def is_subroutine(self, function: Function) -> bool:
        """It is not just the way in to a loop or a branch."""
        return function not in self.loops and not any(self.jumps[node].is_tail for node in self._sites[function])

    def changes(self, head: Function, index: int) -> bool:
        """Whether going round a loop may give one of its parameters another value."""
        own, inside = head.inputs[index], self.loops[head]
        targets = (target for node in self.repeats[head] for target in self.jumps[node].targets)
        pending = [name for each in targets if each.function is head for name in (each.arguments or ())[index:][:1]]
        seen = {own}
        for name in pending:
            if name not in seen:
                seen.add(name)
                if (owner := self._owners.get(name)) is head or owner not in inside:
                    return True
                pending += self._passed[name]
        return False

    def _resolve(
        self, callee: str, arguments: tuple[str, ...], producers: dict[str, Node]
    ) -> tuple[list[Target], str | None]:
        """No targets unless all are known."""
        targets: list[Target] = []
        condition = None
        pending = [(callee, arguments)]
        for _ in range(2 * len(producers) + 2 * len(self._model.functions)):
            name, given = pending.pop()
            node = producers.get(name)
            rule = node and node.inputs and self._model.operators.rule_of(node.op)
            if name in self._model.functions:
                targets.append(Target(self._model.functions[name], given))
            elif node is None or rule not in _CARRYING_RULES or rule is control.gradient:
                break
            elif rule is control.partial:
                pending.append((node.inputs[0], node.inputs[1:] + given))
            elif rule is control.identity:
                pending.append((node.inputs[0], given))
            else:
                picks = rule is not control.make_tuple
                condition = condition or (node.inputs[0] if picks else None)
                pending += [(option, given) for option in reversed(node.inputs[picks:])]
            if not pending:
                return targets, condition
        return [], None

    def _calls(self, function: Function) -> Iterator[tuple[Node, Function]]:
        return ((node, target.function) for node in self._sites[function] for target in self.jumps[node].targets)

    def _find_loops_and_joins(self) -> None:
        main = self._model.main
        entries: dict[Function, list[Node]] = defaultdict(list)
        finished: list[Function] = []
        running, seen = {main: self._calls(main)}, {main}
        while running:
            function = next(reversed(running))
            for node, callee in running[function]:
                if callee in running:
                    self.repeats.setdefault(callee, []).append(node)
                    continue
                entries[callee].append(node)
                if callee not in seen:
                    seen.add(callee)
                    running[callee] = self._calls(callee)
                    break
            else:
                finished.append(running.popitem()[0])

        for head, nodes in self.repeats.items():
            inside = self.loops[head] = {head}
            pending = [self.jumps[node].caller for node in nodes]
            while pending:
                if (function := pending.pop()) not in inside:
                    inside.add(function)
                    callers = (*entries[function], *self.repeats.get(function, ()))
                    pending += [self.jumps[entry].caller for entry in callers]
            onward = (node for function in inside - {head} for node in entries[function])
            if all(self.jumps[node].is_tail for node in (*nodes, *onward)):
                self.whiles.add(head)

        # Branches join in a function if, whichever of them calls it, it returns to the same place.
        returns_to: dict[Function, object] = {}
        for function in reversed(finished):
            places = {returns_to[jump.caller] if (jump := self.jumps[n]).is_tail else n for n in entries[function]}
            returns_to[function] = next(iter(places)) if len(places) == 1 else function
            if len(places) == 1 and len(entries[function]) > 1:
                self.joins[function] = len(entries[function])
