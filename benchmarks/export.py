"""Reading MindIR, and exporting a 2 GB model beside `cp`. Needs 6 GB of temporary space."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import SHAPELENS, Targets, cpu_seconds, model_file
from shapelens import formats, types
from shapelens.formats.mindir.operators import TABLE as MINDIR
from shapelens.formats.onnx.operators import TABLE as ONNX
from shapelens.ir.data import FileRange, TensorData, Weight
from shapelens.ir.graph import Declared, Function, Model, Node, Operator

WIDTH, LAYERS = 2048, 128
RUNS = 3
# A child starts with its parent's peak memory, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_megabytes(*command):
    return int(subprocess.check_output([sys.executable, "-c", MEASURE, *command])) * 1024 / 1e6


def large_model(format, folder):
    """A chain of dense layers, written with its weights in data files."""
    block = folder.parent / "block"
    block.write_bytes(os.urandom(WIDTH * WIDTH * 4))
    data = TensorData(types.FLOAT32, (WIDTH, WIDTH), FileRange(block, 0, block.stat().st_size))
    table, version = (MINDIR, 200) if format == "mindir" else (ONNX, 18)
    op = Operator("MatMul", version=version)
    nodes = [Node(f"x{at + 1}", op, (f"x{at}", f"w{at}"), (f"x{at + 1}",)) for at in range(LAYERS)]
    main = Function("main", ("x0",), nodes, nodes[-1].outputs)
    weights = {f"w{at}": Weight(f"w{at}", data) for at in range(LAYERS)}
    declared = dict.fromkeys(("x0", *main.outputs), Declared("tensor", types.FLOAT32, (None, WIDTH)))
    model = Model(format, table, main, {"main": main}, weights, declared, opsets={"": version})
    return formats.write(model, folder / f"model.{format}")[0]


def seconds(parent, command_in):
    """The wall and CPU time of one run that writes into a new folder."""
    os.sync()
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        start, before = time.perf_counter(), os.times()
        subprocess.run(command_in(Path(folder)), check=True, stdout=subprocess.DEVNULL)
        wall, after = time.perf_counter() - start, os.times()
    return wall, after.children_user + after.children_system - before.children_user - before.children_system


def export_beside_cp(format, targets):
    with tempfile.TemporaryDirectory() as scratch:
        source = large_model(format, Path(scratch, "source"))

        def export(folder):
            return [SHAPELENS, "export", source, "-o", folder / source.name, "--shape", f"8,{WIDTH}"]

        def copy(folder):
            return ["cp", "-r", "--reflink=never", source.parent, folder]

        runs = [(seconds(scratch, export), seconds(scratch, copy)) for _ in range(RUNS)]
        for at, clock in enumerate(("wall", "CPU")):
            ours, theirs = (min(run[at] for run in side) for side in zip(*runs, strict=True))
            targets.at_most(
                f"{format}, 2 GB, {clock}: export {ours:.2f} s over cp {theirs:.2f} s", ours / theirs, 2, "×"
            )
        targets.at_most(f"{format}, 2 GB: export's memory", peak_megabytes(*export(Path(scratch))), 200, " MB")


def main():
    targets = Targets()
    for name in ("mindir/large_flat", "mindir/large_llama"):
        path = model_file(name)
        nodes = len(list(formats.read(path).nodes()))
        print(f"       {name}: read in {cpu_seconds(lambda path=path: formats.read(path)) / nodes * 1e6:.1f} µs a node")
    memory = peak_megabytes(SHAPELENS, "symbolic", model_file("bench/bert_base"), "--json")
    targets.at_most("bert_base, 438 MB: the analysis's memory", memory, 100, " MB")
    for format in ("mindir", "onnx"):
        export_beside_cp(format, targets)
    targets.exit()


if __name__ == "__main__":
    main()
