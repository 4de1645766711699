"""The reports of `diff`: everything as JSON, and what a person needs for a terminal or a pull request."""

from __future__ import annotations

import math
from collections import Counter
from statistics import median
from typing import Any, NamedTuple

from shapelens.analysis.wording import table
from shapelens.comparison.grouping import one_name, percent
from shapelens.comparison.result import CostChange, Detail, Diff, InterfaceChange, NodeChange
from shapelens.reports.cost import scaled
from shapelens.reports.markdown import markdown_table, plain

MAX_ROWS = 25
_MAX_RANKED = 5
_MAX_INPUTS_SHOWN = 4
_MAX_CELL = 400
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}
_COST_NAMES = {
    "parameters": "Parameters",
    "weight_bytes": "Weights",
    "macs": "MACs",
    "flops": "FLOPs",
    "activation_bytes": "Bytes written",
    "peak_temporary_bytes": "Peak temporaries",
}


class Section(NamedTuple):
    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    limit: int = MAX_ROWS


def summary(diff: Diff) -> str:
    if not diff.differs:
        return "No difference" if diff.compares_nodes else "No difference in interface or cost"
    counts = {"added": len(diff.added), "removed": len(diff.removed), "changed": len(diff.changed)}
    parts = [f"{count:,} {kind}" for kind, count in counts.items() if count]
    if parts:
        parts[0] = parts[0].replace(" ", " node " if parts[0].startswith("1 ") else " nodes ")
    elif diff.compares_nodes:
        parts = ["the same nodes"]
    if diff.interface or not parts:
        parts.append("another interface" if diff.interface else "another cost")
    return f"{'Breaking' if diff.breaking else 'Not breaking'}: {', '.join(parts)}"


def diff_json(diff: Diff) -> dict[str, Any]:
    """`changed` holds causes, and `effects` what follows from them. Groups and effects refer to nodes by key."""
    precision = diff.precision and {
        "conversions": diff.precision.conversions,
        "left": [layer._asdict() for layer in diff.precision.left],
    }
    return {
        "summary": summary(diff),
        "breaking": diff.breaking,
        "differs": diff.differs,
        "compares_nodes": diff.compares_nodes,
        "interface": [change._asdict() for change in diff.interface],
        "added": list(map(_change_json, diff.added)),
        "removed": list(map(_change_json, diff.removed)),
        "changed": list(map(_change_json, diff.changed)),
        "groups": [
            {"kind": kind, "text": text, "where": where, "nodes": [each.after or each.before for each in changes]}
            for kind, text, where, changes in diff.groups
        ],
        "effects": [
            effect._asdict() | {"cause": effect.cause and (effect.cause.after or effect.cause.before)}
            for effect in diff.effects
        ],
        "precision": precision,
        "cost": {cost.name: _without_name(cost) for cost in diff.costs},
        "cost_size": diff.cost_size,
        "metadata": {detail.name: [detail.before, detail.after] for detail in diff.metadata},
        "operators": diff.operators,
        "notes": diff.notes,
    }


def _without_name(cost: CostChange) -> dict[str, Any]:
    """An amount is a number, or a formula where sizes are free."""
    before, after = (int(text) if text.isdigit() else text for text in (cost.before, cost.after))
    return {"before": before, "after": after, "at_size": cost.numbers, "partial": cost.partial}


def _change_json(change: NodeChange) -> dict[str, Any]:
    return {
        "op": change.op,
        "name": change.name,
        "scope": change.scope,
        "before": change.before,
        "after": change.after,
        "details": list(map(_detail_json, change.details)),
        "effects": change.effects,
    }


def _detail_json(detail: Detail) -> dict[str, Any]:
    distance = detail.distance and {
        name: number if math.isfinite(number) else None for name, number in detail.distance._asdict().items()
    }
    return detail._asdict() | {"distance": distance}


def diff_text(diff: Diff, *, everything: bool = False) -> str:
    """The verdict comes last, where it stays on screen."""
    blocks = []
    for section in sections_of(diff):
        rows, rest = _shown(section, everything)
        blocks.append([section.title, *table(rows), *(f"  {line}" for line in rest)])
    blocks += [diff.notes, [f"{summary(diff)}."]]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def diff_markdown(diff: Diff, *, everything: bool = False) -> str:
    blocks = [[f"### {'❌' if diff.breaking else '✅'} {summary(diff)}"]]
    for section in sections_of(diff):
        rows, rest = _shown(section, everything)
        blocks += [[f"**{plain(section.title)}**"], markdown_table(section.header, rows), rest]
    blocks += [[plain(note)] for note in diff.notes]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def _shown(section: Section, everything: bool) -> tuple[list[tuple[str, ...]], list[str]]:
    rows = section.rows if everything else section.rows[: section.limit]
    rest = [f"and {len(section.rows) - len(rows):,} more"] if len(rows) < len(section.rows) else []
    return [tuple(map(str if everything else _one_short_line, row)) for row in rows], rest


def _one_short_line(cell: str) -> str:
    return (cell if len(cell) <= _MAX_CELL else f"{cell[:_MAX_CELL]}…").replace("\n", "\\n")


def sections_of(diff: Diff) -> list[Section]:
    interface = ("What", "Change", "Shown by")
    sections = [
        Section("Breaking changes", interface, _interface_rows([each for each in diff.interface if each.breaking])),
        Section("Interface", interface, _interface_rows([each for each in diff.interface if not each.breaking])),
        Section("Nodes", ("", "Change", "Where"), [(_SIGNS[g.kind], g.text, g.where) for g in diff.groups]),
        _ranked_weights(diff),
        Section("Left in float", ("Layers", "Parameters", "Where"), _float_rows(diff)),
        Section("Shapes and dtypes that follow", ("Cause", "Nodes", "The first"), _effect_rows(diff), 2 * _MAX_RANKED),
        _costs(diff),
        Section("File", ("What", "Change"), _file_rows(diff)),
    ]
    return [section for section in sections if section.rows]


def _interface_rows(changes: list[InterfaceChange]) -> list[tuple[str, ...]]:
    """The inputs or outputs that changed alike, as the layers of a cache do, share a row."""
    alike: dict[tuple[str, str], list[InterfaceChange]] = {}
    for change in changes:
        alike.setdefault((change.subject, change.text), []).append(change)
    rows: list[tuple[str, ...]] = []
    for (subject, text), members in alike.items():
        names = one_name([each.name for each in members])
        count = f" × {len(members)}" if len(members) > 1 and not names.endswith(" more") else ""
        shapes = [f"{name}={','.join(map(str, shape))}" for name, shape in (members[0].size or {}).items()]
        size = " ".join(shapes[:_MAX_INPUTS_SHOWN]) + (" …" if len(shapes) > _MAX_INPUTS_SHOWN else "")
        what = f"{subject} {names}{count}"
        rows.append((what.strip(), text, size and f"at {size}"))
    return rows


def _ranked_weights(diff: Diff) -> Section:
    moved = {
        detail.name: detail.distance
        for change in diff.changed
        for detail in change.details
        if detail.distance and detail.distance.share and not detail.name.startswith("input ")
    }
    ranked = sorted(moved.items(), key=lambda item: -item[1].relative) if len(moved) > 1 else []
    middle = percent(median(each.relative for _, each in ranked)) if ranked else ""
    rows: list[tuple[str, ...]] = [
        (percent(each.relative), f"at most {each.largest:.3g}", name) for name, each in ranked
    ]
    return Section(f"Weights by error (median {middle})", ("Error", "Each value", "Weight"), rows, _MAX_RANKED)


def _float_rows(diff: Diff) -> list[tuple[str, ...]]:
    layers = diff.precision.left if diff.precision else ()
    rows: list[tuple[str, ...]] = []
    for op, precision in dict.fromkeys((layer.op, layer.precision) for layer in layers):
        members = [layer for layer in layers if (layer.op, layer.precision) == (op, precision)]
        size = scaled(sum(layer.parameters for layer in members))
        rows.append((f"{len(members):,} {op}: {precision}", size, one_name([layer.name for layer in members])))
    return rows


def _effect_rows(diff: Diff) -> list[tuple[str, ...]]:
    counts = Counter(effect.cause for effect in diff.effects)
    first = {effect.cause: effect for effect in reversed(diff.effects)}
    return [
        (
            f"{cause.op} {cause.name}" if cause else "the inputs",
            f"{count:,} node{'s' * (count > 1)}",
            f"{first[cause].op}: {first[cause].type_before} → {first[cause].type_after}",
        )
        for cause, count in counts.most_common()
    ]


def _costs(diff: Diff) -> Section:
    rows: list[tuple[str, ...]] = []
    for cost in diff.costs:
        if len(set(cost.numbers or (cost.before, cost.after))) > 1 or not diff.compares_nodes:
            unit = "B" if cost.name.endswith("bytes") else ""
            texts = [scaled(number, unit) for number in cost.numbers] if cost.numbers else [cost.before, cost.after]
            name = _COST_NAMES[cost.name] + (" (partial)" if cost.partial else "")
            rows.append((name, " → ".join(texts), _growth(*cost.numbers) if cost.numbers else ""))
    size = ", ".join(f"{name}={value}" for name, value in diff.cost_size.items())
    return Section(f"Cost at {_one_short_line(size)}" if size else "Cost", ("What", "Change", "By"), rows)


def _growth(before: int, after: int) -> str:
    if abs(after - before) * 1000 <= before or not before:
        return f"{after - before:+,}" if after != before else "the same"
    return f"{'+' if after > before else '-'}{percent(abs(after - before) / before)}"


def _file_rows(diff: Diff) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = [
        (detail.name.replace("_", " "), f"{detail.before or 'none'} → {detail.after or 'none'}")
        for detail in diff.metadata
    ]
    if diff.precision and len(set(diff.precision.conversions)) > 1:
        rows.append(("nodes that only convert", "{:,} → {:,}".format(*diff.precision.conversions)))
    if diff.operators:
        rows.append(("operators", ", ".join(f"{op} {old:,} → {new:,}" for op, (old, new) in diff.operators.items())))
    return rows
