"""Printing results."""

from __future__ import annotations

import json

import click

from shapelens.text import printable


def print_json(report: object) -> None:
    click.echo(json.dumps(report, separators=(",", ":")))


def print_text(text: str) -> None:
    click.echo(printable(text))
