from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import click

import shapelens
from shapelens.analysis import Analysis
from shapelens.analysis.wording import table
from shapelens.export import REPORTS, ExportOptions, ExportResult, export, file_name
from shapelens.reports.deployment import tool_arguments
from shapelens.reports.shapes import problem_lines
from shapelens.request import Request
from shapelens_cli.options import json_option, model_argument, request_options
from shapelens_cli.output import print_json, print_text


@click.command("export")
@model_argument
@click.option("-o", "--output", type=click.Path(path_type=Path), help="The file to write, or a folder for it.")
@request_options
@click.option("--fold", is_flag=True, help="Replace decided shape arithmetic and branches with constants.")
@click.option("--from", "inputs", multiple=True, metavar="TENSOR", help="Cut: make this tensor an input.")
@click.option("--to", "outputs", multiple=True, metavar="TENSOR", help="Cut: make this tensor an output.")
@click.option("--scope", default="", metavar="PATH", help="Cut out one scope.")
@click.option("--weights/--no-weights", default=True, help="Without weights, a model can be shown but not run.")
@click.option("--report", type=click.Choice(REPORTS), help="Write this report instead of the model.")
@click.option("--args", "only_arguments", is_flag=True, help="Print the sizes for converter_lite and trtexec instead.")
@json_option
def command(
    model: Path, output: Path | None, request: Request, only_arguments: bool, as_json: bool, **chosen: Any
) -> None:
    """Write a model with pinned or freed sizes, a part of it, or a report.

    A number in --shape pins a size. A name frees it, also where constants hold the old size.
    """
    options = ExportOptions.from_json(chosen)
    if only_arguments == (output is not None) or (only_arguments and options != ExportOptions()):
        raise click.UsageError("Give either -o with the file to write, or --args with only the sizes.")
    loaded = shapelens.load(model)
    if output is None:
        result = _arguments(loaded.analyse(request))
    else:
        # Path.is_dir raises on a name that is too long, which the writer words better.
        path = output / file_name(loaded.ir, options) if os.path.isdir(output) else output  # noqa: PTH112
        result = export(loaded.ir, request, options, path, keep=[model])
    if as_json:
        print_json(result.to_json())
    else:
        print_text(result.refusal or "\n".join(_lines(result, options) if output else _argument_lines(result)))
    raise SystemExit(0 if result.ok else 1)


def _arguments(analysis: Analysis) -> ExportResult:
    if not analysis.ok:
        return ExportResult("\n".join(problem_lines(analysis)))
    return ExportResult(arguments=tool_arguments(analysis))


def _argument_lines(result: ExportResult) -> list[str]:
    return [f"{tool} {argument}" for tool, argument in result.arguments.items()]


def _lines(result: ExportResult, options: ExportOptions) -> list[str]:
    sections = {
        "Rewritten": [f"  {each}" for each in result.rewrites],
        "Still dynamic": table([list(each.values()) for each in result.dynamic]),
        "Inputs": table(list(result.inputs.items())),
        "Legal sizes": [f"  {each}" for each in result.legal_sizes],
    }
    lines = [line for title, rows in sections.items() if rows for line in (title, *rows, "")]
    if options.fold:
        left = f"{len(result.dynamic):,} tensors are still dynamic" if result.dynamic else "every shape is static"
        lines.append(f"Folded away {result.folded:,} nodes; {left}.")
    return [*lines, *result.notes, *(f"Wrote {path}" for path in result.files)]
