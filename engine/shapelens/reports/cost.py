"""The report of `cost`."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from typing import Any

from shapelens.amounts import amount_text, parse_amount
from shapelens.analysis.cache import Cache
from shapelens.analysis.cost import CONVENTION, Amount
from shapelens.analysis.result import Analysis
from shapelens.analysis.wording import node_name, table
from shapelens.errors import RequestError
from shapelens.reports.shapes import problem_json, problem_lines
from shapelens.symbolic import Dim, Symbol, product
from shapelens.symbolic.polynomial import terms_of

MAX_SCOPES_SHOWN = 40


def parse_bytes(text: str) -> int:
    if (amount := parse_amount(text.replace("_", ""), in_bytes=True)) is None:
        raise RequestError(f'"{text}" is not an amount of memory; write it as in 512MB, 1.5GB or 2GiB.')
    return amount


def _json(formula: Dim | None) -> int | str | None:
    return formula if formula is None or isinstance(formula, int) else str(formula)


def _amount_json(amount: Amount) -> dict[str, Any]:
    return {field: _json(each) for field, each in zip(Amount._fields, amount, strict=True)}


def _cache_json(cache: Cache) -> dict[str, Any]:
    parts = ("bytes_per_token", "shared", "unshared")
    return {part: _json(getattr(cache, part)) for part in parts} | {"pairs": cache.pairs}


def cost_json(analysis: Analysis, *, budget: int | None = None) -> dict[str, Any]:
    """An amount is a number, or a formula where sizes are free."""
    cost, model = analysis.cost, analysis.model
    memory, amount_json = cost.memory, functools.cache(_amount_json)
    report = {
        "ok": analysis.ok,
        "problems": [problem_json(analysis, each) for each in analysis.problems],
        "convention": CONVENTION,
        "total": _amount_json(cost.total),
        "partial": cost.partial,
        "memory": {
            part: _json(getattr(memory, part)) for part in ("weights", "inputs", "outputs", "temporaries", "total")
        }
        | {"peaks": [_json(each) for each in memory.peaks]},
        "cache": cost.cache and _cache_json(cost.cache),
        "scopes": {scope: dict(amount_json(amount)) for scope, amount in cost.scopes.items()},
        "nodes": [
            {"node": node.key, "name": node_name(model, node), "op": node.op.name} | amount_json(cost.nodes[node])
            for node in model.nodes()
            if node in cost.nodes
        ],
    }
    if budget is not None:
        name, size = memory.largest(budget)
        report["budget"] = {"bytes": budget, "dimension": name, "largest": size}
    return report


def scaled(formula: Dim | None, unit: str = "") -> str:
    """Three digits and a prefix for a number, also where it multiplies plain sizes; any other formula as it is."""
    if formula is None:
        return "too long a formula; set sizes with --dim"
    if isinstance(formula, int):
        return amount_text(formula, unit)
    (monomial, factor), *others = terms_of(formula).items()
    if others or factor < 1000 or not all(isinstance(each, Symbol) for each in monomial):
        return str(formula)
    return f"{amount_text(factor, unit)} × {product(monomial)}"


def _exact(formula: Dim | None, unit: str = "") -> str:
    short = scaled(formula, unit)
    if isinstance(formula, int):
        return f"{short} ({formula:,})" if formula >= 1000 else short
    return short if formula is None or short == str(formula) else f"{short} ({formula})"


def _amount_cells(amount: Amount) -> tuple[str, ...]:
    return scaled(amount.parameters), scaled(amount.macs), scaled(amount.flops), scaled(amount.activation_bytes, "B")


def _scope_rows(scopes: Mapping[str, Amount]) -> list[tuple[str, Amount]]:
    """An indented tree, as deep as fits a screen. Siblings that differ only in a number, and cost alike, are one."""
    repeats: dict[tuple[str, ...], list[str]] = {}
    shown = {""}
    for scope, amount in scopes.items():
        parent, _, step = scope.rpartition("/")
        if parent in shown and (amount.parameters or amount.flops != 0):
            alike = repeats.setdefault((parent, re.sub(r"\d+", "*", step), *_amount_cells(amount)[:2]), [])
            alike.append(scope)
            shown.add(alike[0])
    depths = sorted(alike[0].count("/") for alike in repeats.values())
    deepest = max(depths[MAX_SCOPES_SHOWN] - 1, 0) if len(depths) > MAX_SCOPES_SHOWN else len(depths)
    return [
        (
            "  " * depth + (f"{pattern} × {len(alike)}, each" if alike[1:] else alike[0].rpartition("/")[2]),
            scopes[alike[0]],
        )
        for (_, pattern, *_), alike in repeats.items()
        if (depth := alike[0].count("/")) <= deepest
    ]


def _breakdown(analysis: Analysis, every_node: bool) -> list[str]:
    """By node or scope; for a model without scopes, by operator."""
    cost, model = analysis.cost, analysis.model
    if every_node:
        nodes = (node for node in model.nodes() if node in cost.nodes)
        rows = [(f"{node.op.name} {node_name(model, node)}", cost.nodes[node]) for node in nodes]
    elif not (rows := _scope_rows(cost.scopes)):
        by_operator: dict[str, list[Amount]] = {}
        for node, amount in cost.nodes.items():
            by_operator.setdefault(node.op.name, []).append(amount)
        rows = [(f"{name} × {len(amounts)}", cost.sum(amounts)) for name, amounts in by_operator.items()]
    cells = [(name, *_amount_cells(amount)) for name, amount in rows]
    if not isinstance(cost.total.flops, int):
        return table([("", "Parameters", "MACs"), *(row[:3] for row in cells)], right=[1])
    return table([("", "Parameters", "MACs", "FLOPs", "Written"), *cells], right=range(1, 5))


def _cache_lines(cache: Cache | None) -> list[str]:
    if cache is None:
        return []
    per_token = f"{cache.bytes_per_token:,}" if isinstance(cache.bytes_per_token, int) else cache.bytes_per_token
    rows = [
        ("Shared", _exact(cache.shared, "B"), "the present is written over the past"),
        ("Unshared", _exact(cache.unshared, "B"), "both are held, as in Inputs and Outputs above"),
    ]
    return [f"Cache: {per_token} bytes a token, in {len(cache.pairs)} tensors", *table(rows)]


def cost_text(analysis: Analysis, *, budget: int | None = None, every_node: bool = False) -> str:
    cost = analysis.cost
    total, memory = cost.total, cost.memory
    totals = [("Parameters", _exact(total.parameters)), ("MACs", _exact(total.macs)), ("FLOPs", _exact(total.flops))]
    parts = [(part.capitalize(), _exact(getattr(memory, part), "B")) for part in ("weights", "inputs", "outputs")]
    parts.append(("Peak temporaries", _exact(memory.telling_temporaries, "B")))
    if isinstance(memory.total, int):
        parts.append(("Together", _exact(memory.total, "B")))
    sections = [
        _breakdown(analysis, every_node),
        [
            "Total (partial)" if cost.partial else "Total",
            *table(totals),
            *(f"  Partial: {why}." for why in cost.partial),
        ],
        ["Memory (partial)" if analysis.gaps or not analysis.ok else "Memory", *table(parts)],
        _cache_lines(cost.cache),
        ["A MAC is two FLOPs; `shapelens cost --help` has the whole convention."],
        problem_lines(analysis),
    ]
    if budget is not None:
        name, size = memory.largest(budget)
        found = f"no legal {name} was found" if size is None else f"the largest legal {name} is {size}"
        sections.append([f"Within {scaled(budget, 'B')}, {found}."])
    return "\n\n".join("\n".join(lines) for lines in sections if lines)
