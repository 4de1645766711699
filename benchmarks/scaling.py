"""CPU time and memory for each node, at 20,000 and 200,000 nodes. `scaling.py NODES FORMAT...` does a part."""

import gc
import multiprocessing
import resource
import sys
import tempfile
import time

import shapelens
from benchmarks.common import Targets, cpu_seconds, model_file
from benchmarks.engine import read_and_analyse
from benchmarks.features import Features, Sample
from benchmarks.generated import SUFFIXES, irregular, transformer

STEPS = (
    "read",
    "infer",
    "symbolic",
    "untied",
    "evaluate",
    "json",
    "text",
    "calls",
    "cost",
    "explain",
    "export",
    "diff",
)
WARM_UP_NODES = 100
MOST_MICROSECONDS = 15
MOST_GROWTH = 2.5
"""Of the cost for each node, at ten times the nodes. Caches explain this much; a square would give 10."""
NOISE_MICROSECONDS = 2


def peak_kilobytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def measure(warm_up, sample):
    """The nodes, and for each of them every step's own microseconds and the kilobytes at the peak."""
    gc.disable()
    for features in (Features(warm_up), Features(sample)):
        before, seconds = peak_kilobytes(), {}
        for step in STEPS:
            start = time.process_time()
            getattr(features, step)()
            seconds[step] = time.process_time() - start
    nodes = len(features.model.ir.main.nodes)
    return nodes, {step: 1e6 * each / nodes for step, each in seconds.items()}, (peak_kilobytes() - before) / nodes


def main(largest=200_000, *formats):
    print("| µs a node | nodes |", " | ".join(STEPS), "| kB a node |\n| --- |" + " ---: |" * (len(STEPS) + 2))
    rows = {}
    # A new process for each task, since a peak of memory never falls.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for make, format in [(make, format) for make in (transformer, irregular) for format in formats or SUFFIXES]:
            with tempfile.TemporaryDirectory() as folder:
                warm_up = Sample.of(make, WARM_UP_NODES, format, folder)
                for size in (int(largest) // 10, int(largest)):
                    sample = pool.apply(Sample.of, (make, size, format, folder))
                    nodes, times, memory = pool.apply(measure, (warm_up, sample))
                    rows.setdefault(name := f"{format}, {make.__name__}", []).append((times, memory))
                    cells = " | ".join(f"{each:.1f}" for each in (*times.values(), memory))
                    print(f"| {name} | {nodes:,} | {cells} |", flush=True)
    print()
    targets = Targets()
    for name, ((few, small_memory), (many, memory)) in rows.items():
        growth, step = max((many[step] / max(few[step], NOISE_MICROSECONDS), step) for step in STEPS)
        targets.at_most(f"{name}: the worst growth of time a node ({step})", growth, MOST_GROWTH, "×")
        targets.at_most(f"{name}: the growth of memory a node", memory / small_memory, 1.5, "×")
        if name.endswith("transformer"):
            targets.at_most(f"{name}: read and analyse", many["read"] + many["symbolic"], MOST_MICROSECONDS, " µs")
    for name in ("mindir/large_llama", "onnx/large_llama_script"):
        path = model_file(name)
        nodes = len(list(shapelens.load(path).ir.nodes()))
        seconds = cpu_seconds(lambda path=path: read_and_analyse(path))
        targets.at_most(f"{name}: read and analyse", 1e6 * seconds / nodes, MOST_MICROSECONDS, " µs")
    targets.exit()


if __name__ == "__main__":
    main(*sys.argv[1:])
