"""Django within the test's process, with no worker. `verify/on_postgres.py` runs these tests on PostgreSQL too."""

import atexit
import os
import shutil
import tempfile
from unittest import mock

import pytest

import shapelens_web
from tests.servers import clean_environment

_data = tempfile.mkdtemp(prefix="shapelens-tests-")
atexit.register(shutil.rmtree, _data)
_variables = {"SHAPELENS_DATA": _data, "DATABASE_URL": os.environ.get("TEST_DATABASE_URL", "")}
with mock.patch.dict(os.environ, clean_environment() | _variables, clear=True):
    shapelens_web.setup()
# Playwright leaves an event loop running in this thread, though nothing here is asynchronous.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"


@pytest.fixture(autouse=True)
def installation(transactional_db, settings):
    from django.core.cache import cache

    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    yield
    cache.clear()
    for part in ("files", "uploads", "work", "cache"):
        shutil.rmtree(settings.DATA_DIR / part)
        (settings.DATA_DIR / part).mkdir()


@pytest.fixture
def owner():
    from tests.webapp.inside.people import founder

    return founder("ours")


@pytest.fixture
def stranger():
    from tests.webapp.inside.people import founder

    return founder("theirs")
