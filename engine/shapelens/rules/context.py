"""What a rule can say besides its result: what it needs, what it costs, and what it cannot know."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple, NoReturn, Protocol

from shapelens.symbolic import Dim, Origin, Symbol, Truth, eq, le
from shapelens.types import DType


class Need(NamedTuple):
    """A condition that a node puts on its operands. The message is formatted only when it is shown."""

    condition: Truth
    message: str
    details: tuple[object, ...]

    def describe(self, show: Callable[[object], object] = lambda detail: detail) -> str:
        """The message. `show` may put numbers in the place of formulas."""

        def spell(detail: object) -> str:
            if isinstance(detail, tuple | list):
                return f"[{','.join(map(spell, detail))}]"
            return detail.name if isinstance(detail, DType) else str(show(detail))

        return self.message.format(*map(spell, self.details))


class Work(NamedTuple):
    kind: Literal["macs", "flops", "uncounted"]
    factors: tuple[Dim, ...]


class Rejected(Exception):
    """The node cannot take its operands; the reason is the context's last need."""


class FreshSize(Protocol):
    def __call__(self, *, at_least: Dim | None = 0, at_most: Dim | None = None) -> Dim: ...


class Context:
    """One application of a rule."""

    __slots__ = ("_fresh", "case", "made_symbols", "needs", "other_cases", "outputs", "work")

    def __init__(self, fresh: FreshSize, outputs: int = 1) -> None:
        self._fresh = fresh
        self.outputs = outputs
        """How many outputs the node has."""
        self.needs: list[Need] = []
        self.work: list[Work] = []
        self.made_symbols = False
        self.case: Truth = True
        """What this run of the rule takes to hold."""
        self.other_cases: list[Truth] | None = None
        """Those in which the rule is run too, or None where it cannot be run again."""

    def require(self, condition: Truth, message: str, *details: object) -> None:
        """A true condition costs nothing, a false one ends the rule, and an open one joins the contract.

        The message says what is wrong when the condition is false. Each `{}` takes a detail: a size, a shape, a
        dtype or text. Pass sizes as details, so that they can be shown at any input size.
        """
        if condition is not True:
            self.needs.append(Need(condition, message, details))
            if condition is False:
                raise Rejected

    def fail(self, message: str, *details: object) -> NoReturn:
        self.needs.append(Need(False, message, details))
        raise Rejected

    def agree(self, size: Dim, wanted: Dim, message: str, *details: object) -> Dim:
        """Requires two sizes to be equal, and gives the one that says more. They are the message's first details."""
        self.require(eq(size, wanted), message, size, wanted, *details)
        return size if isinstance(size, int) else wanted

    def axis(self, axis: int, rank: int) -> int:
        """The axis counted from the front."""
        self.require(-rank <= axis < rank, "axis {} is out of range for rank {}", axis, rank)
        return axis % rank

    def data_size(self, *, at_least: Dim | None = 0, at_most: Dim | None = None) -> Dim:
        """A new symbol, for a size that only the data or the kernel decides."""
        self.made_symbols = True
        size = self._fresh(at_least=at_least, at_most=at_most)
        is_set = not isinstance(size, Symbol) or size.origin is not Origin.DATA
        # The analysis reports a setting that no input size allows.
        if is_set and at_most is not None and (fits := le(size, at_most)) is not False:
            self.require(fits, "a size is set to {}, but is at most {}", size, at_most)
        return size

    def macs(self, *factors: Dim) -> None:
        """Counts the product of `factors` as multiply-adds, which are two FLOPs each."""
        self.work.append(Work("macs", factors))

    def flops(self, *factors: Dim) -> None:
        """Counts the product of `factors` as single operations. A rule that only moves data counts nothing."""
        self.work.append(Work("flops", factors))

    def uncounted(self) -> None:
        """The node computes, but no formula says how much, so totals that include it are partial."""
        self.work.append(Work("uncounted", ()))
