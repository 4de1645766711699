"""What a comparison finds."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from shapelens.analysis import Analysis

Kind = Literal["added", "removed", "changed"]
Aspect = Literal["operator", "attribute", "constant", "weight", "precision", "wiring", "metadata"]


class Distance(NamedTuple):
    """How far a tensor's values moved."""

    relative: float
    """The norm of the difference over the norm of the old values; infinite if those were all zero."""
    largest: float
    share: float
    """The share of the elements that differ."""


class Detail(NamedTuple):
    """One difference, with both sides as text for people. None means absent."""

    aspect: Aspect
    name: str
    before: str | None
    after: str | None
    distance: Distance | None = None


@dataclass(slots=True, eq=False)
class NodeChange:
    """A cause: a node that was added or removed, or whose own operator, attributes, constants or wiring differ."""

    kind: Kind
    op: str
    name: str
    scope: str
    before: str | None
    after: str | None
    """The node's key in each model."""
    details: tuple[Detail, ...] = ()
    effects: int = 0
    """How many other nodes have another shape or dtype because of it."""


class Effect(NamedTuple):
    """A node that is the same in both models, but whose result has another shape or dtype."""

    op: str
    name: str
    before: str
    after: str
    type_before: str
    type_after: str
    cause: NodeChange | None
    """None where it follows from the model's inputs."""


class Group(NamedTuple):
    """Changes that read as one line: a block that was added or removed, or one change made in many places."""

    kind: Kind
    text: str
    where: str
    changes: tuple[NodeChange, ...]


class InterfaceChange(NamedTuple):
    subject: Literal["input", "output", "sizes"]
    name: str
    text: str
    breaking: bool
    size: dict[str, tuple[int, ...]] | None = None
    """Input shapes, by the old model's input names, that the old model takes and that show the break."""


class CostChange(NamedTuple):
    name: str
    before: str
    after: str
    """Numbers, or formulas of the input sizes."""
    numbers: tuple[int, int] | None
    """Both at `Diff.cost_size`."""
    partial: bool


class Layer(NamedTuple):
    op: str
    name: str
    key: str
    precision: str
    parameters: int


class Precision(NamedTuple):
    """What was quantised or cast. The layers concerned are in `Diff.changed`, one change each."""

    conversions: tuple[int, int]
    """How many nodes of each model only convert between precisions. They are in no list of changes."""
    left: tuple[Layer, ...]
    """The new model's layers whose weight matrices kept their float type, largest first."""


@dataclass(slots=True, eq=False)
class Diff:
    before: Analysis
    after: Analysis
    compares_nodes: bool = True
    """False across formats, where only the interface, the contract and the cost are compared."""
    pairs: dict[str, str] = field(default_factory=dict)
    """The key in `after` of each node and input of `before` that has one. Plumbing and constants are not paired."""
    added: list[NodeChange] = field(default_factory=list)
    removed: list[NodeChange] = field(default_factory=list)
    changed: list[NodeChange] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    interface: list[InterfaceChange] = field(default_factory=list)
    """Breaking changes first."""
    undecided: list[str] = field(default_factory=list)
    """The outputs whose shapes could not be compared."""
    costs: list[CostChange] = field(default_factory=list)
    cost_size: dict[str, int] = field(default_factory=dict)
    metadata: list[Detail] = field(default_factory=list)
    operators: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The operators whose counts differ."""
    precision: Precision | None = None
    notes: list[str] = field(default_factory=list)
    """What was not compared, and why."""

    @property
    def breaking(self) -> bool:
        return any(change.breaking for change in self.interface)

    @property
    def differs(self) -> bool:
        """Names and metadata aside."""
        if not self.compares_nodes:
            return bool(self.interface) or any(cost.before != cost.after for cost in self.costs)
        return bool(self.added or self.removed or self.changed or self.interface)
