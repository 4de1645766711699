"""A team's overview, jobs, activity and settings, and one's own account."""

from typing import Any
from uuid import UUID

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect

from shapelens_web.accounts.credentials import invitations_of, tokens_of
from shapelens_web.accounts.models import Activity, Membership, Role
from shapelens_web.dashboard.base import Visit, page
from shapelens_web.dashboard.figures import STANDING, trend_of, version_rows, versions_of
from shapelens_web.jobs.models import Job, Kind, State
from shapelens_web.listings import Listing
from shapelens_web.registry.models import Gate, Project, Status, Version

GLANCE_ROWS = 5
BROKEN = Q(status__in=(Status.FAILED, Status.PROBLEMS))
BREAKING = Q(compatibility=Gate.FAILED)
FAILING = Q(checks__in=(Gate.FAILED, Gate.UNDECIDED))
SHOWN = {"attention": BROKEN | BREAKING | FAILING, "broken": BROKEN, "breaking": BREAKING, "failing": FAILING}
SEARCHED = ("model__name", "model__project__name", "variant", "label", "commit", "format")
SEARCHED_WORDS = 8


def job_rows(jobs: Listing[Job]) -> Listing[Any]:
    return jobs.order_by("-created_at").named(
        *("id", "kind", "state", "stage", "error", "error_code", "created_at"),
        *("version_id", "version__number", "version__model__name"),
    )


@page
def home(visit: Visit) -> HttpResponse:
    return redirect(next(iter(visit.teams.values()), "account"))


@page
def account(visit: Visit) -> HttpResponse:
    return visit.render("account.html", None, memberships=visit.actor.user.memberships.select_related("team"))


@page
def overview(visit: Visit, id: UUID) -> HttpResponse:
    versions = Version.objects.listed_for(visit.actor).filter(team_id=id).order_by("-created_at")
    latest = versions.filter(is_latest=True)
    search, project, show = visit.asked("search"), visit.asked("project"), visit.asked("show")
    listed = _matching(versions, search) if search else latest
    if project:
        listed = listed.filter(model__project__name=project)
    shown = visit.paged(version_rows(listed.filter(SHOWN[show]) if show in SHOWN else listed))
    newest = shown.rows[0] if shown.rows else None
    projects = Project.objects.listed_for(visit.actor).filter(team_id=id).order_by("name").named("name")
    recent_jobs = job_rows(Job.objects.listed_for(visit.actor).filter(team_id=id).exclude(kind=Kind.QUESTION))
    return visit.render(
        "team.html",
        id,
        page=shown,
        filtered=bool(search or project or show or shown.newer),
        projects=[name for (name,) in projects],
        attention=list(latest.filter(SHOWN["attention"]).named(*STANDING)[:GLANCE_ROWS]),
        newest=newest,
        trend=newest and trend_of(versions_of(newest.model_id)),
        jobs=recent_jobs[:GLANCE_ROWS],
        activity=_activity(visit, id)[:GLANCE_ROWS],
    )


def _matching(versions: Listing[Version], search: str) -> Listing[Version]:
    """A search also looks through older versions, for a label or a commit."""
    versions = versions.filter(Q(is_latest=True) | Q(label=search) | Q(commit__startswith=search))
    for word in search.split()[:SEARCHED_WORDS]:
        versions = versions.filter(Q(*((f"{field}__icontains", word) for field in SEARCHED), _connector=Q.OR))
    return versions


@page
def jobs(visit: Visit, id: UUID) -> HttpResponse:
    filters = {name: visit.asked(name) for name in ("state", "kind") if visit.asked(name)}
    shown = visit.paged(job_rows(Job.objects.listed_for(visit.actor).filter(team_id=id, **filters)))
    return visit.render("jobs.html", id, page=shown, states=State.values, kinds=Kind.values)


def _activity(visit: Visit, team_id: UUID) -> Listing[Any]:
    entries = Activity.objects.listed_for(visit.actor).filter(team_id=team_id).order_by("-created_at")
    return entries.named("who", "text", "link", "created_at")


@page
def activity(visit: Visit, id: UUID) -> HttpResponse:
    return visit.render("activity.html", id, page=visit.paged(_activity(visit, id)))


@page
def settings(visit: Visit, id: UUID) -> HttpResponse:
    actor = visit.actor
    return visit.render(
        "settings.html",
        id,
        members=Membership.objects.visible_to(actor).filter(team_id=id).select_related("user").order_by("created_at"),
        invitations=invitations_of(actor).filter(team_id=id).order_by("created_at"),
        tokens=tokens_of(actor).filter(team_id=id).order_by("created_at"),
        projects=Project.objects.visible_to(actor).filter(team_id=id).order_by("name"),
        roles=Role.values,
    )
