"""Each feature as a call of the library, on a generated model and its edited twin."""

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
    widths: dict[str, int]

    @classmethod
    def of(cls, make, nodes, format, folder):
        graph, stem = make(nodes), f"{make.__name__}-{nodes}-{format}"
        edited = make(nodes, edited=True).save(format, Path(folder, f"{stem}-edited"))
        return cls(graph.save(format, Path(folder, stem)), edited, graph.inputs)

    def shapes(self, sizes):
        return {name: ",".join(map(str, (*sizes, width))) for name, width in self.widths.items()}

    @property
    def free(self):
        return self.shapes(SIZES)

    @property
    def fixed(self):
        return self.shapes(SIZES.values())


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
        _whole(self.analysis.evaluate(**SIZES))

    def json(self):
        json.dumps(shapes_json(self.analysis))

    def text(self):
        shapes_text(self.analysis)

    def calls(self):
        calls_json(self.model.calls(), None)

    def cost(self):
        assert not cost_json(self.analysis)["partial"]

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
