"""Runs a model on abstract values.

Each function is analysed once for each distinct set of arguments. The methods that may call are generators, which
yield the generator to run next, so the depth of the model's calls costs no Python stack.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Generator
from typing import Any, TypeAlias

from shapelens import progress
from shapelens.analysis.frames import Frame, Frames
from shapelens.analysis.fresh import FreshSymbols
from shapelens.analysis.loops import Running, generalise
from shapelens.analysis.outcomes import Outcomes, stopped
from shapelens.analysis.scopes import Scopes
from shapelens.analysis.trace import NOTHING, Activation, Arm, Gap, Outcome, Routine, Site, Target, returns
from shapelens.analysis.widening import Widening
from shapelens.ir.constants import lift
from shapelens.ir.graph import CALL, OMITTED, Function, Model, Node, Operator
from shapelens.ir.values import NEVER, NONE, UNKNOWN, Builtin, Closure, Closures, Tensor, Value
from shapelens.nesting import run_nested
from shapelens.rules.arguments import Values
from shapelens.rules.context import Context
from shapelens.rules.control import Call, Calling
from shapelens.rules.joining import join
from shapelens.rules.table import fitted
from shapelens.types import FLOAT16

MAX_TRIPS = 200
"""A loop whose condition stays decided runs this often, and is then solved or generalised like any other."""
SPARE_STEPS = 50_000
STEPS_PER_NODE = 8
"""Past this much work, loops are no longer unrolled and a function's further contexts are joined."""
CONTEXTS_WHEN_BUSY = 2
GIVE_UP_FACTOR = 6
"""Past this many times as much, calls are no longer followed."""

Forced: TypeAlias = tuple[Node, Target] | None
"""A call that takes only this target, because a loop's trips were counted."""

_ENTRY = Node("", Operator(CALL), (), ())


class _Values(dict[str, Value]):
    """A function's own values. Weights, functions and other functions' constants are looked up on first use."""

    __slots__ = ("outer",)

    outer: Callable[[_Values, str], Value]

    def __missing__(self, name: str) -> Value:
        return self.outer(self, name)


class Interpreter:
    def __init__(self, model: Model, fresh: FreshSymbols, *, stored_shapes_apply: bool) -> None:
        self.model = model
        self.fresh = fresh
        self.scopes = Scopes(model)
        self.outcomes = Outcomes(model, fresh, stored_shapes_apply=stored_shapes_apply)
        self.shared: dict[str, Value] = {OMITTED: NONE}
        """The weights and constants that were used."""
        self.joined: dict[Target, Widening] = {}
        """The functions whose contexts were joined for want of budget."""
        self._frames = Frames()
        self._finished: dict[tuple[object, ...], Activation] = {}
        self._contexts: dict[Target, int] = {}
        self._closures: dict[tuple[object, ...], Value] = {}
        self._clock = itertools.count()
        self._forks = self._waiting = self._steps = 0
        self._entry = self.frame(model.main)
        self._budget = SPARE_STEPS + STEPS_PER_NODE * sum(len(each.nodes) for each in model.functions.values())

    def run(self, arguments: Values) -> Activation:
        main = self.model.main
        free = self.scopes.free_variables[main] if len(self.model.functions) > 1 else ()
        arguments = (UNKNOWN,) * len(free) + tuple(map(self.outcomes.intern, arguments))
        root = run_nested(self.enter(main.nodes[0] if main.nodes else _ENTRY, self._entry, arguments))
        progress.begin("Working out the results")
        return root

    def frame(self, target: Target, *, general: bool = False, trip: int = 0) -> Frame:
        return Frame(target, self._forks, self._waiting, trip, general)

    def enter(self, node: Node, frame: Frame, arguments: Values, forced: Forced = None) -> Running:
        """A call, with all of its further trips if it turns out to be a loop."""
        activation: Activation = yield self.activate(node, frame, arguments, forced)
        if frame in activation.awaits:
            activation = yield generalise(self, node, activation, frame)
        return activation

    def activate(self, node: Node, frame: Frame, arguments: Values, forced: Forced = None) -> Running:
        target = frame.target
        activation = Activation(target, arguments, len(self.fresh.births))
        hidden = self._frames.push(frame)
        if isinstance(target, Function):
            yield from self._run_function(activation, target, forced)
        else:
            self._steps += 1
            ctx = Context(self.fresh.at(node))
            outcome = yield from self._run_calls(activation, node, ctx, target.run(ctx, *arguments), arguments, forced)
            activation.results = outcome.results
            activation.outcomes.append(outcome)
            activation.notable.append((next(self._clock), node, outcome))
        self._frames.pop(hidden)
        return activation

    def _run_function(self, activation: Activation, function: Function, forced: Forced) -> Generator[Any, Any, None]:
        free = self.scopes.free_variables[function] if len(self.model.functions) > 1 else ()
        values = activation.values = _Values(zip(free + function.inputs, activation.arguments, strict=True))
        values.outer = self._outer
        self._steps += len(function.nodes) + 1
        if function is self.model.main:
            progress.begin("Analysing", lambda: len(activation.outcomes) / (len(function.nodes) or 1))
        look_up, known, record = values.__getitem__, self.outcomes.known.get, activation.outcomes.append
        for node in function.nodes:
            operands, outputs = tuple(map(look_up, node.inputs)), node.outputs
            key = (node.op, len(outputs), *map(id, operands))
            outcome = known(key)
            if outcome is None:
                begun = self.outcomes.begin(node, operands, key)
                if isinstance(begun, Outcome):
                    outcome = begun
                else:
                    outcome = yield from self._run_calls(activation, node, *begun, operands, forced)
                    outcome.results = fitted(outcome.results, len(outputs))
            record(outcome)
            if outcome.needs or outcome.gap:
                activation.notable.append((next(self._clock), node, outcome))
            if len(outputs) == 1 and outputs[0]:
                values[outputs[0]] = outcome.results[0]
            else:
                values.update(zip(outputs, outcome.results, strict=True))
                values.pop(OMITTED, None)
        activation.results = tuple(map(look_up, function.outputs))

    def _outer(self, values: _Values, name: str) -> Value:
        if (found := self.shared.get(name)) is not None:
            return found
        if (weight := self.model.weights.get(name)) is not None:
            data = weight.data
            tensor = Tensor(data.dtype, data.shape) if weight.mutable else lift(data)
            assert isinstance(tensor, Tensor)
            if weight.loaded_as:  # Quantised contents are not the numbers that they stand for.
                tensor = Tensor(weight.loaded_as, data.shape, tensor.elements if data.dtype is FLOAT16 else None)
            if weight.layout:
                tensor = Tensor(tensor.dtype, tensor.dims, tensor.elements, weight.layout)
            found = self.shared[name] = self.outcomes.intern(tensor)
        elif (function := self.model.functions.get(name)) is not None:
            free = self.scopes.free_variables[function]
            captured = tuple([values.get(each, UNKNOWN) for each in free])
            closure = Closures(((True, Closure(function, captured)),))
            found = self._closures.setdefault((function, *map(id, captured)), closure)
        elif (constant := self.scopes.constants.get(name)) is not None:
            outcome = self.outcomes.begin(constant, (), (constant.op, len(constant.outputs)))
            found = self.shared[name] = outcome.results[0] if isinstance(outcome, Outcome) else UNKNOWN
        return UNKNOWN if found is None else found

    def _run_calls(
        self, activation: Activation, node: Node, ctx: Context, rule: Calling, operands: Values, forced: Forced
    ) -> Generator[Any, Any, Outcome]:
        """Makes the calls that a rule asks for."""
        results: Any = None
        gap = None
        while True:
            try:
                call = rule.send(results)
            except StopIteration as done:
                results = tuple(map(self.outcomes.intern, done.value))
                return Outcome(operands, results, tuple(ctx.needs), tuple(ctx.work), gap)
            except Exception as error:
                return stopped(ctx, operands, error)
            if not isinstance(call.callee, Closures) or self._steps > self._budget * GIVE_UP_FACTOR:
                activation.sites.append(Site(node, []))
                unknown = not isinstance(call.callee, Closures)
                reason = "what it calls is unknown" if unknown else "the model makes too many calls to follow"
                results, gap = (UNKNOWN,), Gap("undecided" if unknown else "fault", reason)
                continue
            caller = activation.target
            waits = not call.tail or (isinstance(caller, Function) and not self.scopes.ends(caller, node))
            self._waiting += waits
            results = yield from self._fork(activation, node, ctx, call, call.callee, forced)
            self._waiting -= waits

    def _fork(
        self, activation: Activation, node: Node, ctx: Context, call: Call, callee: Closures, forced: Forced
    ) -> Generator[Any, Any, Values]:
        """Calls each function that the callee may be, and joins what they return."""
        options = callee.options
        if forced is not None and forced[0] is node:
            options = tuple([(True, each) for _, each in options if _target(each, node) == forced[1]]) or options
        if NEVER in call.arguments:
            return NOTHING
        site, arms = Site(node, [], call.times), []
        self._forks += len(options) > 1
        for guard, option in options:
            called, results = yield from self._call(node, option, call.arguments)
            site.arms.append(Arm(guard if len(options) > 1 else True, called))
            activation.await_too(called)
            if returns(results):
                arms.append((guard, results))
        self._forks -= len(options) > 1
        if not call.probe:
            activation.sites.append(site)
        if len(arms) < 2:
            return arms[0][1] if arms else NOTHING
        count = min(len(results) for _, results in arms)
        return tuple(join([(guard, results[at]) for guard, results in arms], ctx.data_size) for at in range(count))

    def _call(
        self, node: Node, option: Closure | Builtin, arguments: Values
    ) -> Generator[Any, Any, tuple[Activation, Values]]:
        target, arguments = _target(option, node), tuple(map(self.outcomes.intern, option.bound + arguments))
        if isinstance(option, Closure):
            if len(arguments) != len(option.function.inputs):
                return self._miscalled(node, option.function, arguments), (UNKNOWN,)
            arguments = option.captured + arguments
        busy, since = self._steps > self._budget, None
        if busy and isinstance(target, Function) and self._contexts.get(target, 0) >= CONTEXTS_WHEN_BUSY:
            arguments = self._joined(node, target, arguments)
            since = self.joined[target].first_symbol
        key = (target, *map(id, arguments))
        done = self._finished.get(key)
        if done is not None and all(frame.open for frame in done.awaits):
            return done, self.fresh.renewed(done.results, done.first_symbol if since is None else since)

        outer = self._frames.find(target)
        if outer is self._entry:  # If main calls itself, the loop starts at that call, and the root stays main's own.
            outer = None
        if outer is not None and (outer.general or outer.forks < self._forks or outer.trip >= MAX_TRIPS or busy):
            again = Activation(target, arguments, len(self.fresh.births))
            again.awaits[outer] = {tuple(map(id, arguments)): arguments}
            outer.guessed |= outer.waiting < self._waiting
            return again, outer.guess() if outer.waiting < self._waiting else NOTHING

        self._contexts[target] = self._contexts.get(target, 0) + 1
        settings_used = self.fresh.settings_used
        done = yield self.enter(node, self.frame(target, trip=0 if outer is None else outer.trip + 1), arguments)
        # What the user says of one call's data says nothing of the next call's.
        if self.fresh.settings_used == settings_used:
            self._finished[key] = done
        return done, done.results if since is None else self.fresh.renewed(done.results, since)

    def _joined(self, node: Node, function: Function, arguments: Values) -> Values:
        if function not in self.joined:
            self.joined[function] = Widening(arguments, self.fresh, node)
        elif self.joined[function].absorb(arguments):
            self.joined[function].pattern = tuple(map(self.outcomes.intern, self.joined[function].pattern))
        return self.joined[function].pattern

    def _miscalled(self, node: Node, function: Function, arguments: Values) -> Activation:
        reason = f"{self.model.label(function.name)} takes {len(function.inputs)} arguments, not {len(arguments)}"
        outcome = Outcome(arguments, (UNKNOWN,), gap=Gap("fault", reason))
        return Activation(function, arguments, len(self.fresh.births), notable=[(next(self._clock), node, outcome)])


def _target(option: Closure | Builtin, node: Node) -> Target:
    return option.function if isinstance(option, Closure) else Routine(option.routine, node)
