"""Reading the settings' environment variables. A mistake in one is named, never ignored."""

import os
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from shapelens.errors import ShapelensError


def text(name: str, default: str = "") -> str:
    return os.environ.get(f"SHAPELENS_{name}") or default


def number(name: str, default: int, least: int = 1) -> int:
    written = text(name, str(default)).strip()
    if not written.isdecimal() or int(written) < least:
        raise ShapelensError(f"SHAPELENS_{name} is {written!r}; give a whole number of at least {least}, with no unit.")
    return int(written)


def choice(name: str, default: str, *others: str) -> str:
    written = text(name, default).strip().lower()
    if written not in (default, *others):
        raise ShapelensError(f"SHAPELENS_{name} is {written!r}; give one of {', '.join((default, *others))}.")
    return written


def address(variable: str, *schemes: str) -> str:
    """The message leaves the value out, since it may hold a password."""
    written = os.environ.get(variable, "").strip()
    if written and not written.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise ShapelensError(f"{variable} must start with {' or '.join(f'{scheme}://' for scheme in schemes)}.")
    return written


def public_url() -> str:
    written = address("SHAPELENS_PUBLIC_URL", "https", "http").rstrip("/")
    if urlsplit(written).path:
        raise ShapelensError("SHAPELENS_PUBLIC_URL has a path; give shapelens a host name or a port of its own.")
    return written


def postgresql() -> dict[str, Any] | None:
    if not (written := address("DATABASE_URL", "postgresql", "postgres")):
        return None
    try:
        database: dict[str, Any] = dict(dj_database_url.parse(written, conn_max_age=600, conn_health_checks=True))
    except ValueError:
        raise ShapelensError("DATABASE_URL is no URL; percent-encode its password, or use PGPASSWORD.") from None
    return database | {"OPTIONS": {"prepare_threshold": 2, "connect_timeout": 10} | database.get("OPTIONS", {})}


def bucket() -> str:
    if text("S3_BUCKET") and not find_spec("boto3"):
        raise ShapelensError('SHAPELENS_S3_BUCKET needs the s3 extra; run pip install "shapelens[s3]".')
    return text("S3_BUCKET")
