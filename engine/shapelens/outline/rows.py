"""The graph as the viewer draws it: every function's nodes in one list, inside nested groups."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from shapelens.analysis import Analysis
from shapelens.ir.graph import Node
from shapelens.ir.values import Value


class Role(IntEnum):
    """The roles from `PLUMBING` on are folded away. `frontend/src/viewer/document/types.ts` has the same numbers."""

    OPERATOR = 0
    INPUT = 1
    OUTPUT = 2
    MARKER = 3
    """A value that a loop carries, or that several branches hand on."""
    PLUMBING = 4
    SHAPE = 5
    DERIVED = 6
    """Computed from constants alone."""
    CONSTANT = 7


# Reading an enum's member takes as long as the rest of the work on a node.
OPERATOR, INPUT, OUTPUT, MARKER, PLUMBING, SHAPE, DERIVED, CONSTANT = map(int, Role)

WEIGHT = "Weight"


class Port:
    """A value."""

    __slots__ = ("index", "items", "maker", "name", "row", "sees", "value", "weights")

    def __init__(self, name: str, value: Value, row: Row) -> None:
        self.name = name
        self.value = value
        self.row = row
        self.maker = row
        """The operator that made the tuple, for one of its items."""
        self.sees: tuple[Port, ...] = (self,)
        """What it is once the plumbing is gone: nothing for a monad, and several for a tuple of tensors."""
        self.items: tuple[Port | None, ...] | None = None
        self.weights: tuple[Port, ...] = ()
        """The stored tensors that a constant value is computed from."""
        self.index = -1


class Row:
    """A node of the file, or an input, an output, a parameter or a weight."""

    __slots__ = (
        "analysis",
        "former",
        "group",
        "hint",
        "host",
        "index",
        "inputs",
        "kind",
        "node",
        "op",
        "operands",
        "outputs",
        "role",
    )

    def __init__(self, analysis: Analysis, op: str, role: int, group: Group, node: Node | None = None) -> None:
        self.analysis = analysis
        self.op = op
        self.role = role
        self.group = group
        self.node = node
        self.inputs: list[Port | None] = []
        """As in the file, with None for one that is left out."""
        self.operands: list[Port] = []
        """What the inputs see."""
        self.former: tuple[Port, ...] = ()
        """In a diff, what it read in the old model from nodes that were removed."""
        self.outputs: list[Port] = []
        self.host = self
        """The drawn row that a folded one belongs to."""
        self.hint = ""
        self.kind = 0
        self.index = -1

    def flow(self) -> list[Port]:
        return [port for port in (*self.operands, *self.former) if port.maker.role < PLUMBING]


class Group:
    """A scope, a made-up block, or a frame: an `if`, a `loop`, a `branch` or a `function`."""

    __slots__ = ("call", "frame", "index", "kind", "members", "name", "parent", "trigger")

    def __init__(self, parent: Group | None, name: str, kind: str = "", frame: str = "") -> None:
        self.parent = parent
        self.name = name
        self.kind = kind
        self.frame = frame
        self.call: Node | None = None
        """The node whose scope a frame stands in."""
        self.trigger: tuple[Port, ...] = ()
        """The condition that decides what runs in a frame."""
        self.members: list[Row | Group] = []
        """The drawn rows and the groups directly inside it, in order."""
        self.index = -1


class Sheet(NamedTuple):
    rows: list[Row]
    """In the order of the data's flow."""
    root: Group
    frames: list[Group]
    """Each after its parent."""
    starts: dict[str, Row]
    """The first row of each function."""
