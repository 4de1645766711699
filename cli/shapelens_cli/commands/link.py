from __future__ import annotations

import click

import shapelens_web


@click.command("link")
@click.option("--user", metavar="EMAIL", help="Whom it signs in; by default the first owner.")
@click.option("--reset-password", is_flag=True, help="Forget the user's password, and ask for a new one.")
def command(user: str | None, reset_password: bool) -> None:
    """On the server's machine: print a link that signs in once."""
    shapelens_web.setup()
    from django.urls import reverse

    from shapelens_web.accounts.credentials import create_sign_in_link
    from shapelens_web.server.installation import address, find_user

    account = find_user(user)
    if reset_password:
        account.set_unusable_password()
        account.save(update_fields=["password"])
    click.echo(address() + create_sign_in_link(account, reverse("account_set_password") if reset_password else "/"))
