"""What every page shares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, ParamSpec
from urllib.parse import urlencode
from uuid import UUID

from django.contrib.messages import get_messages
from django.http import Http404, HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.template.loader import render_to_string
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from shapelens_web.accounts.actors import Actor
from shapelens_web.accounts.models import Membership, Role, Team, User
from shapelens_web.listings import Listing

P = ParamSpec("P")

PAGE_ROWS = 20
MAX_PAGE_DIGITS = 6


class Visit:
    """A signed-in person's request for a page."""

    def __init__(self, request: HttpRequest) -> None:
        user = request.user
        assert isinstance(user, User)
        memberships = list(Listing(Membership).filter(user_id=user.id).select_related("team").order_by("created_at"))
        self.request = request
        self.teams = {membership.team_id: membership.team for membership in memberships}
        self.actor = Actor(user, {membership.team_id: membership.role for membership in memberships})

    def team(self, team_id: UUID) -> Team:
        if team_id not in self.teams:
            raise Http404
        return self.teams[team_id]

    def asked(self, name: str) -> str:
        return self.request.GET.get(name, "").replace("\0", "").strip()

    def page_link(self, number: int) -> str:
        return "?" + urlencode(self.request.GET.dict() | {"page": number})

    def render(self, template: str, team_id: UUID | None, **context: object) -> HttpResponse:
        assert self.request.resolver_match
        shared = {
            **dict.fromkeys(("team", "model", "version", "job")),
            "user": self.actor.user,
            "teams": self.teams.values(),
            "here": self.request.resolver_match.url_name,
            "asked": self.asked,
            "page_link": self.page_link,
            "messages": get_messages(self.request),
            "csrf_token": get_token(self.request),
        }
        if team_id:
            shared["team"] = self.team(team_id)
            shared["may_edit"] = self.actor.has(Role.MEMBER, team_id)
            shared["is_owner"] = self.actor.has(Role.OWNER, team_id)
        return HttpResponse(render_to_string(template, shared | context))

    def paged(self, rows: Listing[Any]) -> "Page":
        """Fetches one row too many, which tells of a next page without counting them all."""
        asked = self.asked("page")
        number = max(1, int(asked)) if asked.isdecimal() and len(asked) <= MAX_PAGE_DIGITS else 1
        found = list(rows[(number - 1) * PAGE_ROWS : number * PAGE_ROWS + 1])
        return Page(found[:PAGE_ROWS], number - 1, number + 1 if len(found) > PAGE_ROWS else 0)


@dataclass(frozen=True)
class Page:
    rows: list[Any]
    newer: int
    older: int


def page(view: Callable[Concatenate[Visit, P], HttpResponse]) -> Callable[..., HttpResponse]:
    @require_safe
    @cache_control(private=True, no_cache=True)
    @wraps(view)
    def respond(request: HttpRequest, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponse:
        return view(Visit(request), *args, **kwargs)

    return respond
