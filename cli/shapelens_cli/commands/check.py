from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

import shapelens
from shapelens.checks import Checks, ChecksError
from shapelens.request import Request
from shapelens_cli.options import json_option, model_argument, request_options
from shapelens_cli.output import print_json, print_text

CONFIG_NAME = "shapelens.toml"


@click.command("check")
@model_argument
@click.option("--against", metavar="OLD", type=click.Path(path_type=Path), help="A model whose callers must not break.")
@click.option("--config", type=click.Path(path_type=Path), help=f"By default the nearest {CONFIG_NAME}, from here up.")
@request_options
@json_option
def command(model: Path, against: Path | None, config: Path | None, request: Request, as_json: bool) -> None:
    """Run a repository's checks on a model, and print Markdown for a pull request.

    Sizes that are given as options are one more set that must be legal.
    The exit status is 1 if any check fails or is undecided.
    """
    from shapelens.checks.run import run_checks
    from shapelens.comparison import diff
    from shapelens.reports.checks import checks_json, checks_markdown

    config = config or _nearest_config()
    if config is None and against is None and request == Request():
        raise ChecksError(f"There is no {CONFIG_NAME} here or above; write one, or give --config or --against.")
    checks = _read(config) if config else Checks()
    if request != Request():
        checks = replace(checks, sizes={**checks.sizes, "as given": request})
    analysis = shapelens.load(model).analyse()
    baseline = diff(shapelens.load(against).analyse(), analysis) if against else None
    report = checks_json(run_checks(checks, analysis, baseline))
    if as_json:
        print_json(report)
    else:
        print_text(checks_markdown(report, model.name))
    raise SystemExit(0 if report["ok"] else 1)


def _nearest_config() -> Path | None:
    """Within the repository, where there is one."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / CONFIG_NAME).is_file():
            return folder / CONFIG_NAME
        if (folder / ".git").exists():
            break
    return None


def _read(config: Path) -> Checks:
    try:
        return Checks.from_toml(config.read_text(encoding="utf-8"))
    except UnicodeDecodeError:
        raise ChecksError(f"{config} is not in UTF-8; save it in that encoding.") from None
    except OSError as error:
        raise ChecksError(f"{config} cannot be read ({error.strerror}); check the path.") from None
