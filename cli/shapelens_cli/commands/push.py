from __future__ import annotations

import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shapelens.amounts import amount_text
from shapelens.errors import ShapelensError
from shapelens.request import Request, split_shape
from shapelens_cli.model_files import files_of
from shapelens_cli.options import json_option, request_options
from shapelens_cli.output import print_json, print_text

if TYPE_CHECKING:
    from shapelens_cli.client import Client

Json = dict[str, Any]

FIGURES = (("parameters", "", "parameters"), ("flops", "", "FLOPs"), ("memory", "B", "of memory"))


@click.command("push")
@click.argument("path", metavar="MODEL", type=click.Path(path_type=Path))
@request_options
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
def command(path: Path, request: Request, wait: bool, timeout: float, as_json: bool, **fields: str | None) -> None:
    """Upload a model's file or folder to $SHAPELENS_URL with $SHAPELENS_TOKEN.

    Sizes add an analysis at those sizes, and names of dimensions are kept with the version. With --wait, the exit
    status is 1 if the model has problems, rejects the sizes or does not pass its checks.
    """
    from shapelens_cli.client import Client

    client = Client(_setting("SHAPELENS_URL", "the server's address"), _setting("SHAPELENS_TOKEN", "an API token"))
    body: dict[str, Any] = {name: value for name, value in fields.items() if value is not None}
    if _names_dimensions(request):  # Otherwise it keeps the names of the version before it.
        body["request"] = Request(request.shapes, request.dims).to_json()
    version = client.call("POST", "versions/", json={"uploads": _upload(client, files_of(path)), **body})
    jobs = {}
    if request != Request():
        asked = {"version": version["id"], "kind": "symbolic", "request": request.to_json()}
        jobs["sizes"] = client.call("POST", "jobs/", json=asked)
    if wait:
        version, jobs = _ended(client, version, jobs, give_up=time.monotonic() + timeout)
    if as_json:
        print_json(version | {name: _outcome(job) for name, job in jobs.items()})
    else:
        print_text("\n".join(_summary(version, jobs)))
    if wait:
        raise SystemExit(0 if _passes(version, jobs.get("sizes")) else 1)


def _names_dimensions(request: Request) -> bool:
    sizes = [*request.dims.values(), *(size for shape in request.shapes.values() for size in split_shape(shape))]
    return any(str(size).isidentifier() for size in sizes)


def _ended(client: Client, version: Json, jobs: Json, give_up: float) -> tuple[Json, Json]:
    version = client.settled("versions", version, give_up)
    own = {kind: client.call("GET", f"jobs/{id}/") for kind in ("diff", "check") if (id := version[f"{kind}_job"])}
    return version, {name: client.settled("jobs", job, give_up) for name, job in (own | jobs).items()}


def _passes(version: Json, at_sizes: Json | None) -> bool:
    if version["status"] == "failed":
        raise ShapelensError(version["message"])
    if at_sizes and at_sizes["state"] != "done":
        raise ShapelensError(at_sizes["error"] or "The analysis at these sizes was cancelled.")
    legal = at_sizes is None or at_sizes["summary"]["ok"]
    return legal and version["status"] == "ok" and version["checks"] in ("none", "passed")


def _outcome(job: Json) -> Json:
    unanswered = {"ok": False if job["ended_at"] else None, "message": job["error"]}
    return {"url": job["url"], **(job["summary"] or unanswered)}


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


def _summary(version: Json, jobs: Json) -> list[str]:
    variant = f" ({version['variant']})" if version["variant"] else ""
    lines = [f"{version['project']}/{version['model_name']} v{version['number']}{variant}"]
    if figures := _figures(version):
        lines.append(f"  {figures}")
    if version["status"] == "problems":
        lines.append(f"  Problem: {version['message']}")
    for name, job in jobs.items():
        found = job["summary"]
        if name == "sizes":
            verdict = _figures(found) if found.get("ok") else found.get("message") or job["state"]
            lines += [f"  At these sizes: {verdict}", f"    {job['url']}"]
        else:
            lines.append(f"  {found.get('message') or f'The {name} has no result. ' + job['error']}")
            lines += [f"    {each['verdict']:9} {each['name']}: {each['detail']}" for each in found.get("outcomes", ())]
    return [*lines, version["url"]]


def _figures(found: Json) -> str:
    amounts = [f"{amount_text(found[name], unit)} {words}" for name, unit, words in FIGURES if found[name] is not None]
    at = f" at {found['measured_at']}" if found["measured_at"] else ""
    return f"{', '.join(amounts)}{at}{' (partial)' if found['partial'] else ''}"
