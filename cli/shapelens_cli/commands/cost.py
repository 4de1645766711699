from __future__ import annotations

from pathlib import Path

import click

import shapelens
from shapelens.analysis.cost import CONVENTION
from shapelens.reports.cost import cost_json, cost_text, parse_bytes
from shapelens.request import Request
from shapelens_cli.options import json_option, model_argument, request_options
from shapelens_cli.output import print_json, print_text


@click.command("cost", epilog=CONVENTION)
@model_argument
@request_options
@click.option("--budget", metavar="2GB", help="Find the largest value of the one free size that fits this memory.")
@click.option("--nodes", "every_node", is_flag=True, help="List nodes instead of scopes.")
@json_option
def command(model: Path, request: Request, budget: str | None, every_node: bool, as_json: bool) -> None:
    """Count parameters, FLOPs and memory, as formulas where sizes are free."""
    limit = None if budget is None else parse_bytes(budget)
    analysis = shapelens.load(model).analyse(request)
    if as_json:
        print_json(cost_json(analysis, budget=limit))
    else:
        print_text(cost_text(analysis, budget=limit, every_node=every_node))
    raise SystemExit(0 if analysis.ok else 1)
