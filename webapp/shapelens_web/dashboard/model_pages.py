"""The pages of a model, a version and a job."""

import json
from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from shapelens.checks import Checks
from shapelens_web.dashboard.base import PAGE_ROWS, Visit, page
from shapelens_web.dashboard.figures import trend_of, version_rows, versions_of
from shapelens_web.dashboard.team_pages import job_rows
from shapelens_web.jobs import routine
from shapelens_web.jobs.models import Job, Kind
from shapelens_web.listings import Listing
from shapelens_web.registry.models import Alias, Model, Version

DRAWN = (Kind.SYMBOLIC, Kind.INFER, Kind.DIFF)
CHOICES = 100


def _version(visit: Visit, id: UUID) -> Version:
    return get_object_or_404(Version.objects.visible_to(visit.actor).select_related("model__project"), id=id)


def _presets(model: Model) -> str:
    sizes = Checks.from_toml(model.checks).sizes
    return json.dumps([{"name": name, "request": request.to_json()} for name, request in sizes.items()])


@page
def model(visit: Visit, id: UUID) -> HttpResponse:
    found = Model.objects.listed_for(visit.actor).select_related("project").filter(id=id).one()
    if found is None:
        raise Http404
    aliases = Listing(Alias).filter(model_id=id).order_by("name")
    return visit.render(
        "model.html",
        found.team_id,
        model=found,
        page=visit.paged(version_rows(versions_of(id))),
        aliases=list(aliases.named("id", "name", "version_id", "version__number")),
        trend=trend_of(versions_of(id)),
    )


@page
def version(visit: Visit, id: UUID) -> HttpResponse:
    found = _version(visit, id)
    routine.bring_up_to_date(found)
    analysis = get_object_or_404(found.jobs, id=found.analysis_job)
    return visit.render(
        "graph.html", found.team_id, version=found, model=found.model, job=analysis, presets=_presets(found.model)
    )


@page
def details(visit: Visit, id: UUID) -> HttpResponse:
    found = _version(visit, id)
    others = found.model.versions.exclude(id=found.id).order_by("-number")
    return visit.render(
        "details.html",
        found.team_id,
        version=found,
        model=found.model,
        files=found.files.select_related("blob"),
        others=others.values("id", "number", "variant", "label")[:CHOICES],
        jobs=job_rows(Listing(Job).filter(version_id=id))[:PAGE_ROWS],
    )


@page
def job(visit: Visit, id: UUID) -> HttpResponse:
    jobs = Job.objects.visible_to(visit.actor).select_related("version__model__project", "against__model")
    found = get_object_or_404(jobs, id=id)
    if found.kind != Kind.EXPORT and (current := routine.current(found)) != found:
        return redirect(current)
    return visit.render(
        "graph.html" if found.kind in DRAWN else "job.html",
        found.team_id,
        job=found,
        version=found.version,
        model=found.version.model,
        presets=_presets(found.version.model),
    )
