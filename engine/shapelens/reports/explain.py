"""The report of `explain`: where sizes come from, which nodes limit the inputs, and why some sizes fail."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from shapelens.analysis.chain import Link
from shapelens.analysis.contract import Clause
from shapelens.analysis.explain import dimension_chain
from shapelens.analysis.names import listed
from shapelens.analysis.result import Analysis
from shapelens.analysis.wording import node_name, node_text, shape_text, table
from shapelens.errors import RequestError
from shapelens.ir.traversal import tensors_in
from shapelens.reports.causes import baked_json, root_text
from shapelens.reports.shapes import problem_lines, problems_json
from shapelens.symbolic import Expr

MAX_OUTPUTS_EXPLAINED = 4
MAX_STEPS_SHOWN = 24


def find_tensor(analysis: Analysis, wanted: str) -> str:
    """The key of the tensor with this key, label or node name, or else of the only one whose name ends in it."""
    model, tensors = analysis.model, analysis.tensors
    if wanted in tensors:
        return wanted
    names: dict[str, list[str]] = {}
    for name, value in analysis.values.items():
        for key, _ in tensors_in(name, value):
            names.setdefault(model.label(name) + key.removeprefix(name), []).append(key)
    for node in model.nodes():
        keys = (
            [key for key, _ in tensors_in(node.key, analysis.values[node.key])] if node.key in analysis.values else []
        )
        if keys and keys[0] not in names.get(name := node_name(model, node), ()):
            names.setdefault(name, []).append(keys[0])
    found = names.get(wanted) or list({key: None for name in names if name.endswith(wanted) for key in names[name]})
    if len(found) == 1:
        return found[0]
    if found:
        raise RequestError(f'"{wanted}" fits {len(found)} tensors; name one of {listed(found)}.')
    from difflib import get_close_matches

    close = get_close_matches(wanted, list(names)[:5000])
    hint = f"did you mean {listed(close)}?" if close else "`shapelens symbolic` lists their names."
    raise RequestError(f'The model computes no tensor "{wanted}" at these sizes; {hint}')


def _shown(analysis: Analysis, number: object) -> str:
    return str(analysis.contract.simplify(number) if isinstance(number, Expr) else number)


def _step_json(analysis: Analysis, link: Link, numbers: Mapping[Any, object]) -> dict[str, Any]:
    before = listed(dict.fromkeys(_shown(analysis, numbers[source]) for source in link.sources))
    made = node_text(analysis.model, link.node) if link.node else f'"{analysis.model.label(link.slot.name)}"'
    return {
        "node": link.node and link.node.key,
        "value": link.slot.name,
        "size": _shown(analysis, link.number),
        "root": link.root,
        "text": root_text(analysis, link) if link.root else f"{made}, from {before}",
    }


def dimension_json(analysis: Analysis, key: str, axis: int) -> dict[str, Any]:
    """`steps` are the numbers that change on the way, sources first; `nodes` and `values` are the whole path."""
    chain = dimension_chain(analysis, key, axis)
    numbers = {link.slot: link.number for link in chain}
    return {
        "tensor": key,
        "axis": axis,
        "size": _shown(analysis, chain[-1].number),
        "steps": [_step_json(analysis, link, numbers) for link in chain if link.changes or len(link.sources) != 1],
        "nodes": list(dict.fromkeys(link.node.key for link in chain if link.node)),
        "values": list(dict.fromkeys(link.slot.name for link in chain)),
    }


def _dimensions(analysis: Analysis, tensor: str | None, axis: int | None) -> list[dict[str, Any]]:
    if tensor is not None:
        keys = [find_tensor(analysis, tensor)]
    else:
        outputs = (key for name, value in analysis.outputs.items() for key, _ in tensors_in(name, value))
        keys = [key for key in outputs if key in analysis.tensors][:MAX_OUTPUTS_EXPLAINED] if analysis.ok else []
    found = []
    for key in keys:
        rank = len(analysis.tensors[key].shape or ())
        if axis is not None and not -rank <= axis < rank:
            raise RequestError(
                f'"{tensor or key}" has the shape {shape_text(analysis.tensors[key].shape)}, so no axis {axis}.'
            )
        found += [dimension_json(analysis, key, at) for at in (range(rank) if axis is None else [axis % rank])]
    return found


def _asked_by(analysis: Analysis, clause: Clause) -> str:
    if clause.declared:
        return "only the file's dimension names say so, and runtimes do not check it"
    return f"asked by {node_text(analysis.model, clause.node)}" if clause.node else "follows from the assumptions"


def _clauses(analysis: Analysis) -> list[dict[str, Any]]:
    return [
        {
            "condition": str(clause.condition),
            "node": clause.node and clause.node.key,
            "declared": clause.declared,
            "text": _asked_by(analysis, clause),
        }
        for clause in (analysis.contract.clauses if analysis.ok else ())
    ]


def explain_json(analysis: Analysis, tensor: str | None = None, axis: int | None = None) -> dict[str, Any]:
    """Without a tensor, the first outputs are explained."""
    return {
        "ok": analysis.ok,
        "problems": problems_json(analysis),
        "dimensions": _dimensions(analysis, tensor, axis),
        "contract": _clauses(analysis),
        "baked": baked_json(analysis.explanation) if analysis.departs_from_file else [],
    }


def explain_text(analysis: Analysis, tensor: str | None = None, axis: int | None = None) -> str:
    sections = []
    for found in _dimensions(analysis, tensor, axis):
        name, _, within = found["tensor"].partition("#")
        label = analysis.model.label(name) + (f"#{within}" if within else "")
        rows = [(step["size"], step["text"]) for step in found["steps"]]
        if (hidden := len(rows) - MAX_STEPS_SHOWN) > 0:
            rows[MAX_STEPS_SHOWN // 2 : -MAX_STEPS_SHOWN // 2] = [("...", f"{hidden} more steps, which --json lists")]
        shape = shape_text(analysis.tensors[found["tensor"]].shape)
        sections.append([f'Axis {found["axis"]} of "{label}" {shape} is {found["size"]}', *table(rows)])
    if tensor is None and (clauses := _clauses(analysis)):
        sections.append(["Legal sizes", *table([(each["condition"], each["text"]) for each in clauses])])
    sections.append(problem_lines(analysis))
    return "\n\n".join("\n".join(lines) for lines in sections if lines) or "No output has a size to explain."
