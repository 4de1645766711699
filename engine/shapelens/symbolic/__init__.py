"""Sizes as integer formulas: canonical, interned, and simplified as they are built.

A constant is always a plain `int` or `bool`. Wherever a formula is defined, simplifying it keeps its value.
"""

from shapelens.symbolic import arithmetic as arithmetic
from shapelens.symbolic import division as division
from shapelens.symbolic import rewrite as rewrite
from shapelens.symbolic import text as text
from shapelens.symbolic.arithmetic import product, total
from shapelens.symbolic.choices import absolute, broadcast, ceil_div, maximum, minimum, scale, select, trunc_div
from shapelens.symbolic.comparisons import broadcastable, eq, ge, gt, le, lt, ne
from shapelens.symbolic.facts import bounds, congruence
from shapelens.symbolic.formulas import Condition, Dim, Expr, Origin, Symbol, TooComplex, Truth, symbol, symbols_of
from shapelens.symbolic.logic import all_of, any_of, implies, negate
from shapelens.symbolic.parse import ParseError, parse_condition, parse_dim
from shapelens.symbolic.rewrite import evaluate, substitute

__all__ = [
    "Condition",
    "Dim",
    "Expr",
    "Origin",
    "ParseError",
    "Symbol",
    "TooComplex",
    "Truth",
    "absolute",
    "all_of",
    "any_of",
    "bounds",
    "broadcast",
    "broadcastable",
    "ceil_div",
    "congruence",
    "eq",
    "evaluate",
    "ge",
    "gt",
    "implies",
    "le",
    "lt",
    "maximum",
    "minimum",
    "ne",
    "negate",
    "parse_condition",
    "parse_dim",
    "product",
    "scale",
    "select",
    "substitute",
    "symbol",
    "symbols_of",
    "total",
    "trunc_div",
]
