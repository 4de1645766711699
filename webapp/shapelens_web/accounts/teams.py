"""Teams and their members."""

from uuid import UUID

from allauth.account.models import EmailAddress
from django.db import transaction

from shapelens_web.accounts.actors import Actor
from shapelens_web.accounts.models import Membership, Role, Team, User
from shapelens_web.errors import Conflict, NotFound

FIRST_OWNER = "owner@localhost"


def lock_team(team_id: UUID) -> None:
    """Make this transaction the only one that changes the team's members, names, numbers or files."""
    if not Team.objects.select_for_update(no_key=True).filter(id=team_id).values_list("id"):
        raise NotFound("The team has been deleted.")


@transaction.atomic
def create_team(name: str, *, by: Actor) -> Team:
    by.require_browser()
    team = Team.objects.create(name=name)
    Membership.objects.create(team=team, user=by.user, role=Role.OWNER)
    by.log(team.id, "team.created", f"created the team {name}")
    return team


@transaction.atomic
def rename_team(team: Team, name: str, *, by: Actor) -> Team:
    by.require(Role.OWNER, team.id)
    by.log(team.id, "team.renamed", f"renamed the team from {team.name} to {name}")
    team.name = name
    team.save(update_fields=["name"])
    return team


@transaction.atomic
def first_owner() -> User:
    """The oldest account. A new installation gets one here, with a team and no password."""
    user = User.objects.filter(is_active=True).order_by("id").first()
    if user is None:
        user = User.objects.create_user(FIRST_OWNER, name="Owner")
        create_team("My team", by=Actor.signed_in(user))
    return user


@transaction.atomic
def change_role(membership: Membership, role: str, *, by: Actor) -> Membership:
    by.require(Role.OWNER, membership.team_id)
    if role != Role.OWNER:
        _keep_an_owner(membership)
        membership.invitations.all().delete()
    membership.role = role
    membership.save(update_fields=["role"])
    by.log(membership.team_id, "member.changed", f"gave {membership.user} the {role} role")
    return membership


@transaction.atomic
def remove_member(membership: Membership, *, by: Actor) -> None:
    leaving = membership.user_id == by.user.id
    if not leaving:
        by.require(Role.OWNER, membership.team_id)
    _keep_an_owner(membership)
    by.log(membership.team_id, "member.removed", "left the team" if leaving else f"removed {membership.user}")
    membership.delete()


def _keep_an_owner(without: Membership) -> None:
    lock_team(without.team_id)
    if not Membership.objects.filter(team_id=without.team_id, role=Role.OWNER).exclude(id=without.id).exists():
        raise Conflict("A team needs an owner; make someone else one first.")


@transaction.atomic
def update_profile(*, by: Actor, name: str | None = None, email: str | None = None) -> User:
    by.require_browser()
    user = by.user
    if name is not None:
        user.name = name
    if email is not None and email.lower() != user.email:
        if User.objects.filter(email=email.lower()).exists():
            raise Conflict("Another account has this email address.")
        user.email = email.lower()
        # Sign-in and password reset also look here, and the old address must stop working.
        EmailAddress.objects.filter(user=user).delete()
    user.save(update_fields=["name", "email"])
    return user
