"""The report of `infer` and `symbolic`."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from shapelens.analysis.requirements import Problem
from shapelens.analysis.result import Analysis, TensorInfo
from shapelens.analysis.wording import node_name, node_text, quantisation_text, table, value_text
from shapelens.ir.data import Quantisation
from shapelens.ir.traversal import ordered_symbols, tensors_in
from shapelens.ir.values import NEVER, Items, Repeated, Tensor, Unknown, Value
from shapelens.reports.summary import summary_json, summary_lines
from shapelens.rules import control
from shapelens.rules.joining import depends_on_data
from shapelens.rules.table import Row
from shapelens.symbolic import Condition, Expr, Symbol, bounds, minimum

MAX_PROBLEMS_SHOWN = 10
_FOLDED_FAMILIES = ("plumbing", "shape")


def tensor_json(info: TensorInfo, *, formulas: bool = True) -> dict[str, Any]:
    shape = None
    if info.shape is not None:
        shape = [
            size if isinstance(size, int) else str(size) if formulas and size is not None else None
            for size in info.shape
        ]
    found = {"dtype": info.dtype.name if info.dtype else None, "shape": shape, "source": info.source}
    return found | {"layout": info.layout} if info.layout else found


def problem_json(analysis: Analysis, problem: Problem) -> dict[str, Any]:
    node = problem.node
    return {
        "severity": problem.severity,
        "message": problem.message,
        "node": node and node.key,
        "name": node and node_name(analysis.model, node),
        "op": node and node.op.name,
        "operands": [value_text(analysis, each) for each in problem.operands if isinstance(each, Tensor | Items)],
    }


def problems_json(analysis: Analysis) -> list[dict[str, Any]]:
    """The first error has its cause and fix too, and a constant that silently swallows a size is a warning."""
    found = [problem_json(analysis, each) for each in analysis.problems]
    if analysis.ok and not analysis.departs_from_file:
        return found
    from shapelens.reports.causes import baked_problems, failure_json

    if failure := failure_json(analysis.explanation):
        return [found[0] | failure, *found[1:]]
    return [*(problem_json(analysis, each) for each in baked_problems(analysis.explanation)), *found]


def _symbol_json(analysis: Analysis, each: Symbol) -> dict[str, Any]:
    low, high = bounds(each)
    found: dict[str, Any] = {"name": each.name, "origin": each.origin.value, "min": low, "max": high}
    if birth := analysis.data_symbols.get(each):
        found |= {"node": birth.node.key, "at_most": None if birth.at_most is None else str(birth.at_most)}
    return found


def _data_sizes(analysis: Analysis) -> list[Symbol]:
    if not analysis.data_symbols:
        return []
    return [
        each for each in ordered_symbols(analysis.values.values(), sizes_only=True) if each in analysis.data_symbols
    ]


def _quantisation_json(each: Quantisation) -> dict[str, Any]:
    """JSON has no infinity and no NaN."""
    return asdict(each) | {"scales": [scale if math.isfinite(scale) else None for scale in each.scales]}


def shapes_json(analysis: Analysis, *, formulas: bool = True) -> dict[str, Any]:
    """Without `formulas`, a size that is not a number is null."""
    model, tensors = analysis.model, analysis.tensors
    distinct = {id(info): info for info in tensors.values()}
    spelled = {identity: tensor_json(info, formulas=formulas) for identity, info in distinct.items()}

    def interface(values: Mapping[str, Value]) -> list[dict[str, Any]]:
        return [
            {"key": key, "name": model.label(name) + key.removeprefix(name)}
            | tensor_json(analysis.info(tensor), formulas=formulas)
            for name, value in values.items()
            for key, tensor in tensors_in(name, value)
        ]

    return {
        "ok": analysis.ok,
        "problems": problems_json(analysis),
        "constraints": [str(each) for each in analysis.constraints],
        "contract": analysis.legal_sizes,
        "symbols": [_symbol_json(analysis, each) for each in (*analysis.symbols.values(), *_data_sizes(analysis))],
        "inputs": interface(analysis.inputs),
        "outputs": interface(analysis.outputs),
        "operators_without_rule": analysis.operators_without_rule,
        "unknown": [{"node": node.key, "op": node.op.name, "why": gap.reason} for node, gap in analysis.gaps.items()],
        "model": summary_json(model),
        "quantisation": {name: _quantisation_json(each) for name, each in model.quantisation.items()},
        "tensors": {key: spelled[id(info)] for key, info in tensors.items()},
    }


def shapes_text(analysis: Analysis, *, every_node: bool = False) -> str:
    """The nodes come first, so that the answer is what stays on screen."""
    sections = [
        summary_lines(analysis.model),
        *_node_sections(analysis, every_node),
        _titled("Quantisation", table(_quantisation_rows(analysis))),
        ["Inputs", *table(_interface_rows(analysis, analysis.inputs))],
        ["Outputs", *table(_interface_rows(analysis, analysis.outputs))],
        _titled(
            "Sizes that depend on the data", table([_data_size_row(analysis, each) for each in _data_sizes(analysis)])
        ),
        _titled("Legal sizes", [f"  {line}" for line in analysis.legal_sizes] if analysis.ok else []),
        _titled("Operators without a rule", [f"  {name}" for name in analysis.operators_without_rule]),
        problem_lines(analysis),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _titled(title: str, lines: list[str]) -> list[str]:
    return [title, *lines] if lines else []


def _is_folded(row: Row | None) -> bool:
    return row is not None and (row.family in _FOLDED_FAMILIES or row.rule in control.CLOSURE_RULES)


def _holds_data(value: Value) -> bool:
    if isinstance(value, Tensor) and value.elements and value.dtype and not value.dtype.is_float:
        return any(
            each is None or (isinstance(each, Expr | Condition) and depends_on_data(each)) for each in value.elements
        )
    return isinstance(value, Tensor | Repeated | Unknown) or any(tensors_in("", value))


def _node_sections(analysis: Analysis, every_node: bool) -> list[list[str]]:
    model, values, sections = analysis.model, analysis.values, []
    texts: dict[int, str] = {}
    folded = {op for op in {node.op for node in model.nodes()} if _is_folded(model.operators.find(op))}
    for function in model.functions.values():
        rows = []
        for node in function.nodes:
            results = [values[name] for name in node.outputs if name and name in values]
            is_work = node.op not in folded and any(map(_holds_data, results))
            if results and (every_node or (is_work and results[0] is not NEVER)):
                for value in results:
                    if id(value) not in texts:
                        texts[id(value)] = value_text(analysis, value)
                note = f"  ({gap.reason})" if (gap := analysis.gaps.get(node)) else ""
                rows.append(
                    (node.op.name, "; ".join(texts[id(each)] for each in results) + note, node_name(model, node))
                )
        title = "Nodes" if function is model.main else f"Function {model.label(function.name)}"
        sections.append(_titled(title, table(rows)))
    return sections


def _interface_rows(analysis: Analysis, values: Mapping[str, Value]) -> list[tuple[str, str]]:
    """Inputs that differ only in a number, as the layers of a cache do, share a row."""
    groups: dict[tuple[str, str], list[str]] = {}
    for name, value in values.items():
        label = analysis.model.label(name)
        parts: list[tuple[str, Value]] = list(tensors_in(label, value)) if isinstance(value, Items) else []
        for key, part in parts or [(label, value)]:
            groups.setdefault((re.sub(r"\d+", "*", key), value_text(analysis, part)), []).append(key)
    return [
        row
        for (pattern, text), names in groups.items()
        for row in ([(f"{pattern} × {len(names)}", text)] if len(names) > 3 else [(name, text) for name in names])
    ]


def _quantisation_rows(analysis: Analysis) -> list[tuple[str, str, str]]:
    model, values = analysis.model, analysis.values
    return [
        (model.label(name), value_text(analysis, value), quantisation_text(model.quantisation[name]))
        for name in model.quantisation
        if (value := values.get(name)) is not None
    ]


def _data_size_row(analysis: Analysis, each: Symbol) -> tuple[str, str]:
    birth = analysis.data_symbols[each]
    limits = [limit for limit in (birth.at_most, bounds(each)[1]) if limit is not None]
    limit = f", at most {analysis.contract.simplify(minimum(*limits))}" if limits else ""
    return each.name, f"from {node_text(analysis.model, birth.node)}{limit}"


def problem_lines(analysis: Analysis) -> list[str]:
    lines, problems = [], problems_json(analysis)
    for found in problems[:MAX_PROBLEMS_SHOWN]:
        if found["node"] is None:
            lines.append(f"{found['severity']}: {found['message']}")
        else:
            operands = f" cannot take {' and '.join(found['operands'])}" if found["operands"] else ""
            lines += [f'{found["severity"]}: {found["op"]} "{found["name"]}"{operands}', f"  {found['message']}"]
        for title in ("cause", "fix"):
            lines += [f"  {'' if at else title + ':':7}{line}" for at, line in enumerate(found.get(title, ()))]
    if (rest := len(problems) - MAX_PROBLEMS_SHOWN) > 0:
        lines.append(f"and {rest} more problems, which --json lists")
    return lines
