"""Who is acting, and what they may do."""

from __future__ import annotations

from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from shapelens_web.accounts.models import Activity, Membership, Role, Team, Token, User
from shapelens_web.errors import Forbidden, NotFound, Refused
from shapelens_web.listings import Listing


@dataclass(frozen=True, slots=True)
class Actor:
    user: User
    roles: dict[UUID, str]
    """The role in each team that the actor can see."""
    token: Token | None = None

    @classmethod
    def signed_in(cls, user: User) -> Actor:
        return cls(user, dict(Listing(Membership).filter(user_id=user.id).named("team_id", "role")))

    @classmethod
    def holding(cls, token: Token) -> Actor:
        return cls(token.membership.user, {token.team_id: token.membership.role}, token)

    @property
    def read_only(self) -> bool:
        return self.token is not None and self.token.read_only

    @property
    def owned(self) -> list[UUID]:
        return [team_id for team_id, role in self.roles.items() if role == Role.OWNER]

    def teams(self) -> QuerySet[Team]:
        return Team.objects.filter(id__in=list(self.roles))

    def team(self, team_id: UUID | None = None) -> Team:
        """The team with this id; an actor with one team need not name it."""
        if team_id is None and len(self.roles) != 1:
            raise Refused("Say which team you mean, in `team`.")
        team = self.teams().filter(id=team_id or next(iter(self.roles))).first()
        if team is None:
            raise NotFound("You are in no such team.")
        return team

    def has(self, role: Role, team_id: UUID) -> bool:
        return team_id in self.roles and Role.values.index(self.roles[team_id]) >= Role.values.index(role)

    def require(self, role: Role, team_id: UUID) -> None:
        if not self.has(role, team_id):
            raise Forbidden(f"This needs the {role.value} role; ask an owner of the team.")

    def require_browser(self) -> None:
        if self.token:
            raise Forbidden("A token acts within its own team; sign in with a browser to do this.")

    def log(self, team_id: UUID, action: str, text: str, link: str = "") -> None:
        Activity.objects.create(team_id=team_id, who=str(self.user), action=action, text=text, link=link)
