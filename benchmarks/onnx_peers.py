"""Reading plus symbolic analysis of the ONNX networks, beside the other shape tools.

Each figure is the CPU time of a fresh process, after its imports and a tiny warm-up model; the best of three.
"""

import subprocess
import sys

import shapelens
from benchmarks.common import SHARED, Targets, cases, cpu_seconds, oracle_python
from benchmarks.engine import read_and_analyse
from tests.models import model_path

PEERS = {"ort": "onnxruntime", "osi": "onnx-shape-inference", "onnx": "onnx (C++, no formulas)"}


def best_of_three(*command):
    return min(float(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(3))


def main():
    peer = (oracle_python("onnx"), SHARED / "oracles/onnx_peers.py")
    print(f"{'ms':30}{'nodes':>7}{'shapelens':>11}", *(f"{name:>24}" for name in PEERS.values()))
    ours, theirs, leads = [], {name: [] for name in PEERS}, {}
    for case in cases("onnx/net_*", "onnx/public-*", "onnx/large_*"):
        ours.append(best_of_three(sys.executable, "-m", "benchmarks.onnx_peers", case.model))
        for name, times in theirs.items():
            times.append(best_of_three(*peer, name, "time", case.model))
        leads[case.name] = min(theirs["ort"][-1], theirs["osi"][-1]) / ours[-1]
        nodes = shapelens.load(case.model).summary()["nodes"]
        row = (f"{times[-1] * 1000:24.1f}" for times in theirs.values())
        print(f"{case.folder.name:30}{nodes:7}{ours[-1] * 1000:11.1f}", *row, flush=True)
    print(f"{'total':37}{sum(ours) * 1000:11.1f}", *(f"{sum(times) * 1000:24.1f}" for times in theirs.values()))
    targets = Targets()
    faster_peer = min(sum(theirs["ort"]), sum(theirs["osi"]))
    targets.at_least("lead over the faster symbolic peer, in total", faster_peer / sum(ours), 10, "×")
    closest = min(leads, key=leads.get)
    targets.at_least(f"least lead on one model ({closest})", leads[closest], 2, "×")
    targets.exit()


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    read_and_analyse(model_path("onnx/report_gather_keeps_rank"))
    print(cpu_seconds(lambda: read_and_analyse(sys.argv[1]), runs=1))
