"""The report of `explain --program`: the shape program, what it needs, and what it gives at some sizes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from shapelens.analysis.names import listed
from shapelens.analysis.needed import needed_marks
from shapelens.analysis.result import Analysis
from shapelens.analysis.wording import shape_text, table
from shapelens.ir.traversal import tensors_in
from shapelens.reports.shapes import problem_json, tensor_json


def program_json(analysis: Analysis, sizes: Mapping[str, int]) -> dict[str, Any]:
    """`shapes` gives each tensor's steps, and `tensors` what they come to at `sizes`."""
    evaluation, needed = analysis.evaluate(**sizes), needed_marks(analysis.provenance)
    shapes, places = analysis.program.shapes
    return {
        "ok": evaluation.ok,
        "problems": [problem_json(analysis, each) for each in evaluation.problems],
        "nearest": None if evaluation.ok else evaluation.nearest,
        "program": analysis.program.to_json(),
        "shapes": {key: shapes[place].steps for key, place in places.items()},
        "needed_shapes": sorted(needed.shapes),
        "needed_values": sorted(needed.values),
        "tensors": {key: tensor_json(info) for key, info in evaluation.tensors.items()},
        "unevaluated": evaluation.unevaluated,
    }


def program_text(analysis: Analysis, sizes: Mapping[str, int]) -> str:
    evaluation, needed = analysis.evaluate(**sizes), needed_marks(analysis.provenance)
    label = analysis.model.label
    shapes, places = analysis.program.shapes
    outputs = []
    for name, value in analysis.outputs.items():
        for key, _ in tensors_in(name, value):
            steps = shapes[places[key]].steps
            written = "unknown" if steps is None else f"[{', '.join(map(analysis.program.reference, steps))}]"
            result = evaluation.unevaluated.get(key) or shape_text(evaluation.tensors[key].shape)
            outputs.append((label(name) + key.removeprefix(name), written, result if sizes else ""))
    marks = (("shape", needed.shapes), ("contents", needed.values))
    inputs = [
        (label(name), " and ".join(what for what, names in marks if name in names) or "nothing")
        for name in analysis.inputs
    ]
    reasons: dict[str, list[str]] = {}
    for key, reason in evaluation.unevaluated.items():
        if sizes or not reason.endswith("not set"):
            reasons.setdefault(reason, []).append(key)
    verdict = [
        f"{each.severity}: {each.message}" + (f" (at {each.node.key})" if each.node else "")
        for each in evaluation.problems
    ]
    if not evaluation.ok and evaluation.nearest:
        nearest = listed(f"{name} = {size}" for name, size in evaluation.nearest.items())
        verdict.append(f"  fix:   the nearest legal sizes are {nearest}")
    sections = {
        "Program": [f"  {line}" for line in analysis.program.dump().splitlines()],
        "What the outputs' shapes need of each input": table(inputs),
        "Outputs": table(outputs),
        "Cannot be evaluated": table([(f"{len(keys)} of the results", reason) for reason, keys in reasons.items()]),
    }
    return "\n\n".join(
        filter(None, (*("\n".join((title, *lines)) for title, lines in sections.items() if lines), "\n".join(verdict)))
    )
