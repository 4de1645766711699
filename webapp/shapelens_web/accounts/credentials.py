"""API tokens, invitations and sign-in links. Each secret is shown once and kept as a digest."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any, TypeVar

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from shapelens_web.accounts.actors import Actor
from shapelens_web.accounts.models import Invitation, Membership, Role, Secret, SignInLink, Team, Token, User
from shapelens_web.errors import NotFound
from shapelens_web.listings import Listing

TOKEN_DAYS = 90
INVITATION_LIFE = timedelta(days=7)
LINK_LIFE = timedelta(hours=24)
LAST_USED_PRECISION = timedelta(minutes=5)

SecretT = TypeVar("SecretT", bound=Secret)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _new_secret(life: timedelta, prefix: str = "") -> tuple[str, dict[str, Any]]:
    secret = prefix + secrets.token_hex(24)
    return secret, {"digest": _digest(secret), "expires_at": timezone.now() + life}


def _find(rows: Listing[SecretT], secret: str) -> SecretT | None:
    found = rows.filter(digest=_digest(secret)).one()
    return found if found and found.expires_at > timezone.now() else None


@transaction.atomic
def create_token(
    team: Team, *, by: Actor, name: str, read_only: bool = False, days: int = TOKEN_DAYS
) -> tuple[Token, str]:
    by.require(Role.MEMBER, team.id)
    life = timedelta(days=days)
    if by.token:  # Or a token could renew itself for ever.
        life = min(life, by.token.expires_at - timezone.now())
    secret, proof = _new_secret(life, "sl_")
    membership = Membership.objects.get(team=team, user=by.user)
    token = Token.objects.create(
        team=team, membership=membership, parent=by.token, name=name, prefix=secret[:9], read_only=read_only, **proof
    )
    by.log(team.id, "token.created", f"created the token {name}")
    return token, secret


def tokens_of(actor: Actor) -> QuerySet[Token]:
    """One's own tokens, and all of the teams that one owns."""
    visible = Token.objects.visible_to(actor).select_related("membership__user")
    return visible.filter(membership__user=actor.user) | visible.filter(team_id__in=actor.owned)


@transaction.atomic
def revoke_token(token: Token, *, by: Actor) -> None:
    if token.membership.user_id != by.user.id:
        by.require(Role.OWNER, token.team_id)
    by.log(token.team_id, "token.revoked", f"revoked the token {token.name}")
    token.delete()


def use_token(secret: str) -> Token | None:
    token = _find(Listing(Token).select_related("membership__user").filter(membership__user__is_active=True), secret)
    now = timezone.now()
    if token and (token.last_used_at is None or now - token.last_used_at > LAST_USED_PRECISION):
        Token.objects.filter(id=token.id).update(last_used_at=now)
    return token


@transaction.atomic
def invite(team: Team, *, by: Actor, role: str, note: str = "") -> tuple[Invitation, str]:
    """An invitation for one person, and the path of its page."""
    by.require(Role.OWNER, team.id)
    secret, proof = _new_secret(INVITATION_LIFE)
    issuer = Membership.objects.get(team=team, user=by.user)
    invitation = Invitation.objects.create(team=team, role=role, note=note, issuer=issuer, **proof)
    by.log(team.id, "invitation.created", f"invited {note or 'someone'} as {role}")
    return invitation, reverse("invitation", args=[secret])


def invitations_of(actor: Actor) -> QuerySet[Invitation]:
    return Invitation.objects.visible_to(actor).filter(team_id__in=actor.owned, expires_at__gt=timezone.now())


@transaction.atomic
def revoke_invitation(invitation: Invitation, *, by: Actor) -> None:
    by.require(Role.OWNER, invitation.team_id)
    by.log(invitation.team_id, "invitation.revoked", f"withdrew the invitation of {invitation.note or 'someone'}")
    invitation.delete()


def find_invitation(secret: str) -> Invitation | None:
    return _find(Listing(Invitation).select_related("team", "issuer__user"), secret)


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    if Membership.objects.filter(team=invitation.team, user=user).exists():
        return
    # Two people may hold the same link: whoever deletes the row gets in.
    if not Invitation.objects.filter(id=invitation.id).delete()[0]:
        raise NotFound("This invitation has just been used; ask for a new one.")
    Membership.objects.create(team=invitation.team, user=user, role=invitation.role)
    Actor.signed_in(user).log(invitation.team_id, "member.joined", f"joined as {invitation.role}")


def create_sign_in_link(user: User, destination: str = "/") -> str:
    """The path of a page that signs `user` in once."""
    secret, proof = _new_secret(LINK_LIFE)
    SignInLink.objects.create(user=user, destination=destination, **proof)
    return reverse("sign-in-link", args=[secret])


def use_sign_in_link(secret: str) -> SignInLink | None:
    link = _find(Listing(SignInLink).select_related("user").filter(user__is_active=True), secret)
    return link if link and SignInLink.objects.filter(id=link.id).delete()[0] else None
