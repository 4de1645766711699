"""Checks exports in the real runtimes: MindSpore, MindSpore Lite and onnxruntime. Needs ../shared.

    python verify/export.py [CHECK...] [--cases GLOB]

pinned    the conformance scorer
reread    reading what the MindIR writer made gives an equal IR, also when it has no source to copy from
unpinned  control flow, and the string encoding, written as they are
folded    pinned and folded
cut       cut in two at a tensor, and a scope cut out; each part runs, and the two joined again equal the whole
freed     folded at one batch size, which bakes it in, then freed and run at another
resized   the same for an image's height and width
baked     a static export of MindSpore's own, freed
"""

from __future__ import annotations

import argparse
import importlib
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

from shapelens import formats
from shapelens.analysis import analyse
from shapelens.errors import ShapelensError
from shapelens.export import ExportOptions, export
from shapelens.ir.graph import CONSTANT, Model, Operator
from shapelens.request import Request
from shapelens.transform.graphs import with_main, with_nodes
from tests.formats.mindir.building import contents, without_sources

CONFORMANCE = Path(__file__).resolve().parents[2] / "shared/conformance"
TOOL = str(Path(sys.executable).with_name("shapelens"))
_LAYERS = ("convolution", "matrix", "normalisation", "activation")


class Fault(Exception):
    pass


class Trial:
    def __init__(self, case: Any, folder: Path) -> None:
        self.case, self.folder = case, folder
        self.model = formats.read(case.model)
        self.sizes = [run["dims"] for run in case.truth["runs"] if run["legal"]][-1]

    def export(self, model: Model, name: str, sizes: Mapping[str, Any] | None = None, **options: Any) -> Model:
        request = Request.of(None if sizes is None else self.shapes(sizes))
        result = export(model, request, ExportOptions(**options), self.folder / f"{name}{self.case.model.suffix}")
        if not result.ok:
            raise Fault(result.refusal)
        return formats.read(result.files[0])

    def shapes(self, sizes: Mapping[str, Any]) -> dict[str, list[Any]]:
        corpus = importlib.import_module("corpus")
        return {
            each["name"]: [sizes[dim] if dim in sizes else corpus.evaluate(dim, sizes) for dim in each["shape"]]
            for each in self.case.truth["inputs"]
        }

    def compare(self, one: Model, other: Model, sizes: Mapping[str, int] | None = None) -> None:
        """Without `sizes`, at the shapes that the second declares."""
        corpus, scorer = importlib.import_module("corpus"), importlib.import_module("score_export")
        shapes = self.shapes(sizes).values() if sizes else [other.declared[name].shape for name in other.main.inputs]
        options = [f"--shape={','.join(map(str, shape or ()))}" for shape in shapes]
        done = corpus.run(scorer.oracle(self.case), "compare", one.files[0], other.files[0], *options)
        if done.returncode:
            raise Fault(corpus.last_line(done))

    def pinned(self) -> None:
        if fault := importlib.import_module("score_export").fault(self.case, TOOL, self.folder):
            raise Fault(fault)

    def reread(self) -> None:
        for source, closures in ((self.model, True), (without_sources(self.model), False)):
            (path,) = formats.write(source, self.folder / "again.mindir")
            if contents(formats.read(path), closures=closures) != contents(self.model, closures=closures):
                raise Fault("the IR differs")

    def unpinned(self) -> None:
        self.compare(self.model, self.export(self.model, "unpinned"), self.sizes)

    def folded(self) -> None:
        self.compare(self.model, self.export(self.model, "folded", self.sizes, fold=True))

    def cut(self) -> None:
        whole = self.export(self.model, "whole", self.sizes)
        tensors = analyse(whole).tensors
        layers = [
            node
            for node in whole.main.nodes
            if whole.operators.family(node.op) in _LAYERS
            and node.key in tensors
            and all(isinstance(size, int) for size in tensors[node.key].shape or (None,))
        ]
        middle = layers[len(layers) // 2]
        head, tail = self.export(whole, "head", outputs=(middle.key,)), self.export(whole, "tail", inputs=(middle.key,))
        block = "/".join(middle.enclosing_scope.split("/")[:2])
        scopes = [self.export(whole, "scope", scope=block)] if block else []
        for part in (head, tail, *scopes):
            self.compare(part, part)
        made = {name for node in head.main.nodes for name in node.outputs if name}
        nodes = head.main.nodes + [node for node in tail.main.nodes if made.isdisjoint(node.outputs)]
        joined = with_main(replace(whole, weights=head.weights | tail.weights), replace(whole.main, nodes=nodes))
        self.compare(self.model, formats.read(formats.write(joined, self.folder / f"j{self.case.model.suffix}")[0]))

    def freed(self) -> None:
        batch = self.case.truth["inputs"][0]["shape"][0]
        for old in (4,) if self.case.name in SUMS_OVER_BATCH else (1, 4):
            baked = self.export(self.model, "baked", self.sizes | {batch: old}, fold=True)
            freed = self.export(baked, "freed", self.sizes | {batch: "batch"})
            self.compare(self.model, freed, self.sizes | {batch: 3})

    def resized(self) -> None:
        baked = self.export(self.model, "baked", {"batch": 2, "h": 32, "w": 48}, fold=True)
        freed = self.export(baked, "freed", {"batch": "batch", "h": "h", "w": "w"})
        self.compare(self.model, freed, {"batch": 3, "h": 64, "w": 40})

    def baked(self) -> None:
        """The reference is the same file with its one constant edited by hand."""
        three = Operator(CONSTANT, {"value": (3, -1)})
        edited = with_nodes(
            self.model, lambda node: [replace(node, op=three) if node.op.attributes.get("value") == (4, -1) else node]
        )
        sizes = {"batch": 3, "h": 16, "w": 16}
        freed = self.export(self.model, "freed", sizes | {"batch": "batch"})
        self.compare(formats.read(formats.write(edited, self.folder / "edited.mindir")[0]), freed, sizes)


NETWORKS = ["mindir/net_*", "onnx/net_*"]
CHECKS: dict[str, tuple[Callable[[Trial], None], list[str]]] = {
    "pinned": (Trial.pinned, ["*/net_*"]),
    "reread": (Trial.reread, ["mindir/*"]),
    "unpinned": (Trial.unpinned, ["*/flow_*", "mindir/public-lstm"]),
    # MindSpore errs on pinned loops, so only the branches that folding removes are run there.
    "folded": (Trial.folded, [*NETWORKS, "onnx/flow_*", "onnx/llm_*", "mindir/flow_if_shape*", "mindir/public-lstm"]),
    "cut": (Trial.cut, NETWORKS),
    "freed": (Trial.freed, [*NETWORKS, "mindir/flow_switch_layer", "mindir/flow_if_data"]),
    "resized": (Trial.resized, ["mindir/net_unet*", "onnx/net_unet*"]),
    "baked": (Trial.baked, ["mindir/net_baked"]),
}
# These have no free batch to bake, or sum over it, which freeing refuses.
LEFT_OUT = {"freed": ("mindir/net_baked", "mindir/net_detector", "mindir/net_gradient")}
# A weight's gradient is a sum along the batch. From a batch of 1 that is refused, as a divisor may have been dropped.
SUMS_OVER_BATCH = ("mindir/net_train_step",)


def fault_of(check: str, name: str) -> str:
    (case,) = importlib.import_module("corpus").find_cases(CONFORMANCE, [name])
    with tempfile.TemporaryDirectory() as folder:
        try:
            CHECKS[check][0](Trial(case, Path(folder)))
        except (Fault, ShapelensError) as fault:
            return f"{check} {name}: {fault}"
    return ""


def outcomes(check: str, only: str) -> Iterator[bool]:
    cases = importlib.import_module("corpus").find_cases(CONFORMANCE, CHECKS[check][1])
    names = [case.name for case in cases if fnmatch(case.name, only) and case.name not in LEFT_OUT.get(check, ())]
    # Most of the time goes on starting a runtime for each comparison, which takes one core.
    with ProcessPoolExecutor() as pool:
        for fault in pool.map(partial(fault_of, check), names):
            if fault:
                print(fault, flush=True)
            yield not fault


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checks", nargs="*", default=CHECKS)
    parser.add_argument("--cases", default="*")
    options = parser.parse_args()
    if not CONFORMANCE.is_dir():
        print("Skipped: the conformance cases are not beside this checkout.")
        return 0
    sys.path.insert(0, str(CONFORMANCE))
    failed = 0
    for check in options.checks:
        counts = Counter(outcomes(check, options.cases))
        print(f"{check}: {counts[True]} of {counts.total()}", flush=True)
        failed += counts[False]
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
