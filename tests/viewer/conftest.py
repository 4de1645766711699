from functools import cache

import pytest

from tests.models import model_path
from tests.viewer.driver import Viewer


@pytest.fixture(scope="session")
def pushed(server):
    """The page of a test model, which is uploaded once."""
    return cache(lambda name: server.push(model_path(name), model=name.replace("/", "-"))["url"])


@pytest.fixture
def visit(new_page, owner_cookies):
    def open_viewer(url, **options):
        page = new_page(**options)
        page.context.add_cookies(owner_cookies)
        return Viewer(page, url)

    return open_viewer


@pytest.fixture
def view(visit, pushed):
    return lambda name, **options: visit(pushed(name), **options)
