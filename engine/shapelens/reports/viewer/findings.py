"""What the document says about the model as a whole: the file, its inputs, its problems and its functions."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

from shapelens.analysis import Analysis
from shapelens.analysis.calls import Calls
from shapelens.analysis.fresh import is_small
from shapelens.ir.values import Scalar, Tensor, Value
from shapelens.outline.rows import INPUT, Row, Sheet
from shapelens.reports.shapes import problems_json
from shapelens.reports.viewer.texts import attribute_text

MOST_PROBLEMS = 500
_FORMATS = {"mindir": "MindIR", "lite": "MindSpore Lite", "onnx": "ONNX"}


def findings(analysis: Analysis, sheet: Sheet, by_key: Mapping[str, int]) -> dict[str, Any]:
    model = analysis.model
    facts = {name.replace("_", " ").capitalize(): attribute_text(text) for name, text in model.metadata.items()}
    facts["Opsets"] = ", ".join(f"{domain or 'ai.onnx'} {version}" for domain, version in model.opsets.items())
    facts["Nodes"] = f"{sum(len(function.nodes) for function in model.functions.values()):,}"
    facts["Weights"] = f"{len(model.weights):,}"
    inputs = [row for row in sheet.rows if row.role == INPUT and row.analysis is analysis]
    return {
        "format": _FORMATS[model.format],
        "facts": [(name, text) for name, text in facts.items() if text],
        "request": analysis.request.to_json(),
        "inputs": [_input(row) for row in inputs],
        "contract": analysis.legal_sizes,
        "problems": _problems(analysis, by_key),
        **_functions(analysis, sheet, by_key),
    }


def _input(row: Row) -> dict[str, Any]:
    value = row.outputs[0].value
    sizes = list(map(str, value.dims)) if isinstance(value, Tensor) and value.dims is not None else None
    return {"node": row.index, "name": row.hint, "sizes": sizes, "control": _control(value)}


def _control(value: Value) -> str | None:
    if not isinstance(value, Tensor | Scalar) or value.dtype is None:
        return None
    dims = value.dims if isinstance(value, Tensor) else ()
    if dims is None or not is_small(value.dtype, dims):
        return None
    return "bool" if value.dtype.is_bool and all(size == 1 for size in dims) else "int"


def failure_explanation(failure: Mapping[str, Any]) -> dict[str, Any]:
    # The lines of the fix after its first are options for the command.
    lines = {"Cause": failure["cause"], "Fix": failure["fix"][:1]}
    return {
        "lines": [(label, "\n".join(texts)) for label, texts in lines.items() if texts],
        "steps": [(key, "the cause" if key == failure["caused_by"] else "") for key in failure["path"]],
    }


def _problems(analysis: Analysis, by_key: Mapping[str, int]) -> list[dict[str, Any]]:
    found = [
        {"node": by_key.get(each["node"], -1), "severity": each["severity"], "message": each["message"]}
        | ({"explanation": failure_explanation(each)} if "cause" in each else {})
        for each in problems_json(analysis)[:MOST_PROBLEMS]
    ]
    notes: dict[tuple[str, str], list[int]] = {}
    for node, gap in analysis.gaps.items():
        if gap.kind != "fault":
            notes.setdefault((node.op.name, gap.reason), []).append(by_key.get(node.key, -1))
    for (op, reason), nodes in list(notes.items())[:MOST_PROBLEMS]:
        others = f", here and at {len(nodes) - 1:,} more" if len(nodes) > 1 else ""
        found.append({"node": nodes[0], "severity": "note", "message": f"{op} is not inferred{others}: {reason}"})
    return found


def _functions(analysis: Analysis, sheet: Sheet, by_key: Mapping[str, int]) -> dict[str, Any]:
    model = analysis.model
    if len(model.functions) == 1:
        return {"functions": [], "nodeFunctions": []}
    calls = Calls(model)
    recursive = {function for cycle in calls.cycles for function in cycle}
    functions = [model.main, *(each for each in model.functions.values() if each is not model.main)]
    numbers = {function: number for number, function in enumerate(functions)}
    owners = {name: numbers[each] for each in functions for node in each.nodes for name in node.outputs}
    owners |= {name: numbers[each] for each in functions for name in each.inputs}
    rows = [(row.index, owners.get(row.outputs[0].name, 0)) for row in sheet.rows if row.outputs]
    described = [
        {
            "name": model.label(function.name),
            "node": sheet.starts[function.name].index,
            "recursive": function in recursive,
            "callers": [
                (numbers[site.caller], by_key[site.node.key])
                for site in calls.callers[function]
                if site.node.key in by_key
            ],
        }
        for function in functions
    ]
    return {"functions": described, "nodeFunctions": [next(run) for _, run in groupby(rows, itemgetter(1))]}
