"""Puts each function where it is first called, so that branches and loops are drawn in place and connected."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator, Sequence
from typing import Any, TypeAlias

from shapelens.analysis import Analysis
from shapelens.ir import graph
from shapelens.ir.graph import Function, Node
from shapelens.ir.values import UNKNOWN, Monad
from shapelens.nesting import run_nested
from shapelens.outline.control import ControlFlow, Jump, Target
from shapelens.outline.folding import Folder, settle_hosts
from shapelens.outline.frames import Frames, Place
from shapelens.outline.rows import INPUT, MARKER, OPERATOR, OUTPUT, PLUMBING, WEIGHT, Group, Port, Sheet

Ports: TypeAlias = Sequence[Port | None]
Walk: TypeAlias = Generator[Any, Any, Ports | None]
"""Yields the walks that it needs and is sent their results: what a function returns, or None if it only jumps on."""

_COMPILER_MARK = "ф"


def sheet_of(analysis: Analysis) -> Sheet:
    return _Inliner(analysis).sheet()


class _Inliner:
    def __init__(self, analysis: Analysis) -> None:
        self._model = analysis.model
        self._folder = Folder(analysis)
        self._flow = ControlFlow(analysis.model)
        self._root = Group(None, "")
        self._frames = Frames(self._root, self._flow)
        self._starts: dict[str, int] = {}
        self._arrivals: dict[Function, list[tuple[Ports, Group]]] = defaultdict(list)

    def sheet(self) -> Sheet:
        model, folder = self._model, self._folder
        for name in model.main.inputs:
            row = folder.add("input", INPUT, self._root, (name,))
            row.hint = model.label(name)
            if type(row.outputs[0].value) is Monad:
                row.role, row.outputs[0].sees = PLUMBING, ()
        top = Place(self._root)
        returned = run_nested(self._body(model.main, top))
        self._outputs(returned or ())
        for function in model.functions.values():
            if function.name not in self._starts:
                run_nested(
                    self._enter(function, None, Place(self._frames.add(top, model.label(function.name), "function")))
                )
        rows = folder.rows
        if len(model.functions) > 1:
            read = {port.maker for row in rows if row.role != PLUMBING for port in row.operands}
            for row in rows:
                if row.role == MARKER and row.outputs and row not in read and not row.flow():
                    row.role = PLUMBING
        settle_hosts(rows)
        starts = {name: rows[min(start, len(rows) - 1)] for name, start in self._starts.items() if rows}
        return Sheet(rows, self._root, list(self._frames.depths)[1:], starts)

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

    def _body(self, function: Function, place: Place) -> Walk:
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
        place: Place,
        call: Node | None = None,
        *,
        carried: bool = False,
    ) -> Walk:
        """`given` has the arguments of each call that arrives here."""
        folder = self._folder
        self._starts[function.name] = len(folder.rows)
        if repeats := function in self._flow.loops:
            name = "while" if function in self._flow.whiles else f"recursive {self._model.label(function.name)}"
            loop = self._frames.add(place, name, "loop", call)
            place = Place(loop, (*place.loops, (function, loop)))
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

    def _jump(self, node: Node, jump: Jump, place: Place) -> Walk:
        folder = self._folder
        ports = [folder.port(name, place.group) for name in node.inputs]
        if jump.targets[0].arguments is None:
            return (yield from self._operator_with_bodies(node, jump, place, ports))
        condition = folder.port(jump.condition, place.group) if jump.condition else None
        frame, places = self._frames.places(node, jump, place, condition)
        arrivals: list[tuple[Ports, Group]] = []
        elsewhere = False
        for target, here in zip(jump.targets, places, strict=True):
            if target.function in self._flow.whiles and node in self._flow.repeats[target.function]:
                self._next_trip(target, here)
            elif target.function.name in self._starts and frame is None:
                elsewhere = True
            elif target.function.name in self._starts:
                arrivals.append((self._stand_in(node, target, here.group), here.group))
            elif (found := (yield self._follow(node, jump, target, here))) is not None:
                arrivals.append((found, here.group))

        results = self._meeting(arrivals)
        alike = len({tuple(port and port.sees for port in each) for each in results}) <= 1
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

    def _stand_in(self, call: Node, target: Target, branch: Group) -> Ports:
        """A branch whose function is already drawn somewhere else."""
        folder = self._folder
        arguments = [folder.port(name, branch) for name in target.arguments or ()]
        row = folder.add(graph.CALL, OPERATOR, branch, ())
        folder.connect(row, arguments)
        row.hint = self._model.label(target.function.name)
        row.outputs = [Port(name, folder.analysis.values.get(name, UNKNOWN), row) for name in call.outputs]
        return row.outputs

    def _through(self, port: Port | None, branch: Group) -> Port | None:
        """A branch that hands a value on unchanged shows it passing."""
        if port is None or branch.frame != "branch" or len(port.sees) != 1:
            return port
        source = port.sees[0].maker
        if source.role >= PLUMBING or self._frames.depths[source.group] >= self._frames.depths[branch]:
            return port
        row = self._folder.add("parameter", MARKER, branch, ())
        self._folder.connect(row, [port])
        row.hint, row.outputs = "unchanged", [Port(port.name, port.value, row)]
        return row.outputs[0]

    def _meeting(self, arrivals: Sequence[tuple[Ports, Group]]) -> list[Ports]:
        """What each branch brings to the place where they meet."""
        columns = zip(*(ports for ports, _ in arrivals), strict=False)
        differing = {at for at, ports in enumerate(columns) if len({port and port.sees for port in ports}) > 1}
        return [
            [self._through(port, branch) if at in differing else port for at, port in enumerate(ports)]
            for ports, branch in arrivals
        ]

    def _next_trip(self, target: Target, place: Place) -> None:
        """Shows what a loop carries into its next trip."""
        head = target.function
        for index, name in enumerate(target.arguments or ()):
            carried = self._folder.ports.get(head.inputs[index]) if index < len(head.inputs) else None
            port = self._folder.port(name, place.group)
            if carried is not None and port is not None and carried.row.role == MARKER and port.sees != carried.sees:
                row = self._folder.add("next", MARKER, place.group, ())
                row.hint = f"next {carried.row.hint}"
                self._folder.connect(row, [port])

    def _follow(self, node: Node, jump: Jump, target: Target, place: Place) -> Walk:
        function = target.function
        given: list[Ports] = [[self._folder.port(name, place.group) for name in target.arguments or ()]]
        if function in self._flow.joins:
            arrivals = self._arrivals[function]
            arrivals.append((given[0], place.group))
            if len(arrivals) < self._flow.joins[function]:
                return None
            given = self._meeting(arrivals)
            place = self._frames.around(place, [group for _, group in arrivals])
        elif len(jump.targets) == 1 and not jump.is_tail and self._flow.is_subroutine(function):
            place = place._replace(group=self._frames.add(place, self._model.label(function.name), "function", node))
        return (yield from self._enter(function, given, place, node))

    def _operator_with_bodies(self, node: Node, jump: Jump, place: Place, ports: list[Port | None]) -> Walk:
        """A body's parameters take the operator's last inputs, as those of Loop, Scan and SequenceMap do."""
        place = place._replace(group=self._frames.add(place, node.op.name.lower(), "loop", node))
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
