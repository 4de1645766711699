"""Versions as rows of figures, and as charts. Plain values from one query keep the dashboards quick."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from shapelens.amounts import amount_text
from shapelens_web.registry.models import Version

Row = dict[str, Any]

METRICS = {
    "parameters": ("Parameters", ""),
    "flops": ("FLOPs", ""),
    "memory": ("Memory", "B"),
    "size": ("File size", "B"),
}
SIZE_DEPENDENT = ("flops", "memory")
CHART_VERSIONS = 24
HUES = 6
LEFT, RIGHT, TOP, BOTTOM = 10, 250, 10, 66
"""The plot within a chart's view box."""


def version_rows(versions: QuerySet[Version]) -> Any:
    compared = (*METRICS, "measured_at", "partial")
    return versions.values(
        *("id", "number", "variant", "label", "commit", "author", "created_at", "format", "model_id", "message"),
        *("status", "compatibility", "checks", "diff_job", "check_job", "model__name", "model__project__name"),
        "missing_files",
        *compared,
        *(f"against__{name}" for name in compared),
    )


def with_figures(rows: list[Row]) -> list[Row]:
    for row in rows:
        row["figures"] = [(_text(row, name), _change(row, name)) for name in METRICS]
    return rows


def _text(row: Row, metric: str) -> str:
    if row[metric] is None:
        return "–"
    return ("≥ " if row["partial"] and metric in SIZE_DEPENDENT else "") + amount_text(row[metric], METRICS[metric][1])


def _change(row: Row, metric: str) -> str:
    """Against the version that it is compared with, where the two were counted alike."""
    now, before = row[metric], row[f"against__{metric}"]
    alike = row["measured_at"] == row["against__measured_at"] and not (row["partial"] or row["against__partial"])
    if now is None or not before or now == before or (metric in SIZE_DEPENDENT and not alike):
        return ""
    change = now / before - 1
    if change > 9:
        return f"×{now / before:,.0f}"
    return f"{change:+.0%}".replace("-", "−") if abs(change) >= 0.005 else ""


@dataclass(frozen=True)
class Chart:
    title: str
    latest: str
    series: list[dict[str, Any]]
    first: int
    last: int


def charts_of(versions: QuerySet[Version]) -> dict[str, Any] | None:
    """One chart for each metric, with a line for each variant. Each point leads to that version's diff."""
    fields = ("id", "number", "variant", "diff_job", "partial", "measured_at", *METRICS)
    rows: list[Any] = list(versions.order_by("-created_at").values(*fields)[:CHART_VERSIONS])[::-1]
    if len(rows) < 2:
        return None
    variants = list(dict.fromkeys(row["variant"] for row in rows))
    for index, row in enumerate(rows):
        row["x"] = round(LEFT + (RIGHT - LEFT) * index / (len(rows) - 1))
        row["link"] = f"/jobs/{row['diff_job']}/" if row["diff_job"] else f"/versions/{row['id']}/"
    return {
        "charts": [_chart(rows, metric, variants) for metric in METRICS],
        "legend": [(index % HUES, name or "default") for index, name in enumerate(variants)] if variants[1:] else [],
        "measured_at": rows[-1]["measured_at"],
    }


def _chart(rows: list[Row], metric: str, variants: list[str]) -> Chart:
    known = [row for row in rows if row[metric] is not None]
    highest = max((row[metric] for row in known), default=0) or 1
    series = []
    for index, variant in enumerate(variants):
        points = [
            (
                str(row["x"]),
                str(round(BOTTOM - (BOTTOM - TOP) * row[metric] / highest)),
                row["link"],
                _title(row, metric),
            )
            for row in known
            if row["variant"] == variant
        ]
        series.append({"hue": index % HUES, "line": " ".join(f"{x},{y}" for x, y, *_ in points), "points": points})
    return Chart(METRICS[metric][0], _text(rows[-1], metric), series, rows[0]["number"], rows[-1]["number"])


def _title(row: Row, metric: str) -> str:
    at = f" at {row['measured_at']}" if row["measured_at"] and metric in SIZE_DEPENDENT else ""
    return f"v{row['number']}: {_text(row, metric)}{at}"
