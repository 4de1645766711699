"""Formulas as Python text, written as a person would."""

from __future__ import annotations

from shapelens.symbolic import choices
from shapelens.symbolic.factors import MAX_TERMS, completion, factors_of, unrelated_parts
from shapelens.symbolic.formulas import Condition, Dim, Expr, Formula, Monomial, Sum
from shapelens.symbolic.logic import negate
from shapelens.symbolic.polynomial import (
    Polynomial,
    add_to,
    common_factor,
    leading_coefficient,
    rank,
    scaled,
    split,
    terms_of,
)

_CONDITIONAL, _SUM, _QUOTIENT, _PRODUCT, _ATOM = range(5)
"""How tightly a text binds."""

_MIRRORED = {">=": "<=", ">": "<", "==": "==", "!=": "!="}


def format_formula(formula: Formula) -> str:
    if formula.text is None:
        formula.text = _expression(formula)[0] if isinstance(formula, Expr) else _condition(formula)
    return formula.text


def _operand(dim: Dim, tightness: int) -> str:
    text, binds = _expression(dim)
    return text if binds >= tightness else f"({text})"


def _expression(dim: Dim) -> tuple[str, int]:
    if isinstance(dim, int):
        return str(dim), _ATOM if dim >= 0 else _SUM
    if isinstance(dim, Sum):
        return _polynomial(terms_of(dim))
    if dim.kind == "symbol":
        return str(dim), _ATOM
    if dim.kind in ("//", "%"):
        return _division(terms_of(dim.args[0]), "//" if dim.kind == "//" else " % ", dim.args[1])
    if dim.kind == "if":
        when, if_true, if_false = dim.args
        if _is_conditional(if_true) and not _is_conditional(if_false):
            when, if_true, if_false = negate(when), if_false, if_true
        return f"{_operand(if_true, _SUM)} if {when} else {if_false}", _CONDITIONAL
    if dim.kind == "scale":
        return f"scale({dim.args[0]}, {_shortest(dim.args[1])})", _ATOM
    if dim.kind == "max" and len(dim.args) == 2 and not add_to(terms_of(dim.args[0]), terms_of(dim.args[1])):
        return f"abs({min(map(str, dim.args), key=lambda text: (text[0] == '-', text))})", _ATOM
    return f"{dim.kind}({', '.join(map(str, dim.args))})", _ATOM


def _is_conditional(dim: Dim) -> bool:
    return isinstance(dim, Expr) and dim.kind == "if"


def _shortest(factor: float) -> str:
    """The fewest digits that read back as the same float32."""
    rounded = (float(f"{factor:.{digits}g}") for digits in range(1, 10))
    return repr(next((number for number in rounded if choices.float32(number) == factor), factor))


def _division(dividend: Polynomial, sign: str, divisor: Dim) -> tuple[str, int]:
    text, binds = _polynomial(dividend)
    return f"{text if binds >= _PRODUCT else f'({text})'}{sign}{_operand(divisor, _ATOM)}", _QUOTIENT


def _polynomial(terms: Polynomial) -> tuple[str, int]:
    if not terms:
        return "0", _ATOM
    variable = [monomial for monomial in terms if monomial]
    if len(terms) == 2 and len(variable) == 1 and len(variable[0]) == 1 and terms[variable[0]] == 1:
        (only,) = variable[0]
        if only.kind == "//" and isinstance(only.args[1], int) and () in terms_of(only.args[0]):
            # (h + 1)//2 - 1 reads better as (h - 1)//2.
            return _division(add_to(terms_of(only.args[0]), {(): terms[()]}, only.args[1]), "//", only.args[1])
    if len(variable) > 1 and (number := common_factor(terms)[1]) > 1:
        return _product([{(): number}, *factors_of(split(terms, (), number)[0])])
    if len(factors := factors_of(terms)) > 1:
        return _product(factors)
    summands = _summands(terms)
    if len(summands) == 1 and not summands[0][0]:
        return summands[0][1]
    pieces: list[str] = []
    for negative, (text, binds) in sorted(summands, key=lambda summand: summand[0]):
        sign = (" - " if negative else " + ") if pieces else "-" * negative
        pieces.append(sign + (text if binds >= (_PRODUCT if sign == "-" else _QUOTIENT) else f"({text})"))
    return "".join(pieces), _SUM


def _summands(terms: Polynomial) -> list[tuple[bool, tuple[str, int]]]:
    """Whether each is subtracted, and its text. Terms that multiply out from a product are written as that."""
    products, rest = [], dict(terms)
    for part in unrelated_parts(terms) if max(map(len, terms)) > 1 and len(terms) <= MAX_TERMS else ():
        if constant := completion(part):
            whole, sign = add_to(part, {(): constant}), -1 if leading_coefficient(part) < 0 else 1
            if len(factors := factors_of(scaled(whole, sign))) > 1:
                add_to(rest, whole, -1)
                products.append((sign < 0, _product(factors)))
    return [*products, *((rest[each] < 0, _term(each, abs(rest[each]), alone=True)) for each in sorted(rest, key=rank))]


def _product(factors: list[Polynomial]) -> tuple[str, int]:
    pieces = []
    for factor in factors:
        if len(factor) > 1:
            number = common_factor(factor)[1]
            pieces += [str(number)] * (number > 1) + [f"({_polynomial(split(factor, (), number)[0])[0]})"]
        else:
            pieces.append(_term(*next(iter(factor.items())), alone=False)[0])
    return "*".join(sorted(pieces, key=lambda piece: not piece.isdigit())), _PRODUCT


def _term(monomial: Monomial, coefficient: int, alone: bool) -> tuple[str, int]:
    if not monomial:
        return str(coefficient), _ATOM
    if alone and coefficient == 1 and len(monomial) == 1:
        return _expression(monomial[0])
    pieces = [] if coefficient == 1 else [str(coefficient)]
    for factor in dict.fromkeys(monomial):
        exponent = monomial.count(factor)
        pieces.append(_operand(factor, _ATOM) + (f"**{exponent}" if exponent > 1 else ""))
    return "*".join(pieces), _PRODUCT


def _condition(formula: Formula) -> str:
    if formula.kind in ("and", "or"):
        nested: tuple[Condition, ...] = formula.args
        return f" {formula.kind} ".join(f"({part})" if part.kind in ("and", "or") else str(part) for part in nested)
    return " ".join(comparison_sides(formula))


def comparison_sides(comparison: Formula) -> tuple[str, str, str]:
    """The left side, the sign and the right side, with no term negative."""
    terms, sign = terms_of(comparison.args[0]), comparison.kind
    constant = terms.pop((), 0)
    direction = -1 if leading_coefficient(terms) < 0 else 1
    if added := completion(scaled(terms, direction)):
        whole = add_to(scaled(terms, direction), {(): added})
        return _side(whole), sign if direction > 0 else _MIRRORED[sign], str(added - direction * constant)
    left = {monomial: coefficient for monomial, coefficient in terms.items() if coefficient > 0}
    right = {monomial: -coefficient for monomial, coefficient in terms.items() if coefficient < 0}
    if not left:
        left, right, sign = right, {(): constant} if constant else {}, _MIRRORED[sign]
    elif right and sign == ">=" and constant == -1:
        sign = ">"
    elif right and constant > 0:
        left[()] = constant
    else:
        add_to(right, scaled({(): constant}, -1))
    return _side(left), sign, _side(right)


def _side(terms: Polynomial) -> str:
    text, binds = _polynomial(terms)
    return text if binds > _CONDITIONAL else f"({text})"
