"""The folder that holds everything an installation without other services has."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import click

from shapelens.errors import ShapelensError

PARTS = ("files", "uploads", "work", "cache", "queue")


def prepare() -> Path:
    folder = Path(os.environ.get("SHAPELENS_DATA") or click.get_app_dir("shapelens")).expanduser().resolve()
    try:
        for path in (folder, *(folder / part for part in PARTS)):
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ShapelensError(f"Cannot keep data in {folder} ({error.strerror}); set SHAPELENS_DATA.") from None
    return folder


def secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists():
        # Linking publishes the key whole, and lets the first of several starting processes decide.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text()


def database_file(folder: Path) -> Path:
    """SQLite's file, which holds sessions, so only its owner may read it."""
    path = folder / "db.sqlite3"
    if not path.exists():
        path.touch(mode=0o600)
    return path
