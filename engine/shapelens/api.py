"""The library's front door."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapelens import formats
from shapelens.analysis import Analysis, analyse
from shapelens.collector import collector_paused
from shapelens.ir.graph import Model
from shapelens.request import Request, Shapes

if TYPE_CHECKING:
    from shapelens.analysis.calls import Calls
    from shapelens.comparison import Diff
    from shapelens.export import ExportResult


class LoadedModel:
    """A model file, read without its weights."""

    def __init__(self, ir: Model, path: Path) -> None:
        self.ir = ir
        self.path = path

    @collector_paused()
    def analyse(self, request: Request | None = None) -> Analysis:
        return analyse(self.ir, request)

    def symbolic(
        self,
        shapes: Shapes | None = None,
        *,
        dims: Mapping[str, int | str] | None = None,
        values: Mapping[str, object] | None = None,
        assume: str | Iterable[str] | None = None,
    ) -> Analysis:
        """Every shape as a formula of the sizes that are left free, and which of those sizes are legal."""
        return self.analyse(Request.of(shapes, dims, values, assume))

    infer = symbolic
    """Concrete inference is symbolic inference at numbers."""

    def calls(self) -> Calls:
        """Who calls whom, whatever the inputs are."""
        from shapelens.analysis.calls import Calls

        return Calls(self.ir)

    @collector_paused()
    def export(
        self,
        path: str | os.PathLike[str],
        shapes: Shapes | None = None,
        *,
        dims: Mapping[str, int | str] | None = None,
        values: Mapping[str, object] | None = None,
        assume: str | Iterable[str] | None = None,
        **options: object,
    ) -> ExportResult:
        """Writes the model in its own format, with `ExportOptions`. Nothing is written unless the result is `ok`."""
        from shapelens.export import ExportOptions, export

        request = Request.of(shapes, dims, values, assume)
        return export(self.ir, request, ExportOptions.from_json(options), Path(path), keep=[self.path])

    def summary(self) -> dict[str, Any]:
        from shapelens.reports.summary import summary_json

        return summary_json(self.ir)


def load(path: str | os.PathLike[str]) -> LoadedModel:
    """Opens a MindIR, MindSpore Lite or ONNX model: a file, a folder or an archive, recognised by content."""
    return LoadedModel(formats.read(path), Path(path))


@collector_paused()
def diff(
    before: LoadedModel,
    after: LoadedModel,
    shapes: Shapes | None = None,
    *,
    dims: Mapping[str, int | str] | None = None,
    values: Mapping[str, object] | None = None,
    assume: str | Iterable[str] | None = None,
) -> Diff:
    """What changed, and whether callers break. Inputs and dimensions go by their names in `before`."""
    from shapelens import comparison

    return comparison.diff(*comparison.analyse_alike(before.ir, after.ir, Request.of(shapes, dims, values, assume)))


def rule(
    format: str, names: str, /, *, family: str = "custom", **arguments: Any
) -> Callable[[Callable[..., Any]], Any]:
    """Registers the decorated function as the rule for custom operators. The arguments are those of a table row."""
    import importlib

    if format not in ("mindir", "lite", "onnx"):
        raise ValueError(f'the format is "mindir", "lite" or "onnx", not {format!r}')
    table = importlib.import_module(f"shapelens.formats.{format}.operators").TABLE
    table.load()

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        table.binder(family)(names, function, **arguments)
        return function

    return register
