import re
import signal
import subprocess

import httpx
import psutil
import pytest

from tests.models import model_path
from tests.servers import SHAPELENS, clean_environment, until


def test_serve_prints_a_link_that_signs_in(server):
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        assert "My team" in browser.get(re.search(r"Sign in: (\S+)", server.log)[1]).text


def test_a_port_in_use_is_named(server):
    result = server.run("serve", "--port", server.port)
    assert (result.returncode, "--port" in result.stderr) == (2, True)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_view_opens_the_model_and_ctrl_c_leaves_nothing(tmp_path):
    environment = clean_environment() | {"TMPDIR": str(tmp_path), "DATABASE_URL": "postgresql:///not-for-view"}
    command = [SHAPELENS, "view", model_path("mindir/net_unet"), "--no-browser"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as view:
        try:
            with httpx.Client(follow_redirects=True, timeout=60, trust_env=False) as browser:
                page = browser.get(view.stdout.readline().split()[1]).url
                until(lambda: 'id="viewer"' in browser.get(page).text, "the graph appearing")
            started = psutil.Process(view.pid).children(recursive=True)
        finally:
            view.send_signal(signal.SIGINT)
    assert view.returncode == 0
    assert len(started) >= 3
    until(lambda: all(map(has_ended, started)), "every process ending")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SHAPELENS_JOB_MEMORY_MB", "4GB"),
        ("SHAPELENS_JOB_SLOTS", "0"),
        ("SHAPELENS_LOG_LEVEL", "verbose"),
        ("SHAPELENS_OPEN_SIGNUP", "true"),
        ("SHAPELENS_PUBLIC_URL", "models.example.com"),
        ("SHAPELENS_PUBLIC_URL", "https://example.com/models"),
        ("SHAPELENS_DATA", "/dev/null"),
        ("DATABASE_URL", "postgresql://user:pass#word@127.0.0.1/name"),
        ("REDIS_URL", "127.0.0.1:6379"),
    ],
)
def test_a_wrong_setting_is_named_without_a_traceback(tmp_path, name, value):
    environment = clean_environment() | {"SHAPELENS_DATA": str(tmp_path), name: value}
    result = subprocess.run([SHAPELENS, "link"], env=environment, capture_output=True, text=True, check=False)
    assert (result.returncode, name in result.stderr, len(result.stderr.splitlines())) == (2, True, 1)


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux has more than one loopback address")
def test_the_printed_address_works_on_another_host(tmp_path):
    command = [SHAPELENS, "serve", "--host", "127.0.0.2", "--port", "0", "--only", "web"]
    environment = clean_environment() | {"SHAPELENS_DATA": str(tmp_path)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as serve:
        try:
            address = re.search(r"http\S+", serve.stdout.readline())[0]
            assert httpx.get(f"{address}/healthz", timeout=60, trust_env=False).status_code == 200
        finally:
            serve.send_signal(signal.SIGINT)


def test_view_opens_at_the_sizes_that_it_is_given(page):
    command = [SHAPELENS, "view", model_path("mindir/net_unet"), "--no-browser", "--shape", "5,3,side,side"]
    with subprocess.Popen(command, env=clean_environment(), stdout=subprocess.PIPE, text=True) as view:
        try:
            page.goto(view.stdout.readline().split()[1])
            row = page.get_by_role("treeitem").filter(has_text="5×3×side×side")
            row.wait_for()
            assert "image" in row.inner_text()
            page.goto("about:blank")
        finally:
            view.send_signal(signal.SIGINT)


def test_two_processes_answer_by_default(server):
    until(lambda: len(server.processes("web")) == 3, "gunicorn having two children")


def test_a_browser_that_looks_like_a_scanner_signs_in_without_a_click(server, page):
    link = server.sign_in_link()
    shown = httpx.get(link, headers={"User-Agent": "Mozilla/5.0"}, trust_env=False)
    page.context.add_cookies([{"name": one.name, "value": one.value, "url": server.url} for one in shown.cookies.jar])
    page.route(link, lambda route: route.fulfill(body=shown.text, content_type="text/html"), times=1)
    page.goto(link, wait_until="commit")
    page.wait_for_url("**/teams/*/")
