from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shapelens.amounts import amount_text
from shapelens.errors import ShapelensError
from shapelens_cli.model_files import files_of
from shapelens_cli.options import json_option
from shapelens_cli.output import print_json, print_text

if TYPE_CHECKING:
    from shapelens_cli.client import Client

FIGURES = {"parameters": ("", "parameters"), "flops": ("", "FLOPs"), "memory": ("B", "of memory")}


@click.command("push")
@click.argument("path", metavar="MODEL", type=click.Path(path_type=Path))
@click.option("--project", metavar="NAME", help="Created if it is new.")
@click.option("--model", metavar="NAME", help="The model that gets this version; by default the file's name.")
@click.option("--variant", metavar="NAME", help="Such as int8. Each variant has its own line of versions.")
@click.option("--against", metavar="VERSION", help="The alias, number or label to diff against.")
@click.option("--label", help="A name for this version.")
@click.option("--commit", help="The commit that it was built from.")
@click.option("--note")
@click.option("--wait", is_flag=True, help="Wait for the analysis, the diff and the checks.")
@click.option("--timeout", type=click.FloatRange(0), default=1800, metavar="SECONDS", help="How long to wait.")
@json_option
def command(path: Path, wait: bool, timeout: float, as_json: bool, **fields: str | None) -> None:
    """Upload a model's file or folder to $SHAPELENS_URL with $SHAPELENS_TOKEN.

    With --wait, the exit status is 1 if the model has problems or does not pass its checks.
    """
    from shapelens_cli.client import Client

    client = Client(_setting("SHAPELENS_URL", "the server's address"), _setting("SHAPELENS_TOKEN", "an API token"))
    body = {name: value for name, value in fields.items() if value is not None}
    version = client.call("POST", "versions/", json={"uploads": _upload(client, files_of(path)), **body})
    jobs = {}
    if wait:
        version = client.settled(version, timeout)
        jobs = {kind: client.call("GET", f"jobs/{id}/") for kind in ("diff", "check") if (id := version[f"{kind}_job"])}
    if as_json:
        print_json(
            version | {kind: job["summary"] or {"ok": False, "message": job["error"]} for kind, job in jobs.items()}
        )
    else:
        print_text("\n".join(_summary(version, jobs)))
    if wait and version["status"] == "failed":
        raise ShapelensError(version["message"])
    if wait and (version["status"] != "ok" or version["checks"] not in ("none", "passed")):
        raise SystemExit(1)


def _setting(name: str, meaning: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise ShapelensError(f"Set {name} to {meaning}.")


def _upload(client: Client, files: dict[str, Path]) -> list[str]:
    total = sum(path.stat().st_size for path in files.values())
    uploads: list[str] = []
    with click.progressbar(length=total, label="Uploading", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        for name, path in files.items():
            start = bar.pos
            uploads.append(client.upload(name, path, lambda sent, start=start: bar.update(start + sent - bar.pos)))  # type: ignore[misc]
            bar.update(start + path.stat().st_size - bar.pos)
    return uploads


def _summary(version: dict[str, Any], jobs: dict[str, Any]) -> list[str]:
    variant = f" ({version['variant']})" if version["variant"] else ""
    lines = [f"{version['project']}/{version['model_name']} v{version['number']}{variant}"]
    known = {name: FIGURES[name] for name in FIGURES if version[name] is not None}
    if figures := [f"{amount_text(version[name], unit)} {words}" for name, (unit, words) in known.items()]:
        at = f" at {version['measured_at']}" if version["measured_at"] else ""
        lines.append(f"  {', '.join(figures)}{at}{' (partial)' if version['partial'] else ''}")
    if version["status"] == "problems":
        lines.append(f"  Problem: {version['message']}")
    for kind, job in jobs.items():
        lines.append(f"  {job['summary'].get('message') or f'The {kind} has no result. ' + job['error']}")
        lines += [
            f"    {each['verdict']:9} {each['name']}: {each['detail']}" for each in job["summary"].get("outcomes", ())
        ]
    return [*lines, version["url"]]
