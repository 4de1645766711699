from __future__ import annotations

import os

import click

import shapelens_web


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--only", type=click.Choice(["web", "worker"]), help="Run one of the two, as a container does.")
def command(port: int, host: str, only: str | None) -> None:
    """Run the web server and a worker.

    Everything is kept in $SHAPELENS_DATA, unless $DATABASE_URL, $REDIS_URL or $SHAPELENS_S3_BUCKET name services.
    """
    shapelens_web.setup()
    from django.conf import settings

    from shapelens_web.accounts.credentials import create_sign_in_link
    from shapelens_web.server import installation, supervisor

    if only == "worker":
        supervisor.supervise(["worker"], None, lambda: click.echo("The shapelens worker is running."))
        return
    listener = supervisor.listen(host, port)
    installation.note_address(supervisor.address_of(listener))
    if not settings.PUBLIC_URL and listener.getsockname()[0] not in ("127.0.0.1", "::1", "0.0.0.0", "::"):
        os.environ["SHAPELENS_PUBLIC_URL"] = installation.address()  # Or the web server would refuse its own links.
    owner = installation.prepare()
    lines = [f"shapelens is at {installation.address()} and keeps its data in {settings.DATA_DIR}"]
    if not (settings.PACKAGE_DIR / "static" / "built").exists():
        lines.append("The front end is not built, so only the API works; `make run` builds it.")
    # A container's output goes to a log, where a link that signs in does not belong.
    if only is None and not owner.has_usable_password():
        lines.append(f"Sign in: {installation.address()}{create_sign_in_link(owner)}")
    else:
        lines.append("`shapelens link` prints a link that signs you in.")
    supervisor.supervise([only] if only else ["web", "worker"], listener, lambda: click.echo("\n".join(lines)))
