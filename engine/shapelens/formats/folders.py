"""Finds the model among a folder's files."""

from __future__ import annotations

import os
from pathlib import Path

from shapelens.errors import ModelFileError
from shapelens.formats.detect import ARCHIVES, FORMATS, kind_of

MAX_FILES = 10_000
_NAMES_SHOWN = 5
_LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", ".ipynb_checkpoints"}
"""What operating systems, version control and notebooks leave in folders."""
MODEL_SUFFIXES = (".mindir", ".ms", ".onnx")


def is_litter(name: str) -> bool:
    return name.startswith("._") or name in _LITTER


def likeliest_file(folder: Path, shown_as: str) -> Path:
    """The one model, else the one archive, else the file that was most likely meant, so that its fault is named."""
    kinds = {path: kind_of(path) for path in _files(folder, shown_as)}
    if not kinds:
        raise ModelFileError(f"{shown_as} holds no files; choose a model's file or folder.")
    models = [path for path, kind in kinds.items() if kind in FORMATS]
    if len(models) > 1:
        names = ", ".join(path.relative_to(folder).as_posix() for path in models[:_NAMES_SHOWN])
        more = ", ..." if len(models) > _NAMES_SHOWN else ""
        raise ModelFileError(f"{shown_as} holds {len(models)} models ({names}{more}); choose one of them.")
    if models:
        return models[0]
    named_as_models = [path for path in kinds if path.suffix.lower() in MODEL_SUFFIXES]
    archives = [path for path, kind in kinds.items() if kind in ARCHIVES]
    if len(archives) > 1 and not named_as_models:
        raise ModelFileError(f"{shown_as} holds {len(archives)} archives and no model; choose one of them.")
    return max(named_as_models or archives or kinds, key=lambda path: path.stat().st_size)


def _files(folder: Path, shown_as: str) -> list[Path]:
    files: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_litter(name)]
        files += [Path(parent, name) for name in names if not is_litter(name)]
        if len(files) > MAX_FILES:
            raise ModelFileError(f"{shown_as} holds more than {MAX_FILES:,} files; choose the model's own file.")
    return sorted(filter(Path.is_file, files))
