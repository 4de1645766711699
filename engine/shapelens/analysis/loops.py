"""Recursion whose depth is not decided: solved where it counts in fixed steps, and otherwise taken to a fixed point."""

from __future__ import annotations

from collections.abc import Generator
from typing import TYPE_CHECKING, Any, TypeAlias

from shapelens.analysis.frames import Frame
from shapelens.analysis.trace import NOTHING, Activation, Arm, Site, Target, callers_first, returns
from shapelens.analysis.trips import end_of_loop
from shapelens.analysis.widening import Widening
from shapelens.ir.graph import Node
from shapelens.ir.values import UNKNOWN
from shapelens.rules.arguments import Values
from shapelens.rules.joining import depends_on_data
from shapelens.symbolic import Symbol

if TYPE_CHECKING:
    from shapelens.analysis.interpreter import Interpreter

MAX_ROUNDS = 40
"""Every round loses a fact, so real loops settle in three or four. Past this, nothing is assumed of the state."""

Running: TypeAlias = Generator[Any, Any, Activation]


def generalise(interpreter: Interpreter, node: Node, first: Activation, frame: Frame) -> Running:
    """The whole of a loop, given its first trip, which called `frame` again."""
    fresh, target = interpreter.fresh, frame.target
    whole = Activation(None, first.arguments, first.first_symbol)
    trip = fresh.make(node, hint="trip")
    state = Widening(first.arguments, fresh, node, trip if isinstance(trip, Symbol) else None)
    state.absorb(next(iter(first.awaits[frame].values())))
    _keep_looping_arms(first, frame)
    whole.sites.append(Site(node, [Arm(True, first)], shown=False))

    result = Widening(NOTHING, fresh, node)
    for round_number in range(MAX_ROUNDS + 1):
        if round_number == MAX_ROUNDS:
            state.pattern, result.pattern = (UNKNOWN,) * len(state.pattern), (UNKNOWN,) * len(result.pattern)
        frame = interpreter.frame(target, general=True)
        frame.guess = lambda: fresh.renewed(result.pattern, first.first_symbol)
        general = yield interpreter.activate(node, frame, state.pattern)
        changed = [state.absorb(arguments) for arguments in general.awaits.get(frame, {}).values()]
        if frame.guessed and returns(general.results):
            changed.append(_absorb_result(result, general.results))
        if not any(changed):
            break

    fork = None if frame.guessed else _exit_fork(general, frame)
    calls = list(general.awaits.get(frame, {}).values())
    ending = fork and end_of_loop(state, first.arguments, calls, fork[1].guard, fresh)
    if not fork or not ending:
        if fork and len(calls) == 1 and (looped := state.settle(first.arguments, calls[0])) is not None:
            for arm in (arm for site in first.sites if site.node is fork[0].node for arm in site.arms):
                if depends_on_data(arm.guard):
                    arm.guard = looped
            frame = interpreter.frame(target, general=True)
            general = yield interpreter.activate(node, frame, state.pattern)
            fork = _exit_fork(general, frame)
        if fork:
            fork[1].optional = True
        whole.sites.append(Site(node, [Arm(True, general)], times=None))
        whole.results = fresh.after_loop(general.results)
        whole.await_too(general, but=frame)
        return whole

    site, body, leave = fork
    site.arms, body.guard = [body], True
    whole.sites.append(Site(node, [Arm(True, general)], times=ending.trips, checked=False))
    for happens, arguments in ending.samples:
        sample_frame = interpreter.frame(target, general=True)
        sample = yield interpreter.activate(node, sample_frame, arguments, (site.node, _target_of(body)))
        whole.sites.append(Site(node, [Arm(happens, sample)], shown=False))
    last_state = fresh.after_loop(ending.state)
    final = yield interpreter.enter(node, interpreter.frame(target), last_state, (site.node, _target_of(leave)))
    whole.sites.append(Site(node, [Arm(True, final)]))
    whole.results = final.results
    whole.await_too(final)
    return whole


def _absorb_result(result: Widening, values: Values) -> bool:
    if returns(result.pattern):
        return result.absorb(values)
    result.pattern = values
    return True


def _target_of(arm: Arm) -> Target:
    activation = arm.callee
    while activation.target is None:
        activation = activation.sites[0].arms[0].callee
    return activation.target


def _keep_looping_arms(first: Activation, frame: Frame) -> None:
    """The general trip covers leaving the loop, so the first is kept only for what its body requires."""
    for activation in callers_first(first, lambda site: any(frame in arm.callee.awaits for arm in site.arms)):
        for site in activation.sites:
            if looping := [arm for arm in site.arms if frame in arm.callee.awaits]:
                site.arms = looping


def _exit_fork(general: Activation, frame: Frame) -> tuple[Site, Arm, Arm] | None:
    """The header's choice between its body and its exit, if the body has no exit of its own."""
    for site in general.sites:
        if len(site.arms) == 2:
            body, leave = sorted(site.arms, key=lambda arm: frame not in arm.callee.awaits)
            only_loops = body.callee.awaits.keys() == {frame} and not returns(body.callee.results)
            if only_loops and frame not in leave.callee.awaits and _target_of(body) != _target_of(leave):
                return site, body, leave
    return None
