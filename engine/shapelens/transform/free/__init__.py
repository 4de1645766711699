"""Frees a size that an export baked into its constants, such as a batch of 1."""

from __future__ import annotations

import re

from shapelens.analysis import Analysis, analyse
from shapelens.analysis.contract import in_force
from shapelens.errors import RequestError
from shapelens.formats.editing import EDITABLE, editor_for
from shapelens.ir.graph import Model
from shapelens.ir.values import Tensor
from shapelens.symbolic import Symbol, symbols_of
from shapelens.transform.free.placement import is_reshape, reshape_options
from shapelens.transform.free.rewrites import CannotFree, apply, blame
from shapelens.transform.free.search import Search
from shapelens.transform.free.sizes import Freed
from shapelens.transform.inlining import with_calls_expanded

__all__ = ["CannotFree", "free_baked_sizes"]


def free_baked_sizes(analysis: Analysis) -> tuple[Analysis, list[str]]:
    """The analysis of a model in which the request's named sizes can vary, and a sentence for each rewrite."""
    old = _old_sizes(analysis)
    if not old:
        return analysis, []
    try:
        return _freed(analysis, Freed(old))
    except CannotFree:
        # Each call of a local function may need another rewrite, so each gets a copy of its own.
        may_change = analysis.model.format in EDITABLE and not analysis.sets_data_sizes
        expanded = with_calls_expanded(editor_for(analysis.model)) if may_change else None
        if expanded is None:
            raise
    analysis, sentences = _freed(analyse(expanded, analysis.request), Freed(old))
    return analysis, ["Local functions were written out where they are called", *sentences]


def _freed(analysis: Analysis, freed: Freed) -> tuple[Analysis, list[str]]:
    model = analysis.model
    editor = editor_for(model) if model.format in EDITABLE else None
    search = Search(analysis, freed, editor)
    rewrites = search.run()
    sentences: list[str] = []
    if rewrites and editor is None:
        reason = "it holds the old size, and a .ms file cannot be rewritten; free its source model and convert that"
        raise blame(model, freed.old, rewrites[0].node, reason)
    if rewrites and editor is not None:
        model, sentences = apply(editor, freed, rewrites, analysis.inputs)
        analysis = analyse(model, analysis.request)
    _check(model, analysis, freed, search.ways.examined)
    return analysis, sentences


def _old_sizes(analysis: Analysis) -> dict[Symbol, int]:
    """The symbols that the request puts where the file declares a number, or where the model takes only one."""
    model, request = analysis.model, analysis.request
    old: dict[Symbol, int] = {}
    named = set(re.findall(r"\w+", " ".join(map(str, [*request.shapes.values(), *request.dims.values()]))))
    formulas = []
    for name, value in analysis.inputs.items():
        declared = model.declared.get(name)
        if not isinstance(value, Tensor) or declared is None or declared.shape is None:
            continue
        for size, was in zip(value.shape, declared.shape, strict=True):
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


def _check(model: Model, analysis: Analysis, freed: Freed, examined: set[str]) -> None:
    """The search does not enter functions, so the whole analysis has the last word."""
    for requirement in analysis.requirements:
        if not requirement.warning and (blocked := freed.blocked_by(in_force(requirement))):
            raise blame(model, blocked, requirement.node, requirement.describe())
    for node in model.nodes():
        if node.key in analysis.values and node.key not in examined and is_reshape(model, node):
            options = reshape_options(model, freed, node, tuple(analysis.values[name] for name in node.inputs), {})
            if options is None or all(option.sizes is not None for option in options):
                raise blame(
                    model, freed.old, node, "it may hold the old size, at a place where that cannot be followed"
                )
