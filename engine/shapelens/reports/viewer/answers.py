"""What the viewer asks for on demand, because it would be slow to work out for every model in advance."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from shapelens import formats
from shapelens.analysis import analyse
from shapelens.errors import RequestError
from shapelens.ir.data import TensorData, Weight
from shapelens.ir.graph import CONSTANT, Model
from shapelens.reports.causes import failure_json
from shapelens.reports.explain import dimension_json
from shapelens.reports.viewer.findings import failure_explanation
from shapelens.request import Request
from shapelens.symbolic.program import Program

T = TypeVar("T")

_BINS = 48
_CHUNK = 1 << 22


def answer(model: Model, request: Request, question: object) -> dict[str, Any]:
    """`question` is an object whose `ask` is `dimension`, `failure`, `memory` or `weight`."""
    ask = _QUESTIONS.get(_field(question, "ask", str))
    if ask is None:
        raise RequestError(f'"ask" must be one of {", ".join(_QUESTIONS)}.')
    return ask(model, request, question)


def _field(question: object, name: str, kind: type[T]) -> T:
    value = question.get(name) if isinstance(question, dict) else None
    if not isinstance(value, kind):
        raise RequestError(f'The question needs "{name}", of type {kind.__name__}.')
    return value


def _dimension(model: Model, request: Request, question: object) -> dict[str, Any]:
    found = dimension_json(analyse(model, request), _field(question, "tensor", str), _field(question, "axis", int))
    texts = {step["value"]: f"{step['size']}: {step['text']}" for step in found["steps"]}
    return {
        "lines": [(f"Axis {found['axis']}", found["size"])],
        "steps": [(name, texts.get(name, "")) for name in found["values"]],
    }


def _failure(model: Model, request: Request, question: object) -> dict[str, Any]:
    general = analyse(model, request)
    sizes = {name: size for name, size in _field(question, "sizes", dict).items() if name in general.symbols}
    dims = Request.of(dims=sizes).dims
    # A symbol that the request made by renaming or tying others gets its number in their place too.
    given = {name: dims.get(size, size) if isinstance(size, str) else size for name, size in request.dims.items()}
    own = {name: size for name, size in dims.items() if name not in request.dims.values()}
    analysis = analyse(model, replace(request, dims=given | own))
    failure = None if analysis.ok else failure_json(analysis.explanation)
    return failure_explanation(failure) if failure else {"lines": [("Cause", "None was found.")], "steps": []}


def _memory(model: Model, request: Request, question: object) -> dict[str, Any]:
    cost, program = analyse(model, request).cost, Program()
    memory, cache = cost.memory, cost.cache
    steps = {
        "live": list(map(program.add, memory.live)),
        "peaks": list(map(program.add, memory.peaks)),
        "weights": program.add(memory.weights),
        "inputs": program.add(memory.inputs),
        "outputs": program.add(memory.outputs),
        "cache": cache
        and {
            "perToken": program.add(cache.bytes_per_token),
            "shared": program.add(cache.shared),
            "unshared": program.add(cache.unshared),
        },
    }
    return steps | {"program": program.to_json()}


def _weight(model: Model, request: Request, question: object) -> dict[str, Any]:
    import numpy as np

    name = _field(question, "name", str)
    constants = (node for node in model.nodes() if node.op.name == CONSTANT and node.key == name)
    tensor = model.weights.get(name) or next((node.op.attributes.get("value") for node in constants), None)
    if not isinstance(tensor, Weight | TensorData):
        raise RequestError(f'The model stores no tensor "{name}".')
    values = formats.decode(model, tensor).ravel()
    if values.dtype.kind not in "biuf":
        raise RequestError(f'"{model.label(name)}" does not hold real numbers, so it has no statistics.')

    def chunks() -> Any:
        """In double precision, a piece at a time, so that a large weight is not copied whole."""
        for start in range(0, values.size, _CHUNK):
            chunk = values[start : start + _CHUNK].astype(np.float64)
            yield chunk[np.isfinite(chunk)]

    sums = [(each.size, each.sum(), (each == 0).sum(), each.min(), each.max()) for each in chunks() if each.size]
    count = sum(each[0] for each in sums)
    figures = {"Elements": f"{values.size:,}"} | (
        {"Not finite": f"{values.size - count:,}"} if count < values.size else {}
    )
    if not count:
        return {"figures": list(figures.items()), "histogram": None}
    _, totals, zeros, lows, highs = zip(*sums, strict=True)
    mean, low, high = sum(totals) / count, min(lows), max(highs)
    deviation = math.sqrt(sum(((each - mean) ** 2).sum() for each in chunks()) / count)
    numbers = {"Minimum": low, "Maximum": high, "Mean": mean, "Deviation": deviation}
    figures |= {label: f"{number:.4g}" for label, number in numbers.items()} | {"Zeros": f"{sum(zeros) / count:.1%}"}
    histogram = None
    edges = np.linspace(low, high, _BINS + 1)
    if np.isfinite(edges).all() and low < high:
        counts = np.sum([np.histogram(each, edges)[0] for each in chunks()], axis=0)
        histogram = {"edges": edges.tolist(), "counts": counts.tolist()}
    return {"figures": list(figures.items()), "histogram": histogram}


_QUESTIONS: dict[str, Callable[[Model, Request, object], dict[str, Any]]] = {
    "dimension": _dimension,
    "failure": _failure,
    "memory": _memory,
    "weight": _weight,
}
