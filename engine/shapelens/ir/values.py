"""Abstract values: what is known about a value without running the model. All are immutable and hashable.

The common ones have `Final` fields instead of being frozen, since a frozen dataclass takes six times as long to make.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Final, TypeAlias

from shapelens.ir.reals import Real
from shapelens.symbolic import Condition, Dim, Expr, Origin, Truth, product, symbol
from shapelens.types import DType

if TYPE_CHECKING:
    from shapelens.ir.graph import Function

MAX_ELEMENTS = 256
"""Contents are tracked only for tensors up to this size."""

MAX_CASES = 16
"""A rule is run in at most this many cases, and a value keeps no more."""

Cases: TypeAlias = tuple[tuple[Truth, "Value"], ...]
"""What a value is under each of some conditions on sizes, of which exactly one holds."""

Element: TypeAlias = int | float | bool | Expr | Condition | Real | None
"""One number, in the kind of its dtype; None where it is unknown."""

Shape: TypeAlias = tuple[Dim, ...]

VARYING = symbol("varying", origin=Origin.DATA)
"""Stands for several different sizes at once, so it never equals itself: replace it before computing with it."""


class Undecided(Exception):
    """A rule needs something that is not known. Its results become unknown, and the message says why."""


@dataclass(slots=True, unsafe_hash=True)
class Tensor:
    dtype: Final[DType | None]
    dims: Final[Shape | None]
    """None where the rank is unknown. Rules read `shape`, which gives up for them in that case."""
    elements: Final[tuple[Element, ...] | None] = None
    """The contents in row-major order, for the small tensors of shape arithmetic."""
    layout: Final[str | None] = None
    extremes: Final[tuple[Dim, Dim] | None] = None
    """The least and greatest integer that it really holds unless empty, as for a range of positions."""
    columns: Final[tuple[tuple[Dim, Dim] | None, ...] | None] = None
    """The extremes of each place on the last axis, for indices that were joined along it."""
    series: Final[Dim | None] = None
    """The whole number that each element was cast from, as a formula of its place in row-major order."""
    cases: Final[Cases] = ()
    """What it is exactly, where its rank or its shape is one of a few."""

    @property
    def shape(self) -> Shape:
        if self.dims is None:
            raise Undecided("the rank of an input is unknown")
        return self.dims

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Dim:
        return product(self.shape)

    def with_shape(self, shape: tuple[Dim, ...] | list[Dim] | None, layout: str | None = None) -> Tensor:
        """A tensor of the same dtype with other contents."""
        return Tensor(self.dtype, None if shape is None else tuple(shape), None, layout)

    def with_size(self, axis: int, size: Dim) -> Tensor:
        return self.with_shape((*self.shape[:axis], size, *self.shape[axis + 1 :]), self.layout)

    def like(self, dtype: DType | None = None) -> Tensor:
        """A tensor of the same shape and layout with other contents."""
        return Tensor(dtype or self.dtype, self.dims, None, self.layout)


@dataclass(slots=True, unsafe_hash=True)
class Scalar:
    """A plain number, as MindIR has beside tensors of rank 0."""

    dtype: Final[DType | None]
    value: Final[Element] = None


@dataclass(slots=True, unsafe_hash=True)
class Items:
    """A tuple or list of known length."""

    items: Final[tuple[Value, ...]]
    is_list: Final[bool] = False


@dataclass(slots=True, frozen=True)
class Repeated:
    """A list of `length` items like `element`. A size that differs between its items is `VARYING`."""

    element: Value
    length: Dim
    cases: Cases = field(default=(), kw_only=True)
    """The tuple that it is exactly, where that is one of a few."""


@dataclass(slots=True, frozen=True)
class Constant:
    """Something that is neither a number nor a tensor: None, text, a type, a functor."""

    value: object


@dataclass(slots=True, frozen=True)
class Closure:
    function: Function
    captured: tuple[Value, ...] = ()
    """The values of the function's free variables."""
    bound: tuple[Value, ...] = ()
    """The leading arguments."""


@dataclass(slots=True, frozen=True)
class Builtin:
    """A function value whose body is a routine of ours, such as a gradient function or a loop's header."""

    routine: Callable[..., Any]
    bound: tuple[Value, ...] = ()


@dataclass(slots=True, frozen=True)
class Closures:
    """The functions that a value may be, each with the condition under which it is."""

    options: tuple[tuple[Truth, Closure | Builtin], ...]


@dataclass(slots=True, frozen=True)
class Monad:
    kind: str


@dataclass(slots=True, frozen=True)
class Unknown:
    reached: bool = True
    """False for a value that is never computed, because a node before it fails or never returns."""


Value: TypeAlias = Tensor | Scalar | Items | Repeated | Constant | Closures | Monad | Unknown

UNKNOWN = Unknown()
NEVER = Unknown(reached=False)
NONE = Constant(None)
U_MONAD = Monad("U")
IO_MONAD = Monad("IO")
