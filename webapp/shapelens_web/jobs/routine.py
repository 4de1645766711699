"""The jobs that every version gets: its analysis, its diff and its model's checks."""

from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from shapelens.checks import Checks
from shapelens_web.jobs import queue
from shapelens_web.jobs.findings import copy_findings
from shapelens_web.jobs.models import Job, Kind
from shapelens_web.jobs.services import can_differ_next_time, enqueue, key_of
from shapelens_web.registry.models import Gate, Model, Version

OWN_NAMES = {"names_only": True}
"""Of a version's request only the names count, so its verdict is about the file as it is."""


@transaction.atomic
def start_jobs(version: Version) -> None:
    rows = Version.objects.filter(id=version.id)
    _adopt(version, "analysis_job", Kind.SYMBOLIC, OWN_NAMES)
    if version.against:
        _adopt(version, "diff_job", Kind.DIFF, OWN_NAMES, version.against)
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
    _adopt(version, "check_job", Kind.CHECK, {"checks": text, **OWN_NAMES}, baseline)


def _adopt(version: Version, field: str, kind: Kind, options: dict[str, Any], against: Version | None = None) -> None:
    job, created = enqueue(version, kind, request=version.request, options=options, against=against)
    Version.objects.filter(id=version.id).update(**{field: job.id})
    if not created:  # It may have ended just before the update above locked the version.
        job.refresh_from_db()
    if not (can_differ_next_time(job) and queue.restart(job)):
        copy_findings(job)


def current_analysis(version: Version) -> Job:
    """The version's analysis, made again if another engine made it."""
    key = key_of(version, Kind.SYMBOLIC, version.request, OWN_NAMES, None)
    if job := version.jobs.filter(id=version.analysis_job, key=key).first():  # type: ignore[misc]
        return job
    with transaction.atomic():
        _adopt(version, "analysis_job", Kind.SYMBOLIC, OWN_NAMES)
    return version.jobs.get(key=key)


def jobs_of(version: Version) -> QuerySet[Job]:
    return version.jobs.filter(id__in=filter(None, (version.analysis_job, version.diff_job, version.check_job)))
