"""`shapelens infer` on a small model as a whole process, beside `import onnx`. Both have warm .pyc files."""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.common import SHAPELENS, Targets
from tests.models import model_path

RUNS = 9
MODELS = ("mindir/net_unet", "lite/net_unet", "onnx/net_unet_script")


def once(command, environment):
    """The wall and CPU seconds."""
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime


def main():
    commands = {"onnx": [sys.executable, "-c", "import onnx"]}
    commands |= {name: [SHAPELENS, "infer", model_path(name)] for name in MODELS}
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        rounds = [{name: once(command, environment) for name, command in commands.items()} for _ in range(RUNS)]
    targets = Targets()
    for at, clock in enumerate(("wall", "CPU")):
        best = {name: 1000 * min(each[name][at] for each in rounds) for name in commands}
        for name in MODELS:
            what = f"{name}, {clock}: infer {best[name]:.0f} ms over import onnx {best['onnx']:.0f} ms"
            targets.at_most(what, best[name] / best["onnx"], 0.5, "×")
    targets.exit()


if __name__ == "__main__":
    main()
