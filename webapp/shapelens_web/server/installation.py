"""What the commands on the server's machine do to an installation. Django must be set up first."""

import fcntl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection

from shapelens.errors import ShapelensError
from shapelens_web.accounts.actors import Actor
from shapelens_web.accounts.models import Team, User
from shapelens_web.accounts.teams import first_owner
from shapelens_web.registry.models import Version
from shapelens_web.registry.uploads import receive_whole
from shapelens_web.registry.versions import create_version

DEFAULT_ADDRESS = "http://127.0.0.1:8000"


@contextmanager
def _alone() -> Iterator[None]:
    with (settings.DATA_DIR / "migration-lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def prepare() -> User:
    """Bring the database up to date, and give the first owner."""
    try:
        with _alone():
            call_command("migrate", verbosity=0, skip_checks=True)
            call_command("createcachetable", verbosity=0)
            return first_owner()
    except OperationalError as error:
        raise ShapelensError(f"Cannot use the database: {str(error).splitlines()[0]}") from error
    finally:
        connection.close()


def note_address(address: str) -> None:
    (settings.DATA_DIR / "address").write_text(address)


def address() -> str:
    noted = settings.DATA_DIR / "address"
    return settings.PUBLIC_URL or (noted.read_text() if noted.exists() else DEFAULT_ADDRESS)


def find_user(email: str | None) -> User:
    owner = prepare()
    user = User.objects.filter(email=email.lower()).first() if email else owner
    if user is None:
        raise ShapelensError(f"No account has the address {email}; an owner can invite it from the team's settings.")
    return user


def find_team(actor: Actor, name: str | None) -> Team:
    teams = list(actor.teams().order_by("created_at"))
    for team in teams:
        if name in (None, team.name, str(team.id)):
            return team
    raise ShapelensError(f"{actor.user} is in no such team; their teams are: {', '.join(map(str, teams)) or 'none'}.")


def add_version(user: User, files: Mapping[str, Path]) -> Version:
    actor = Actor.signed_in(user)
    team = actor.team()
    uploads = []
    for name, path in files.items():
        with path.open("rb") as stream:
            uploads.append(receive_whole(team, stream, by=actor, path=name, size=path.stat().st_size))
    return create_version(team, uploads, by=actor)[0]
