"""What a file says about itself."""

from __future__ import annotations

from collections import Counter
from typing import Any

from shapelens.analysis.names import listed
from shapelens.analysis.wording import counted
from shapelens.ir.graph import Model

_FORMAT_NAMES = {"mindir": "MindIR", "lite": "MindSpore Lite", "onnx": "ONNX"}


def summary_json(model: Model) -> dict[str, Any]:
    counts = Counter(node.op.name for node in model.nodes())
    return {
        "format": model.format,
        "producer": model.metadata.get("producer"),
        "format_version": model.metadata.get("format_version"),
        "opsets": model.opsets,
        "metadata": model.metadata,
        "nodes": counts.total(),
        "functions": len(model.functions),
        "weights": len(model.weights),
        "operators": dict(counts.most_common()),
        "missing_files": list(model.missing_files),
    }


def summary_lines(model: Model) -> list[str]:
    summary, name = summary_json(model), _FORMAT_NAMES[model.format]
    about = [
        f"{name} {(summary['format_version'] or '').removeprefix(name).strip()}".strip(),
        *(f"{domain or 'opset'} {version}" for domain, version in model.opsets.items()),
        summary["producer"] and f"from {summary['producer']}",
    ]
    operators = listed(f"{count:,} {op}" for op, count in summary["operators"].items())
    return [", ".join(filter(None, about)), f"{counted(summary['nodes'], 'node')}: {operators}".removesuffix(": ")]
