"""What the database rows of all apps share."""

from __future__ import annotations

import json
import uuid
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from django.db import models
from django.utils import timezone

from shapelens_web.listings import Listing

if TYPE_CHECKING:
    from shapelens_web.accounts.actors import Actor

RowT = TypeVar("RowT", bound=models.Model)


class Row(models.Model):
    # Random, so that an id tells nothing about other teams.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


class TeamScoped(models.Manager[RowT]):
    def visible_to(self, actor: Actor) -> models.QuerySet[RowT]:
        """Pages and the API reach a team's rows only through this and `listed_for`."""
        return self.filter(team_id__in=list(actor.roles))

    def listed_for(self, actor: Actor) -> Listing[RowT]:
        """The same rows, for reading lists quickly."""
        return Listing(self.model).filter(team_id__in=tuple(actor.roles))


class TeamRow(Row):
    team = models.ForeignKey("accounts.Team", models.CASCADE, related_name="+")

    objects: ClassVar[TeamScoped[Self]] = TeamScoped()

    class Meta:
        abstract = True


class JsonText(models.Field):
    """JSON kept as text. PostgreSQL's own type reorders keys, and refuses a NUL that a model's names may hold."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: object) -> Any:
        return value and json.loads(value)

    def get_prep_value(self, value: Any) -> str:
        return json.dumps(value)
