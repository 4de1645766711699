"""Where a table row finds a rule's arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from shapelens.ir.constants import lift, plain
from shapelens.ir.graph import Operator
from shapelens.ir.values import UNKNOWN, Items, Scalar, Tensor, Undecided, Value
from shapelens.rules.arguments import is_none
from shapelens.types import DType

_REQUIRED: Any = object()


class Operands(NamedTuple):
    """A node as a row sees it. Monads are dropped, and an omitted input is `NONE`."""

    op: Operator
    inputs: Sequence[Value]
    outputs: int


class Source:
    __slots__ = ()

    def find(self, node: Operands) -> Value | None:
        """The argument, or None where the node lacks it, so that the rule's own default applies."""
        raise NotImplementedError

    def via(self, translate: Callable[[Any], object]) -> Source:
        """Passes the plain Python value through `translate`, as for an enum or a numeric type id."""

        def translated(node: Operands) -> object:
            found = self.find(node)
            try:
                return None if found is None else translate(plain(found))
            except (TypeError, IndexError, AttributeError):
                raise Undecided("an argument has the wrong type or length") from None

        return Computed(translated)


class Attr(Source):
    """The first of these attributes that the operator has."""

    __slots__ = ("default", "names")

    def __init__(self, *names: str, default: object = _REQUIRED) -> None:
        self.names = names
        self.default = default

    def find(self, node: Operands) -> Value | None:
        for name in self.names:
            if (found := node.op.attributes.get(name)) is not None:
                return lift(found)
        return None if self.default is _REQUIRED else lift(self.default)


class Input(Attr):
    """The input at `index` if the node has it and it is not None, else the attribute that it replaced."""

    __slots__ = ("index",)

    def __init__(self, index: int, *names: str, default: object = _REQUIRED) -> None:
        self.index = index
        self.names = names
        self.default = default

    def find(self, node: Operands) -> Value | None:
        if -len(node.inputs) <= self.index < len(node.inputs) and not is_none(found := node.inputs[self.index]):
            return found
        return super().find(node)


class Inputs(Source):
    """A slice of the inputs, as one sequence."""

    __slots__ = ("start", "stop")

    def __init__(self, start: int = 0, stop: int | None = None) -> None:
        self.start = start
        self.stop = stop

    def find(self, node: Operands) -> Value:
        return Items(tuple(node.inputs[self.start : self.stop]))


class Computed(Source):
    """Whatever `compute` makes of the node: an abstract or a plain value, or None for the rule's default."""

    __slots__ = ("compute",)

    def __init__(self, compute: Callable[[Operands], object]) -> None:
        self.compute = compute

    def find(self, node: Operands) -> Value | None:
        found = self.compute(node)
        return None if found is None else lift(found)


def attributes(*names: str, default: object = None) -> Source:
    """Several attributes as one tuple."""
    return Computed(lambda node: tuple([node.op.attributes.get(name, default) for name in names]))


def dtype_of_input(index: int, otherwise: Source | DType | None = None) -> Source:
    """The dtype of an input, as an argument. `otherwise` stands in where the node lacks that input."""

    def find(node: Operands) -> object:
        if (found := Input(index).find(node)) is not None:
            return (isinstance(found, Tensor | Scalar) and found.dtype) or UNKNOWN
        return otherwise.find(node) if isinstance(otherwise, Source) else otherwise

    return Computed(find)
