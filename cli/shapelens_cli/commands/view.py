from __future__ import annotations

import json
import os
import tempfile
import webbrowser
from pathlib import Path
from urllib.parse import urlencode

import click

import shapelens_web
from shapelens.request import Request
from shapelens_cli.model_files import files_of
from shapelens_cli.options import model_argument, request_options


@click.command("view")
@model_argument
@request_options
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default a free one.")
@click.option("--no-browser", is_flag=True, help="Only print the link.")
def command(model: Path, request: Request, port: int, no_browser: bool) -> None:
    """Open a model in the browser, on a server that keeps nothing."""
    files = files_of(model)
    # The viewer reads its what-if settings from the fragment, which a browser keeps through the sign-in's redirect.
    what_if = "" if request == Request() else f"#{urlencode({'request': json.dumps(request.to_json())})}"
    # The services of a real installation must not receive this model.
    for name in [name for name in os.environ if name.startswith("SHAPELENS_") and "_JOB_" not in name]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="shapelens-") as folder:
        os.environ.update(SHAPELENS_DATA=folder, DATABASE_URL="", REDIS_URL="")
        shapelens_web.setup()
        from shapelens_web.accounts.credentials import create_sign_in_link
        from shapelens_web.server import installation, supervisor

        listener = supervisor.listen("127.0.0.1", port)
        owner = installation.prepare()

        def open_model() -> None:
            address, page = supervisor.address_of(listener), installation.add_version(owner, files).get_absolute_url()
            click.echo(f"Open {address}{create_sign_in_link(owner, page)}{what_if}\nCtrl-C stops the server.")
            if not no_browser:  # With a link of its own, since each works once.
                webbrowser.open(address + create_sign_in_link(owner, page) + what_if)

        supervisor.supervise(["web", "worker"], listener, open_model)
