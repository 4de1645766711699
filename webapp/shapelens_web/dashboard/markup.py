"""The pages' template environment. Jinja draws a table of versions several times as fast as Django's own language."""

from datetime import datetime
from typing import Any

from django.utils import dateformat, timezone
from jinja2 import Environment, StrictUndefined

from shapelens.amounts import amount_text
from shapelens_web.dashboard.figures import figures

TONES = {"running": "accent", "failed": "danger", "passed": "success", "undecided": "warning"}


def environment(**options: Any) -> Environment:
    options["undefined"] = StrictUndefined
    made = Environment(**options)
    made.filters.update(ago=ago, amount=amount_text, date=dateformat.format, figures=figures, tone=tone)
    return made


def ago(moment: datetime) -> str:
    minutes = int((timezone.now() - moment).total_seconds()) // 60
    if minutes < 60:
        return f"{minutes} min ago" if minutes > 0 else "just now"
    if minutes < 48 * 60:
        return f"{minutes // 60} h ago"
    return f"{minutes // (24 * 60)} days ago" if minutes < 30 * 24 * 60 else moment.date().isoformat()


def tone(state: str) -> str:
    return TONES.get(state, "")
