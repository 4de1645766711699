"""Starting, cancelling, retrying and waiting for jobs."""

import hashlib
import json
import threading
import time
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

import shapelens
from shapelens.checks import Checks
from shapelens.request import Request
from shapelens_web.accounts.actors import Actor
from shapelens_web.accounts.models import Role, User
from shapelens_web.errors import Conflict, NotFound, Refused, TooMany
from shapelens_web.jobs import queue
from shapelens_web.jobs.models import UNFINISHED, Job, Kind, State
from shapelens_web.registry.models import Version
from shapelens_web.registry.storage import discard

PRIORITY: dict[str, int] = {Kind.DIFF: 1, Kind.CHECK: 1, Kind.EXPORT: 2}
"""Other kinds have 0: someone is looking at a page until they end."""

SHORT_WAIT_SECONDS = 0.25
_waiting_room = threading.BoundedSemaphore(16)
"""Half of the web server's threads may be held by callers who wait."""


@cache
def engine_digest() -> str:
    digest = hashlib.sha256()
    for folder in (Path(shapelens.__file__).parent, Path(__file__).parent / "child"):
        for path in sorted(folder.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def key_of(version: Version, kind: str, request: object, options: object, against: Version | None) -> str:
    baseline = against and [str(against.id), against.digest]
    parts = [engine_digest(), version.digest, baseline, kind, request, options]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def enqueue(
    version: Version,
    kind: str,
    *,
    request: dict[str, Any],
    options: dict[str, Any],
    against: Version | None = None,
    user: User | None = None,
) -> tuple[Job, bool]:
    """The job for this question, and whether it is new."""
    job, created = Job.objects.get_or_create(
        version=version,
        key=key_of(version, kind, request, options, against),
        defaults={
            "team_id": version.team_id,
            "kind": kind,
            "request": request,
            "options": options,
            "against": against,
            "user": user,
            "priority": PRIORITY.get(kind, 0),
            "queued_at": timezone.now(),
        },
    )
    if created:
        queue.wake_worker()
    return job, created


def can_differ_next_time(job: Job) -> bool:
    return job.state == State.CANCELLED or (job.state == State.FAILED and not job.error_code.startswith("bad_"))


@transaction.atomic
def submit(
    version: Version,
    kind: str,
    *,
    by: Actor,
    request: dict[str, Any] | None = None,
    options: dict[str, Any] | None = None,
    against: Version | None = None,
) -> tuple[Job, bool]:
    """Start a job, unless an equal one is under way or has its answer."""
    by.require(Role.MEMBER if kind == Kind.EXPORT else Role.VIEWER, version.team_id)
    request, options = Request.from_json(request or {}).to_json(), options or {}
    if against and against.team_id != version.team_id:
        raise NotFound("The team has no such version to compare with.")
    if kind == Kind.DIFF and against is None:
        raise Refused("A diff needs the version to compare with, in `against`.")
    if kind not in (Kind.DIFF, Kind.CHECK) and against:
        raise Refused("Only a diff or a check takes `against`.")
    if kind == Kind.CHECK:
        if unknown := options.keys() - {"checks"}:
            raise Refused(f'A check has no option "{min(unknown)}"; it has checks.')
        options = {"checks": options.get("checks", version.model.checks)}
        alias = Checks.from_toml(str(options["checks"])).against
        against = against or version.model.aliased(alias)

    job, created = enqueue(version, kind, request=request, options=options, against=against, user=by.user)
    if created or (can_differ_next_time(job) and queue.restart(job, user=by.user)):
        _limit_viewer(by, version)
        if kind == Kind.EXPORT:
            by.log(job.team_id, "job.export", f"exported {version}", job.get_absolute_url())
    return job, created


def _limit_viewer(actor: Actor, version: Version) -> None:
    if actor.has(Role.MEMBER, version.team_id):
        return
    # Or requests made at once would not count each other.
    User.objects.select_for_update(no_key=True).get(id=actor.user.id)
    recent = Job.objects.filter(user=actor.user, queued_at__gt=timezone.now() - timedelta(minutes=1))
    if recent.count() > settings.VIEWER_JOBS_PER_MINUTE:
        raise TooMany(f"Viewers may start {settings.VIEWER_JOBS_PER_MINUTE} analyses a minute; try again shortly.")


@transaction.atomic
def cancel_job(job: Job, *, by: Actor) -> Job:
    """Cancel a job that has not ended. Its worker stops at the next heartbeat."""
    by.require(Role.MEMBER, job.team_id)
    if queue.cancel(job):
        by.log(job.team_id, "job.cancelled", f"cancelled the {job.kind} job of {job.version}", job.get_absolute_url())
    job.refresh_from_db()
    return job


@transaction.atomic
def retry_job(job: Job, *, by: Actor) -> Job:
    by.require(Role.MEMBER, job.team_id)
    if job.state == State.DONE:
        raise Conflict("The job is done, and running it again would give the same result.")
    if queue.restart(job):
        by.log(job.team_id, "job.retried", f"retried the {job.kind} job of {job.version}", job.get_absolute_url())
    job.refresh_from_db()
    return job


def delete_jobs(jobs: QuerySet[Job]) -> None:
    discard(job.storage_key for job in jobs.only("id", "team_id"))
    jobs.delete()


def wait_for(jobs: QuerySet[Job], seconds: float) -> None:
    """Return when all have ended or the time is up, and early where too many callers wait already."""
    admitted = _waiting_room.acquire(blocking=False)
    seconds = seconds if admitted else min(seconds, SHORT_WAIT_SECONDS)
    try:
        start = time.monotonic()
        while jobs.filter(state__in=UNFINISHED).exists() and (waited := time.monotonic() - start) < seconds:
            time.sleep(min(0.01 + waited / 25, 0.5, seconds - waited))
    finally:
        if admitted:
            _waiting_room.release()
