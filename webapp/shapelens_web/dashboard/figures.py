"""Versions as rows of figures, and as charts. Plain values from one query keep the dashboards quick."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from shapelens.amounts import amount_text
from shapelens_web.listings import Listing
from shapelens_web.registry.models import Version

Row = Any
"""A named tuple of a version's columns."""

METRICS = {
    "parameters": ("Parameters", ""),
    "flops": ("FLOPs", ""),
    "memory": ("Memory", "B"),
    "size": ("File size", "B"),
}
SIZE_DEPENDENT = ("flops", "memory")
STANDING = (
    *("id", "number", "model__name", "status", "message", "missing_files"),
    *("compatibility", "checks", "diff_job", "check_job"),
)
CHART_VERSIONS = 24
HUES = 6
LEFT, RIGHT, TOP, BOTTOM = 10, 250, 10, 66
"""The plot within a chart's view box."""


def versions_of(model_id: UUID) -> Listing[Version]:
    """Of a model that the visitor can see. Naming its team as well would make SQLite walk the whole team's index."""
    return Listing(Version).filter(model_id=model_id).order_by("-created_at")


def version_rows(versions: Listing[Version]) -> Listing[Row]:
    compared = (*METRICS, "measured_at", "partial")
    described = ("variant", "label", "commit", "author", "created_at", "format", "model_id", "model__project__name")
    return versions.named(*STANDING, *described, *compared, *(f"against__{name}" for name in compared))


def figures(row: Row) -> list[tuple[str, str]]:
    """Each metric's amount and change."""
    return [(_text(row, name), _change(row, name)) for name in METRICS]


def _text(row: Row, metric: str) -> str:
    if (amount := getattr(row, metric)) is None:
        return "–"
    return ("≥ " if row.partial and metric in SIZE_DEPENDENT else "") + amount_text(amount, METRICS[metric][1])


def _change(row: Row, metric: str) -> str:
    """Against the version that it is compared with, where the two were counted alike."""
    now, before = getattr(row, metric), getattr(row, f"against__{metric}")
    alike = row.measured_at == row.against__measured_at and not (row.partial or row.against__partial)
    if now is None or not before or now == before or (metric in SIZE_DEPENDENT and not alike):
        return ""
    change = now / before - 1
    if change > 9:
        return f"×{now / before:,.0f}"
    return f"{change:+.0%}".replace("-", "−") if abs(change) >= 0.005 else ""


@dataclass(frozen=True, slots=True)
class Series:
    hue: int
    points: list[tuple[int, int, str, str]]
    """Each one's x, y, link and title."""

    @property
    def line(self) -> str:
        return " ".join([f"{x},{y}" for x, y, _, _ in self.points])


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    latest: str
    series: list[Series]


@dataclass(frozen=True, slots=True)
class Trend:
    charts: list[Chart]
    legend: list[tuple[int, str]]
    first: Row
    last: Row


def trend_of(versions: Listing[Version]) -> Trend | None:
    """One chart for each metric, with a line for each variant. Each point leads to that version's diff."""
    fields = ("id", "number", "variant", "diff_job", "partial", "measured_at", *METRICS)
    rows = list(versions.named(*fields)[:CHART_VERSIONS])[::-1]
    if len(rows) < 2:
        return None
    variants: dict[str, list[tuple[Row, int, str]]] = {}
    for index, row in enumerate(rows):
        x = round(LEFT + (RIGHT - LEFT) * index / (len(rows) - 1))
        link = f"/jobs/{row.diff_job}/" if row.diff_job else f"/versions/{row.id}/"
        variants.setdefault(row.variant, []).append((row, x, link))
    charts = []
    for metric, (title, _) in METRICS.items():
        scale = (BOTTOM - TOP) / (max(getattr(row, metric) or 0 for row in rows) or 1)
        series = [Series(index % HUES, _points(own, metric, scale)) for index, own in enumerate(variants.values())]
        charts.append(Chart(title, _text(rows[-1], metric), series))
    legend = [(index % HUES, name or "default") for index, name in enumerate(variants)]
    return Trend(charts, legend if legend[1:] else [], rows[0], rows[-1])


def _points(placed: list[tuple[Row, int, str]], metric: str, scale: float) -> list[tuple[int, int, str, str]]:
    return [
        (x, round(BOTTOM - scale * amount), link, _title(row, metric))
        for row, x, link in placed
        if (amount := getattr(row, metric)) is not None
    ]


def _title(row: Row, metric: str) -> str:
    at = f" at {row.measured_at}" if row.measured_at and metric in SIZE_DEPENDENT else ""
    return f"v{row.number}: {_text(row, metric)}{at}"
