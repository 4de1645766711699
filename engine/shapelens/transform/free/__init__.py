"""Frees a size that an export baked into its constants, such as a batch of 1."""

from __future__ import annotations

import re

from shapelens.analysis import Analysis, analyse
from shapelens.analysis.baked.derived import find_derived
from shapelens.analysis.baked.findings import Findings, Obstacle
from shapelens.analysis.baked.search import find_rewrites
from shapelens.analysis.baked.sizes import Freed
from shapelens.analysis.contract import in_force
from shapelens.analysis.general import input_sizes
from shapelens.errors import RequestError
from shapelens.formats.editing import editor_for
from shapelens.symbolic import Symbol, symbols_of
from shapelens.transform.free.rewrites import CannotFree, apply, blame
from shapelens.transform.inlining import with_calls_expanded

__all__ = ["CannotFree", "free_baked_sizes"]

_NOT_EDITABLE = "it holds the old size, and Lite's files cannot be rewritten; free its source model and convert that"


def free_baked_sizes(analysis: Analysis) -> tuple[Analysis, list[str]]:
    """The analysis of a model in which the request's named sizes can vary, and a sentence for each rewrite."""
    old = _old_sizes(analysis)
    if not old:
        return analysis, []
    try:
        return _freed(analysis, old)
    except CannotFree:
        # Each call of a local function may need another rewrite, so each gets a copy of its own.
        may_change = analysis.model.operators.takes_new_nodes and not analysis.sets_data_sizes
        expanded = with_calls_expanded(editor_for(analysis.model)) if may_change else None
        if expanded is None:
            raise
    analysis, sentences = _freed(analyse(expanded, analysis.request), old)
    return analysis, ["Local functions were written out where they are called", *sentences]


def _freed(analysis: Analysis, old: dict[Symbol, int]) -> tuple[Analysis, list[str]]:
    analysis, sentences = _rewritten(analysis, find_rewrites(analysis, old))
    # The search tried each node on its own, so an analysis of what will be written has the last word.
    freed = Freed(old)
    for requirement in analysis.requirements:
        if not requirement.warning and (blocked := freed.blocked_by(in_force(requirement))):
            raise blame(analysis.model, Obstacle(blocked, requirement.node, requirement.describe()))
    analysis, numbers = _rewritten(analysis, find_derived(analysis, old))
    return analysis, sentences + numbers


def _rewritten(analysis: Analysis, findings: Findings) -> tuple[Analysis, list[str]]:
    model = analysis.model
    if findings.obstacle:
        raise blame(model, findings.obstacle)
    first = next((node for each in findings.rewrites.values() for node, _ in each), None)
    if first is None:
        return analysis, []
    if not model.operators.takes_new_nodes:
        raise blame(model, Obstacle(findings.sizes, first, _NOT_EDITABLE))
    model, sentences = apply(editor_for(model), findings)
    return analyse(model, analysis.request), sentences


def _old_sizes(analysis: Analysis) -> dict[Symbol, int]:
    """The symbols that the request puts where the file declares a number, or where the model takes only one."""
    request = analysis.request
    old: dict[Symbol, int] = {}
    named = set(re.findall(r"\w+", " ".join(map(str, [*request.shapes.values(), *request.dims.values()]))))
    formulas = []
    for _, _, size, was in input_sizes(analysis):
        if isinstance(size, Symbol) and size.name in named and not isinstance(was, int):
            was = only if isinstance(only := analysis.contract.simplify(size), int) else None
        if not isinstance(was, int) or isinstance(size, int):
            continue
        if not isinstance(size, Symbol):
            formulas.append(size)
        elif old.setdefault(size, was) != was:
            raise RequestError(f"{size} stands for both {old[size]} and {was} in the file; give these two names.")
    for formula in formulas:
        if not symbols_of(formula) <= old.keys():
            raise RequestError(f"To free a fixed size, give it a plain name in place of {formula}.")
    return {each: was for each, was in old.items() if was}
