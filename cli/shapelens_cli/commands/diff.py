from __future__ import annotations

from pathlib import Path

import click

import shapelens
from shapelens.request import Request
from shapelens_cli.options import json_option, request_options
from shapelens_cli.output import print_json, print_text


@click.command("diff")
@click.argument("before", type=click.Path(path_type=Path))
@click.argument("after", type=click.Path(path_type=Path))
@request_options
@click.option("--fail-on", type=click.Choice(["breaking", "any"]), help="Exit with 1 on such a change.")
@click.option("--all", "everything", is_flag=True, help="Leave no row out of a long table.")
@click.option("--markdown", is_flag=True, help="Print Markdown for a pull request.")
@json_option
def command(
    before: Path, after: Path, request: Request, fail_on: str | None, everything: bool, markdown: bool, as_json: bool
) -> None:
    """Show what changed between two models, and whether their callers break.

    Inputs and dimensions are named as in BEFORE. Without --fail-on, a difference is not a failure.
    """
    if markdown and as_json:
        raise click.UsageError("Choose one of --markdown and --json.")
    from shapelens.comparison import analyse_alike, diff
    from shapelens.reports.diff import diff_json, diff_markdown, diff_text

    found = diff(*analyse_alike(shapelens.load(before).ir, shapelens.load(after).ir, request))
    if as_json:
        print_json(diff_json(found))
    else:
        print_text((diff_markdown if markdown else diff_text)(found, everything=everything))
    raise SystemExit(int({"breaking": found.breaking, "any": found.differs, None: False}[fail_on]))
