"""Formulas as Python text, written as a person would."""

from __future__ import annotations

from shapelens.symbolic import choices
from shapelens.symbolic.formulas import Condition, Dim, Expr, Formula, Monomial, Sum
from shapelens.symbolic.polynomial import Polynomial, add_to, common_factor, rank, scaled, split, terms_of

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
        return f"{_operand(if_true, _SUM)} if {when} else {if_false}", _CONDITIONAL
    if dim.kind == "scale":
        return f"scale({dim.args[0]}, {_shortest(dim.args[1])})", _ATOM
    if dim.kind == "max" and len(dim.args) == 2 and not add_to(terms_of(dim.args[0]), terms_of(dim.args[1])):
        return f"abs({min(map(str, dim.args), key=lambda text: (text[0] == '-', text))})", _ATOM
    return f"{dim.kind}({', '.join(map(str, dim.args))})", _ATOM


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
    factors, number = common_factor(terms)
    if len(variable) > 1 and (factors or number > 1):
        return (
            f"{_term(factors, number, alone=False)[0]}*({_polynomial(split(terms, factors, number)[0])[0]})",
            _PRODUCT,
        )
    ordered = sorted(terms, key=lambda monomial: (terms[monomial] < 0, rank(monomial)))
    if len(ordered) == 1 and terms[ordered[0]] > 0:
        return _term(ordered[0], terms[ordered[0]], alone=True)
    pieces = []
    for monomial in ordered:
        text, binds = _term(monomial, abs(terms[monomial]), alone=True)
        if binds < (_SUM if pieces or terms[monomial] > 0 else _PRODUCT):
            text = f"({text})"
        pieces.append(
            f"{' - ' if pieces else '-'}{text}" if terms[monomial] < 0 else f"{' + ' if pieces else ''}{text}"
        )
    return "".join(pieces), _SUM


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
