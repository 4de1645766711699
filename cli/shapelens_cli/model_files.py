"""Which files make up a model on this machine."""

from __future__ import annotations

import os
from pathlib import Path

from shapelens import formats
from shapelens.formats.detect import ARCHIVES, kind_of
from shapelens.formats.folders import likeliest_file


def files_of(model: Path) -> dict[str, Path]:
    """The graph and the data files that it names, by their paths in an upload. Nothing else in a folder is taken."""
    model = Path(os.path.abspath(model))  # noqa: PTH100 - resolving would lose the names of linked files
    graph = likeliest_file(model, model.name) if model.is_dir() else model
    files = (graph,) if graph.is_file() and kind_of(graph) in ARCHIVES else formats.read(graph).files
    folder = f"{model.name}/" if model.is_dir() else ""
    return {folder + path.relative_to(graph.parent).as_posix(): path for path in files}
