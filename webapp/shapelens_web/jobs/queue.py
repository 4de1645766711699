"""A job's changes of state. Each is a conditional UPDATE, so a job may run twice but ends once."""

import logging
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Expression, F, QuerySet
from django.db.models.functions import Now

from shapelens_web.celery import DRAIN, app
from shapelens_web.jobs.findings import copy_findings
from shapelens_web.jobs.models import UNFINISHED, Job, State
from shapelens_web.registry.models import Version

logger = logging.getLogger(__name__)

MAX_LOSSES = 3
LOST = "Three times, this job's worker stopped or lost its database or storage; look at its log, then retry."


def wake_worker() -> None:
    def send() -> None:
        try:
            app.send_task(DRAIN, ignore_result=True)
        except Exception as error:  # Each transport has its own errors, and the workers' sweep finds the job anyway.
            logger.warning("could not wake a worker: %s", error)

    transaction.on_commit(send)


def _lease_end() -> Expression:
    """By the database's clock, which all hosts share."""
    return Now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


def _held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(id=job.id, attempt=job.attempt, state=State.RUNNING)


def claim() -> Job | None:
    while job := Job.objects.filter(state=State.QUEUED).order_by("priority", "queued_at").first():
        waiting = Job.objects.filter(id=job.id, state=State.QUEUED, attempt=job.attempt)
        job.state, job.attempt = State.RUNNING, job.attempt + 1
        if waiting.update(state=job.state, attempt=job.attempt, stage="starting", lease=_lease_end(), started_at=Now()):
            return job
    return None


def renew(job: Job, stage: str) -> bool:
    """False once the job has been cancelled, deleted or given to another worker."""
    return bool(_held(job).update(lease=_lease_end(), stage=stage))


def release(job: Job) -> None:
    """Hand back a job that this worker will not finish."""
    _held(job).update(state=State.QUEUED, stage="")


def finish(job: Job, **outcome: Any) -> bool:
    """End a job that this worker still holds, with an `error` or with its results."""
    return _end(job, _held(job), state=State.FAILED if outcome.get("error") else State.DONE, **outcome)


def cancel(job: Job) -> bool:
    return _end(job, Job.objects.filter(id=job.id, state__in=UNFINISHED), state=State.CANCELLED)


def _end(job: Job, row: QuerySet[Job], **fields: Any) -> bool:
    ended = _change(job, row, stage="", ended_at=Now(), **fields)
    if ended:
        logger.info("job ended", extra={"fields": {"job": job.id, "kind": job.kind, "state": job.state}})
    return ended


def restart(job: Job, **fields: Any) -> bool:
    ended = Job.objects.filter(id=job.id).exclude(state__in=UNFINISHED)
    blank: dict[str, Any] = {
        "error": "",
        "error_code": "",
        "summary": {},
        "downloads": [],
        "started_at": None,
        "ended_at": None,
    }
    restarted = _change(job, ended, state=State.QUEUED, losses=0, queued_at=Now(), **blank, **fields)
    if restarted:
        wake_worker()
    return restarted


def lock_version(job: Job) -> None:
    """Whoever changes both a version and its job locks the version first."""
    list(Version.objects.select_for_update(no_key=True).filter(id=job.version_id).values_list("id"))


@transaction.atomic
def _change(job: Job, row: QuerySet[Job], **fields: Any) -> bool:
    lock_version(job)
    if not row.update(**fields):
        return False
    job.refresh_from_db()
    copy_findings(job)
    return True


def requeue_lost() -> None:
    lost = Job.objects.filter(state=State.RUNNING, lease__lt=Now())
    for job in lost:
        row = lost.filter(id=job.id, attempt=job.attempt)
        logger.warning("job lost its worker", extra={"fields": {"job": job.id}})
        if job.losses + 1 >= MAX_LOSSES:
            _end(job, row, state=State.FAILED, error=LOST, error_code="lost")
        else:
            row.update(state=State.QUEUED, stage="", losses=F("losses") + 1)
