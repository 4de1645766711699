"""One attempt at one job: lay out its files, run the child, keep the results."""

import logging
import shutil
import threading
import time
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection

from shapelens_web.errors import Unavailable
from shapelens_web.jobs import queue
from shapelens_web.jobs.child.failures import failure_of
from shapelens_web.jobs.models import Job, State
from shapelens_web.jobs.processes import run_child
from shapelens_web.registry.models import VersionFile
from shapelens_web.registry.storage import store
from shapelens_web.registry.versions import pass_over

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 0.5
DATABASE_DOWN = (DatabaseError, InterfaceError)

stopping = threading.Event()
"""Set when the worker shuts down."""


class Lease(threading.Thread):
    """Keeps a job this worker's, and notices when it no longer is."""

    def __init__(self, job: Job) -> None:
        super().__init__(daemon=True)
        self.job = job
        self.stage = "starting"
        self.lost = False
        self.over = threading.Event()

    def set_stage(self, stage: str) -> None:
        self.stage = stage

    def run(self) -> None:
        while not self.lost and not self.over.wait(HEARTBEAT_SECONDS):
            try:
                self.lost = not queue.renew(self.job, self.stage)
            except DATABASE_DOWN:
                connection.close()
        connection.close()


def work_folder(job: Job) -> Path:
    return settings.DATA_DIR / "work" / f"{job.id}.{job.attempt}"


def run_job(job: Job) -> None:
    lease = Lease(job)
    lease.start()
    try:
        outcome = _attempt(job, lease)
        if outcome is None:
            queue.release(job)
        elif not _finish(job, outcome):
            store().delete(job.results_key)
        elif job.error_code == "bad_file":
            pass_over(job)
    finally:
        lease.over.set()
        shutil.rmtree(work_folder(job), ignore_errors=True)


def _attempt(job: Job, lease: Lease) -> dict[str, Any] | None:
    folder = work_folder(job)
    try:
        for part in ("results", "scratch"):
            (folder / part).mkdir(parents=True)
        unpacked = {}
        for which, version_id in {"model": job.version_id, "against": job.against_id}.items():
            if version_id:
                _lay_out(version_id, folder / which)
                unpacked[which] = str(settings.DATA_DIR / "cache" / str(version_id))
        order = {
            "folder": str(folder),
            "unpacked": unpacked,
            "kind": job.kind,
            "request": job.request,
            "options": job.options,
        }
        outcome = run_child(order, on_stage=lease.set_stage, unwanted=lambda: lease.lost or stopping.is_set())
        if outcome and (trace := outcome.pop("trace", None)):
            logger.error("job failed in the engine", extra={"fields": {"job": job.id, "exception": trace}})
        if outcome and "error" not in outcome:
            lease.set_stage("saving")
            store().put_folder(job.results_key, folder / "results")
    except (*DATABASE_DOWN, Unavailable):
        raise  # Not this job's fault: it runs again when its lease has expired.
    except Exception as error:
        logger.exception("job failed in the worker", extra={"fields": {"job": job.id}})
        return failure_of(error)
    return outcome


def _lay_out(version_id: UUID, folder: Path) -> None:
    """Hard links give the stored files their own names without copying them."""
    for file in VersionFile.objects.filter(version_id=version_id).select_related("blob"):
        path = folder / file.path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.hardlink_to(store().local_path(file.blob.key))


def _finish(job: Job, outcome: dict[str, Any]) -> bool:
    """Outlasts a restart of the database."""
    done = Job.objects.filter(id=job.id, attempt=job.attempt, state=State.DONE)
    deadline = time.monotonic() + settings.JOB_LEASE_SECONDS
    while True:
        try:
            # The second test is for a commit that went through although its reply was lost.
            return queue.finish(job, **outcome) or done.exists()
        except DATABASE_DOWN:
            connection.close()
            if time.monotonic() > deadline or stopping.wait(HEARTBEAT_SECONDS):
                raise
