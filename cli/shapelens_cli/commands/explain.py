from __future__ import annotations

from pathlib import Path

import click

import shapelens
from shapelens.errors import RequestError
from shapelens.request import Request
from shapelens_cli.options import json_option, model_argument, request_options
from shapelens_cli.output import print_json, print_text


def _numbers(settings: tuple[str, ...]) -> dict[str, int]:
    sizes = {}
    for name, size in Request.from_options(dims=settings).dims.items():
        if isinstance(size, str):
            raise RequestError(f'--at needs a whole number for "{name}", not "{size}".')
        sizes[name] = size
    return sizes


@click.command("explain")
@model_argument
@click.argument("tensor", required=False)
@click.option("--axis", type=int, help="Explain only this axis.")
@click.option("--program", "as_program", is_flag=True, help="Print the shape program instead.")
@click.option("--at", multiple=True, metavar="NAME=SIZE", help="Run the shape program at these sizes.")
@request_options
@json_option
def command(
    model: Path,
    tensor: str | None,
    axis: int | None,
    as_program: bool,
    at: tuple[str, ...],
    request: Request,
    as_json: bool,
) -> None:
    """Say where a size comes from, or why some sizes fail.

    TENSOR is a tensor's or a node's name. Without it, the outputs are explained.
    """
    from shapelens.reports.explain import explain_json, explain_text
    from shapelens.reports.program import program_json, program_text

    if (as_program or at) and (tensor is not None or axis is not None):
        raise click.UsageError("The shape program is for the whole model, so it takes no TENSOR or --axis.")
    analysis = shapelens.load(model).analyse(request)
    if as_program or at:
        sizes = _numbers(at)
        report = (program_json if as_json else program_text)(analysis, sizes)
        ok = analysis.evaluate(**sizes).ok
    else:
        report = (explain_json if as_json else explain_text)(analysis, tensor, axis)
        ok = analysis.ok
    if isinstance(report, str):
        print_text(report)
    else:
        print_json(report)
    raise SystemExit(0 if ok else 1)
