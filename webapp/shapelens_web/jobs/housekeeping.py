"""Removing what has expired, and what killed processes left behind."""

from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from shapelens_web.accounts.models import Invitation, SignInLink
from shapelens_web.jobs.models import OWN_JOBS, Job, Kind, State
from shapelens_web.jobs.runner import work_folder
from shapelens_web.jobs.services import delete_jobs
from shapelens_web.registry.models import Blob, Upload, Version
from shapelens_web.registry.storage import empty_trash, remove
from shapelens_web.registry.uploads import abandon

UPLOAD_LIFE = timedelta(days=2)
CACHE_LIFE = timedelta(days=1)
JOB_LIFE = timedelta(days=30)
"""For what-ifs and exports. A version's own jobs last as long as it does."""


def tidy() -> None:
    now = timezone.now()
    for upload in Upload.objects.filter(created_at__lt=now - UPLOAD_LIFE):
        abandon(upload)
    with transaction.atomic():
        old = Job.objects.filter(ended_at__lt=now - JOB_LIFE)
        for own in OWN_JOBS.values():
            old = old.exclude(id__in=Job.objects.filter(id=F(f"version__{own}")).values("id"))
        # Links to a version's diff get shared, and one from an earlier engine leads on to the present one.
        delete_jobs(old.exclude(id__in=old.filter(kind=Kind.DIFF, against=F("version__against")).values("id")))
    empty_trash()
    Invitation.objects.filter(expires_at__lt=now).delete()
    SignInLink.objects.filter(expires_at__lt=now).delete()
    SessionStore.clear_expired()
    remove_dead_work()
    trim_cache()
    for part in (settings.DATA_DIR / "uploads").iterdir():
        if _is_older(part, UPLOAD_LIFE):
            remove(part)


def remove_dead_work() -> None:
    # Listed first: a folder is made after its job is claimed, so none of these belongs to a later claim.
    folders = set((settings.DATA_DIR / "work").iterdir())
    for folder in folders - set(map(work_folder, Job.objects.filter(state=State.RUNNING))):
        remove(folder)


def trim_cache() -> None:
    """It holds downloaded blobs and unpacked versions, each named by its id."""
    for path in (settings.DATA_DIR / "cache").iterdir():
        is_arriving = "." in path.name
        if _is_older(path, CACHE_LIFE) or not (is_arriving or _still_exists(path)):
            remove(path)


def _still_exists(path: Path) -> bool:
    return (Version if path.is_dir() else Blob).objects.filter(id=path.name).exists()


def _is_older(path: Path, life: timedelta) -> bool:
    return path.exists() and path.stat().st_mtime < (timezone.now() - life).timestamp()
