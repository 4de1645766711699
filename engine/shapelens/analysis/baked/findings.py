"""What the search gives: the rewrites that free the sizes, and the first thing that stands in the way."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

from shapelens.analysis.baked.placement import Merged
from shapelens.ir.data import TensorData
from shapelens.ir.graph import CONSTANT, Function, Model, Node, Operator
from shapelens.ir.values import Value
from shapelens.rules.arguments import Values
from shapelens.symbolic import Dim, Symbol

Kind: TypeAlias = Literal["sizes", "copies", "reshape", "tile", "range", "number"]
"""`copies` are the sizes of a node that only repeats its operand. A `range` is a column that counts up to a size, and
a `number` is the first size over the second."""

_DIFFERS = "it would need another rewrite in each call or trip"
_MENDED = "\0mended"


class Rewrite(NamedTuple):
    """The node's input at `position` becomes `sizes`; or the node a reshape to them; or the input is tiled so often."""

    node: Node
    position: int
    sizes: tuple[Dim, ...]
    kind: Kind
    before: Value
    after: Value
    runs_as: Node
    """The node itself, or the reshape that takes its place."""
    single: TensorData | None = None
    """What to tile, where the input is itself that constant tiled for the old size."""


class Way(NamedTuple):
    """One way of running a node."""

    node: Node
    operands: Values
    rewrites: tuple[Rewrite, ...]
    merged: Merged


class Obstacle(NamedTuple):
    sizes: list[Symbol]
    node: Node
    reason: str
    constant: str = ""
    """Empty where any of the node's constants may be to blame."""


@dataclass(slots=True)
class Findings:
    sizes: list[Symbol]
    rewrites: dict[Function, dict[tuple[Node, int], Rewrite]] = field(default_factory=dict)
    obstacle: Obstacle | None = None
    """With one, the rewrites are the likeliest, but do not make a model that can be trusted."""
    at_hand: dict[Function, dict[str, Value]] = field(default_factory=dict)
    """The values that a function may read sizes from, since they are the same in all of its calls."""
    has_news: bool = False
    """There are rewrites that the analysis at hand does not know of."""

    def block(self, node: Node, reason: str, sizes: list[Symbol] | None = None) -> None:
        self.obstacle = self.obstacle or Obstacle(sizes or self.sizes, node, reason)

    def add(self, function: Function, rewrites: Iterable[Rewrite]) -> None:
        for rewrite in rewrites:
            known = self.rewrites.setdefault(function, {}).setdefault(rewrite[:2], rewrite)
            self.has_news |= known is rewrite
            if known.after != rewrite.after:
                self.block(rewrite.node, _DIFFERS)

    def close(self, function: Function, rewrites: Iterable[Rewrite], values: dict[str, Value]) -> None:
        """One call of the function needs just these rewrites, and has these values."""
        own = {rewrite[:2] for rewrite in rewrites}
        for node, _ in (place for place in self.rewrites.get(function, ()) if place not in own):
            self.block(node, _DIFFERS)
        earlier = self.at_hand.get(function, values)
        self.at_hand[function] = {name: value for name, value in earlier.items() if values.get(name) == value}

    def mended(self, model: Model) -> Model:
        """A model for analysis only: its new constants hold formulas."""
        constants: list[Node] = []
        functions = dict(model.functions)
        for function, rewrites in self.rewrites.items():
            changed: dict[Node, Node] = {}
            for (node, at), rewrite in rewrites.items():
                name, now = f"{_MENDED}{len(constants)}", changed.get(node, rewrite.runs_as)
                constants.append(Node(name, Operator(CONSTANT, {"value": rewrite.after}), (), (name,)))
                changed[node] = replace(now, inputs=(*now.inputs[:at], name, *now.inputs[at + 1 :]))
            functions[function.name] = replace(function, nodes=[changed.get(node, node) for node in function.nodes])
        # They come last, since a size from data is named after its node's place in the model.
        functions[_MENDED] = Function(_MENDED, (), constants, ())
        return replace(model, main=functions[model.main.name], functions=functions)
