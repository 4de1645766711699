"""Formulas from text. Python's parser reads the syntax, and nothing is ever run."""

from __future__ import annotations

import operator
import re
import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from shapelens.errors import RequestError
from shapelens.symbolic.arithmetic import power
from shapelens.symbolic.choices import absolute, broadcast, ceil_div, maximum, minimum, scale, select
from shapelens.symbolic.comparisons import eq, ge, gt, le, lt, ne
from shapelens.symbolic.formulas import MAX_CONSTANT, Condition, Dim, TooComplex, Truth
from shapelens.symbolic.logic import all_of, any_of, negate

if TYPE_CHECKING:
    import ast

MAX_TEXT = 20_000

_SPELLINGS = [
    (r"[\u00d7\u00b7]", "*"),
    (r"[\u2212\u2013]", "-"),
    (r"\u2264|=<", "<="),
    (r"\u2265|=>", ">="),
    (r"\u2260|<>", "!="),
    (r"\^", "**"),
    (r"&&?|\bAND\b", " and "),
    (r"\|\|?|\bOR\b", " or "),
    (r"!(?!=)", " not "),
    (r"\bmod\b(?!\()", "%"),
    (r"(?<![<>=!])=(?!=)", "=="),
    (r"(?<![\w.])0+(?=\d)", ""),
    (r"(?<![\w.])(\d+)(?![eE][-+]?\d|[xX]\d)(?=[^\W\d_]|\()", r"\1*"),
    (r"[\s\u200b\ufeff]+", " "),
]
_OPERATORS: dict[str, Callable[[Any, Any], Dim]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "FloorDiv": operator.floordiv,
    "Mod": operator.mod,
}
_COMPARISONS = {"Eq": eq, "NotEq": ne, "Lt": lt, "LtE": le, "Gt": gt, "GtE": ge}
_FUNCTIONS: dict[str, Callable[..., Dim]] = {"min": minimum, "max": maximum, "broadcast": broadcast}


class ParseError(RequestError):
    """Text that is not a formula."""


def parse_dim(text: str, resolve: Callable[[str], Dim]) -> Dim:
    text = text.strip()
    if text.isascii() and text.isdigit() and len(text) < 20:
        return int(text)
    if text.isascii() and text.isidentifier():
        return resolve(text)
    result: Dim = _parse(text, _Reader(resolve).dim, "a size")
    return result


def parse_condition(text: str, resolve: Callable[[str], Dim]) -> Truth:
    result: Truth = _parse(text, _Reader(resolve).truth, "a condition")
    return result


class _Unreadable(Exception):
    pass


def _parse(text: str, read: Callable[[ast.expr], Any], what: str) -> Any:
    import ast
    import unicodedata

    try:
        if len(text) > MAX_TEXT:
            raise TooComplex
        tidy = unicodedata.normalize("NFKC", text.replace("\u00b2", "**2").replace("\u00b3", "**3"))
        for pattern, spelling in _SPELLINGS:
            tidy = re.sub(pattern, spelling, tidy)
        if re.search(r"""["'\\#]""", tidy):
            raise _Unreadable("it holds a quote, a backslash or a #")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(tidy.strip(), mode="eval")
        except (SyntaxError, ValueError):
            raise _Unreadable("write it as in `(h + 1)//2` or `h % 8 == 0`") from None
        return read(tree.body)
    except _Unreadable as error:
        reason = str(error)
    except ZeroDivisionError:
        reason = "it divides by zero"
    except (TooComplex, RecursionError, MemoryError, OverflowError):
        reason = "it is too large"
    raise ParseError(f'Cannot read "{text if len(text) <= 80 else text[:77] + "..."}" as {what}: {reason}.')


class _Reader:
    def __init__(self, resolve: Callable[[str], Dim]) -> None:
        self.resolve = resolve

    def dim(self, node: ast.expr) -> Dim:
        value = self._dim(node)
        if isinstance(value, int) and abs(value) > MAX_CONSTANT:
            raise TooComplex
        return value

    def _dim(self, node: ast.expr) -> Dim:
        import ast

        match node:
            case ast.Constant(int(number) | float(number)) if not isinstance(number, bool) and number == int(number):
                return int(number)
            case ast.Name(name):
                return self.resolve(name)
            case ast.UnaryOp(ast.USub(), operand):
                return -self.dim(operand)
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.dim(operand)
            case ast.BinOp(left, ast.Pow(), right):
                exponent = self.dim(right)
                if not isinstance(exponent, int) or exponent < 0:
                    raise _Unreadable("an exponent must be a whole number of 0 or more")
                return power(self.dim(left), exponent)
            case ast.BinOp(_, ast.Div(), _):
                top, bottom = self._fraction(node)
                if top % bottom != 0:
                    raise _Unreadable("`/` may leave a fraction; write `//` to round down")
                return top // bottom
            case ast.BinOp(left, sign, right) if type(sign).__name__ in _OPERATORS:
                return _OPERATORS[type(sign).__name__](self.dim(left), self.dim(right))
            case ast.IfExp(when, if_true, if_false):
                return select(self.truth(when), self.dim(if_true), self.dim(if_false))
            case ast.Call(ast.Name(name), args, []):
                return self._call(name.lower(), args)
        raise _Unreadable(f"`{ast.unparse(node)[:40]}` is not a whole number")

    def _fraction(self, node: ast.expr) -> tuple[Dim, Dim]:
        """A numerator and a denominator, for the `floor(h/2 - 1/2)` that some exporters write."""
        import ast

        match node:
            case ast.UnaryOp(ast.USub(), operand):
                top, bottom = self._fraction(operand)
                return -top, bottom
            case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() as sign, right):
                (a, b), (c, d) = self._fraction(left), self._fraction(right)
                if isinstance(sign, ast.Mult | ast.Div):
                    return (a * c, b * d) if isinstance(sign, ast.Mult) else (a * d, b * c)
                return _OPERATORS[type(sign).__name__](a * d, c * b), b * d
        return self.dim(node), 1

    def _call(self, name: str, args: list[ast.expr]) -> Dim:
        import ast

        match name, args:
            case "abs", [operand]:
                return absolute(self.dim(operand))
            case "floor", [operand]:
                top, bottom = self._fraction(operand)
                return top // bottom
            case "ceil" | "ceiling", [operand]:
                return ceil_div(*self._fraction(operand))
            case "mod", [left, right]:
                return self.dim(left) % self.dim(right)
            case "scale", [operand, ast.Constant(int(factor) | float(factor))]:
                return scale(self.dim(operand), factor)
            case _, [_, *_] if name in _FUNCTIONS:
                return _FUNCTIONS[name](*map(self.dim, args))
        raise _Unreadable("the functions are min(a, b), max(a, b), abs(a), broadcast(a, b) and scale(a, 0.7)")

    def truth(self, node: ast.expr) -> bool | Condition:
        import ast

        match node:
            case ast.Constant(bool(value)):
                return value
            case ast.UnaryOp(ast.Not(), operand):
                return negate(self.truth(operand))
            case ast.BoolOp(sign, parts):
                return (all_of if isinstance(sign, ast.And) else any_of)(*map(self.truth, parts))
            case ast.Tuple([_, *_] as parts):
                return all_of(*map(self.truth, parts))
            case ast.Compare(left, signs, others) if all(type(sign).__name__ in _COMPARISONS for sign in signs):
                pairs = pairwise(map(self.dim, (left, *others)))
                return all_of(*(_COMPARISONS[type(s).__name__](*pair) for s, pair in zip(signs, pairs, strict=True)))
        raise _Unreadable("it needs a comparison, as in `h <= 1024`")
