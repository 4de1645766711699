"""`infer` and `symbolic`, which differ only in how their JSON gives a size that is not a number."""

from __future__ import annotations

from pathlib import Path

import click

import shapelens
from shapelens.request import Request
from shapelens_cli.options import json_option, model_argument, request_options
from shapelens_cli.output import print_json, print_text


def shapes_command(name: str, summary: str, *, formulas: bool) -> click.Command:
    @click.command(name, help=summary)
    @model_argument
    @request_options
    @click.option("--all", "every_node", is_flag=True, help="List plumbing and shape arithmetic too.")
    @json_option
    def command(model: Path, request: Request, every_node: bool, as_json: bool) -> None:
        from shapelens.reports.shapes import shapes_json, shapes_text

        analysis = shapelens.load(model).analyse(request)
        if as_json:
            print_json(shapes_json(analysis, formulas=formulas))
        else:
            print_text(shapes_text(analysis, every_node=every_node))
        raise SystemExit(0 if analysis.ok else 1)

    return command
