"""Every shape of a neural network as a formula, from the model file alone."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from shapelens.errors import ModelFileError, RequestError, ShapelensError

if TYPE_CHECKING:
    from shapelens.analysis import Analysis
    from shapelens.api import LoadedModel, diff, load, rule
    from shapelens.request import Request

__all__ = [
    "Analysis",
    "LoadedModel",
    "ModelFileError",
    "Request",
    "RequestError",
    "ShapelensError",
    "diff",
    "load",
    "rule",
]


def __getattr__(name: str) -> Any:
    """The engine is imported on first use, since the web process and most commands need only a part of it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("shapelens.api"), name)
