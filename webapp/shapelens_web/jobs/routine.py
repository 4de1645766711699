"""The jobs that every version gets: its analysis, its diff and its model's checks."""

from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from shapelens.checks import Checks
from shapelens_web.accounts.teams import lock_team
from shapelens_web.jobs import queue
from shapelens_web.jobs.findings import copy_findings
from shapelens_web.jobs.models import OWN_JOBS, Job, Kind
from shapelens_web.jobs.services import can_differ_next_time, enqueue, key_of
from shapelens_web.registry.models import Gate, Model, Version

OWN_NAMES = {"names_only": True}
"""Of a version's request only the names count, so its verdict is about the file as it is."""


@transaction.atomic
def start_jobs(version: Version) -> None:
    rows = Version.objects.filter(id=version.id)
    _adopt(version, Kind.SYMBOLIC, OWN_NAMES)
    if version.against:
        _adopt(version, Kind.DIFF, OWN_NAMES, version.against)
    else:
        rows.update(diff_job=None, compatibility=Gate.NONE)
    _start_checks(version)
    version.refresh_from_db()


def check_again(model: Model) -> None:
    """After a change to the checks or the aliases. Older versions keep the verdict that they had."""
    for version in model.versions.filter(Q(is_latest=True) | Q(check_job__isnull=False) & ~_has_check_job(model)):
        _start_checks(version)


def _has_check_job(model: Model) -> Q:
    """A check's job goes with the version that it was run against."""
    return Q(check_job__in=Job.objects.filter(version__model=model, kind=Kind.CHECK).values("id"))


def _start_checks(version: Version) -> None:
    text = version.model.checks
    checks = Checks.from_toml(text)
    if not checks:
        Version.objects.filter(id=version.id).update(check_job=None, checks=Gate.NONE)
        return
    baseline = version.model.aliased(checks.against)
    _adopt(version, Kind.CHECK, {"checks": text, **OWN_NAMES}, baseline)


def _adopt(version: Version, kind: str, options: dict[str, Any], against: Version | None = None) -> Job:
    job, created = enqueue(version, kind, request=version.request, options=options, against=against)
    Version.objects.filter(id=version.id).update(**{OWN_JOBS[kind]: job.id})
    if not created:  # It may have ended just before the update above locked the version.
        job.refresh_from_db()
    if not (can_differ_next_time(job) and queue.restart(job)):
        copy_findings(job)
    return job


def current(job: Job) -> Job:
    """This job, or the same question asked again if another engine answered it."""
    if job.key == key_of(job.version, job.kind, job.request, job.options, job.against):
        return job
    with transaction.atomic():
        lock_team(job.team_id)
        version = Version.objects.get(id=job.version_id)
        if job.kind in OWN_JOBS and getattr(version, OWN_JOBS[job.kind]) == job.id:
            return _adopt(version, job.kind, job.options, job.against)
        return enqueue(version, job.kind, request=job.request, options=job.options, against=job.against)[0]


def bring_up_to_date(version: Version) -> None:
    """Make its analysis, diff and checks again where another engine made them."""
    own = list(jobs_of(version).select_related("against"))
    if [current(job) for job in own] != own:
        version.refresh_from_db()


def jobs_of(version: Version) -> QuerySet[Job]:
    return version.jobs.filter(id__in=filter(None, (getattr(version, field) for field in OWN_JOBS.values())))
