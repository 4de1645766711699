from __future__ import annotations

import click

import shapelens_web


@click.command("token")
@click.option("--user", metavar="EMAIL", help="Whom it acts as; by default the first owner.")
@click.option("--team", metavar="NAME", help="By default the user's first team.")
@click.option("--name", default="command line", help="What the team's settings call it.")
@click.option("--read-only", is_flag=True, help="It may change nothing.")
@click.option("--days", type=click.IntRange(1, 3650), default=90, show_default=True, help="When it expires.")
def command(user: str | None, team: str | None, name: str, read_only: bool, days: int) -> None:
    """On the server's machine: print a new API token."""
    shapelens_web.setup()
    from shapelens_web.accounts.actors import Actor
    from shapelens_web.accounts.credentials import create_token
    from shapelens_web.server.installation import find_team, find_user

    actor = Actor.signed_in(find_user(user))
    _, secret = create_token(find_team(actor, team), by=actor, name=name[:100], read_only=read_only, days=days)
    click.echo(secret)
