"""The few numbers of an analysis that dashboards show."""

from contextlib import suppress
from typing import Any

from shapelens.analysis import Analysis
from shapelens.analysis.usual_sizes import starting_sizes, ties
from shapelens.symbolic import evaluate

SIZES_SHOWN = 6
LARGEST_FIGURE = 10**300


def figures_of(analysis: Analysis) -> dict[str, Any]:
    """Where sizes are free, at those with which the viewer opens."""
    cost, program = analysis.cost, analysis.program
    sizes = starting_sizes(analysis, program, ties(analysis, program))
    figures = {
        "parameters": min(cost.total.parameters, LARGEST_FIGURE),
        "flops": None,
        "memory": None,
        "measured_at": "",
    }
    if analysis.ok:
        # A size that depends on the data has no value here.
        with suppress(KeyError, ZeroDivisionError):
            figures["flops"] = min(evaluate(cost.total.flops, sizes), LARGEST_FIGURE)
            figures["memory"] = min(cost.memory.at(**sizes), LARGEST_FIGURE)
        shown = [f"{name}={size}" for name, size in sizes.items()]
        figures["measured_at"] = ", ".join(shown[:SIZES_SHOWN]) + (", …" if shown[SIZES_SHOWN:] else "")
    return figures | {"format": analysis.model.format, "partial": bool(cost.partial)}
