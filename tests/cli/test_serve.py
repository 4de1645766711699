import re
import signal
import subprocess

import httpx
import psutil

from tests.models import model_path
from tests.servers import SHAPELENS, clean_environment, until


def test_serve_prints_a_link_that_signs_in(server):
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        assert "My team" in browser.get(re.search(r"Sign in: (\S+)", server.log)[1]).text


def test_a_port_in_use_is_named(server):
    result = server.run("serve", "--port", server.port)
    assert (result.returncode, "--port" in result.stderr) == (2, True)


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
    _, alive = psutil.wait_procs(started, timeout=1)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []
    assert list(tmp_path.iterdir()) == []
