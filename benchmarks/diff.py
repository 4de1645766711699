"""CPU time to read, analyse and compare two models of 20,000 nodes, and to make the report."""

import random
import tempfile
from functools import partial
from pathlib import Path

from common import Targets, cpu_seconds, model_file

import shapelens
from shapelens.comparison import diff
from shapelens.reports.diff import diff_json
from tests.comparison.networks import edited, network, retrained, save

NODES = 20_000
TARGET_SECONDS = 2


def compare(before, after):
    return diff_json(diff(shapelens.load(before).symbolic(), shapelens.load(after).symbolic()))


def main():
    targets, rng = Targets(), random.Random(0)

    def measure(what, before, after):
        seconds = cpu_seconds(partial(compare, before, after), runs=2)
        targets.at_most(f"{what} ({compare(before, after)['summary']})", seconds, TARGET_SECONDS, " s")

    base = network(rng, NODES)
    changed = edited(rng, base, 100)[0]
    versions = {"renamed": base, "100 edits": changed, "100 edits and all weights retrained": retrained(changed)}
    with tempfile.TemporaryDirectory() as folder:
        for format in ("mindir", "lite", "onnx"):
            before = save(Path(folder, "before"), format, base, 1)
            for name, layers in versions.items():
                measure(f"{format}, {name}", before, save(Path(folder, "after"), format, layers, 2))
    for name in ("mindir/large_flat", "mindir/large_llama", "onnx/large_llama_script"):
        measure(f"{name} against itself", model_file(name), model_file(name))
    targets.exit()


if __name__ == "__main__":
    main()
