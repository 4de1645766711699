"""What a value carries in the search for derived numbers: the totals that it comes from, and its constant factors."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from shapelens.analysis.baked.sizes import Freed
from shapelens.ir.graph import Node
from shapelens.ir.traversal import tensors_in
from shapelens.ir.values import Shape, Value
from shapelens.symbolic import Dim

_MAX_MARKS = 32


class Total(NamedTuple):
    kind: Literal["sum", "mean", "other"]
    summed: Shape
    beside: Shape = ()
    """The operand's other sizes."""
    is_plain: bool = True
    """It has only been scaled, moved about or added to other totals."""
    doubted: Node | None = None
    """A node on its way that can be trusted only if a division by the count follows."""

    def moving(self, freed: Freed) -> set[Dim]:
        return set(filter(freed.moves, self.summed))


class Number(NamedTuple):
    """A node's constant, whose elements are all the same."""

    node: Node
    constant: str
    value: float
    factor: float
    """What it multiplies by, without the sign."""
    tolerance: float = 1e-6

    def fits(self, factor: float) -> bool:
        return math.isclose(factor, self.factor, rel_tol=self.tolerance)


Marks: TypeAlias = tuple[Total | Number, ...]


def totals_in(marks: Marks) -> list[Total]:
    return [each for each in marks if isinstance(each, Total)]


def numbers_among(marks: Marks) -> list[Number]:
    return [each for each in marks if isinstance(each, Number)]


def latest(marks: Iterable[Total | Number]) -> Marks:
    return tuple(dict.fromkeys(marks))[-_MAX_MARKS:]


def blurred(marks: Iterable[Total | Number]) -> Marks:
    """A number that fits one of these is refused, but not rewritten."""
    return latest(each._replace(is_plain=False) if isinstance(each, Total) else each for each in marks)


def dims_of(value: Value) -> Shape:
    """Those of the value's first tensor, as far as they are known."""
    return next((tensor.dims or () for _, tensor in tensors_in("", value)), ())


def without(sizes: Shape, others: Shape) -> Shape:
    return tuple(size for size in (Counter(sizes) - Counter(others)).elements() if size != 1)
