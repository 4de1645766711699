"""Puts each function where it is first called, so that branches and loops are drawn in place and connected."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple, TypeAlias

from shapelens.analysis import Analysis
from shapelens.ir import graph
from shapelens.ir.graph import Function, Node
from shapelens.ir.values import UNKNOWN, Monad
from shapelens.reports.viewer.control import ControlFlow, Jump, Target
from shapelens.reports.viewer.folding import Folder, only_element, settle_hosts
from shapelens.reports.viewer.rows import INPUT, MARKER, OPERATOR, OUTPUT, PLUMBING, WEIGHT, Group, Port, Sheet
from shapelens.symbolic import Condition, Origin

Ports: TypeAlias = Sequence[Port | None]
Walk: TypeAlias = Generator[Any, Any, Ports | None]
"""Yields the walks that it needs and is sent their results: what a function returns, or None if it only jumps on."""

MAX_FRAME_DEPTH = 24
_COMPILER_MARK = "ф"


class _Place(NamedTuple):
    group: Group
    loops: tuple[tuple[Function, Group], ...] = ()
    """The loops around it, outermost first."""


def sheet_of(analysis: Analysis) -> Sheet:
    return _Inliner(analysis).sheet()


class _Inliner:
    def __init__(self, analysis: Analysis) -> None:
        self._model = analysis.model
        self._folder = Folder(analysis)
        self._flow = ControlFlow(analysis.model)
        self._root = Group(None, "")
        self._depths = {self._root: 0}
        self._starts: dict[str, int] = {}
        self._arrivals: dict[Function, list[tuple[Ports, Group]]] = defaultdict(list)

    def sheet(self) -> Sheet:
        model, folder = self._model, self._folder
        for name in model.main.inputs:
            row = folder.add("input", INPUT, self._root, (name,))
            row.hint = model.label(name)
            if type(row.outputs[0].value) is Monad:
                row.role, row.outputs[0].sees = PLUMBING, ()
        top = _Place(self._root)
        self._outputs(_run(self._body(model.main, top)) or ())
        for function in model.functions.values():
            if function.name not in self._starts:
                _run(self._enter(function, None, _Place(self._frame(top, model.label(function.name), "function"))))
        rows = folder.rows
        if len(model.functions) > 1:
            read = {port.maker for row in rows if row.role != PLUMBING for port in row.operands}
            for row in rows:
                if row.role == MARKER and row.outputs and row not in read and not row.flow():
                    row.role = PLUMBING
        settle_hosts(rows)
        starts = {name: rows[min(start, len(rows) - 1)] for name, start in self._starts.items() if rows}
        return Sheet(rows, self._root, list(self._depths)[1:], starts)

    def _outputs(self, results: Ports) -> None:
        named = list(zip(self._model.main.outputs, results, strict=False))
        ends = [(name, seen) for name, port in named if port for seen in (port.sees if port.items else (port,))]
        for index, (name, port) in enumerate(ends):
            for seen in port.sees:
                if seen.maker.role > PLUMBING:
                    seen.maker.role = OPERATOR
            row = self._folder.add("output", OUTPUT, self._root, ())
            self._folder.connect(row, [port])
            row.outputs = [Port(port.name, port.value, row)]
            if not self._model.operators.packs_outputs:
                row.hint = self._model.label(name)
            else:
                row.hint = f"output.{index}" if len(ends) > 1 else "output"

    def _frame(self, place: _Place, name: str, frame: str, call: Node | None = None, kind: str = "") -> Group:
        parent = place.group
        while self._depths[parent] >= MAX_FRAME_DEPTH and parent.parent is not None:
            parent = parent.parent
        group = Group(parent, name, kind, frame)
        group.call = call
        self._depths[group] = self._depths[parent] + 1
        return group

    def _body(self, function: Function, place: _Place) -> Walk:
        folder, jumps = self._folder, self._flow.jumps
        self._starts.setdefault(function.name, len(folder.rows))
        returns = True
        for node in function.nodes:
            if node in jumps:
                returns &= (yield self._jump(node, jumps[node], place)) is not None or not jumps[node].is_tail
            elif node.op.name != graph.CONSTANT:
                folder.node(node, place.group)
        return [folder.port(name, place.group) for name in function.outputs] if returns else None

    def _enter(
        self,
        function: Function,
        given: Sequence[Ports] | None,
        place: _Place,
        call: Node | None = None,
        *,
        carried: bool = False,
    ) -> Walk:
        """`given` has the arguments of each call that arrives here."""
        folder = self._folder
        self._starts[function.name] = len(folder.rows)
        if repeats := function in self._flow.loops:
            name = "while" if function in self._flow.whiles else f"recursive {self._model.label(function.name)}"
            loop = self._frame(place, name, "loop", call)
            place = _Place(loop, (*place.loops, (function, loop)))
        for index, name in enumerate(function.inputs):
            arguments = [each[index] if index < len(each) else None for each in given or ()]
            row = folder.add("parameter", MARKER, place.group, (name,))
            row.hint = self._model.label(name).lstrip(_COMPILER_MARK)
            folder.connect(row, arguments)
            port = row.outputs[0] if row.outputs else Port(name, UNKNOWN, row)
            same = len({each and each.sees for each in arguments}) == 1
            changes = carried or (repeats and self._flow.changes(function, index))
            is_weight = any(each.weights and each.row.op == WEIGHT for each in row.operands) and not carried
            if is_weight or type(port.value) is Monad or (same and not changes):
                row.role = PLUMBING
                folder.alias(port, arguments[0] if arguments else None)
        return (yield from self._body(function, place))

    def _jump(self, node: Node, jump: Jump, place: _Place) -> Walk:
        folder = self._folder
        ports = [folder.port(name, place.group) for name in node.inputs]
        if jump.targets[0].arguments is None:
            return (yield from self._operator_with_bodies(node, jump, place, ports))
        frame, places = self._places(node, jump, place)
        results: list[Ports] = []
        sources: list[Group] = []
        elsewhere = False
        for target, here in zip(jump.targets, places, strict=True):
            if target.function in self._flow.whiles and node in self._flow.repeats[target.function]:
                self._next_trip(target, here)
            elif target.function.name in self._starts:
                elsewhere = True
            elif (found := (yield self._follow(node, jump, target, here))) is not None:
                results.append(found)
                sources.append(here.group)

        alike = len({tuple(port and port.sees for port in each) for each in results}) <= 1
        if not alike:
            results = [self._through(each, group) for each, group in zip(results, sources, strict=True)]
        row = folder.add(node.op.name, OPERATOR, frame or place.group, node.outputs, node)
        returned = [port for each in results for port in each]
        folder.connect(row, [*ports, *returned] if elsewhere else returned)
        row.inputs = [*ports, *returned]
        if not elsewhere and alike:
            row.role = PLUMBING
            given = dict(zip(node.outputs, results[0] if results else (), strict=False))
            for port in row.outputs:
                folder.alias(port, given.get(port.name))
        elif frame is None:
            row.hint = self._model.label(jump.targets[0].function.name)
        else:
            row.role, row.op, row.hint = MARKER, "parameter", f"end {frame.name}"
        return row.outputs if elsewhere or results else None

    def _through(self, results: Ports, branch: Group) -> Ports:
        """A branch that hands a value on unchanged shows it passing."""
        if branch.frame != "branch" or any(
            port and any(p.maker.group is branch for p in port.sees) for port in results
        ):
            return results
        passed = []
        for port in results:
            if (
                port is not None
                and len(port.sees) == 1
                and self._depths[port.sees[0].maker.group] < self._depths[branch]
            ):
                row = self._folder.add("parameter", MARKER, branch, ())
                self._folder.connect(row, [port])
                row.hint, row.outputs = "unchanged", [Port(port.name, port.value, row)]
                port = row.outputs[0]
            passed.append(port)
        return passed

    def _places(self, node: Node, jump: Jump, place: _Place) -> tuple[Group | None, list[_Place]]:
        """Where each target goes, and the frame around them if they are alternatives."""
        if len(jump.targets) == 1:
            return None, [self._leaving(place, jump, jump.targets[0]) if place.group.frame == "loop" else place]
        condition = self._folder.port(jump.condition, place.group) if jump.condition else None
        places = [self._leaving(place, jump, target) for target in jump.targets]
        if len(places) == 2 and places.count(place) == 1 and place.group.frame == "loop":
            # This is the test of a `while`: one way is its body, and the other is what follows the loop.
            body = self._frame(place, "body", "branch")
            body.trigger = condition.sees if condition else ()
            return None, [place._replace(group=body) if each == place else each for each in places]
        frame = self._frame(place, "if" if len(places) == 2 else "switch", "if", node, _condition_text(condition))
        frame.trigger = condition.sees if condition else ()
        names = ("then", "else") if len(places) == 2 else [f"case {index}" for index in range(len(places))]
        return frame, [place._replace(group=self._frame(_Place(frame), name, "branch")) for name in names]

    def _leaving(self, place: _Place, jump: Jump, target: Target) -> _Place:
        """The place itself, or the one outside the innermost loop if the jump leaves that for good."""
        if not jump.is_tail or not place.loops:
            return place
        head, loop = place.loops[-1]
        stays = target.function in self._flow.loops[head] or head not in self._flow.whiles
        return place if stays else _Place(loop.parent or loop, place.loops[:-1])

    def _next_trip(self, target: Target, place: _Place) -> None:
        """Shows what a loop carries into its next trip."""
        head = target.function
        for index, name in enumerate(target.arguments or ()):
            carried = self._folder.ports.get(head.inputs[index]) if index < len(head.inputs) else None
            port = self._folder.port(name, place.group)
            if carried is not None and port is not None and carried.row.role == MARKER and port.sees != carried.sees:
                row = self._folder.add("next", MARKER, place.group, ())
                row.hint = f"next {carried.row.hint}"
                self._folder.connect(row, [port])

    def _follow(self, node: Node, jump: Jump, target: Target, place: _Place) -> Walk:
        function = target.function
        given: list[Ports] = [[self._folder.port(name, place.group) for name in target.arguments or ()]]
        if function in self._flow.joins:
            arrivals = self._arrivals[function]
            arrivals.append((given[0], place.group))
            if len(arrivals) < self._flow.joins[function]:
                return None
            given = [arguments for arguments, _ in arrivals]
            place = self._around(place, [group for _, group in arrivals])
        elif len(jump.targets) == 1 and not jump.is_tail and self._flow.is_subroutine(function):
            place = place._replace(group=self._frame(place, self._model.label(function.name), "function", node))
        return (yield from self._enter(function, given, place, node))

    def _operator_with_bodies(self, node: Node, jump: Jump, place: _Place, ports: list[Port | None]) -> Walk:
        """A body's parameters take the operator's last inputs, as those of Loop, Scan and SequenceMap do."""
        place = place._replace(group=self._frame(place, node.op.name.lower(), "loop", node))
        operands = ports[len(jump.targets) :]
        returned: list[Port | None] = []
        for body, _ in jump.targets:
            if body.name not in self._starts:
                given = [*[None] * len(body.inputs), *operands][len(operands) :]
                returned += (yield self._enter(body, [given], place, carried=True)) or ()
        row = self._folder.add(node.op.name, OPERATOR, place.group, node.outputs, node)
        self._folder.connect(row, returned or ports)
        row.inputs = [*ports, *returned]
        return row.outputs

    def _around(self, place: _Place, groups: list[Group]) -> _Place:
        """The innermost place that holds all the groups, and is not one of the frames that they branch in."""
        distinct = set(groups)
        while len(distinct) > 1:
            deepest = max(distinct, key=self._depths.__getitem__)
            distinct = distinct - {deepest} | {deepest.parent or deepest}
        group = distinct.pop()
        if group.frame == "if" and group.parent is not None:
            group = group.parent
        return _Place(group, tuple(each for each in place.loops if self._depths[each[1]] <= self._depths[group]))


def _condition_text(port: Port | None) -> str:
    """A condition on the inputs' sizes or values, which says more than an edge could."""
    truth = None if port is None else only_element(port.value)
    if isinstance(truth, Condition) and all(each.origin is not Origin.DATA for each in truth.symbols):
        return str(truth)
    return ""


def _run(walk: Walk) -> Ports | None:
    """Keeps its own stack, since calls nest as deep as a model is long."""
    stack, result = [walk], None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
    return result
