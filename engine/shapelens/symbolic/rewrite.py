"""Formulas built again from other operands: substitution and evaluation."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, overload

from shapelens.symbolic import choices, comparisons, logic
from shapelens.symbolic.arithmetic import product, total
from shapelens.symbolic.formulas import Condition, Dim, Formula, Sum, Symbol, Truth, symbols_of

_BUILDERS: dict[str, Callable[..., Any]] = {
    "//": lambda dividend, divisor: dividend // divisor,
    "%": lambda dividend, divisor: dividend % divisor,
    "min": lambda *dims: choices.minimum(*dims),
    "max": lambda *dims: choices.maximum(*dims),
    "if": lambda when, if_true, if_false: choices.select(when, if_true, if_false),
    "broadcast": lambda *dims: choices.broadcast(*dims),
    "scale": lambda dim, factor: choices.scale(dim, factor),
    ">=": lambda dim: comparisons.ge(dim, 0),
    "==": lambda dim: comparisons.eq(dim, 0),
    "!=": lambda dim: comparisons.ne(dim, 0),
    "and": lambda *truths: logic.all_of(*truths),
    "or": lambda *truths: logic.any_of(*truths),
}


def build(kind: str, *args: Any) -> Any:
    return _BUILDERS[kind](*args)


class Rewriter:
    """Replaces formulas, and simplifies what holds them. One rewriter does each distinct formula once."""

    def __init__(self, replacements: Mapping[Any, Any]) -> None:
        self._replacements = replacements
        self._done: dict[Formula, Any] = dict(replacements)

    def forget(self) -> None:
        self._done = dict(self._replacements)

    def __call__(self, formula: Any) -> Any:
        """Raises ZeroDivisionError where the result is undefined."""
        if not isinstance(formula, Formula):
            return formula
        if formula not in self._done:
            self._done[formula] = self.finish(self._rebuild(formula))
        return self._done[formula]

    def finish(self, rebuilt: Any) -> Any:
        """A last step for each formula, after its operands were rewritten."""
        return rebuilt

    def _rebuild(self, formula: Formula) -> Any:
        if formula.partial and formula.kind in ("if", "and", "or"):
            return self._rebuild_guarded(formula)
        args = tuple(map(self, formula.args))
        if args == formula.args:
            return formula
        if isinstance(formula, Sum):
            return total(product((factor, *map(self, monomial))) for monomial, factor in formula.terms)
        return build(formula.kind, *args)

    def _rebuild_guarded(self, formula: Formula) -> Any:
        """An undefined operand is left out, which keeps the value wherever the whole is defined."""
        if formula.kind == "if" and not isinstance(when := self(formula.args[0]), Condition):
            return self(formula.args[1 if when else 2])
        defined = []
        for arg in formula.args:
            try:
                defined.append(self(arg))
            except ZeroDivisionError:
                continue
        if len(defined) == len(formula.args):
            return build(formula.kind, *defined)
        rest = defined[-1] if formula.kind == "if" else build(formula.kind, *defined)
        if len(defined) == 1 if formula.kind == "if" else rest is (formula.kind == "and"):
            raise ZeroDivisionError(f"{formula} divides by zero")
        return rest


@overload
def substitute(formula: Truth, replacements: Mapping[Symbol, Dim]) -> Truth: ...  # type: ignore[overload-overlap]
@overload
def substitute(formula: Dim, replacements: Mapping[Symbol, Dim]) -> Dim: ...
def substitute(formula: Dim | Truth, replacements: Mapping[Symbol, Dim]) -> Dim | Truth:
    used = {found: replacements[found] for found in symbols_of(formula) if found in replacements}
    result: Dim | Truth = Rewriter(used)(formula) if used else formula
    return result


def evaluate(formula: Dim | Truth, values: Mapping[str, int]) -> int:
    """The value (a bool for a condition). Raises KeyError for a symbol with no value, and ZeroDivisionError."""
    result: int = Rewriter({found: values[found.name] for found in symbols_of(formula)})(formula)
    return result
