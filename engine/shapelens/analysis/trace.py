"""What the interpreter records: each function under each distinct set of arguments, and the calls between them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from shapelens.ir.graph import Function, Node
from shapelens.ir.values import NEVER, Value
from shapelens.rules.arguments import Values
from shapelens.rules.context import Need, Work
from shapelens.symbolic import Dim, Truth

if TYPE_CHECKING:
    from shapelens.analysis.frames import Frame


class Routine(NamedTuple):
    """The body of a `Builtin`. One routine serves every loop in a model, so the node tells them apart."""

    run: Callable[..., Any]
    node: Node


Target: TypeAlias = Function | Routine

NOTHING: Values = (NEVER,)


def returns(results: Values) -> bool:
    return not results or any(value is not NEVER for value in results)


class Gap(NamedTuple):
    """Why a node's results are not inferred."""

    kind: Literal["no rule", "stored", "undecided", "fault"]
    reason: str


@dataclass(slots=True, eq=False)
class Outcome:
    """A rule applied to operands. Equal nodes with equal operands share one."""

    operands: Values
    results: Values
    needs: tuple[Need, ...] = ()
    work: tuple[Work, ...] = ()
    gap: Gap | None = None


@dataclass(slots=True, eq=False)
class Arm:
    guard: Truth
    callee: Activation
    optional: bool = False
    """A loop's body: it may not run, and it is no alternative to leaving the loop."""


@dataclass(slots=True, eq=False)
class Site:
    """One call. It has several arms where the callee is not decided, and none where it is unknown."""

    node: Node
    arms: list[Arm]
    times: Dim | None = 1
    """None for a number of trips that is unknown."""
    shown: bool = True
    """False for a trip that is analysed only for what it requires."""
    checked: bool = True
    """False for a loop's general trip, where the first and last trips say what it requires."""


@dataclass(slots=True, eq=False)
class Activation:
    target: Target | None
    """None for a loop as a whole, whose sites are its trips."""
    arguments: Values
    first_symbol: int
    values: dict[str, Value] = field(default_factory=dict)
    outcomes: list[Outcome] = field(default_factory=list)
    """One for each node of the function."""
    notable: list[tuple[int, Node, Outcome]] = field(default_factory=list)
    """The outcomes with needs or gaps, each with its place in the order of the whole analysis."""
    sites: list[Site] = field(default_factory=list)
    results: Values = NOTHING
    awaits: dict[Frame, dict[tuple[int, ...], Values]] = field(default_factory=dict)
    """The unfinished calls that it calls again, with the arguments."""

    def await_too(self, other: Activation, but: Frame | None = None) -> None:
        for frame, calls in other.awaits.items():
            if frame is not but:
                self.awaits.setdefault(frame, {}).update(calls)


def callers_first(root: Activation, follow: Callable[[Site], bool]) -> list[Activation]:
    """Everything that the root reaches through the chosen sites, each after all of its callers."""

    def callees(activation: Activation) -> Iterator[Activation]:
        return (arm.callee for site in reversed(activation.sites) if follow(site) for arm in reversed(site.arms))

    order, seen, stack = [], {root}, [(root, callees(root))]
    while stack:
        for callee in stack[-1][1]:
            if callee not in seen:
                seen.add(callee)
                stack.append((callee, callees(callee)))
                break
        else:
            order.append(stack.pop()[0])
    return order[::-1]
