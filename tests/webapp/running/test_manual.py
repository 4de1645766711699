"""The shell examples of docs/rest.md, as they are written."""

import os
import shutil
import subprocess

from tests.conftest import or_skip
from tests.manual import blocks
from tests.models import model_path
from tests.servers import SHAPELENS, program


def test_the_walk_through_and_the_ci_recipe(server, tmp_path):
    with or_skip():
        program("curl"), program("jq")
    shutil.copy(model_path("mindir/net_unet"), tmp_path / "unet.mindir")
    environment = os.environ | {
        "PATH": f"{SHAPELENS.parent}{os.pathsep}{os.environ['PATH']}",
        "SHAPELENS_URL": server.url,
        "SHAPELENS_TOKEN": server.token,
        "COMMIT": "4f2a9c1",
    }
    script = "\n".join(["set -euo pipefail", *blocks("docs/rest.md", "sh")])
    ran = subprocess.run(
        ["bash", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert '"status": "ok"' in ran.stdout
    assert ",64,96]\ntrue\nproduction\nvision/unet v3\n" in ran.stdout
