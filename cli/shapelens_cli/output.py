"""Printing results."""

from __future__ import annotations

import json
import sys

import click

from shapelens.text import printable
from shapelens_cli import progress


def print_json(report: object) -> None:
    _print(json.dumps(report, separators=(",", ":")))


def print_text(text: str) -> None:
    """What the terminal's encoding lacks is written as an escape."""
    encoding = sys.stdout.encoding or "utf-8"
    _print(printable(text).encode(encoding, "backslashreplace").decode(encoding))


def _print(text: str) -> None:
    progress.stop()
    click.echo(text)
