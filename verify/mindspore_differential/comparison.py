"""Compares shapelens with what MindSpore did in one trial."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shapelens.analysis import Analysis, analyse
from shapelens.formats import read
from shapelens.ir.graph import Declared, Model, Node
from shapelens.ir.traversal import substitute_in
from shapelens.ir.values import Items, Repeated, Scalar, Tensor, Value
from shapelens.request import Request
from shapelens.rules.table import CONTROL, PLUMBING
from shapelens.symbolic import Dim, bounds, substitute

NO_KERNEL = re.compile(r"unsupported op|not support|kernel.*(select|regist)|(select|regist).*kernel", re.IGNORECASE)

Leaf = dict[str, Any]
"""A tensor's `dtype` and `shape`, or a number's `value`. A size that the compiler does not know is None."""


@dataclass
class Verdict:
    faults: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """What shapelens left unknown, other than sizes that it says depend on the data."""
    skipped: str | None = None
    by_kernel: set[str] = field(default_factory=set)
    by_compiler: set[str] = field(default_factory=set)
    last: set[str] = field(default_factory=set)
    """The primitives that the trial is about, which a fault counts against."""


def _leaves(value: Value) -> Iterator[Value]:
    if isinstance(value, Items):
        for item in value.items:
            yield from _leaves(item)
    elif isinstance(value, Repeated) and isinstance(value.length, int):
        yield from [value.element] * value.length
    elif isinstance(value, Tensor | Scalar):
        yield value


def _stored(declared: Declared | None) -> list[Leaf]:
    """Nothing, if the compiler does not know how many leaves there are."""
    leaves, pending = [], [declared] if declared else []
    while pending:
        each = pending.pop()
        if each.kind == "tensor":
            leaves.append({"dtype": each.dtype and each.dtype.name, "shape": each.shape})
        elif each.kind == "scalar":
            leaves.append({"value": None})
        elif each.kind in ("tuple", "list"):
            if each.items is None:
                return []
            pending += reversed(each.items)
    return leaves


def _fits(size: Dim, wanted: int | None) -> bool:
    low, high = bounds(size)
    return wanted is None or ((low is None or low <= wanted) and (high is None or wanted <= high))


def _is_wrong(ours: Value, truth: Leaf) -> bool:
    if isinstance(ours, Scalar):
        known = isinstance(ours.value, int | float) and truth.get("value") is not None
        return bool(truth.get("shape")) or (known and not math.isclose(ours.value, truth["value"], rel_tol=1e-5))
    if "shape" not in truth:
        return bool(ours.dims)
    if ours.dtype is not None and truth["dtype"] not in (None, ours.dtype.name):
        return True
    if ours.dims is None or truth["shape"] is None:
        return False
    return len(ours.dims) != len(truth["shape"]) or not all(map(_fits, ours.dims, truth["shape"]))


def _spell(leaves: Sequence[Value | Leaf]) -> str:
    def one(leaf: Value | Leaf) -> str:
        if isinstance(leaf, Tensor):
            leaf = {"dtype": leaf.dtype and leaf.dtype.name, "shape": leaf.dims}
        elif isinstance(leaf, Scalar):
            leaf = {"value": leaf.value}
        if "shape" not in leaf:
            return str(leaf["value"])
        return f"{leaf['dtype']}[{'*' if leaf['shape'] is None else ','.join(map(str, leaf['shape']))}]"

    return " ".join(map(one, leaves))


def _agrees(verdict: Verdict, what: str, values: Sequence[Value], truth: list[Leaf]) -> bool:
    """Notes any fault or gap. True if there is no fault, and something was known."""
    ours = [leaf for value in values for leaf in _leaves(value)]
    report = f"{what}: {_spell(truth)}, but shapelens has {_spell(ours) or 'nothing'}"
    if ours and (len(ours) != len(truth) or any(map(_is_wrong, ours, truth))):
        verdict.faults.append(report)
        return False
    known = [not isinstance(leaf, Tensor) or (leaf.dtype is not None and leaf.dims is not None) for leaf in ours]
    if truth and not (known and all(known)):
        verdict.gaps.append(report)
    return any(known)


def _computes(model: Model, node: Node) -> bool:
    return model.operators.family(node.op) not in (PLUMBING, CONTROL)


def _last_nodes(model: Model) -> set[Node]:
    """The nodes whose results are the model's."""
    producers = {node.key: node for node in model.main.nodes}
    found, pending = set(), list(model.main.outputs)
    while pending:
        if (node := producers.pop(pending.pop(), None)) is not None:
            if _computes(model, node):
                found.add(node)
            else:
                pending += node.inputs[:1] if node.op.name in ("Depend", "Load") else node.inputs
    return found


def _at(model: Model, shapes: list[list[Any]]) -> Analysis:
    return analyse(model, Request.of(dict(zip(model.main.inputs, map(tuple, shapes), strict=False))))


def _check_formulas(verdict: Verdict, model: Model, shapes: list[list[int]], truth: list[Leaf]) -> None:
    """With every size a symbol of its own, the formulas and requirements must hold at the trial's sizes."""
    names = [[f"s{index}_{axis}" for axis in range(len(shape))] for index, shape in enumerate(shapes)]
    analysis = _at(model, names)
    numbers = {name: size for row in zip(names, shapes, strict=True) for name, size in zip(*row, strict=True)}
    sizes = {symbol: numbers[name] for name, symbol in analysis.symbols.items() if name in numbers}
    verdict.faults += [f"symbolically: {gap.reason}" for gap in analysis.gaps.values() if gap.kind == "fault"]
    if not analysis.ok or any(substitute(each, sizes) is False for each in analysis.constraints):
        verdict.faults.append(f"symbolically the sizes are refused: {list(map(str, analysis.constraints))}")
    else:
        results = [substitute_in(value, sizes) for value in analysis.outputs.values()]
        if all(next(_leaves(value), None) for value in results):
            scratch = Verdict(faults=verdict.faults)
            _agrees(scratch, "symbolically", results, truth)


def compare(folder: Path, *, disturbed: bool) -> Verdict:
    """If `disturbed`, the model was run at other sizes than it was exported for, and may have refused them."""
    result = json.loads((folder / "result.json").read_text())
    if result["shapes"] is None:
        return Verdict(skipped=result["error"])
    model = read(folder / "model.mindir")
    verdict = Verdict(last={node.op.name for node in _last_nodes(model)})
    analysis = _at(model, result["shapes"])
    if disturbed and result["outputs"] is None:
        if analysis.ok and not analysis.gaps and result["error"] and not NO_KERNEL.search(result["error"]):
            verdict.gaps.append(f"at {result['shapes']} shapelens sees nothing wrong, but: {result['error']}")
        return verdict
    if not analysis.ok:
        if result["error"] and result["error"].startswith("ValueError"):
            return Verdict(skipped=f"both refuse it: {result['error']}")
        verdict.faults.append(f"shapelens refuses {result['shapes']}: {analysis.problems[0].message}")
        return verdict
    for node, gap in analysis.gaps.items():
        note = f"{node.op.name}: {gap.reason}; the compiler has {_spell(_stored(model.declared.get(node.key)))}"
        (verdict.faults if gap.kind == "fault" else verdict.gaps).append(note)
    if result["error"] and not NO_KERNEL.search(result["error"]):
        verdict.gaps.append(f"its kernel did not run: {result['error']}")
    ran = _last_nodes(model) if result["outputs"] is not None else set()
    if ran and _agrees(verdict, f"the kernel at {result['shapes']}", [*analysis.outputs.values()], result["outputs"]):
        verdict.by_kernel = {node.op.name for node in ran if node not in analysis.gaps}
    truth = result["outputs"] or []
    for node in model.main.nodes if not disturbed else ():
        if node not in ran and node not in analysis.gaps and _computes(model, node) and node.key in analysis.values:
            stored = _stored(model.declared.get(node.key))
            if stored and _agrees(verdict, f"the compiler, for {node.op.name}", [analysis.values[node.key]], stored):
                verdict.by_compiler.add(node.op.name)
    if result["outputs"] is None:
        truth = [leaf for name in model.main.outputs for leaf in _stored(model.declared.get(name))]
    if truth and not verdict.faults and not analysis.gaps:
        _check_formulas(verdict, model, result["shapes"], truth)
    if not (verdict.faults or verdict.gaps or verdict.by_kernel or verdict.by_compiler or disturbed):
        verdict.skipped = "no primitive is left in the export"
    return verdict
