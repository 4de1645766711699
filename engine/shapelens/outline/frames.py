"""How the frames of branches and loops nest."""

from __future__ import annotations

from typing import NamedTuple

from shapelens.ir.graph import Function, Node
from shapelens.outline.control import ControlFlow, Jump, Target
from shapelens.outline.folding import only_element
from shapelens.outline.rows import Group, Port
from shapelens.symbolic import Condition, Origin

MAX_DEPTH = 24


class Place(NamedTuple):
    group: Group
    loops: tuple[tuple[Function, Group], ...] = ()
    """The loops around it, outermost first."""


class Frames:
    def __init__(self, root: Group, flow: ControlFlow) -> None:
        self._flow = flow
        self.depths = {root: 0}

    def add(self, place: Place, name: str, frame: str, call: Node | None = None, kind: str = "") -> Group:
        parent = place.group
        while self.depths[parent] >= MAX_DEPTH and parent.parent is not None:
            parent = parent.parent
        group = Group(parent, name, kind, frame)
        group.call = call
        self.depths[group] = self.depths[parent] + 1
        return group

    def places(self, node: Node, jump: Jump, place: Place, condition: Port | None) -> tuple[Group | None, list[Place]]:
        """Where each target goes, and the frame around them if they are alternatives."""
        if len(jump.targets) == 1:
            return None, [self._leaving(place, jump, jump.targets[0]) if place.group.frame == "loop" else place]
        places = [self._leaving(place, jump, target) for target in jump.targets]
        if len(places) == 2 and places.count(place) == 1 and place.group.frame == "loop":
            # This is the test of a `while`: one way is its body, and the other is what follows the loop.
            body = self.add(place, "body", "branch")
            body.trigger = condition.sees if condition else ()
            return None, [place._replace(group=body) if each == place else each for each in places]
        frame = self.add(place, "if" if len(places) == 2 else "switch", "if", node, _condition_text(condition))
        frame.trigger = condition.sees if condition else ()
        names = ("then", "else") if len(places) == 2 else [f"case {index}" for index in range(len(places))]
        return frame, [place._replace(group=self.add(Place(frame), name, "branch")) for name in names]

    def _leaving(self, place: Place, jump: Jump, target: Target) -> Place:
        """The place itself, or the one outside the innermost loop if the jump leaves that for good."""
        if not jump.is_tail or not place.loops:
            return place
        head, loop = place.loops[-1]
        stays = target.function in self._flow.loops[head] or head not in self._flow.whiles
        return place if stays else Place(loop.parent or loop, place.loops[:-1])

    def around(self, place: Place, groups: list[Group]) -> Place:
        """The innermost place that holds all the groups, and is not one of the frames that they branch in."""
        distinct = set(groups)
        while len(distinct) > 1:
            deepest = max(distinct, key=self.depths.__getitem__)
            distinct = distinct - {deepest} | {deepest.parent or deepest}
        group = distinct.pop()
        if group.frame == "if" and group.parent is not None:
            group = group.parent
        return Place(group, tuple(each for each in place.loops if self.depths[each[1]] <= self.depths[group]))


def _condition_text(port: Port | None) -> str:
    """A condition on the inputs' sizes or values, which says more than an edge could."""
    truth = None if port is None else only_element(port.value)
    if isinstance(truth, Condition) and all(each.origin is not Origin.DATA for each in truth.symbols):
        return str(truth)
    return ""
