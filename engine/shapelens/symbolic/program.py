"""The shape program: every distinct formula as one step, operands first, so that new sizes need no graph walk.

Its JSON form, which the browser also runs, is `{"steps": [...], "symbols": [...], "checks": [...]}`.
A step is `[op, ...operands]`, where an operand is the index of an earlier step, except as shown:

    ["int", "-12"]        a constant, as text since it may pass 2^53     ["symbol", 0]   an index into `symbols`
    ["+", a, b, ...]      ["*", a, b, ...]      ["//", a, b]      ["%", a, b]      with Python's signs
    ["min", a, b, ...]    ["max", a, b, ...]    ["broadcast", a, b, ...]           the first that is not 1, else 1
    [">=", a]  ["==", a]  ["!=", a]             compared with zero; true is 1 and false is 0
    ["and", a, b, ...]    ["or", a, b, ...]     ["if", condition, a, b]
    ["scale", a, 0.7]     trunc(float32(float32(a) * factor)), with the factor as a number

A step is undefined if it divides by zero, is a symbol with no value, or has an undefined operand. But `if` ignores
the branch that it does not take, `and` is 0 if any operand is 0, and `or` is 1 if any operand is 1.

A symbol is `{name, origin, low, high, divisor, remainder, step}`, with null for a missing bound.
A check is `{holds, symbols, node, message, operands, warning}`, in the order of execution. It fails where the step
`holds` is 0. `symbols` lists those it depends on. Each `{}` in `message` takes the next operand: a step's index, a
list of operands (a shape), or text.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from shapelens.symbolic.choices import scale_number
from shapelens.symbolic.facts import bounds
from shapelens.symbolic.formulas import Dim, Formula, Sum, Symbol, TooComplex, Truth, by_order, symbols_of, walk

Step: TypeAlias = tuple[Any, ...]
Results: TypeAlias = list[int | None]
"""Each step's value, or None where it is undefined."""


def _scaled(args: tuple[Any, ...]) -> int | None:
    try:
        return scale_number(*args)
    except TooComplex:
        return None


_OPERATIONS: dict[str, Callable[[tuple[Any, ...]], int | None]] = {
    "+": sum,
    "*": math.prod,
    "//": lambda args: args[0] // args[1] if args[1] else None,
    "%": lambda args: args[0] % args[1] if args[1] else None,
    "min": min,
    "max": max,
    "broadcast": lambda args: next((size for size in args if size != 1), 1),
    "scale": _scaled,
    ">=": lambda args: int(args[0] >= 0),
    "==": lambda args: int(args[0] == 0),
    "!=": lambda args: int(args[0] != 0),
    "if": lambda args: None if args[0] is None else args[1] if args[0] else args[2],
    "and": lambda args: 0 if 0 in args else None if None in args else 1,
    "or": lambda args: 1 if 1 in args else None if None in args else 0,
}
_TAKE_UNDEFINED = ("if", "and", "or")


class Check(NamedTuple):
    """A requirement, with the conditions for reaching its node folded in."""

    holds: int
    condition: Truth
    node: str
    message: str
    operands: tuple[object, ...]
    warning: bool


class Program:
    def __init__(self, formulas: Iterable[Dim | Truth] = ()) -> None:
        self.steps: list[Step] = []
        self.symbols: list[Symbol] = []
        self.checks: list[Check] = []
        self._formulas: dict[Formula, int] = {}
        self._indices: dict[Step, int] = {}
        self._walked: set[Formula] = set()
        for formula in formulas:
            self.add(formula)

    @staticmethod
    def requiring(conditions: Iterable[Truth]) -> Program:
        program = Program()
        for condition in conditions:
            program.require(condition)
        return program

    def add(self, formula: Formula | int) -> int:
        """The index of the step that computes `formula`, which is added if it is new."""
        if not isinstance(formula, Formula):
            return self._step("int", int(formula))
        if formula not in self._formulas:
            for new in walk((formula,), self._walked):
                self._formulas[new] = self._compile(new)
        return self._formulas[formula]

    def require(
        self,
        condition: Truth,
        node: str = "",
        message: str = "",
        operands: Sequence[object] = (),
        warning: bool = False,
    ) -> None:
        self.checks.append(Check(self.add(condition), condition, node, message, tuple(operands), warning))

    def _step(self, *step: Any) -> int:
        index = self._indices.setdefault(step, len(self.steps))
        if index == len(self.steps):
            self.steps.append(step)
        return index

    def _compile(self, formula: Formula) -> int:
        if isinstance(formula, Symbol):
            self.symbols.append(formula)
            return self._step("symbol", len(self.symbols) - 1)
        if isinstance(formula, Sum):
            terms: list[tuple[Dim, ...]] = [
                monomial if monomial and factor == 1 else (factor, *monomial) for monomial, factor in formula.terms
            ]
            return self._joined("+", [self._joined("*", list(map(self.add, term))) for term in terms])
        if formula.kind == "scale":
            return self._step("scale", self.add(formula.args[0]), formula.args[1])
        return self._step(formula.kind, *map(self.add, formula.args))

    def _joined(self, op: str, operands: list[int]) -> int:
        return self._step(op, *operands) if len(operands) > 1 else operands[0]

    def run(self, values: Mapping[str, int]) -> Results:
        """Every step's value, with the symbols set by name."""
        return [column[0] for column in self.run_many({name: (value,) for name, value in values.items()}, 1)]

    def run_many(self, values: Mapping[str, Sequence[int]], count: int) -> list[Sequence[int | None]]:
        """Every step's values at `count` sizes at once."""
        columns: list[Sequence[Any]] = []
        for op, *operands in self.steps:
            if op == "int":
                columns.append(operands * count)
            elif op == "symbol":
                columns.append(values.get(self.symbols[operands[0]].name) or [None] * count)
            else:
                args = [columns[at] if isinstance(at, int) else [at] * count for at in operands]
                compute, rows = _OPERATIONS[op], zip(*args, strict=True)
                if op in _TAKE_UNDEFINED:
                    columns.append(list(map(compute, rows)))
                else:
                    columns.append([None if None in row else compute(row) for row in rows])
        return columns

    def failed(self, results: Results) -> list[Check]:
        return [check for check in self.checks if results[check.holds] == 0]

    def to_json(self) -> dict[str, Any]:
        """Add every formula that the reader needs before calling this."""
        operands = [[self._operand(operand) for operand in check.operands] for check in self.checks]
        position = {found: at for at, found in enumerate(self.symbols)}
        return {
            "steps": [["int", str(step[1])] if step[0] == "int" else list(step) for step in self.steps],
            "symbols": [{**describe_symbol(found), "step": self._formulas[found]} for found in self.symbols],
            "checks": [
                {
                    "holds": check.holds,
                    "symbols": [position[found] for found in sorted(symbols_of(check.condition), key=by_order)],
                    "node": check.node,
                    "message": check.message,
                    "operands": filled,
                    "warning": check.warning,
                }
                for check, filled in zip(self.checks, operands, strict=True)
            ],
        }

    def _operand(self, operand: Any) -> object:
        if isinstance(operand, tuple | list):
            return [self._operand(item) for item in operand]
        return self.add(operand) if isinstance(operand, Formula) else str(operand)

    def dump(self) -> str:
        """One line for each step, with the formula that it computes, and then one for each check."""
        meanings = {index: formula for formula, index in self._formulas.items()}
        lines = []
        for index, (op, *operands) in enumerate(self.steps):
            if op == "symbol":
                lines.append(f"%{index} = {self.symbols[operands[0]].origin.value} {meanings[index]}")
            elif op != "int":
                shown = [self.reference(operand) if isinstance(operand, int) else str(operand) for operand in operands]
                if op in (">=", "==", "!="):
                    shown.append("0")
                text = f"{op}({', '.join(shown)})" if op.isalpha() else f" {op} ".join(shown)
                lines.append(
                    f"{f'%{index} = {text}':40}  # {meanings[index]}" if index in meanings else f"%{index} = {text}"
                )
        for check in self.checks:
            lines.append(f"{'expect' if check.warning else 'require'} {self.reference(check.holds)} at {check.node}")
        return "\n".join(lines)

    def reference(self, index: int) -> str:
        op, operand, *_ = self.steps[index]
        return str(operand) if op == "int" else f"%{index}"


def describe_symbol(found: Symbol) -> dict[str, Any]:
    low, high = bounds(found)
    facts = {"low": low, "high": high, "divisor": found.divisor, "remainder": found.remainder}
    return {"name": found.name, "origin": found.origin.value, **facts}
