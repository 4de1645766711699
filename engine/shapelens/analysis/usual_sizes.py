"""Which input sizes belong together, and the legal ones at which sliders start and costs are compared."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress

from shapelens.analysis.result import Analysis
from shapelens.ir.values import Tensor
from shapelens.symbolic import Dim, Origin, Symbol, any_of, eq, evaluate, ge, substitute, symbols_of
from shapelens.symbolic.formulas import Sum, walk
from shapelens.symbolic.program import Program
from shapelens.symbolic.search import example

_IMAGE_SIDES = (224, 256, 512, 128, 64, 32, 16, 8, 4, 2)
_LENGTHS = (128, 64, 32, 16, 8, 4, 2, 512)
_COUNT = 4


def ties(analysis: Analysis, program: Program) -> list[list[str]]:
    """The input symbols that are broadcast together or must be equal, which read better under one name."""
    equal: dict[Dim, list[Symbol]] = defaultdict(list)
    for each in analysis.symbols.values():
        equal[analysis.contract.simplify(each)].append(each)
    together = [found for key, found in equal.items() if not isinstance(key, int)]
    for op, *operands in program.steps:
        if op == "broadcast":
            steps = (program.steps[operand] for operand in operands)
            together.append([program.symbols[step[1]] for step in steps if step[0] == "symbol"])
    # Where the contract says which side may be 1, the broadcast is simplified out of every shape.
    for constraint in analysis.constraints:
        if len(pair := list(symbols_of(constraint))) == 2:
            same, (first, second) = eq(*pair), (eq(each, 1) for each in pair)
            if constraint in (any_of(same, first), any_of(same, second)):
                together.append(pair)

    groups: dict[str, set[str]] = {}
    for symbols in together:
        names = [each.name for each in symbols if each.origin is Origin.INPUT and each.name in analysis.symbols]
        joined = set(names).union(*(groups.get(name, ()) for name in names))
        groups.update(dict.fromkeys(joined, joined))
    ordered: dict[int, list[str]] = defaultdict(list)
    for name in analysis.symbols:
        if len(groups.get(name, ())) > 1:
            ordered[id(groups[name])].append(name)
    return list(ordered.values())


def starting_sizes(analysis: Analysis, program: Program, together: list[list[str]]) -> dict[str, int]:
    """One image or one sequence of a usual size, with the sizes that meet in the graph set alike."""
    symbols = analysis.symbols
    shapes = [value.dims for value in analysis.inputs.values() if isinstance(value, Tensor) and value.dims]
    batches = {str(dims[0]) for dims in shapes if len(dims) > 1} | {name for name in symbols if "batch" in name}
    batches.update(name for names in together if not batches.isdisjoint(names) for name in names)
    takes_images = all(len(dims) > 3 for dims in shapes[:1])
    tried = []
    for length in _IMAGE_SIDES if takes_images else _LENGTHS:
        usual = {name: 1 if name in batches else length for name in symbols}
        usual |= {name: _COUNT for name, each in symbols.items() if each.origin is Origin.VALUE}
        sizes = {name: _allowed(each, usual[name]) for name, each in symbols.items()}
        for name, formula in analysis.followers.items():
            with suppress(KeyError, ArithmeticError):
                sizes[name] = evaluate(formula, sizes)
        if not any(check.condition is not False for check in program.failed(program.run(sizes))):
            return sizes
        tried.append(sizes)
    needed = [*analysis.constraints, *(ge(each, 1) for each in symbols.values() if each.origin is Origin.INPUT)]
    advised = [check.condition for check in program.checks if check.warning and check.condition is not False]
    legal = analysis.ok and (example([*needed, *advised]) or example(needed))
    return tried[0] | {name: size for name, size in (legal or {}).items() if name in symbols}


def _allowed(symbol: Symbol, size: int) -> int:
    size += (symbol.remainder - size) % symbol.divisor
    return int(min(max(size, symbol.low), symbol.high))


def followers(analysis: Analysis) -> dict[str, Dim]:
    """The sizes that others decide: by the contract, or as the sum that it lets a mask's length be."""
    usual: dict[Symbol, Dim] = {}
    later_first = list(reversed(analysis.symbols.values()))
    for constraint in analysis.constraints:
        with suppress(ArithmeticError):
            whole = substitute(constraint, usual) if usual else constraint
            for part in walk([whole]):
                if part.kind == "==" and (solved := _solved(part.args[0], later_first, forced=part is whole)):
                    usual = {each: substitute(size, solved) for each, size in usual.items()} | solved
                    break
    sizes = {name: analysis.contract.simplify(each) for name, each in analysis.symbols.items()}
    sizes |= {name: substitute(size, usual) for name, size in sizes.items() if usual}
    return {name: size for name, size in sizes.items() if size is not analysis.symbols[name]}


def _solved(zero: Dim, symbols: list[Symbol], forced: bool) -> dict[Symbol, Dim]:
    """One symbol as a sum of others or, where the equation has to hold, as another."""
    involved = symbols_of(zero)
    if any(each.origin is not Origin.INPUT for each in involved):
        return {}
    for each in filter(involved.__contains__, symbols):
        for rest in (each - zero, each + zero):
            adds = isinstance(rest, Sum) and len(rest.terms) > 1 and all(factor > 0 for _, factor in rest.terms)
            if each not in symbols_of(rest) and (adds or (forced and isinstance(rest, Symbol))):
                return {each: rest}
    return {}
