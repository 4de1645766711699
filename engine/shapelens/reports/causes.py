"""Why a model rejects some sizes, and what to do about it, in words."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from typing import Any

from shapelens.analysis.baked import Baked
from shapelens.analysis.chain import Link
from shapelens.analysis.contract_words import listed
from shapelens.analysis.explain import Explanation, Failure, Remedy
from shapelens.analysis.general import input_sizes
from shapelens.analysis.markers import numbers_in
from shapelens.analysis.requirements import Problem
from shapelens.analysis.result import Analysis
from shapelens.analysis.wording import node_text
from shapelens.symbolic import Expr, Symbol

MAX_SHAPES_SHOWN = 4
MAX_CONDITION_LENGTH = 100


def input_label(analysis: Analysis, key: str) -> str:
    name = key if key in analysis.inputs else key.partition("#")[0]
    return analysis.model.label(name) + key.removeprefix(name)


def _contents(analysis: Analysis, name: str) -> str:
    value = analysis.values.get(name)
    numbers = [str(number) for place, number in numbers_in(value) if place.is_element] if value else []
    return f" = [{', '.join(numbers)}]" if 0 < len(numbers) <= 8 else ""


def root_text(analysis: Analysis, link: Link) -> str:
    """What a number with no sources is."""
    model, (_, name, place) = analysis.model, link.slot
    label = model.label(name)
    if link.root == "constant" and place.is_element:
        return f'the constant "{label}"{_contents(analysis, name)}'
    if link.root in ("input", "weight", "constant"):
        label += "".join(f"#{index}" for index in place.path)
        return f'{"element" if place.is_element else "axis"} {place.at} of the {link.root} "{label}"'
    node = node_text(model, link.node) if link.node else f'"{label}"'
    return f"the data that reaches {node}" if link.root == "data" else node


def baked_text(analysis: Analysis, baked: Baked) -> str:
    constant = f'the constant "{analysis.model.label(baked.constant)}"{_contents(analysis, baked.constant)}'
    text = f"{constant} of {node_text(analysis.model, baked.node)} has {baked.follows} = {baked.number} baked in"
    if baked.is_count:
        return f"{text}, and silently scales a sum wrongly at any other size"
    return f"{text}, and its -1 silently takes up any other size" if baked.silent else text


def _has(explanation: Explanation, symbols: Iterable[Symbol]) -> str:
    """As in `input "image" has h = 252`."""
    places = {each.size: each.key for each in reversed(input_sizes(explanation.general))}
    by_input: dict[str, list[str]] = {}
    for each in symbols:
        if each.name in explanation.sizes and each in places:
            by_input.setdefault(places[each], []).append(f"{each} = {explanation.sizes[each.name]}")
    return ", and ".join(
        f'input "{input_label(explanation.general, key)}" has {listed(sizes)}' for key, sizes in by_input.items()
    )


def _cause(explanation: Explanation, failure: Failure) -> list[str]:
    general, culprit = explanation.general, failure.culprit
    numbers = list(dict.fromkeys(explanation.readable(link.number) for link in failure.operands if link.number != 1))
    if len(numbers) > 2:
        numbers = [number for number in numbers if isinstance(number, Expr)]
    has = _has(explanation, failure.symbols)
    lines = []
    if any(isinstance(number, Expr) and not isinstance(number, Symbol) for number in numbers):
        lines.append(f"{'these sizes are' if len(numbers) > 1 else 'this size is'} {listed(numbers)}")
    lines = [", and ".join([*lines, has] if has else lines)] if lines or has else []
    on_the_way = {link.node for link in failure.chain} | {failure.problem.node}
    if baked := [each for each in explanation.baked if each.node in on_the_way]:
        return [*lines, baked_text(general, baked[0])]
    if culprit and culprit.root:
        lines.append(f"{culprit.number} comes from {root_text(general, culprit)}")
    elif culprit and culprit.node:
        sources = {link.slot: link.number for link in failure.chain}
        before = listed(explanation.at_sizes(sources[slot]) for slot in culprit.sources)
        lines.append(
            f"{node_text(general.model, culprit.node)} turns {before} into {explanation.at_sizes(culprit.number)}"
        )
    return lines


def _example_options(explanation: Explanation, remedy: Remedy) -> str:
    shapes, asked = remedy.request.shapes, explanation.analysis.request
    if not asked.shapes and remedy.sizes.keys() <= asked.dims.keys():
        dims = {**asked.dims, **remedy.sizes}
        return " ".join(f"--dim {name}={size}" for name, size in dims.items() if isinstance(size, int))
    if len(shapes) > MAX_SHAPES_SHOWN:
        return ""
    words = (f"{input_label(explanation.general, key)}={shape}" for key, shape in shapes.items())
    return " ".join(f"--shape {shlex.quote(word)}" for word in words)


def _fix(explanation: Explanation, failure: Failure) -> list[str]:
    needs = [f"({each})" if len(failure.broken) > 1 and " or " in str(each) else str(each) for each in failure.broken]
    needs = [text for text in needs if len(text) <= MAX_CONDITION_LENGTH]
    parts = [f"the model needs {listed(needs)}"] if needs and not explanation.baked else []
    if (remedy := failure.remedy) is None:
        return ["; ".join([*parts, "no legal size was found near this one"])] if explanation.sizes else []
    alike: dict[str, list[str]] = {}
    for name in filter(remedy.neighbours.get, explanation.general.symbols):
        alike.setdefault(listed(remedy.neighbours[name], "or"), []).append(name)
    options = ", with ".join(f"{listed(names)} = {sizes}" for sizes, names in alike.items())
    several = sum(map(len, remedy.neighbours.values())) > 1
    parts.append(f"the nearest {'sizes that work are' if several else 'size that works is'} {options}")
    example = _example_options(explanation, remedy)
    return ["; ".join(parts), *([f"for example {example}"] if example else [])]


def failure_json(explanation: Explanation) -> dict[str, Any] | None:
    """What lies behind the first error. `cause` and `fix` are lines of text."""
    if (failure := explanation.failure) is None:
        return None
    culprit, remedy = failure.culprit, failure.remedy
    return {
        "cause": _cause(explanation, failure),
        "fix": _fix(explanation, failure),
        "sizes": explanation.sizes,
        "formulas": [str(explanation.readable(link.number)) for link in failure.operands],
        "caused_by": culprit and (culprit.node.key if culprit.node else culprit.slot.name),
        "path": list(dict.fromkeys(link.node.key for link in failure.chain if link.node)),
        "needs": [str(each) for each in failure.broken],
        "nearest": remedy and remedy.neighbours,
        "legal_request": remedy and remedy.request.to_json(),
    }


def baked_json(explanation: Explanation) -> list[dict[str, Any]]:
    return [
        {
            "node": each.node.key,
            "constant": each.constant,
            "number": each.number,
            "follows": str(each.follows),
            "silent": each.silent,
            "message": baked_text(explanation.general, each),
        }
        for each in explanation.baked
    ]


def baked_problems(explanation: Explanation) -> list[Problem]:
    return [Problem("warning", baked_text(explanation.general, each), each.node) for each in explanation.baked]
