from __future__ import annotations

from pathlib import Path

import click

import shapelens
from shapelens.request import Request
from shapelens_cli.options import json_option, model_argument, request_options
from shapelens_cli.output import print_json, print_text


@click.command("calls")
@model_argument
@request_options
@json_option
def command(model: Path, request: Request, as_json: bool) -> None:
    """Show which functions call which, and with what.

    With sizes or values, the targets that they rule out are marked.
    """
    from shapelens.reports.calls import calls_json, calls_text
    from shapelens.reports.shapes import problem_lines

    loaded = shapelens.load(model)
    analysis = loaded.analyse(request) if request != Request() else None
    if as_json:
        print_json(calls_json(loaded.calls(), analysis))
    else:
        print_text(calls_text(loaded.calls(), analysis))
        if analysis is not None and not analysis.ok:
            print_text("\n".join(["", *problem_lines(analysis)]))
    raise SystemExit(0 if analysis is None or analysis.ok else 1)
