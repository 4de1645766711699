"""The interned nodes that formulas are made of. Equal formulas are one object, so `==` and `hash` are identity."""

from __future__ import annotations

import enum
import functools
import math
import threading
from collections.abc import Iterable
from operator import attrgetter
from typing import Any, NoReturn, TypeAlias, TypeVar, cast
from weakref import WeakValueDictionary

# The operators are written in modules that build these nodes, so they are looked up when called.
from shapelens import symbolic

MAX_SIZE = 4000
"""The most operators and operands in a formula when it is written out."""
MAX_DEPTH = 60
MAX_CONSTANT = 1 << 256

INFINITY = math.inf
Bound: TypeAlias = int | float
"""An integer, or an infinity where there is no bound."""


class TooComplex(ArithmeticError):
    """A formula is past the limits on size, depth or constants."""

    def __init__(self) -> None:
        super().__init__("the formula for a size is too large to follow")


class Origin(enum.Enum):
    INPUT = "input"
    VALUE = "value"
    DATA = "data"


class Formula:
    """`kind` applied to `args`."""

    __slots__ = ("__weakref__", "args", "depth", "kind", "order", "partial", "size", "symbols", "text")

    kind: str
    args: tuple[Any, ...]
    order: tuple[Any, ...]
    """A sort key that depends only on what the formula says."""
    partial: bool
    """It divides by something that may be zero."""
    symbols: frozenset[Symbol]
    text: str | None

    def __init__(self, kind: str, args: tuple[Any, ...], order: tuple[Any, ...] | None = None, extra: int = 1) -> None:
        size, depth, partial, symbols = extra, 0, False, _NO_SYMBOLS
        for arg in args:
            if isinstance(arg, Formula):
                size += arg.size
                depth = max(depth, arg.depth)
                partial = partial or arg.partial
                if not arg.symbols <= symbols:
                    symbols = symbols | arg.symbols if symbols else arg.symbols
            else:
                size += 1
        if size > MAX_SIZE or depth >= MAX_DEPTH:
            raise TooComplex
        self.kind, self.args, self.symbols, self.partial, self.text = kind, args, symbols, partial, None
        self.size: int = size
        self.depth: int = depth + 1
        self.order = order or (1, kind, *map(order_of, args))

    def __bool__(self) -> NoReturn:
        raise TypeError(f"{self} is a formula, which is neither true nor false")

    def __str__(self) -> str:
        return symbolic.text.format_formula(self)

    __repr__ = __str__

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or one that was pickled, is built again and so is the same object."""
        return symbolic.rewrite.build, (self.kind, *self.args)


class Condition(Formula):
    """`>=`, `==` or `!=` of one expression and zero, or `and` or `or` of conditions."""

    __slots__ = ()


class Expr(Formula):
    """An integer in `low..high` that leaves `remainder` when divided by `divisor`.

    Its kind is `symbol`, `sum`, or an atom: `//`, `%`, `min`, `max`, `if`, `broadcast` or `scale`.
    """

    __slots__ = ("divisor", "high", "low", "remainder")

    low: Bound
    high: Bound
    divisor: int
    remainder: int

    def __add__(self, other: Dim) -> Dim:
        return symbolic.arithmetic.add(self, other, 1) if isinstance(other, _DIMS) else NotImplemented

    def __sub__(self, other: Dim) -> Dim:
        return symbolic.arithmetic.add(self, other, -1) if isinstance(other, _DIMS) else NotImplemented

    def __rsub__(self, other: int) -> Dim:
        return symbolic.arithmetic.add(other, self, -1) if isinstance(other, int) else NotImplemented

    def __mul__(self, other: Dim) -> Dim:
        return symbolic.arithmetic.multiply(self, other) if isinstance(other, _DIMS) else NotImplemented

    def __floordiv__(self, other: Dim) -> Dim:
        return symbolic.division.floor_div(self, other) if isinstance(other, _DIMS) else NotImplemented

    def __rfloordiv__(self, other: int) -> Dim:
        return symbolic.division.floor_div(other, self) if isinstance(other, int) else NotImplemented

    def __mod__(self, other: Dim) -> Dim:
        return symbolic.division.modulo(self, other) if isinstance(other, _DIMS) else NotImplemented

    def __rmod__(self, other: int) -> Dim:
        return symbolic.division.modulo(other, self) if isinstance(other, int) else NotImplemented

    def __neg__(self) -> Dim:
        return symbolic.arithmetic.multiply(self, -1)

    def __pow__(self, exponent: int) -> Dim:
        return symbolic.arithmetic.power(self, exponent)

    def __radd__(self, other: int) -> Dim:
        return self.__add__(other)

    def __rmul__(self, other: int) -> Dim:
        return self.__mul__(other)


class Symbol(Expr):
    __slots__ = ("name", "origin")

    name: str
    origin: Origin

    def __reduce__(self) -> tuple[Any, ...]:
        low, high = symbolic.bounds(self)
        facts: dict[str, Any] = {"divisor": self.divisor, "remainder": self.remainder, "origin": self.origin}
        return functools.partial(symbol, self.name, low=low, high=high, **facts), ()


class Sum(Expr):
    """A polynomial over atoms, highest degree first. Its `args` are the atoms, and the constant's monomial is `()`."""

    __slots__ = ("terms",)

    terms: tuple[tuple[Monomial, int], ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return symbolic.arithmetic.from_terms, (dict(self.terms),)


Dim: TypeAlias = int | Expr
Truth: TypeAlias = bool | Condition
Monomial: TypeAlias = tuple[Expr, ...]
"""Atoms in order, each repeated as often as its power."""

F = TypeVar("F", bound=Formula)

_DIMS = (int, Expr)
_NO_SYMBOLS: frozenset[Symbol] = frozenset()
_interned: WeakValueDictionary[object, Formula] = WeakValueDictionary()
_interning = threading.RLock()

find = _interned.get
by_order = attrgetter("order")


def intern(key: object, formula: F) -> F:
    with _interning:
        return cast(F, _interned.setdefault(key, formula))


def order_of(operand: Formula | float) -> tuple[Any, ...]:
    return operand.order if isinstance(operand, Formula) else (3, operand)


def symbol(
    name: str,
    *,
    low: int | None = 0,
    high: int | None = None,
    divisor: int = 1,
    remainder: int = 0,
    origin: Origin = Origin.INPUT,
) -> Symbol:
    """The symbol with this name and these facts. Other facts make another symbol."""
    remainder %= divisor
    least = -INFINITY if low is None else low + (remainder - low) % divisor
    greatest = INFINITY if high is None else high - (high - remainder) % divisor
    key = (0, name, least, greatest, divisor, remainder, origin.value)
    made = Symbol("symbol", (), key)
    made.name, made.origin, made.text, made.symbols = name, origin, name, frozenset((made,))
    made.low, made.high, made.divisor, made.remainder = least, greatest, divisor, remainder
    return intern(key, made)


def symbols_of(formula: Dim | Truth) -> frozenset[Symbol]:
    return formula.symbols if isinstance(formula, Formula) else _NO_SYMBOLS


def size_of(formula: Dim | Truth) -> int:
    return formula.size if isinstance(formula, Formula) else 1


def walk(roots: Iterable[object], seen: set[Formula] | None = None) -> list[Formula]:
    """Every formula within `roots` that is not in `seen`, once, operands first."""
    found: list[Formula] = []
    visited = set() if seen is None else seen

    def visit(formulas: Iterable[object]) -> None:
        for formula in formulas:
            if isinstance(formula, Formula) and formula not in visited:
                visited.add(formula)
                visit(formula.args)
                found.append(formula)

    visit(roots)
    return found
