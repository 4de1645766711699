"""Each feature as a call of the library, on a model and its edited twin."""

import json
import tempfile
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import shapelens
from benchmarks.generated import SIZES
from shapelens.reports.calls import calls_json
from shapelens.reports.cost import cost_json
from shapelens.reports.diff import diff_json
from shapelens.reports.explain import explain_json
from shapelens.reports.shapes import shapes_json, shapes_text


class Sample(NamedTuple):
    path: Path
    edited: Path
    free: dict[str, str]
    fixed: dict[str, str]
    sizes: dict[str, int]
    """What turns the shapes in `free` into those in `fixed`."""

    @classmethod
    def of(cls, make, nodes, format, folder):
        """A generated model, whose twin has a few other operators."""
        graph, stem = make(nodes), f"{make.__name__}-{nodes}-{format}"
        edited = make(nodes, edited=True).save(format, Path(folder, f"{stem}-edited"))
        free, fixed = (
            {name: ",".join(map(str, (*sizes, width))) for name, width in graph.inputs.items()}
            for sizes in (SIZES, SIZES.values())
        )
        return cls(graph.save(format, Path(folder, stem)), edited, free, fixed, SIZES)

    @classmethod
    def recorded(cls, case, folder):
        """A real model, whose twin is itself pinned to one size and, where the format allows, folded."""
        sizes = next(run["dims"] for run in case.truth["runs"] if run["legal"])
        fixed, edited = case.input_shapes(sizes), Path(folder, case.folder.name + case.model.suffix)
        assert shapelens.load(case.model).export(edited, fixed, fold=case.format != "lite").ok
        return cls(case.model, edited, case.input_shapes(None), fixed, sizes)


class Features:
    """Each does whatever reading and analysis it needs and no feature before it has done."""

    def __init__(self, sample):
        self.sample = sample

    @cached_property
    def model(self):
        return shapelens.load(self.sample.path)

    @cached_property
    def analysis(self):
        return _whole(self.model.symbolic(self.sample.free))

    def read(self):
        assert self.model.ir.main.nodes

    def infer(self):
        _whole(self.model.infer(self.sample.fixed))

    def symbolic(self):
        assert self.analysis.symbols

    def untied(self):
        """With no shapes given, each input of a MindIR or Lite file has sizes of its own."""
        _whole(self.model.symbolic())

    def evaluate(self):
        _whole(self.analysis.evaluate(**self.sample.sizes))

    def json(self):
        json.dumps(shapes_json(self.analysis))

    def text(self):
        shapes_text(self.analysis)

    def calls(self):
        calls_json(self.model.calls(), None)

    def cost(self):
        partial = cost_json(self.analysis)["partial"]
        assert not partial or len(self.model.ir.functions) > 1  # A loop's length may be unknown.

    def explain(self):
        explain_json(self.analysis, None, None)

    def export(self):
        with tempfile.TemporaryDirectory() as folder:
            assert self.model.export(Path(folder, self.sample.path.name), self.sample.fixed).ok

    def diff(self):
        found = shapelens.diff(self.model, shapelens.load(self.sample.edited), self.sample.free)
        assert found.differs
        diff_json(found)


def _whole(result):
    assert result.ok
    assert len(dict(result.tensors)) > 1
    return result
