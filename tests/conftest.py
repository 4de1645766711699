"""Fixtures for a running server and a real browser. Tests that need a missing program skip, except in CI."""

import os
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest


@contextmanager
def or_skip():
    from tests.servers import Missing

    try:
        yield
    except Missing as missing:
        (pytest.fail if os.environ.get("SHAPELENS_TESTS_NEED_ALL") else pytest.skip)(str(missing))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """`shapelens serve` on the embedded defaults."""
    from tests.servers import Server

    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def services_server(tmp_path_factory):
    """`shapelens serve` on Redis and PostgreSQL."""
    from tests.servers import Server, services

    folder = tmp_path_factory.mktemp("services")
    with or_skip(), services() as (_, _, variables), Server(folder, **variables) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    from tests.servers import chromium

    with or_skip(), chromium() as running:
        yield running


@pytest.fixture
def new_page(browser):
    """Opens pages that share no cookies. A console error or a request that leaves this machine fails the test."""
    contexts, faults = [], []

    def on_request(request):
        address = urlsplit(request.url)
        if address.scheme.startswith("http") and address.hostname != "127.0.0.1":
            faults.append(f"outside request to {request.url}")

    def open_page(*, expected_errors=(), **options):
        def on_console(message):
            if message.type == "error" and not any(text in message.text for text in expected_errors):
                faults.append(f"{message.text} ({message.location['url']})")

        context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
        contexts.append(context)
        context.on("request", on_request)
        context.on("console", on_console)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="session")
def owner_cookies(server):
    import httpx

    cookies = httpx.get(server.sign_in_link(), trust_env=False).cookies
    return [{"name": name, "value": value, "url": server.url} for name, value in cookies.items()]


@pytest.fixture
def signed_in_page(page, owner_cookies):
    """A blank page, signed in to `server` as its first owner."""
    page.context.add_cookies(owner_cookies)
    return page
