"""CPU time to read, analyse and compare two models of 20,000 nodes, and to write the report. The target is 2 s."""

from __future__ import annotations

import gc
import random
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import shapelens
from shapelens.comparison import diff
from shapelens.reports.diff import diff_json
from tests.comparison.networks import edited, network, retrained, save

NODES = 20_000
TARGET_SECONDS = 2.0


def timed(before: Path, after: Path) -> tuple[float, float, str]:
    gc.collect()
    start = time.process_time()
    analyses = shapelens.load(before).symbolic(), shapelens.load(after).symbolic()
    analysed = time.process_time()
    summary = diff_json(diff(*analyses))["summary"]
    return analysed - start, time.process_time() - analysed, summary


def main() -> int:
    gc.disable()
    rng = random.Random(0)
    base = network(rng, NODES)
    changed = edited(rng, base, 100)[0]
    versions = {"renamed": base, "100 edits": changed, "and retrained": retrained(changed)}
    versions["unrelated"] = network(rng, NODES)
    slowest = 0.0
    print(f"{'':22}{'read, analyse':>14}{'compare':>9}{'total':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for format in ("mindir", "lite", "onnx"):
            before = save(Path(folder, "before"), format, base, 1)
            for name, layers in versions.items():
                after = save(Path(folder, "after"), format, layers, 2)
                analysing, comparing, summary = min(timed(before, after) for _ in range(2))
                total = analysing + comparing
                slowest = slowest if name == "unrelated" else max(slowest, total)
                print(f"{format:7}{name:15}{analysing:12.2f} s{comparing:7.2f} s{total:6.2f} s  {summary}", flush=True)
    return int(slowest > TARGET_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
