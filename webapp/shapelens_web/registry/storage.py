"""Where uploaded files and results are kept: a folder, or an S3 bucket. Whatever has a key is there whole."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Protocol

from django.conf import settings
from django.db import transaction

from shapelens_web.registry.models import Trash


class Store(Protocol):
    def put_file(self, key: str, path: Path) -> None:
        """Keep a file durably, leaving it in place."""

    def put_folder(self, key: str, folder: Path) -> None:
        """Keep a folder's files as `key/NAME`; the folder may be gone afterwards."""

    def open(self, key: str) -> tuple[IO[bytes], int]:
        """A stream and its length, or FileNotFoundError."""

    def local_path(self, key: str) -> Path:
        """The file within the data folder."""

    def delete(self, key: str) -> None:
        """Remove a file, or everything below a key."""


class FolderStore:
    def __init__(self, root: Path) -> None:
        self.root = root

    def put_file(self, key: str, path: Path) -> None:
        target = self._place(key)
        _sync(path)
        with suppress(FileExistsError):  # An earlier try got this far.
            target.hardlink_to(path)
        _sync(target.parent)

    def put_folder(self, key: str, folder: Path) -> None:
        folder.rename(self._place(key))

    def open(self, key: str) -> tuple[IO[bytes], int]:
        path = self.root / key
        return path.open("rb"), path.stat().st_size

    def local_path(self, key: str) -> Path:
        return self.root / key

    def delete(self, key: str) -> None:
        remove(self.root / key)

    def _place(self, key: str) -> Path:
        path = self.root / key
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def remove(path: Path) -> None:
    with suppress(FileNotFoundError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@cache
def store() -> Store:
    if settings.S3_BUCKET:
        from shapelens_web.registry.bucket import BucketStore

        return BucketStore(settings.S3_BUCKET, settings.DATA_DIR / "cache")
    return FolderStore(settings.DATA_DIR / "files")


def discard(keys: Iterable[str]) -> None:
    """Delete these once the transaction has committed."""
    Trash.objects.bulk_create(Trash(key=key) for key in keys)
    transaction.on_commit(empty_trash, robust=True)


def empty_trash() -> None:
    for trash in Trash.objects.all():
        store().delete(trash.key)
        trash.delete()
