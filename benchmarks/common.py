"""What the benchmarks share: the full-size models beside the checkout, CPU timing, and targets."""

import gc
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
SHAPELENS = Path(sys.executable).with_name("shapelens")


def corpus():
    if not SHARED.is_dir():
        sys.exit(f"This needs the conformance models in {SHARED}.")
    sys.path.insert(0, str(SHARED / "conformance"))
    import corpus

    return corpus


def cases(*patterns):
    return corpus().find_cases(corpus().HERE, patterns)


def model_file(name):
    """A case such as `mindir/large_llama`, or `bench/bert_base`."""
    if name.startswith("bench/"):
        return corpus().unpack(SHARED / f"{name}.mindir.xz")
    return cases(name)[0].model


@cache
def oracle_python(runtime):
    return subprocess.check_output(["bash", SHARED / "oracles/setup.sh", runtime], text=True).strip()


def cpu_seconds(work, runs=3):
    """The best of a few runs, without the garbage collector, as in the command and the worker."""
    times = []
    for _ in range(runs):
        gc.collect()
        gc.disable()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
        gc.enable()
    return min(times)


class Targets:
    """Prints each figure beside its target, and makes the exit status say whether all were met."""

    def __init__(self):
        self.missed = []

    def at_most(self, what, figure, limit, unit=""):
        self._report(what, figure, f"at most {limit:g}", unit, figure <= limit)

    def at_least(self, what, figure, limit, unit=""):
        self._report(what, figure, f"at least {limit:g}", unit, figure >= limit)

    def _report(self, what, figure, target, unit, met):
        print(f"{'ok    ' if met else 'MISSED'} {what}: {figure:.4g}{unit} ({target}{unit})", flush=True)
        if not met:
            self.missed.append(what)

    def exit(self):
        sys.exit(1 if self.missed else 0)
