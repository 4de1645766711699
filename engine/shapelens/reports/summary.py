"""What a file says about itself."""

from __future__ import annotations

from collections import Counter
from typing import Any

from shapelens.ir.graph import Model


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
