"""Exports, as the command, the library and the service's jobs all make them."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from shapelens import formats
from shapelens.analysis import Analysis, analyse
from shapelens.analysis.names import listed
from shapelens.analysis.wording import value_text
from shapelens.errors import RequestError
from shapelens.formats.editing import editor_for
from shapelens.formats.output import Output
from shapelens.ir.graph import CALL, CONSTANT, Function, Model
from shapelens.ir.values import NEVER
from shapelens.outline.inlining import sheet_of
from shapelens.outline.scopes import Scopes
from shapelens.reports.causes import baked_problems
from shapelens.reports.cost import cost_json
from shapelens.reports.deployment import dynamic_tensors, tool_arguments
from shapelens.reports.shapes import problem_lines, shapes_json
from shapelens.reports.sheets import cost_csv, tensors_csv
from shapelens.request import Request
from shapelens.transform.branches import conditions_to_fold
from shapelens.transform.cut import cut_between, cut_scope
from shapelens.transform.fold import fix_inputs, fold, fold_branches
from shapelens.transform.free import CannotFree, free_baked_sizes
from shapelens.transform.inlining import with_calls_expanded
from shapelens.transform.shapes import with_inferred_shapes

# Spreadsheets read CSV as UTF-8 only if it has a byte-order mark.
_REPORTS = {
    "tensors.csv": lambda analysis: tensors_csv(analysis).encode("utf-8-sig"),
    "cost.csv": lambda analysis: cost_csv(analysis).encode("utf-8-sig"),
    "tensors.json": lambda analysis: json.dumps(shapes_json(analysis)).encode(),
    "cost.json": lambda analysis: json.dumps(cost_json(analysis)).encode(),
}
REPORTS = tuple(_REPORTS)
_SUFFIXES = {"mindir": ".mindir", "lite": ".ms", "onnx": ".onnx"}


@dataclass(frozen=True, slots=True)
class ExportOptions:
    report: str = ""
    """One of `REPORTS`, to write in place of the model."""
    fold: bool = False
    weights: bool = True
    inputs: tuple[str, ...] = ()
    """The tensors at which a cut starts."""
    outputs: tuple[str, ...] = ()
    scope: str = ""

    def __post_init__(self) -> None:
        if self.report and self.report not in REPORTS:
            raise RequestError(f'There is no report "{self.report}"; choose from {listed(REPORTS)}.')
        if self.report and (self.fold or self.cuts or not self.weights):
            raise RequestError("A report describes the model as it is; export the changed model, then report on that.")
        if self.scope and (self.inputs or self.outputs):
            raise RequestError("Cut out either a scope or what lies between tensors, not both.")

    @property
    def cuts(self) -> bool:
        return bool(self.inputs or self.outputs or self.scope)

    @classmethod
    def from_json(cls, data: object) -> ExportOptions:
        kinds = {each.name: type(each.default) for each in fields(cls)}
        if not isinstance(data, dict | None) or not kinds.keys() >= (data or {}).keys():
            raise RequestError(f"An export's options are an object with any of {listed(kinds)}.")
        given: dict[str, Any] = {}
        for name, value in (data or {}).items():
            if isinstance(value, list) and all(isinstance(item, str) for item in value):
                value = tuple(value)
            if isinstance(value, kinds[name]):
                given[name] = value
            elif value is not None:
                wanted = {bool: "true or false", str: "text", tuple: "a list of names"}[kinds[name]]
                raise RequestError(f'The option "{name}" must be {wanted}.')
        return cls(**given)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"inputs": list(self.inputs), "outputs": list(self.outputs)}


@dataclass(slots=True)
class ExportResult:
    refusal: str = ""
    """Why nothing was written."""
    files: tuple[Path, ...] = ()
    inputs: dict[str, str] = field(default_factory=dict)
    legal_sizes: list[str] = field(default_factory=list)
    rewrites: list[str] = field(default_factory=list)
    folded: int = 0
    """How many fewer operators the model runs."""
    dynamic: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    arguments: dict[str, str] = field(default_factory=dict)
    """The sizes as other tools take them for the source model, where all are numbers."""

    @property
    def ok(self) -> bool:
        return not self.refusal

    def to_json(self) -> dict[str, Any]:
        files = [path.relative_to(self.files[0].parent).as_posix() for path in self.files]
        return {"ok": self.ok, **asdict(self), "files": files}


def file_name(model: Model, options: ExportOptions) -> str:
    stem = model.files[0].stem if model.files else "model"
    return f"{stem}-{options.report or ('cut' if options.cuts else 'exported') + _SUFFIXES[model.format]}"


def export(
    model: Model, request: Request, options: ExportOptions, path: Path, keep: Iterable[Path] = ()
) -> ExportResult:
    """Neither the model's own files nor those in `keep`, such as the archive that it came in, are overwritten."""
    analysis = analyse(model, request)
    if options.report:
        return _export_report(analysis, options.report, Output(path, [*model.files, *keep]))
    if path.suffix.lower() in set(_SUFFIXES.values()) - {_SUFFIXES[model.format]}:
        raise RequestError(f"An export keeps the model's format; give the output the suffix {_SUFFIXES[model.format]}.")
    result = ExportResult()
    # At sizes that the whole model rejects, a part of it may still run.
    if not analysis.ok and not options.cuts:
        return _refused(analysis)
    try:
        analysis, result.rewrites = free_baked_sizes(analysis)
    except CannotFree as error:
        return ExportResult(f"error: {error}")
    if options.fold and not options.cuts and (expanded := _with_own_copies(analysis)) is not None:
        analysis = analyse(expanded, request)
        result.notes.append("Local functions were written out where they are called, as their calls differ in shape.")
    changed = _changed(analysis, options, result)
    if _is_rejected(analysis, changed):
        return _refused(analysis)
    result.files = formats.write(changed, path, weights=options.weights, keep=keep)
    # A tensor that became an input may have another label in the new file.
    label = formats.read(result.files[0]).label if options.cuts else changed.label
    result.inputs = {label(name): value_text(analysis, analysis.values[name]) for name in changed.main.inputs}
    result.notes += _notes(analysis, changed, options)
    if not options.cuts:
        result.legal_sizes = analysis.legal_sizes
        with suppress(RequestError):
            result.arguments = tool_arguments(analysis)
    return result


def _with_own_copies(analysis: Analysis) -> Model | None:
    """What differs between the calls of one function can be folded only in a copy for each."""
    contexts = Counter(each.target.name for each in analysis.paths.of if isinstance(each.target, Function))
    model = analysis.model
    differs = any(node.op.name == CALL and contexts[node.inputs[0]] > 1 for node in model.nodes())
    return with_calls_expanded(editor_for(model)) if differs and not analysis.sets_data_sizes else None


def _refused(analysis: Analysis) -> ExportResult:
    return ExportResult("\n".join(problem_lines(analysis)))


def _export_report(analysis: Analysis, report: str, output: Output) -> ExportResult:
    if not analysis.ok:
        return _refused(analysis)
    with output:
        output.write([_REPORTS[report](analysis)])
    partial = analysis.cost.partial if report.startswith("cost") else []
    return ExportResult(files=output.files, notes=[f"The costs are partial: {why}." for why in partial])


def _changed(analysis: Analysis, options: ExportOptions, result: ExportResult) -> Model:
    values = analysis.values
    model, fixed = fix_inputs(with_inferred_shapes(analysis, simplify=not options.cuts), analysis.inputs)
    if fixed:
        result.notes.append(
            f"Inputs that became constants, as their values were given: {listed(map(model.label, fixed))}."
        )
    if options.fold:
        before = _operators(model)
        model = fold(model, values)
        result.folded = before - _operators(model)
    elif conditions := conditions_to_fold(analysis):
        model = fold_branches(model, conditions)
        result.notes.append("A decided branch became the side that it takes, as its other side may not fit the sizes.")
    if options.scope:
        model = cut_scope(model, values, options.scope, _scope_paths(analysis))
    elif options.cuts:
        model = cut_between(model, values, options.inputs, options.outputs)
    if options.fold:
        result.dynamic = dynamic_tensors(analysis, model)
    return model


def _scope_paths(analysis: Analysis) -> dict[str, list[str]]:
    """The scopes as the viewer shows them, since those in a MindIR file are often stale."""
    paths = Scopes(sheet_of(analysis).rows).paths()
    return {row.node.key: [step.name for step in path] for row, path in paths.items() if row.node}


def _operators(model: Model) -> int:
    return sum(node.op.name != CONSTANT for node in model.nodes())


def _is_rejected(analysis: Analysis, model: Model) -> bool:
    if analysis.ok:
        return False
    kept = {node.key for node in model.nodes()}
    failing = (problem.node for problem in analysis.problems if problem.severity == "error")
    unreached = any(analysis.values.get(name) is NEVER for name in model.main.inputs)
    return unreached or any(node is None or node.key in kept for node in failing)


def _notes(analysis: Analysis, model: Model, options: ExportOptions) -> list[str]:
    notes = []
    if analysis.request.assume:
        notes.append(f"The file is right only where what was assumed holds: {listed(analysis.request.assume)}.")
    if analysis.departs_from_file:
        notes += [f"Warning: {each.message}." for each in baked_problems(analysis.explanation)]
    if not options.weights or any(each.data.content is None and each.data.count for each in model.weights.values()):
        notes.append("The file lacks weights, so it shows the graph but computes nothing useful.")
    if analysis.operators_without_rule:
        notes.append(f"The sizes were not checked at {listed(analysis.operators_without_rule)}, which have no rule.")
    return notes
