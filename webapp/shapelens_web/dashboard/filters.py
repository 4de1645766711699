"""Template filters."""

from datetime import datetime

from django import template
from django.utils import timezone

from shapelens.amounts import amount_text

register = template.Library()

TONES = {"running": "accent", "failed": "danger", "passed": "success", "undecided": "warning"}

register.filter("amount", amount_text)


@register.filter
def ago(moment: datetime) -> str:
    minutes = int((timezone.now() - moment).total_seconds()) // 60
    if minutes < 60:
        return f"{minutes} min ago" if minutes > 0 else "just now"
    if minutes < 48 * 60:
        return f"{minutes // 60} h ago"
    return f"{minutes // (24 * 60)} days ago" if minutes < 30 * 24 * 60 else moment.date().isoformat()


@register.filter
def tone(state: str) -> str:
    return TONES.get(state, "")
