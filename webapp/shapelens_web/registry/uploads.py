"""The upload protocol: create, append at an offset until every byte is there, then seal."""

import fcntl
import hashlib
import io
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.http import UnreadablePostError
from django.utils import timezone

from shapelens_web.accounts.actors import Actor
from shapelens_web.accounts.models import Role, Team
from shapelens_web.accounts.teams import lock_team
from shapelens_web.errors import Conflict, DiskFull, Refused, TooLarge
from shapelens_web.registry.models import MAX_PATH, Blob, Upload
from shapelens_web.registry.storage import discard, store

PIECE_BYTES = 1 << 20
SPARE_BYTES = 32 << 20
"""Uploads leave this much of the disk for the database and for results."""
MAX_NAME_BYTES = 255


def uploads_of(actor: Actor) -> QuerySet[Upload]:
    return Upload.objects.visible_to(actor).filter(user=actor.user)


def clean_path(path: str) -> str:
    """A relative path with `/` between its steps, which cannot leave the folder that it is joined to."""
    steps = [step for step in path.replace("\\", "/").split("/") if step != "."]
    if not steps or any(step in ("", "..") for step in steps):
        raise Refused(f"The path {path!r} must be a file's name, or lead down to it from the model's folder.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in path):
        raise Refused(f"The path {path!r} holds a control character; rename the file.")
    if len(path.encode()) > MAX_PATH or any(len(step.encode()) > MAX_NAME_BYTES for step in steps):
        raise Refused(f"The path {path!r} is too long; rename the file.")
    return "/".join(steps)


def create_upload(team: Team, *, by: Actor, path: str, size: int, sha256: str = "") -> Upload:
    """Given a digest, this finds the caller's own earlier upload of that file, so that it can go on."""
    by.require(Role.MEMBER, team.id)
    if size > settings.MAX_FILE_BYTES:
        raise TooLarge(f"{path} is larger than the {settings.MAX_FILE_BYTES >> 20:,} MiB that this server takes.")
    fields = {"team": team, "user": by.user, "path": clean_path(path), "size": size, "sha256": sha256.lower()}
    if sha256 and (earlier := Upload.objects.filter(**fields).first()):
        Upload.objects.filter(id=earlier.id).update(created_at=timezone.now())  # Or it could expire amid this push.
        return earlier
    _require_room(size)
    return Upload.objects.create(**fields)


def _require_room(size: int) -> None:
    if shutil.disk_usage(settings.DATA_DIR).free < size + SPARE_BYTES:
        raise DiskFull


@contextmanager
def _locked_part(upload: Upload) -> Iterator[io.BufferedRandom]:
    with upload.part.open("a+b") as part:
        fcntl.flock(part, fcntl.LOCK_EX)
        yield part


def append(upload: Upload, stream: IO[bytes], *, by: Actor, offset: int, length: int) -> None:
    """Add `length` bytes. Those that arrive before a connection breaks are kept."""
    by.require(Role.MEMBER, upload.team_id)
    if offset + length > upload.size:
        raise Refused(f"These bytes run past the {upload.size} that the upload was created with.")
    if offset != upload.offset:
        raise Conflict(f"The upload is at offset {upload.offset}; go on from there.")
    _require_room(length)
    end = offset + length
    while offset < end:
        try:
            piece = stream.read(min(PIECE_BYTES, end - offset))
        except UnreadablePostError:
            piece = b""
        if not piece:
            raise Refused(f"The body ended early; go on from offset {offset}.")
        # The lock covers one piece, so that a stalled connection cannot keep its own retry out.
        with _locked_part(upload) as part:
            if part.seek(0, io.SEEK_END) != offset:
                raise Conflict("Another request is sending this upload; ask for its offset and go on from there.")
            part.write(piece)
        offset += len(piece)


def receive_whole(team: Team, stream: IO[bytes], *, by: Actor, path: str, size: int) -> Upload:
    upload = create_upload(team, by=by, path=path, size=size)
    append(upload, stream, by=by, offset=0, length=size)
    return upload


def seal(upload: Upload) -> None:
    """Turn the received bytes into the team's blob with their digest. Safe to repeat after any failure."""
    with _locked_part(upload) as part:
        upload.refresh_from_db()
        if upload.blob_id is None:
            if upload.offset != upload.size:
                raise Conflict(f"Only {upload.offset} of the {upload.size} bytes of {upload.path} have arrived.")
            part.seek(0)
            digest = hashlib.file_digest(part, "sha256").hexdigest()
            if upload.sha256 not in ("", digest):
                abandon(upload)
                raise Refused(f"{upload.path} does not have the SHA-256 that was announced; upload it again.")
            _keep(upload, Blob(id=upload.id, team_id=upload.team_id, digest=digest, size=upload.size))
        upload.part.unlink(missing_ok=True)


def _keep(upload: Upload, blob: Blob) -> None:
    if _attach(upload, blob, stored=False):
        return
    # Storing can take minutes, so it happens between transactions.
    store().put_file(blob.key, upload.part)
    _attach(upload, blob, stored=True)


@transaction.atomic
def _attach(upload: Upload, blob: Blob, *, stored: bool) -> bool:
    lock_team(upload.team_id)
    upload.blob = Blob.objects.filter(team_id=blob.team_id, digest=blob.digest).first()
    if stored and upload.blob:
        discard([blob.key])
    elif stored:
        blob.save(force_insert=True)
        upload.blob = blob
    if upload.blob:
        upload.save(update_fields=["blob"])
    return upload.blob is not None


@transaction.atomic
def abandon(upload: Upload) -> None:
    lock_team(upload.team_id)
    upload.part.unlink(missing_ok=True)
    if not Blob.objects.filter(id=upload.id).exists():  # A seal may have been cut short after storing the file.
        discard([Blob(id=upload.id, team_id=upload.team_id).key])
    Upload.objects.filter(id=upload.id).delete()
    free_blobs(Blob.objects.filter(id__in=filter(None, [upload.blob_id]), uploads=None))


def free_blobs(candidates: QuerySet[Blob]) -> None:
    """Delete those that no version uses. The caller holds the team's lock."""
    for blob in candidates.filter(uses=None):
        discard([blob.key])
        blob.delete()
