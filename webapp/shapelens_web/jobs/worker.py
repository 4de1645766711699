"""The Celery worker: its one task, and the sweep that makes up for lost messages and lost workers."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

from celery import signals
from django.conf import settings
from django.db import connection

from shapelens_web.celery import DRAIN, app
from shapelens_web.jobs import housekeeping, queue
from shapelens_web.jobs.processes import start_forking, stop_forking
from shapelens_web.jobs.runner import run_job, stopping

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 2
HOUSEKEEPING_SECONDS = 600
HAND_BACK_SECONDS = 3

_slots = threading.Semaphore(settings.JOB_SLOTS)


def _survive(work: Callable[[], None]) -> None:
    """The database or the storage may be away; the next sweep tries again."""
    try:
        connection.close_if_unusable_or_obsolete()
        work()
    except Exception:
        logger.exception("%s failed", work.__name__)
        connection.close()


def _run_queued() -> None:
    while not stopping.is_set() and (job := queue.claim()):
        run_job(job)


@app.task(name=DRAIN)
def drain() -> None:
    if not _slots.acquire(blocking=False):
        return
    try:
        _survive(_run_queued)
    finally:
        _slots.release()


def _drain_unasked() -> None:
    """Runs jobs even while the broker is down."""
    while not stopping.is_set():
        drain.run()
        stopping.wait(SWEEP_SECONDS)


def _sweep() -> None:
    alive = settings.DATA_DIR / f"worker-{socket.gethostname()}.alive"
    housekeeping_due = time.monotonic() + SWEEP_SECONDS

    def sweep() -> None:
        queue.requeue_lost()
        alive.touch()

    while not stopping.wait(SWEEP_SECONDS):
        _survive(sweep)
        if time.monotonic() > housekeeping_due:
            housekeeping_due = time.monotonic() + HOUSEKEEPING_SECONDS
            threading.Thread(target=_tidy, daemon=True).start()


def _tidy() -> None:
    _survive(housekeeping.tidy)
    connection.close()


@signals.setup_logging.connect
def keep_django_logging(**_: Any) -> None:
    """Celery leaves logging alone when this signal has a receiver."""


@signals.worker_init.connect
def start_sweeping(**_: Any) -> None:
    """Before the broker is reached, which may be never."""
    start_forking()
    threading.Thread(target=_sweep, daemon=True).start()
    for _slot in range(settings.JOB_SLOTS):
        threading.Thread(target=_drain_unasked, daemon=True).start()


@signals.worker_shutting_down.connect
def stop(**_: Any) -> None:
    """Each slot hands its job back. Nothing else needs Celery's own shutdown, which takes seconds."""
    stopping.set()
    for _slot in range(settings.JOB_SLOTS):
        _slots.acquire(timeout=HAND_BACK_SECONDS)
    stop_forking()
    os._exit(0)
