"""Scores networks of kinds that the conformance cases lack, against the real runtimes. Needs ../shared.

The recipes are in verify/unseen/. Each network is exported and recorded once, into the cache folder.
"""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.common import SHAPELENS, SHARED, oracle_python
from verify.hub_models import CACHE, python

ROOT = CACHE / "unseen"
RECIPES = Path(__file__).resolve().with_name("unseen")


def record(names=()):
    """Records the named cases, such as `onnx/detr`, or else all, unless the cache has them."""
    steps = [
        (lambda: oracle_python("ms"), "mindir_networks.py", "cases/mindir", "mindir"),
        (lambda: oracle_python("ms20"), "mindir_networks.py", "cases/mindir", "mindir"),
        (lambda: python("optimum"), "onnx_networks.py", "cases/onnx", "onnx"),
        (lambda: python("optimum"), "lite_sources.py", "sources", "lite"),
        (lambda: oracle_python("ms20"), "lite_networks.py", "cases/lite", "lite"),
    ]
    missing = [Path(name) for name in names if not any(ROOT.glob(f"cases/{name}"))]
    ROOT.mkdir(parents=True, exist_ok=True)
    for interpreter, script, folder, format in steps:
        wanted = [path.name for path in missing if path.parent.name == format]
        if wanted or not names:
            command = [interpreter(), RECIPES / script, ROOT / folder, *wanted]
            subprocess.run(command, check=True, cwd=ROOT, env=os.environ | {"OMP_NUM_THREADS": "1"})


def scores_well(format, *mode):
    options = ["--root", ROOT, "--tool", SHAPELENS, "--min-exact", "99", "-v"]
    command = [sys.executable, SHARED / "conformance/score.py", *mode, f"{format}/*", *options]
    return subprocess.run(command).returncode == 0


if __name__ == "__main__":
    record()
    modes = ["infer"], ["symbolic"], ["symbolic", "--untied"]
    results = [scores_well(format, *mode) for format in ("mindir", "lite", "onnx") for mode in modes]
    sys.exit(not all(results))
